-- The start and end of a crawl, worker membership, administration, and the dispatch to ops.

local FORMAT = '1'
local registryKey = crawlKey:match('^(.-})') .. ':crawls'

local function deleteCrawl(keepSeen)
  expireHostKeys()
  for _, member in ipairs(call('ZRANGE', buildKey('hosts'), 0, -1)) do call('UNLINK', buildQueueKey(member:sub(9))) end
  for _, name in ipairs(call('SMEMBERS', buildKey('logs'))) do call('UNLINK', buildLogKey(name)) end
  for _, name in ipairs({'logs', 'staged', 'hosts', 'later', 'suspects', 'failed', 'open', 'lost', 'locks', 'claims',
    'marks', 'records', 'versions', 'counters', 'workers'}) do
    call('UNLINK', buildKey(name))
  end
  deleteBuckets(DEDUPE_PREFIX)
  if not keepSeen then deleteBuckets(SEEN_PREFIX) end
  call('UNLINK', crawlKey)
  isDirty = false
end

-- join returns its result (absent, closing, created, finished or joined), the run ID and the stored schema.
function ops.join()
  local ttl, schema, lifo = readNumber(), readString(), readString()
  local since, retry, persist = readNumber(), readBool(), readBool()
  local now = getTime()
  expireWorkers(now)
  saveState()
  if not metadata[1] and retry then return {'absent', '', ''} end
  if not metadata[1] or exitStatus and not retry and tonumber(call('HGET', crawlKey, 'started')) < since then
    -- The workers of a finished crawl still read its counters and status.
    if call('ZCARD', buildKey('workers')) > 0 then return {'closing', '', ''} end
    if metadata[1] then
      local followsCleared = call('HGET', crawlKey, 'cleared')
      deleteCrawl(persist)
      if followsCleared then call('HSET', crawlKey, 'cleared', 1) end
    elseif call('EXISTS', buildKey('hosts'), buildKey('counters'), buildKey('records'), buildKey('marks')) > 0 then
      -- Only the hash of the previous crawl was evicted.
      expireHostKeys()
      deleteUnindexedKeys()
    end
    call('HSET', crawlKey, 'format', FORMAT, 'run', workerID, 'epoch', epoch + 1, 'lifo', lifo,
      'started', now, 'fit', schema, 'notes', 1)
    call('SADD', registryKey, crawlKey)
    exitStatus = false
  end
  renewWorker(now, ttl)
  call('HSET', crawlKey, 'beat', now)
  local stored = call('HMGET', crawlKey, 'run', 'fit')
  local result = stored[1] == workerID and 'created' or exitStatus and not retry and 'finished' or 'joined'
  return {result, stored[1], stored[2]}
end

