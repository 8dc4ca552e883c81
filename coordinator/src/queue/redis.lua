-- The operations of `Queue`, each atomic. ARGV[1] names one, and KEYS[1] starts every key.
--
-- board                     set of the open sittings
-- <sitting>:state           hash: profile, halt, tokens, usd, events
-- <sitting>:arms            set
-- <sitting>:line:<arm>      stream of jobs. An entry pending in its group is a lease, its
--                           consumer is the owner, and its idle time is the lease's age
-- <sitting>:held            hash from a leased job to its entry
-- <sitting>:delayed         sorted set of retries, by when each is due
-- <sitting>:charges         hash from a job to what it has spent
-- <sitting>:events          list
-- workers, workers:until    hash of presences, and sorted set of when each lapses

local call = redis.call
local GROUP, RECLAIMER = 'workers', ':reclaimer'

local function key(...)
  return KEYS[1] .. ':' .. table.concat({ ... }, ':')
end

local function now()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function is_open(id)
  return call('SISMEMBER', key('board'), id) == 1
end

local function push(id, arm, job)
  if call('SADD', key(id, 'arms'), arm) == 1 then
    call('XGROUP', 'CREATE', key(id, 'line', arm), GROUP, 0, 'MKSTREAM')
  end
  call('XADD', key(id, 'line', arm), '*', 'job', job)
end

local function is_halted(id)
  return call('HEXISTS', key(id, 'state'), 'halt') == 1
end

local queue = {}

function queue.lease(id, arm, owner)
  if call('SISMEMBER', key(id, 'arms'), arm) == 0 or is_halted(id) then return false end
  local read = call('XREADGROUP', 'GROUP', GROUP, owner, 'COUNT', 1, 'STREAMS', key(id, 'line', arm), '>')
  if not read then return false end
  local entry, job = read[1][2][1][1], read[1][2][1][2][2]
  call('HSET', key(id, 'held'), job, entry)
  return job
end

function queue.charge(id, job, tokens, usd)
  if not is_open(id) then return false end
  local state = key(id, 'state')
  local tokens_before, usd_before = (call('HGET', key(id, 'charges'), job) or '0 0'):match('(%S+) (%S+)')
  local rose = tonumber(tokens) > tonumber(tokens_before)
  if rose then
    call('HSET', key(id, 'charges'), job, tokens .. ' ' .. usd)
    call('HINCRBYFLOAT', state, 'tokens', tokens - tokens_before)
    call('HINCRBYFLOAT', state, 'usd', usd - usd_before)
  end
  return { rose and 1 or 0, call('HGET', state, 'tokens'), call('HGET', state, 'usd') }
end

-- After the count come the held jobs, five arguments each, and then the waiting ones, two each.
function queue.open(id, profile, tokens, usd, held)
  if call('EXISTS', key(id, 'state')) == 1 then return end
  call('HSET', key(id, 'state'), 'profile', profile, 'tokens', tokens, 'usd', usd, 'events', 0)
  call('SADD', key('board'), id)
  local first_waiting = 7 + 5 * held
  for at = 7, first_waiting - 1, 5 do
    push(id, ARGV[at], ARGV[at + 1])
    queue.lease(id, ARGV[at], ARGV[at + 2])
    queue.charge(id, ARGV[at + 1], ARGV[at + 3], ARGV[at + 4])
  end
  for at = first_waiting, #ARGV, 2 do
    push(id, ARGV[at], ARGV[at + 1])
  end
end

function queue.board()
  local rows = {}
  for _, id in ipairs(call('SMEMBERS', key('board'))) do
    for _, job in ipairs(call('ZRANGEBYSCORE', key(id, 'delayed'), '-inf', now())) do
      call('ZREM', key(id, 'delayed'), job)
      push(id, cjson.decode(job).trial.arm, job)
    end
    local profile, halt = unpack(call('HMGET', key(id, 'state'), 'profile', 'halt'))
    local ready = {}
    for _, arm in ipairs(halt and {} or call('SMEMBERS', key(id, 'arms'))) do
      local line = key(id, 'line', arm)
      local count = call('XLEN', line) - call('XPENDING', line, GROUP)[1]
      if count > 0 then table.insert(ready, { arm, count }) end
    end
    table.insert(rows, { id, profile, halt, call('ZCARD', key(id, 'delayed')), call('HLEN', key(id, 'held')), ready })
  end
  return rows
end

-- A bare XCLAIM would let a former owner take the job back, so the owner is checked first.
-- The fencing token is part of the job.
function queue.renew(id, arm, job, owner)
  if not is_open(id) then return false end
  local line, entry = key(id, 'line', arm), call('HGET', key(id, 'held'), job)
  if not entry or #call('XPENDING', line, GROUP, entry, entry, 1, owner) == 0 then return 0 end
  call('XCLAIM', line, GROUP, owner, 0, entry, 'JUSTID')
  return 1
end

function queue.reclaim(id, term)
  local jobs = {}
  for _, arm in ipairs(call('SMEMBERS', key(id, 'arms'))) do
    local cursor = '0-0'
    repeat
      local claimed = call('XAUTOCLAIM', key(id, 'line', arm), GROUP, RECLAIMER, term, cursor, 'COUNT', 1000)
      for _, entry in ipairs(claimed[2]) do table.insert(jobs, entry[2][2]) end
      cursor = claimed[1]
    until cursor == '0-0'
  end
  return jobs
end

function queue.finish(id, arm, job, event, kept_events, retry, wait)
  local entry = call('HGET', key(id, 'held'), job)
  if not entry then return 0 end
  call('HDEL', key(id, 'held'), job)
  call('XACK', key(id, 'line', arm), GROUP, entry)
  call('XDEL', key(id, 'line', arm), entry)
  if retry and not is_halted(id) then call('ZADD', key(id, 'delayed'), now() + wait, retry) end
  if event ~= '' then
    call('RPUSH', key(id, 'events'), event)
    call('LTRIM', key(id, 'events'), -kept_events, -1)
    call('HINCRBY', key(id, 'state'), 'events', 1)
  end
  return 1
end

function queue.halt(id, reason)
  if not is_open(id) then return end
  call('HSETNX', key(id, 'state'), 'halt', reason)
  call('DEL', key(id, 'delayed'))
end

function queue.close(id, afterglow)
  if call('SREM', key('board'), id) == 0 then return end
  for _, arm in ipairs(call('SMEMBERS', key(id, 'arms'))) do
    call('UNLINK', key(id, 'line', arm))
  end
  call('UNLINK', key(id, 'arms'), key(id, 'held'), key(id, 'delayed'), key(id, 'charges'))
  call('PEXPIRE', key(id, 'state'), afterglow)
  call('PEXPIRE', key(id, 'events'), afterglow)
end

function queue.events(id, cursor)
  local count = tonumber(call('HGET', key(id, 'state'), 'events') or cursor)
  local unseen = count - cursor
  return { unseen > 0 and call('LRANGE', key(id, 'events'), -unseen, -1) or {}, count }
end

function queue.announce(worker, presence, term)
  call('HSET', key('workers'), worker, presence)
  call('ZADD', key('workers', 'until'), now() + term, worker)
end

function queue.roster()
  for _, worker in ipairs(call('ZRANGEBYSCORE', key('workers', 'until'), '-inf', now())) do
    call('ZREM', key('workers', 'until'), worker)
    call('HDEL', key('workers'), worker)
  end
  return call('HVALS', key('workers'))
end

return queue[ARGV[1]](unpack(ARGV, 2, math.min(#ARGV, 8)))
