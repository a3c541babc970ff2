-- The seed queue that other programs push to. A batch moves from the queue to takenKey, prefixed with its name,
-- and stays there until its requests are committed. ARGV[1] is the operation: acknowledge, exists, push or take.

local queueKey, takenKey, malformedKey = KEYS[1], KEYS[2], KEYS[3]
local op, call = ARGV[1], redis.call

if op == 'acknowledge' then
  if call('LINDEX', takenKey, 0) ~= ARGV[2] then return 0 end
  for i = 3, #ARGV do call('RPUSH', malformedKey, ARGV[i]) end
  return call('DEL', takenKey)
end

local expectedKind, kind = ARGV[2], call('TYPE', queueKey).ok
if kind == 'none' then
  kind = expectedKind ~= '' and expectedKind or 'list'
elseif expectedKind ~= '' and kind ~= expectedKind or kind ~= 'list' and kind ~= 'set' and kind ~= 'zset' then
  return redis.error_reply('WRONGTYPE the seed queue ' .. queueKey .. ' holds a ' .. kind .. ', not a ' ..
    (expectedKind ~= '' and expectedKind or 'list, set or zset'))
end

if op == 'exists' then return call('EXISTS', queueKey, takenKey) end

if op == 'push' then
  -- The receipt of a batch makes the call idempotent when its reply is lost.
  local receiptKey, addedCount = KEYS[4], 0
  local receipt = call('GET', receiptKey)
  if receipt then return tonumber(receipt) end
  for i = 3, #ARGV do
    if kind == 'list' then
      call('RPUSH', queueKey, ARGV[i])
      addedCount = addedCount + 1
    elseif kind == 'set' then
      addedCount = addedCount + call('SADD', queueKey, ARGV[i])
    else
      addedCount = addedCount + call('ZADD', queueKey, 'NX', 0, ARGV[i])
    end
  end
  call('SET', receiptKey, addedCount, 'EX', 600)
  return addedCount
end

-- take: return the unacknowledged batch if there is one, and otherwise a new one.
if call('EXISTS', takenKey) == 0 then
  local batchSize, seeds = tonumber(ARGV[4]), nil
  if kind == 'list' then
    seeds = call('LRANGE', queueKey, 0, batchSize - 1)
  elseif kind == 'set' then
    seeds = call('SRANDMEMBER', queueKey, batchSize)
  else
    seeds = call('ZREVRANGE', queueKey, 0, batchSize - 1)
  end
  if #seeds == 0 then return {} end
  call('RPUSH', takenKey, ARGV[3], unpack(seeds))
  if kind == 'list' then
    call('LTRIM', queueKey, #seeds, -1)
  else
    call(kind == 'set' and 'SREM' or 'ZREM', queueKey, unpack(seeds))
  end
end
return call('LRANGE', takenKey, 0, -1)
