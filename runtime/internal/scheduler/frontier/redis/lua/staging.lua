-- Logs, and the `only` keys that wait until the crawl's rows are published.

function ops.readLog()
  local logKey, index, remainingSize, entries = buildLogKey(readString()), readNumber(), readNumber(), {}
  repeat
    local chunk = call('LRANGE', logKey, index + #entries, index + #entries + 15)
    for _, data in ipairs(chunk) do
      entries[#entries + 1] = data
      remainingSize = remainingSize - #data
    end
  until #chunk == 0 or remainingSize <= 0 or #entries >= 1024
  return entries
end

function ops.discardStagedKeys()
  for _ = 1, readNumber() do call('HDEL', buildKey('staged'), readString()) end
  return 0
end

-- publishKeys moves a batch of the staged keys, and returns the cursor of the next batch.
function ops.publishKeys()
  local reply = call('HSCAN', buildKey('staged'), readString(), 'COUNT', readString())
  for i = 1, #reply[2], 2 do
    local name, field = locateHash(INCREMENTAL_PREFIX, reply[2][i])
    call('HSET', name, field, reply[2][i + 1])
    call('HDEL', buildKey('staged'), reply[2][i])
  end
  return reply[1]
end

-- scanKeys returns the next bucket to read or -1, and the hash and digest of each `only` key in some buckets.
function ops.scanKeys()
  local bucket, minCount, keys = readNumber(), readNumber(), {}
  while bucket < BUCKET_COUNT and #keys < minCount do
    local fields = call('HGETALL', INCREMENTAL_PREFIX .. bucket)
    local hashPrefix = string.char(math.floor(bucket / 64), bucket % 64)
    for i = 1, #fields, 2 do keys[#keys + 1] = hashPrefix .. fields[i] .. fields[i + 1] end
    bucket = bucket + 1
  end
  return {bucket < BUCKET_COUNT and bucket or -1, keys}
end
