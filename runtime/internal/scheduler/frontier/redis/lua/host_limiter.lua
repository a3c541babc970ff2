-- Rate limiting across workers. The hash of a host has the field `next`, the earliest start time of a download,
-- and a field for each worker with its slot count and the time since which it has been waiting without a slot.

-- A host's hash has no TTL while a crawl uses it, because a volatile-* policy would evict it and so end its pause.
-- The sorted set `gates` has the time at which to delete each hash instead.
local function deleteIdleHostKeys(now)
  for _, hostKey in ipairs(call('ZRANGEBYSCORE', buildKey('gates'), '-inf', now)) do call('UNLINK', hostKey) end
  call('ZREMRANGEBYSCORE', buildKey('gates'), '-inf', now)
end

-- expireHostKeys leaves the deletion to Redis when the crawl ends. A pause still applies to the next crawl.
local function expireHostKeys()
  local entries = call('ZRANGE', buildKey('gates'), 0, -1, 'WITHSCORES')
  for i = 1, #entries, 2 do call('PEXPIREAT', entries[i], string.format('%.0f', entries[i + 1])) end
  call('UNLINK', buildKey('gates'))
end

local function blockUntil(hostKey, dueTime)
  if dueTime > (tonumber(call('HGET', hostKey, 'next')) or 0) then call('HSET', hostKey, 'next', dueTime) end
  if (tonumber(call('ZSCORE', buildKey('gates'), hostKey)) or 0) < dueTime + 60000 then
    call('ZADD', buildKey('gates'), dueTime + 120000, hostKey)
    call('PERSIST', hostKey)
  end
end

function ops.pauseHost()
  local now = getTime()
  blockUntil(buildKey('gate:' .. readString()), now + readNumber() + 1)
  return 0
end

function ops.acquireSlots()
  local now, reply, isAlive = getTime(), {}, {}
  renewWorker(now, readNumber())
  for i = 1, readNumber() do
    local hostKey = buildKey('gate:' .. readString())
    local limit, delay, unreportedDelay = readNumber(), readNumber(), readNumber()
    local inFlightCount, requestedSlots = readNumber(), readNumber()
    if unreportedDelay > 0 then blockUntil(hostKey, now + unreportedDelay + 1) end

    local dueTime, starvedSince, otherWorkers = 0, 0, {}
    local fields = call('HGETALL', hostKey)
    for f = 1, #fields, 2 do
      local worker, value = fields[f], fields[f + 1]
      if worker == 'next' then
        dueTime = tonumber(value)
      elseif worker == workerID then
        starvedSince = select(2, struct.unpack('dd', value))
      else
        if isAlive[worker] == nil then isAlive[worker] = call('ZSCORE', buildKey('workers'), worker) end
        if isAlive[worker] then otherWorkers[#otherWorkers + 1] = value else call('HDEL', hostKey, worker) end
      end
    end

    local freeSlots = limit
    for _, value in ipairs(otherWorkers) do
      local slots, since = struct.unpack('dd', value)
      -- Reserve a slot for a worker that has had none for over a second, and for longer than this one.
      local isStarved = since > 0 and since < now - 1000 and (starvedSince == 0 or since < starvedSince)
      freeSlots = freeSlots - (isStarved and 1 or slots)
    end
    local slots = math.max(0, math.min(requestedSlots, freeSlots, math.ceil(limit / (#otherWorkers + 1))))
    if dueTime > now then slots = 0 end
    if delay > 0 then
      slots = slots > inFlightCount and inFlightCount + 1 or 0
      if slots > 0 then dueTime = now + delay + 1 end
    end

    local heldSlots = math.max(slots, inFlightCount)
    if heldSlots > 0 or requestedSlots > 0 then
      starvedSince = heldSlots == 0 and (starvedSince > 0 and starvedSince or now) or 0
      call('HSET', hostKey, workerID, struct.pack('dd', heldSlots, starvedSince))
      blockUntil(hostKey, math.max(dueTime, now))
    else
      call('HDEL', hostKey, workerID)
    end
    reply[2 * i - 1], reply[2 * i] = slots, math.max(0, dueTime - now)
  end
  return reply
end
