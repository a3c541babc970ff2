-- KEYS[1] is the prefix of every key of the state. ARGV is the operation, the handle's ID, the lock's name (empty
-- without a lock), its owner, and then the operation's arguments. The result is 0 if another owner has the lock.

local prefix, operation, id, lockName, owner = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local call = redis.call
-- holdersKey has the expiry time of each handle that holds the lock. ownerKey has the last owner that took it.
local holdersKey, ownerKey = prefix .. lockName, prefix .. lockName .. ':owner'
local isOwner = lockName == '' or call('GET', ownerKey) == owner

if operation == 'unlock' then
  call('ZREM', holdersKey, id)
  return 1
end

if operation == 'lock' or operation == 'renew' then
  local time = call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  call('ZREMRANGEBYSCORE', holdersKey, '-inf', now)
  if not isOwner and (operation == 'renew' or call('ZCARD', holdersKey) > 0) then return 0 end
  call('SET', ownerKey, owner)
  call('ZADD', holdersKey, now + ARGV[5], id)
  call('PEXPIRE', holdersKey, ARGV[5])
  return 1
end

-- A part is a sequence of writes. Each is a bucket, a key and a value, with their lengths.
local function applyPart(part)
  local offset = 1
  while offset <= #part do
    local bucket, key, value
    bucket, key, value, offset = struct.unpack('>I4c0I4c0I4c0', part, offset)
    if value == '' then call('HDEL', prefix .. bucket, key) else call('HSET', prefix .. bucket, key, value) end
  end
end

local uploadKey, partCount = ARGV[5], tonumber(ARGV[6])
if not isOwner then return 0 end
-- After a failover, parts may be missing. The client then repeats the whole commit.
if call('HLEN', uploadKey) ~= partCount then return redis.error_reply('TRYAGAIN the upload is incomplete') end
for index = 0, partCount - 1 do applyPart(call('HGET', uploadKey, index)) end
applyPart(ARGV[7])
call('UNLINK', uploadKey)
return 1