-- listEarlierSchemas returns the schemas of the crawls that share this one's `only` keys. It returns none if this crawl
-- is unfinished, because join must then compare its schema.
function ops.listEarlierSchemas()
  local schemas, prefix = {}, crawlKey:match('^.*:crawl:')
  if metadata[1] and not exitStatus then return schemas end
  for _, key in ipairs(call('SMEMBERS', registryKey)) do
    local schema = key:sub(1, #prefix) == prefix and call('HGET', key, 'fit')
    if schema then schemas[#schemas + 1] = schema end
  end
  return schemas
end

function ops.setSchema() return call('HSET', crawlKey, 'fit', readString()) end

function ops.heartbeat()
  local ttl, commitCount, now = readNumber(), readNumber(), getTime()
  -- If no worker has sent a heartbeat for half the TTL, Redis was unavailable, so extend every worker's leases.
  if now - tonumber(call('HGET', crawlKey, 'beat')) > ttl / 2 then
    for _, worker in ipairs(call('ZRANGE', buildKey('workers'), 0, -1)) do
      call('ZADD', buildKey('workers'), now + ttl, worker)
    end
  end
  call('HSET', crawlKey, 'beat', now)
  renewWorker(now, ttl)
  expireWorkers(now)
  deleteIdleHostKeys(now)
  return checkRollback(commitCount)
end

function ops.leave()
  requeueLeases(workerID, false)
  for _, name in ipairs({'commit', 'lost', 'rollback', 'lease', 'suspect'}) do
    call('HDEL', buildKey('marks'), workerID .. name)
  end
  return call('ZREM', buildKey('workers'), workerID)
end

function ops.finish()
  local status, persist = readNumber(), readBool()
  if exitStatus then return tonumber(exitStatus) end
  if waitingCount + leasedCount > 0 then return status end
  call('HSET', crawlKey, 'exit', status)
  if status == 0 or status == 3 then call('HDEL', crawlKey, 'cleared') end
  call('UNLINK', buildKey('claims'))
  expireHostKeys()
  -- Keep the filters while there are failed requests, because a retry needs them.
  if call('EXISTS', buildKey('failed')) == 0 then
    deleteBuckets(DEDUPE_PREFIX)
    if not persist then deleteBuckets(SEEN_PREFIX) end
  end
  return status
end

function ops.status()
  local stored = call('HMGET', crawlKey, 'started', 'reopened', 'notes', 'cleared')
  return {
    {tonumber(stored[1]), stored[2] and 1 or 0, exitStatus and 1 or 0, tonumber(exitStatus) or 0,
      waitingCount, leasedCount, call('LLEN', buildKey('failed')),
      call('ZCOUNT', buildKey('workers'), getTime(), '+inf'), stored[3] and 1 or 0, stored[4] and 1 or 0},
    call('HGETALL', buildKey('counters')),
  }
end

function ops.listFailed()
  local startIndex, failures = readNumber(), {}
  for _, failure in ipairs(call('LRANGE', buildKey('failed'), startIndex, startIndex + readNumber() - 1)) do
    local reason, _, _, _, offset = struct.unpack('>I4c0dI4c0I4c0', failure)
    failures[#failures + 1] = reason
    failures[#failures + 1] = failure:sub(offset)
  end
  return failures
end

function ops.retryFailed()
  reopenCrawl()
  local n = math.min(readNumber(), call('LLEN', buildKey('failed')))
  for _ = 1, n do
    local failure = call('LPOP', buildKey('failed'))
    local entry = newEntry(failure:sub((select(2, struct.unpack('>I4c0', failure)))))
    addTaskCount('lost', select(3, parseEntry(entry)), -1)
    enqueue(entry)
  end
  call('HSET', crawlKey, 'failures', call('LLEN', buildKey('failed')))
  return n
end

-- clear deletes the crawl and returns 0, or returns the number of live workers and deletes nothing.
function ops.clear()
  expireWorkers(getTime())
  saveState()
  local workerCount = call('ZCARD', buildKey('workers'))
  if workerCount > 0 then return workerCount end
  local schema = call('HGET', crawlKey, 'fit')
  local isIncomplete = metadata[1] and not exitStatus or call('HGET', crawlKey, 'cleared')
  checkIntegrity()
  deleteCrawl(false)
  if loss then deleteUnindexedKeys() end
  if readBool() then
    deleteBuckets(INCREMENTAL_PREFIX)
    call('SREM', registryKey, crawlKey)
  elseif schema then
    -- Keep the schema, because its params identify the `only` keys.
    call('HSET', crawlKey, 'fit', schema)
    if isIncomplete then call('HSET', crawlKey, 'cleared', 1) end
  end
  return 0
end

local format = metadata[1] and call('HGET', crawlKey, 'format')
if format and format ~= FORMAT then
  return redis.error_reply('FORMAT the crawl has format ' .. format .. ', expected format ' .. FORMAT)
end
if runID ~= '' and runID ~= metadata[1] then return redis.error_reply('GONE the crawl no longer exists') end

-- These operations need little memory, and let the pages under way finish. So a full Redis blocks only new leases,
-- and commits that do not end one.
local RUNS_WHEN_FULL = {join = true, setSchema = true, heartbeat = true, lock = true, claim = true, finish = true,
  acquireSlots = true, pauseHost = true}
local RUNS_AFTER_LOSS = {status = true, listFailed = true, listEarlierSchemas = true, leave = true, clear = true}
local function buildLossReply() return redis.error_reply('LOSS ' .. loss) end

if loss and not RUNS_AFTER_LOSS[op] then return buildLossReply() end
if RUNS_WHEN_FULL[op] then allowWritesWhenFull() end
local reply = ops[op]()
saveState()
local isIdle = op == 'lease' and waitingCount + leasedCount == 0
if isIdle or op == 'heartbeat' or op == 'join' and reply[2] ~= '' then
  checkIntegrity()
  if loss then
    call('ZREM', buildKey('workers'), workerID)
    return buildLossReply()
  end
end
return reply
