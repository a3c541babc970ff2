-- The keys of a crawl, and the helpers that several operations share. crawlScript in connection.go concatenates the
-- files into one script, with this one first and lifecycle.lua last. KEYS[1] is the crawl's hash, and the prefix of
-- every other key. KEYS[2] never exists. ARGV is the operation, the run ID, the worker ID, and then the operation's
-- arguments. Key and field names are a stored format.

local crawlKey, op, runID, workerID = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
local call = redis.call
local ops = {}

local cursor = 3
local function readString() cursor = cursor + 1 return ARGV[cursor] end
local function readNumber() return tonumber(readString()) end
local function readBool() return readString() == '1' end

local function buildKey(name) return crawlKey .. ':' .. name end
local function buildLeasesKey(worker) return crawlKey .. ':held:' .. worker end
local function buildQueueKey(host) return crawlKey .. ':queue:' .. host end
local function buildLogKey(name) return crawlKey .. ':log:' .. name end

local function getTime()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- A full Redis refuses only the first write of a script, and never a DEL.
local function allowWritesWhenFull() call('DEL', KEYS[2]) end

local metadata =
  call('HMGET', crawlKey, 'run', 'epoch', 'lifo', 'order', 'waiting', 'leased', 'exit', 'revision', 'loss')
local epoch, sequence = tonumber(metadata[2]) or 0, tonumber(metadata[4]) or 0
local waitingCount, leasedCount, exitStatus = tonumber(metadata[5]) or 0, tonumber(metadata[6]) or 0, metadata[7]
local loss, isDirty = metadata[9], false

-- Fingerprints are spread over many small hashes, which Redis encodes compactly. The `only` keys are shared by all
-- crawls with the same spider and params.
local BUCKET_COUNT = 16384
local SEEN_PREFIX, DEDUPE_PREFIX = buildKey('seen:'), buildKey('dedupe:')
local INCREMENTAL_PREFIX = crawlKey:match('^(.*):crawl:') .. ':only:'
local function locateHash(prefix, hash)
  local high, low = hash:byte(1, 2)
  return prefix .. (high * 64 + low % 64), hash:sub(3, 12)
end

local function deleteBuckets(prefix)
  for start = 0, BUCKET_COUNT - 1, 1024 do
    local names = {}
    for i = 1, 1024 do names[i] = prefix .. (start + i - 1) end
    call('UNLINK', unpack(names))
  end
end

-- An entry is its sequence number (8 bytes), the number of workers that died while holding it (1 byte), and a
-- body: score, host, task and the encoded request. The entry of a lock is LOCK followed by the lock's name.
local LOCK = '\255'
local function parseEntry(entry) return struct.unpack('>dI4c0I4c0', entry, 10) end

local function newEntry(body)
  sequence = sequence + 1
  isDirty = true
  return struct.pack('>dB', metadata[3] == '1' and 2 ^ 53 - sequence or sequence, 0) .. body
end

-- The sorted set `hosts` orders the hosts by their first entry. unindexHost removes a host before its queue
-- changes, and saveState adds it again.
local modifiedHosts = {}
local function unindexHost(host)
  if modifiedHosts[host] then return end
  modifiedHosts[host] = true
  local head = call('ZRANGE', buildQueueKey(host), 0, 0)[1]
  if head then call('ZREM', buildKey('hosts'), head:sub(1, 8) .. host) end
end

local function saveState()
  for host in pairs(modifiedHosts) do
    local head = call('ZRANGE', buildQueueKey(host), 0, 0, 'WITHSCORES')
    if head[1] then call('ZADD', buildKey('hosts'), head[2], head[1]:sub(1, 8) .. host) end
  end
  if isDirty then call('HSET', crawlKey, 'order', sequence, 'waiting', waitingCount, 'leased', leasedCount) end
  modifiedHosts, isDirty = {}, false
end

-- addTaskCount adds n to a task's count of waiting and leased requests (name 'open') or failed ones (name 'lost').
local function addTaskCount(name, task, n)
  if task ~= '' and call('HINCRBY', buildKey(name), task, n) == 0 then call('HDEL', buildKey(name), task) end
end

local function addReady(entry)
  local score, host = parseEntry(entry)
  unindexHost(host)
  call('ZADD', buildQueueKey(host), score, entry)
end

local function reopenCrawl()
  if not exitStatus then return end
  exitStatus = false
  call('HDEL', crawlKey, 'exit')
  call('HSET', crawlKey, 'reopened', 1)
end

local function enqueue(entry, dueTime)
  reopenCrawl()
  waitingCount = waitingCount + 1
  isDirty = true
  addTaskCount('open', select(3, parseEntry(entry)), 1)
  if entry:byte(9) >= 2 then
    call('RPUSH', buildKey('suspects'), entry)
  elseif dueTime then
    call('ZADD', buildKey('later'), dueTime, entry)
  else
    addReady(entry)
  end
end

local function addFailure(entry, reason)
  addTaskCount('lost', select(3, parseEntry(entry)), 1)
  call('HINCRBY', crawlKey, 'failures', 1)
  call('RPUSH', buildKey('failed'), struct.pack('>I4c0', #reason, reason) .. entry:sub(10))
end

-- releaseLease ends a lease, and returns true if it was on a request and false for a lock.
local function releaseLease(worker, id, entry)
  call('HDEL', buildLeasesKey(worker), id)
  leasedCount = leasedCount - 1
  isDirty = true
  if entry:sub(1, 1) == LOCK then
    call('HDEL', buildKey('locks'), entry:sub(2))
    return false
  end
  addTaskCount('open', select(3, parseEntry(entry)), -1)
  return true
end

-- A request that crashes its worker also interrupts the worker's other leases. To isolate it, an entry moves to
-- `suspects` after two deaths. A worker leases one suspect at a time, and a suspect fails after two more deaths.
local function requeueLeases(worker, hasDied)
  local leases = call('HGETALL', buildLeasesKey(worker))
  for i = 1, #leases, 2 do
    local entry = leases[i + 1]
    if releaseLease(worker, leases[i], entry) then
      local deathCount = entry:byte(9) + (hasDied and 1 or 0)
      if deathCount >= 4 then
        addFailure(entry, 'four workers died while they held this request')
      else
        enqueue(entry:sub(1, 8) .. string.char(deathCount) .. entry:sub(10))
      end
    end
  end
end

local function expireWorkers(now)
  for _, worker in ipairs(call('ZRANGEBYSCORE', buildKey('workers'), '-inf', now)) do
    requeueLeases(worker, true)
    call('ZREM', buildKey('workers'), worker)
  end
end

local function renewWorker(now, ttl) call('ZADD', buildKey('workers'), now + ttl, workerID) end

-- Markers record a worker's last calls, which makes a call idempotent when its reply is lost.
local function getMarker(name) return call('HGET', buildKey('marks'), workerID .. name) end
local function setMarker(name, value) call('HSET', buildKey('marks'), workerID .. name, value) end

-- After a failover, Redis may lack commits that it acknowledged. Their leases would never end, so checkRollback
-- requeues all leases of the worker. Its result changes on each rollback, which tells the worker to clear its
-- cache of seen fingerprints.
local function checkRollback(commitCount)
  if (tonumber(getMarker('commit')) or 0) < commitCount then
    requeueLeases(workerID, false)
    setMarker('commit', commitCount)
    setMarker('rollback', commitCount)
  end
  return tonumber(getMarker('rollback')) or 0
end
