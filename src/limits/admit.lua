-- Decides a group of admissions. protocol.h tells how, and declares the names that begin with
-- ADMIT_, VERDICT_, ARG_ and KEY_.
--
-- A window is a list of the times, in milliseconds, of the uses that it admitted. That makes a
-- rate exact over any 60 seconds, and the list is never longer than the limit.

local WINDOW_MS = 60000
local COUNT_MS = 5000 -- how long a count of the logs on disk is trusted
local TRIM_EVERY = 1024 -- under a high limit, a window's old times go this often
local EXPIRY_MS = '60001'

local kinds, max_batches = ARGV[ARG_KINDS], tonumber(ARGV[ARG_MAX_BATCHES])
local clock = redis.call('TIME')
local now_text = string.format('%s%03d', clock[1], clock[2] / 1000) -- tostring would round it
local admitted = string.char(VERDICT_ADMITTED, 0, 0, 0)

-- Most calls hold only batches whose windows have room and need no trimming. This loop admits them,
-- which saves Redis a third of its time. It stops at the first admission of any other sort, and
-- leaves that one and the rest to the general code below.
local done = 0
do
  local call, try, byte, type, keys = redis.call, redis.pcall, string.byte, type, KEYS
  while byte(kinds, done + 1) == ADMIT_BATCH do
    local window = keys[done + 1]
    local length = try('RPUSH', window, now_text)
    if type(length) ~= 'number' then
      break
    elseif length > max_batches or length % TRIM_EVERY == 0 then
      call('RPOP', window)
      break
    end
    call('PEXPIRE', window, EXPIRY_MS)
    done = done + 1
  end
end
if done == #kinds then
  return string.rep(admitted, done)
end

local now = tonumber(now_text)

-- A key of the wrong type was not written by us. It is deleted, or it would refuse calls for ever.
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

-- Milliseconds until the window has room; 0 if it has now.
local function wait_for(window, limit)
  local time = tonumber(call_or_reset('LINDEX', window, string.format('-%.0f', limit)))
  if not is_within(time, WINDOW_MS) then
    return 0
  end
  return math.max(1, time + WINDOW_MS - now)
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

-- A write that changes nothing. Redis refuses it on a replica or when out of memory, and once a
-- script has written it refuses no more, so what follows runs whole or not at all.
local function require_writes()
  redis.call('SET', KEYS[#KEYS - KEY_SCRATCH], '', 'XX')
end

-- Runs every command that a decision uses, and leaves nothing behind. If Redis denied a command
-- that this left out, it would pass the check and then fail real requests, again and again.
local function check()
  local key = KEYS[#KEYS - KEY_SCRATCH]
  require_writes()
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
  return VERDICT_ADMITTED, 0
end

-- The number of logs, or nil if the disk must be counted again.
local function count_logs(kind, quota, max_logs)
  local revision, token, counted = ARGV[ARG_REVISION], ARGV[ARG_TOKEN], ARGV[ARG_COUNTED_LOGS]
  if counted ~= '' then
    redis.call('DEL', quota)
    redis.call('HSET', quota, 'logs', counted, 'at', now_text, 'token', token, 'revision', revision)
    redis.call('PEXPIRE', quota, COUNT_MS)
  end
  local known = call_or_reset('HMGET', quota, 'logs', 'at', 'token', 'revision')
  local logs = tonumber(known[1])
  if not logs or not is_within(tonumber(known[2]), COUNT_MS) then
    return nil
  end
  if kind ~= ADMIT_ASK and known[3] ~= token then
    return nil -- a log was made that this Redis did not hear of
  end
  if logs >= max_logs and known[4] ~= revision then
    return nil -- the root has changed, so a slot may be free
  end
  return logs
end

local function new_log(kind, window, address, network, shares)
  local new_logs, quota = KEYS[#KEYS - KEY_NEW_LOGS], KEYS[#KEYS - KEY_QUOTA]
  local max_new_logs, max_logs = tonumber(ARGV[ARG_MAX_NEW_LOGS]), tonumber(ARGV[ARG_MAX_LOGS])
  local max_per_address = tonumber(ARGV[ARG_MAX_PER_ADDRESS])
  local max_per_network = shares * max_per_address

  require_writes()
  local logs = count_logs(kind, quota, max_logs)
  if not logs then
    return VERDICT_NEEDS_COUNT, 0
  elseif logs >= max_logs then
    return VERDICT_QUOTA_FULL, 0
  end

  local wait = wait_for(new_logs, max_new_logs)
  if max_per_address > 0 then
    wait = math.max(wait, wait_for(address, max_per_address))
  end
  if max_per_network > 0 then
    wait = math.max(wait, wait_for(network, max_per_network))
  end
  if wait > 0 then
    return VERDICT_CREATION_LIMITED, wait
  elseif kind == ADMIT_ASK then
    return VERDICT_MAY_CREATE, 0
  end

  wait = kind == ADMIT_CREATE and use(window, max_batches) or 0
  if wait > 0 then
    return VERDICT_RATE_LIMITED, wait
  end
  use(new_logs, max_new_logs)
  if max_per_address > 0 then
    use(address, max_per_address)
  end
  if max_per_network > 0 then
    use(network, max_per_network)
  end
  redis.call('HSET', quota, 'logs', string.format('%.0f', logs + 1), 'token', ARGV[ARG_NEXT_TOKEN])
  return VERDICT_ADMITTED, 0
end

local function check_rate()
  check()
  local wait = wait_for(KEYS[#KEYS - KEY_NEW_LOGS], tonumber(ARGV[ARG_MAX_NEW_LOGS]))
  return wait > 0 and VERDICT_CREATION_LIMITED or VERDICT_ADMITTED, wait
end

local function answer(verdict, wait)
  return string.char(verdict, math.floor(wait / 65536), math.floor(wait / 256) % 256, wait % 256)
end

local answers, key = {string.rep(admitted, done)}, done + 1
for i = done + 1, #kinds do
  local kind = string.byte(kinds, i)
  if kind == ADMIT_BATCH then
    local wait = use(KEYS[key], max_batches)
    answers[#answers + 1] = wait == 0 and admitted or answer(VERDICT_RATE_LIMITED, wait)
    key = key + 1
  else
    local decide = kind == ADMIT_CHECK and check or kind == ADMIT_CHECK_RATE and check_rate or new_log
    local shares = string.byte(ARGV[ARG_NETWORK_SHARES], i)
    answers[#answers + 1] = answer(decide(kind, KEYS[key], KEYS[key + 1], KEYS[key + 2], shares))
    key = key + 3
  end
end
return table.concat(answers)
