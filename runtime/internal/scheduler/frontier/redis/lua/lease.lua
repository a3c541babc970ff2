-- Leases, claims and commits.

function ops.lease()
  local ttl, firstID, maxCount, defaultCapacity = readNumber(), readNumber(), readNumber(), readNumber()
  local capacities, capacityCount = {}, readNumber()
  for _ = 1, capacityCount do
    local host = readString()
    capacities[host] = readNumber()
  end
  local now = getTime()
  local requests = {}
  local function buildReply() return {waitingCount, leasedCount, requests, tonumber(metadata[8]) or 0} end
  local function addToReply(entry) requests[#requests + 1] = entry:sub((select(4, parseEntry(entry)))) end
  local function grantLease(entry)
    call('HSET', buildLeasesKey(workerID), firstID + #requests, entry)
    waitingCount, leasedCount = waitingCount - 1, leasedCount + 1
    isDirty = true
    addToReply(entry)
  end

  -- A repeated call returns the leases that the first one granted.
  if (tonumber(getMarker('lease')) or 0) >= firstID then
    for id = firstID, firstID + maxCount - 1 do
      local entry = call('HGET', buildLeasesKey(workerID), id)
      if not entry then break end
      addToReply(entry)
    end
    return buildReply()
  end
  if waitingCount == 0 or maxCount == 0 then return buildReply() end
  setMarker('lease', firstID)
  renewWorker(now, ttl)

  for _, entry in ipairs(call('ZRANGEBYSCORE', buildKey('later'), '-inf', now, 'LIMIT', 0, 1000)) do
    call('ZREM', buildKey('later'), entry)
    addReady(entry)
  end
  saveState()

  local suspect = call('LINDEX', buildKey('suspects'), 0)
  if suspect and call('HEXISTS', buildLeasesKey(workerID), getMarker('suspect') or 0) == 0 then
    local _, host = parseEntry(suspect)
    if (capacities[host] or defaultCapacity) > 0 then
      capacities[host] = (capacities[host] or defaultCapacity) - 1
      setMarker('suspect', firstID)
      grantLease(call('LPOP', buildKey('suspects')))
    end
  end

  -- All workers share the slots of a host. The first pass therefore leases only this worker's share of each top
  -- host, and the second pass fills the remaining capacity.
  local topHosts = call('ZRANGE', buildKey('hosts'), 0, defaultCapacity > 0 and capacityCount + maxCount or -1)
  local share = math.ceil(defaultCapacity / call('ZCARD', buildKey('workers')))
  for _, reservedCapacity in ipairs({defaultCapacity - share, 0}) do
    for _, member in ipairs(topHosts) do
      if #requests == maxCount then break end
      local host = member:sub(9)
      local capacity = capacities[host] or defaultCapacity
      local n = math.min(capacity - reservedCapacity, maxCount - #requests)
      if n > 0 then
        capacities[host] = capacity - n
        modifiedHosts[host] = true
        call('ZREM', buildKey('hosts'), member)
        local popped = call('ZPOPMIN', buildQueueKey(host), n)
        for i = 1, #popped, 2 do grantLease(popped[i]) end
      end
    end
  end
  return buildReply()
end

function ops.lock()
  local ttl, id, name = readNumber(), readString(), readString()
  if call('HSETNX', buildKey('locks'), name, workerID) == 1 then
    renewWorker(getTime(), ttl)
    call('HSET', buildLeasesKey(workerID), id, LOCK .. name)
    leasedCount = leasedCount + 1
    isDirty = true
  end
  return call('HEXISTS', buildLeasesKey(workerID), id)
end

-- A claim key is its frontier.KeyKind (1 byte), its hash (12 bytes) and, for `only`, a digest. The value of a seen
-- fingerprint is twice the epoch of its crawl, plus one once its response is committed.
local function locateKey(claimKey)
  local kind = claimKey:byte(1)
  if kind == 3 then return buildKey('staged'), claimKey:sub(2, 13), claimKey:sub(14) end
  local prefix = kind == 0 and SEEN_PREFIX or kind == 1 and DEDUPE_PREFIX or INCREMENTAL_PREFIX
  local name, field = locateHash(prefix, claimKey:sub(2))
  return name, field, kind == 0 and tostring(epoch * 2 + 1) or claimKey:sub(14)
end

-- A claim is valid only while its lease is held. Its owner is a worker ID (16 bytes) followed by a lease ID.
function ops.claim()
  local granted = {}
  for i = 1, readNumber() do
    local id, claimKey = readString(), readString()
    local name, field, value = locateKey(claimKey)
    granted[i] = 0
    local staged = claimKey:byte(1) == 2 and call('HGET', buildKey('staged'), claimKey:sub(2, 13))
    if (staged or call('HGET', name, field)) ~= value and call('HEXISTS', buildLeasesKey(workerID), id) == 1 then
      local owner = call('HGET', buildKey('claims'), claimKey)
      if not owner or owner == workerID .. id or
        call('HEXISTS', buildLeasesKey(owner:sub(1, 16)), owner:sub(17)) == 0 then
        call('HSET', buildKey('claims'), claimKey, workerID .. id)
        granted[i] = 1
      end
    end
  end
  return granted
end

-- markSeen adds hash to the duplicate filter, and returns true if it is new. A seed is new in each epoch.
local function markSeen(hash, isSeed)
  if hash == '' then return true end
  local name, field = locateHash(SEEN_PREFIX, hash)
  if call('HSETNX', name, field, epoch * 2) == 1 then return true end
  if not isSeed or tonumber(call('HGET', name, field)) >= epoch * 2 then return false end
  call('HSET', name, field, epoch * 2)
  return true
end

-- The values of frontier.Outcome.
local KEEP_LEASE, REQUEUE, FAIL = 1, 2, 3

local function applyChange(id, entry)
  local outcome, body, delay, reason = readNumber(), readString(), readNumber(), readString()
  if entry and outcome ~= KEEP_LEASE and releaseLease(workerID, id, entry) then
    if outcome == REQUEUE then
      enqueue(newEntry(body), delay > 0 and getTime() + delay)
    elseif outcome == FAIL then
      addFailure(newEntry(body), reason)
    end
  end
  -- The claims that end, then those that are stored.
  for _ = 1, readNumber() do call('HDEL', buildKey('claims'), readString()) end
  for _ = 1, readNumber() do call('HSET', locateKey(readString())) end

  local requestCount, queuedCount = readNumber(), 0
  for _ = 1, requestCount do
    local hash, isSeed, requestBody = readString(), readBool(), readString()
    if markSeen(hash, isSeed) then
      enqueue(newEntry(requestBody))
      queuedCount = queuedCount + 1
    end
  end
  for _ = 1, readNumber() do addFailure(newEntry(readString()), readString()) end
  for _ = 1, readNumber() do
    local name, version, value = readString(), readString(), readString()
    if tonumber(version) >= (tonumber(call('HGET', buildKey('versions'), name)) or 0) then
      call('HINCRBY', crawlKey, 'revision', 1)
      if value == '' then
        call('HDEL', buildKey('records'), name)
        call('HDEL', buildKey('versions'), name)
      else
        call('HSET', buildKey('records'), name, value)
        call('HSET', buildKey('versions'), name, version)
      end
    end
  end
  for _ = 1, readNumber() do
    local name, data = readString(), readString()
    call(data == '' and 'SREM' or 'SADD', buildKey('logs'), name)
    if data == '' then call('UNLINK', buildLogKey(name)) else call('RPUSH', buildLogKey(name), data) end
  end
  for _ = 1, readNumber() do call('RPUSH', readString(), readString()) end
  return queuedCount, requestCount - queuedCount
end

function ops.commit()
  local commitNumber, queuedName, duplicatesName = readNumber(), readString(), readString()
  -- Redis does not roll back a failed script, so the checks that can fail come first.
  for _ = 1, readNumber() do
    local listKey = readString()
    local kind = call('TYPE', listKey).ok
    if kind ~= 'list' and kind ~= 'none' then
      return redis.error_reply('WRONGTYPE the output key ' .. listKey .. ' holds a ' .. kind .. ', not a list')
    end
  end
  local rollbackMarker = checkRollback(commitNumber - 1)
  if tonumber(getMarker('commit') or 0) >= commitNumber then
    return {rollbackMarker, cmsgpack.unpack(getMarker('lost'))}
  end

  local lost, counterDeltas = {}, {}
  local function addToCounter(name, n) counterDeltas[name] = (counterDeltas[name] or 0) + n end
  for i = 1, readNumber() do
    local size, id = readNumber(), readString()
    local entry = id ~= '0' and call('HGET', buildLeasesKey(workerID), id)
    if entry or id == '0' then
      local queuedCount, duplicateCount = applyChange(id, entry)
      addToCounter(queuedName, queuedCount)
      addToCounter(duplicatesName, duplicateCount)
      for _ = 1, readNumber() do addToCounter(readString(), readNumber()) end
    else
      lost[#lost + 1] = i - 1
      cursor = cursor + size
    end
  end
  for name, n in pairs(counterDeltas) do
    if n ~= 0 then call('HINCRBY', buildKey('counters'), name, string.format('%.0f', n)) end
  end
  call('HSET', buildKey('marks'), workerID .. 'commit', commitNumber, workerID .. 'lost', cmsgpack.pack(lost))
  return {rollbackMarker, lost}
end

function ops.getRecord()
  local name = readString()
  return {call('HGET', buildKey('records'), name) or '', call('HGET', buildKey('versions'), name) or '0'}
end

function ops.scanRecords()
  return call('HSCAN', buildKey('records'), readString(), 'MATCH', readString(), 'COUNT', 1000)
end

function ops.countTaskRequests()
  local counts = {}
  for i = 1, readNumber() do
    local id = readString()
    counts[2 * i - 1] = tonumber(call('HGET', buildKey('open'), id)) or 0
    counts[2 * i] = tonumber(call('HGET', buildKey('lost'), id)) or 0
  end
  return counts
end
