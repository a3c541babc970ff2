-- Detection of keys that Redis evicted or that another client deleted. Without them a crawl would wait forever, or
-- finish with pages missing.

-- readInfo returns nothing if an ACL forbids INFO.
local function readInfo(section, name)
  local text = redis.pcall('INFO', section)
  return type(text) == 'string' and text:match('\n' .. name .. ':(%S+)')
end

-- Redis does not say which keys it evicted, and under an allkeys policy any of them may be the crawl's. The count
-- is stored with the server's run ID, because it starts again on a restart and differs on another node.
local function findEviction()
  local policy = readInfo('memory', 'maxmemory_policy') or ''
  if policy:sub(1, 7) ~= 'allkeys' then return end
  local serverID, count = readInfo('server', 'run_id') or '', tonumber(readInfo('stats', 'evicted_keys')) or 0
  local stored = call('HMGET', crawlKey, 'server', 'evictions')
  if stored[1] == serverID and count > tonumber(stored[2]) then
    return 'Redis evicted keys during the crawl under maxmemory-policy ' .. policy
  elseif stored[1] ~= serverID or count < tonumber(stored[2]) then
    allowWritesWhenFull()
    call('HSET', crawlKey, 'server', serverID, 'evictions', count)
  end
end

local function findMissingRequests()
  local heldCount = 0
  for _, worker in ipairs(call('ZRANGE', buildKey('workers'), 0, -1)) do
    heldCount = heldCount + call('HLEN', buildLeasesKey(worker))
  end
  local isQueueEmpty = call('EXISTS', buildKey('hosts'), buildKey('later'), buildKey('suspects')) == 0
  local failureCount = tonumber(call('HGET', crawlKey, 'failures')) or 0
  local missingCount = math.max(leasedCount - heldCount, isQueueEmpty and waitingCount or 0,
    failureCount - call('LLEN', buildKey('failed')))
  if missingCount > 0 then
    return 'keys with ' .. missingCount .. ' of the crawl\'s requests were evicted or deleted from Redis'
  end
end

-- checkIntegrity records the first loss, so that every worker reports it.
local function checkIntegrity()
  if loss or exitStatus then return end
  loss = findEviction() or findMissingRequests()
  if not loss then return end
  allowWritesWhenFull()
  call('HSET', crawlKey, 'loss', loss)
end

-- deleteUnindexedKeys deletes the queues, logs and leases whose index may be lost, and which a new crawl would
-- otherwise inherit. It scans the whole database.
local function deleteUnindexedKeys()
  local scanCursor, pattern = '0', crawlKey:gsub('[%*%?%[%]\\]', '\\%0') .. ':*'
  repeat
    local reply = call('SCAN', scanCursor, 'MATCH', pattern, 'COUNT', 1000)
    for _, name in ipairs(reply[2]) do call('UNLINK', name) end
    scanCursor = reply[1]
  until scanCursor == '0'
end
