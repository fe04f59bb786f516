-- For wrk: posts one body, with each line of a file in turn as the Cookie header.
-- wrk -s post.lua URL -- COOKIES BODY
-- If the body has @ID@, each request has a new batch ID there.

local requests, tails, turn = {}, {}, 0
local MARK, serial = string.rep('@', 20), os.time() * 1e6

function init(arguments)
  for cookie in io.lines(arguments[1]) do
    local headers = { ['Content-Type'] = 'application/json', Cookie = cookie }
    local whole = wrk.format('POST', nil, headers, (arguments[2]:gsub('@ID@', MARK)))
    local head, tail = whole:match('^(.*)' .. MARK .. '(.*)')
    tails[#requests + 1] = tail
    requests[#requests + 1] = head or whole
  end
end

function request()
  turn = turn % #requests + 1
  if not tails[turn] then
    return requests[turn]
  end
  serial = serial + 1
  return requests[turn] .. string.format('%020.0f', serial) .. tails[turn]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('%d %d %d %d %d', summary.requests, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout, summary.duration,
    latency:percentile(99)))
end
