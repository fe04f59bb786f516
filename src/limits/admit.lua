-- Decides a group of requests, atomically and on Redis's clock. limits.c is the other half.
--
-- KEYS  for each request its log's window and, unless its kind is BATCH, its address's window.
--       Then, unless all kinds are BATCH, the window of new logs and the quota
-- ARGV  the kinds, one byte a request, and the limit on batches. Then, with the same exception,
--       what new_log reads
--
-- Returns two bytes a request: the verdict, and the seconds until a retry can succeed.
--
-- A window is a list of the times, in milliseconds, of the uses that it admitted. That makes a
-- rate exact over any 60 seconds, and the list is never longer than the limit.

local BATCH, ASK, CREATE = 0, 1, 2 -- and 3 creates for a batch that has used its rate already
local ADMITTED, QUOTA_FULL, CREATION_LIMITED, RATE_LIMITED, MAY_CREATE, NEEDS_COUNT = 0, 1, 2, 3, 4, 5
local WINDOW_MS = 60000
local COUNT_MS = 5000 -- how long a count of the logs on disk is trusted
local TRIM_EVERY = 1024 -- under a high limit, a window's old times go this often
local EXPIRY_MS = '60001'

-- A write that changes nothing. Redis refuses it on a replica or when out of memory, and once a
-- script has written it refuses no more, so what follows runs whole or not at all.
local function require_writes()
  redis.call('SET', KEYS[#KEYS] .. ':probe', '', 'XX')
end

-- Every command that a decision uses, leaving nothing behind. A Redis that denied just one would
-- otherwise seem to be back after each request that it failed.
local function try_commands()
  local key = KEYS[#KEYS] .. ':probe'
  require_writes()
  redis.call('TIME')
  redis.call('DEL', key)
  redis.call('PEXPIRE', key, EXPIRY_MS)
  redis.call('LINDEX', key, 0)
  redis.call('LTRIM', key, 0, 0)
  redis.call('RPOP', key)
  redis.call('RPUSH', key, '')
  redis.call('DEL', key)
  redis.call('HMGET', key, '')
  redis.call('HSET', key, '', '')
  redis.call('DEL', key)
end

local kinds, max_batches = ARGV[1], tonumber(ARGV[2])
if kinds == '' then
  try_commands()
  return ''
end

local clock = redis.call('TIME')
local now_text = string.format('%s%03d', clock[1], clock[2] / 1000) -- tostring would round it
local now = tonumber(now_text)

-- A key of the wrong type is not ours to trust, and must not block anyone for good.
local function call_or_reset(command, key, ...)
  local reply = redis.pcall(command, key, ...)
  if type(reply) == 'table' and reply.err then
    if not string.find(reply.err, 'WRONGTYPE', 1, true) then
      error(reply)
    end
    redis.call('DEL', key)
    return redis.call(command, key, ...)
  end
  return reply
end

-- A time far ahead comes from a clock that has since been set back.
local function is_within(time, span)
  return time and math.abs(now - time) <= span
end

-- Drops the times that have left the window.
local function trim(window, length)
  local low, high = 0, length
  while low < high do
    local middle = math.floor((low + high) / 2)
    if is_within(tonumber(redis.call('LINDEX', window, middle)), WINDOW_MS) then
      high = middle
    else
      low = middle + 1
    end
  end
  redis.call('LTRIM', window, low, -1)
end

-- Seconds until the window has room; 0 if it has now.
local function wait_for(window, limit)
  local time = tonumber(call_or_reset('LINDEX', window, string.format('-%.0f', limit)))
  if not is_within(time, WINDOW_MS) then
    return 0
  end
  return math.max(1, math.ceil((time + WINDOW_MS - now) / 1000))
end

-- Uses the window if it has room. The time goes in first, which saves a call under the limit.
local function use(window, limit)
  local length = call_or_reset('RPUSH', window, now_text)
  if length > limit then
    local wait = wait_for(window, limit + 1)
    if wait > 0 then
      redis.call('RPOP', window)
      return wait
    end
    redis.call('LTRIM', window, string.format('-%.0f', limit), -1)
  elseif length % TRIM_EVERY == 0 then
    trim(window, length)
  end
  redis.call('PEXPIRE', window, EXPIRY_MS)
  return 0
end

-- The number of logs, or nil if the disk must be counted again.
local function count_logs(kind, quota, max_logs)
  local revision, token, recount = ARGV[6], ARGV[7], ARGV[9]
  if recount ~= '' then
    redis.call('DEL', quota)
    redis.call('HSET', quota, 'logs', recount, 'at', now_text, 'token', token, 'revision', revision)
    redis.call('PEXPIRE', quota, COUNT_MS)
  end
  local known = call_or_reset('HMGET', quota, 'logs', 'at', 'token', 'revision')
  local logs = tonumber(known[1])
  if not logs or not is_within(tonumber(known[2]), COUNT_MS) then
    return nil
  end
  if kind ~= ASK and known[3] ~= token then
    return nil -- a log was made that this Redis did not hear of
  end
  if logs >= max_logs and known[4] ~= revision then
    return nil -- the root has changed, so a slot may be free
  end
  return logs
end

-- ASK changes nothing. It lets a flood of newcomers be refused without the root's lock.
local function new_log(kind, window, address)
  local creations, quota = KEYS[#KEYS - 1], KEYS[#KEYS]
  local max_creations, max_per_address = tonumber(ARGV[3]), tonumber(ARGV[4])
  local max_logs, next_token = tonumber(ARGV[5]), ARGV[8]

  require_writes()
  local logs = count_logs(kind, quota, max_logs)
  if not logs then
    return kind == ASK and MAY_CREATE or NEEDS_COUNT, 0
  elseif logs >= max_logs then
    return QUOTA_FULL, 0
  end

  local wait = wait_for(creations, max_creations)
  if max_per_address > 0 then
    wait = math.max(wait, wait_for(address, max_per_address))
  end
  if wait > 0 then
    return CREATION_LIMITED, wait
  elseif kind == ASK then
    return MAY_CREATE, 0
  end

  wait = kind == CREATE and use(window, max_batches) or 0
  if wait > 0 then
    return RATE_LIMITED, wait
  end
  use(creations, max_creations)
  if max_per_address > 0 then
    use(address, max_per_address)
  end
  redis.call('HSET', quota, 'logs', string.format('%.0f', logs + 1), 'token', next_token)
  return ADMITTED, 0
end

local answers, key = {}, 1
for i = 1, #kinds do
  local kind = string.byte(kinds, i)
  if kind == BATCH then
    local wait = use(KEYS[key], max_batches)
    answers[i] = string.char(wait > 0 and RATE_LIMITED or ADMITTED, wait)
    key = key + 1
  else
    answers[i] = string.char(new_log(kind, KEYS[key], KEYS[key + 1]))
    key = key + 2
  end
end
return table.concat(answers)
