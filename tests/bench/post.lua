-- For wrk: posts one body, with each line of a file in turn as the Cookie header.
-- wrk -s post.lua URL -- COOKIES BODY

local requests, turn = {}, 0

function init(arguments)
  for cookie in io.lines(arguments[1]) do
    local headers = { ['Content-Type'] = 'application/json', Cookie = cookie }
    requests[#requests + 1] = wrk.format('POST', nil, headers, arguments[2])
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('%d %d %d %d %d', summary.requests, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout, summary.duration,
    latency:percentile(99)))
end
