-- This script implements the operations of `Queue`, which interface.rs describes. Redis runs each
-- call atomically. ARGV[1] names the operation, and every key starts with KEYS[1].
--
-- A submission's id, a job, an event and a worker are each a JSON string. Coordinators of other
-- releases share these keys, so their names and contents must not change.
--
-- board                      a set of the open submissions
-- <submission>:state         a hash with its profile, its halt, the tokens and usd that the run has
--                            spent, and the count of its events. It also says what the other keys
--                            must hold: the names of the arms, and the sizes of `delayed` and `charges`
-- <submission>:arms          a set of its arms
-- <submission>:line:<arm>    a stream of the arm's jobs. An entry that is pending in the consumer
--                            group is a lease: its consumer is the owner, and its idle time is the
--                            time since the last renewal
-- <submission>:held          a hash from each leased job to the id of its stream entry
-- <submission>:delayed       a sorted set of retries, scored by the time when each is due
-- <submission>:charges       a hash from each job to what it has spent, as "<tokens> <usd>"
-- <submission>:events        a list of its latest events
-- workers                    a hash from each worker's id to its description
-- workers:until              a sorted set of those ids, scored by the time when each drops off
--
-- A Redis that is short of memory may evict any key. If a submission has lost one, this script drops
-- the rest too, and a coordinator then rebuilds the submission from the store.

local call = redis.call
local CONSUMER_GROUP = 'workers'
-- A reclaimed lease belongs to this consumer, so its former owner cannot renew it.
local RECLAIMER = ':reclaimer'
local RECLAIM_BATCH_SIZE = 1000

local function key(...)
  return KEYS[1] .. ':' .. table.concat({ ... }, ':')
end

-- The time comes from Redis, so the clocks of the coordinators need not agree.
local function now_ms()
  local seconds, microseconds = unpack(call('TIME'))
  return seconds * 1000 + math.floor(microseconds / 1000)
end

local function is_open(id)
  return call('SISMEMBER', key('board'), id) == 1
end

local function is_halted(id)
  return call('HEXISTS', key(id, 'state'), 'halt') == 1
end

-- Notes the size of `delayed` or `charges`. Otherwise an evicted key would look like an empty one.
local function note_size(id, name, size_command)
  call('HSET', key(id, 'state'), name, call(size_command, key(id, name)))
end

local function has_shrunk(id, name, size_command)
  return call(size_command, key(id, name)) < tonumber(call('HGET', key(id, 'state'), name) or 0)
end

local function list_arms(id)
  local noted = call('HGET', key(id, 'state'), 'arms')
  if noted then return cjson.decode(noted) end
  return call('SMEMBERS', key(id, 'arms'))
end

-- The events are not checked, because clients accept that some are missed.
local function has_all_keys(id)
  local state = key(id, 'state')
  if not is_open(id) or call('HEXISTS', state, 'profile') == 0 then return false end
  -- Release 0.1.0 does not note the arms, so for its submissions the set of arms must exist.
  if call('HEXISTS', state, 'arms') == 0 and call('EXISTS', key(id, 'arms')) == 0 then return false end

  local leases = 0
  for _, arm in ipairs(list_arms(id)) do
    local pending = redis.pcall('XPENDING', key(id, 'line', arm), CONSUMER_GROUP)
    if pending.err or call('SISMEMBER', key(id, 'arms'), arm) == 0 then return false end
    leases = leases + pending[1]
  end

  local has_lost_retries = not is_halted(id) and has_shrunk(id, 'delayed', 'ZCARD')
  local has_lost_charges = has_shrunk(id, 'charges', 'HLEN')
  return leases == call('HLEN', key(id, 'held')) and not has_lost_retries and not has_lost_charges
end

local function remove_jobs(id)
  for _, arm in ipairs(list_arms(id)) do
    call('UNLINK', key(id, 'line', arm))
  end
  call('UNLINK', key(id, 'arms'), key(id, 'held'), key(id, 'delayed'), key(id, 'charges'))
end

local function drop_if_damaged(id)
  -- Only the state of a closed submission expires.
  local is_closed = call('PTTL', key(id, 'state')) >= 0
  if is_closed or has_all_keys(id) then return end

  remove_jobs(id)
  call('UNLINK', key(id, 'state'), key(id, 'events'))
  call('SREM', key('board'), id)
end

local function push_ready(id, arm, job)
  local is_new_arm = call('SADD', key(id, 'arms'), arm) == 1
  if is_new_arm then
    -- A stream is left over if both of the keys that name it were evicted.
    call('UNLINK', key(id, 'line', arm))
    call('XGROUP', 'CREATE', key(id, 'line', arm), CONSUMER_GROUP, 0, 'MKSTREAM')
  end
  call('XADD', key(id, 'line', arm), '*', 'job', job)
end

-- Redis returns a stream entry as { entry id, { 'job', job } }.
local function job_of_entry(entry)
  return entry[2][2]
end

local function make_due_retries_ready(id)
  for _, job in ipairs(call('ZRANGEBYSCORE', key(id, 'delayed'), '-inf', now_ms())) do
    call('ZREM', key(id, 'delayed'), job)
    note_size(id, 'delayed', 'ZCARD')
    push_ready(id, cjson.decode(job).trial.arm, job)
  end
end

-- Returns { arm, count } for each arm that has jobs which are not leased.
local function count_ready_jobs(id)
  local counts = {}
  for _, arm in ipairs(call('SMEMBERS', key(id, 'arms'))) do
    local stream = key(id, 'line', arm)
    local count = call('XLEN', stream) - call('XPENDING', stream, CONSUMER_GROUP)[1]
    if count > 0 then table.insert(counts, { arm, count }) end
  end
  return counts
end

-- An operation that returns `false` answers the caller with nil.
local operations = {}

function operations.lease(id, arm, owner)
  if call('SISMEMBER', key(id, 'arms'), arm) == 0 or is_halted(id) then return false end

  local stream = key(id, 'line', arm)
  local reply = call('XREADGROUP', 'GROUP', CONSUMER_GROUP, owner, 'COUNT', 1, 'STREAMS', stream, '>')
  if not reply then return false end

  -- The reply is { { stream, { entry } } }.
  local entry = reply[1][2][1]
  local job = job_of_entry(entry)
  call('HSET', key(id, 'held'), job, entry[1])
  return job
end

function operations.charge(id, job, tokens, usd)
  if not is_open(id) then return false end

  local state = key(id, 'state')
  local spent_before = call('HGET', key(id, 'charges'), job) or '0 0'
  local tokens_before, usd_before = spent_before:match('(%S+) (%S+)')
  local has_increased = tonumber(tokens) > tonumber(tokens_before)
  if has_increased then
    call('HSET', key(id, 'charges'), job, tokens .. ' ' .. usd)
    note_size(id, 'charges', 'HLEN')
    call('HINCRBYFLOAT', state, 'tokens', tokens - tokens_before)
    call('HINCRBYFLOAT', state, 'usd', usd - usd_before)
  end
  return { has_increased and 1 or 0, call('HGET', state, 'tokens'), call('HGET', state, 'usd') }
end

-- The jobs follow the named arguments in ARGV. The running jobs come first, with five arguments each,
-- and then the waiting jobs, with two each.
function operations.open(id, profile, tokens, usd, running_count)
  if call('EXISTS', key(id, 'state')) == 1 then return end
  call('HSET', key(id, 'state'), 'profile', profile, 'tokens', tokens, 'usd', usd, 'events', 0)
  call('SADD', key('board'), id)

  local first_running = 7
  local first_waiting = first_running + 5 * running_count
  for index = first_running, first_waiting - 1, 5 do
    local arm, job, owner, job_tokens, job_usd = unpack(ARGV, index, index + 4)
    push_ready(id, arm, job)
    operations.lease(id, arm, owner)
    operations.charge(id, job, job_tokens, job_usd)
  end
  for index = first_waiting, #ARGV, 2 do
    local arm, job = unpack(ARGV, index, index + 1)
    push_ready(id, arm, job)
  end
  call('HSET', key(id, 'state'), 'arms', cjson.encode(call('SMEMBERS', key(id, 'arms'))))
end

function operations.snapshot()
  for _, id in ipairs(call('SMEMBERS', key('board'))) do
    drop_if_damaged(id)
  end

  local rows = {}
  for _, id in ipairs(call('SMEMBERS', key('board'))) do
    make_due_retries_ready(id)

    local profile, halt = unpack(call('HMGET', key(id, 'state'), 'profile', 'halt'))
    local delayed = call('ZCARD', key(id, 'delayed'))
    local running = call('HLEN', key(id, 'held'))
    -- The waiting jobs of a halted submission stay in their streams, but they no longer count.
    local ready = {}
    if not halt then ready = count_ready_jobs(id) end
    table.insert(rows, { id, profile, halt, delayed, running, ready })
  end
  return rows
end

-- The job includes its fencing token, so the lease of one attempt cannot renew that of another.
function operations.renew(id, arm, job, owner)
  if not is_open(id) then return false end

  local stream = key(id, 'line', arm)
  local entry_id = call('HGET', key(id, 'held'), job)
  if not entry_id then return 0 end

  -- XCLAIM alone would let a former owner take the job back, so the owner is checked first.
  local is_owner = #call('XPENDING', stream, CONSUMER_GROUP, entry_id, entry_id, 1, owner) > 0
  if not is_owner then return 0 end
  call('XCLAIM', stream, CONSUMER_GROUP, owner, 0, entry_id, 'JUSTID')
  return 1
end

function operations.reclaim(id, lease_duration_ms)
  local jobs = {}
  for _, arm in ipairs(call('SMEMBERS', key(id, 'arms'))) do
    local stream = key(id, 'line', arm)
    local cursor = '0-0'
    repeat
      local next_cursor, entries = unpack(call('XAUTOCLAIM', stream, CONSUMER_GROUP, RECLAIMER,
        lease_duration_ms, cursor, 'COUNT', RECLAIM_BATCH_SIZE))
      for _, entry in ipairs(entries) do table.insert(jobs, job_of_entry(entry)) end
      cursor = next_cursor
    until cursor == '0-0'
  end
  return jobs
end

-- `event` is empty if there is none. The last two arguments are missing if there is no retry.
function operations.finish(id, arm, job, event, max_events, retry_job, retry_delay_ms)
  local entry_id = call('HGET', key(id, 'held'), job)
  if not entry_id then return 0 end

  call('HDEL', key(id, 'held'), job)
  call('XACK', key(id, 'line', arm), CONSUMER_GROUP, entry_id)
  call('XDEL', key(id, 'line', arm), entry_id)

  if retry_job and not is_halted(id) then
    call('ZADD', key(id, 'delayed'), now_ms() + retry_delay_ms, retry_job)
    note_size(id, 'delayed', 'ZCARD')
  end
  if event ~= '' then
    call('RPUSH', key(id, 'events'), event)
    call('LTRIM', key(id, 'events'), -max_events, -1)
    call('HINCRBY', key(id, 'state'), 'events', 1)
  end
  return 1
end

function operations.halt(id, reason)
  if not is_open(id) then return end
  call('HSETNX', key(id, 'state'), 'halt', reason)
  call('DEL', key(id, 'delayed'))
end

function operations.close(id, retention_ms)
  if call('SREM', key('board'), id) == 0 then return end

  remove_jobs(id)
  call('PEXPIRE', key(id, 'state'), retention_ms)
  call('PEXPIRE', key(id, 'events'), retention_ms)
end

function operations.events(id, cursor)
  local count = tonumber(call('HGET', key(id, 'state'), 'events') or cursor)
  local unseen = count - cursor
  if unseen <= 0 then return { {}, count } end
  return { call('LRANGE', key(id, 'events'), -unseen, -1), count }
end

function operations.announce_worker(worker_id, description, listed_for_ms)
  call('HSET', key('workers'), worker_id, description)
  call('ZADD', key('workers', 'until'), now_ms() + listed_for_ms, worker_id)
end

function operations.list_workers()
  call('ZREMRANGEBYSCORE', key('workers', 'until'), '-inf', now_ms())
  -- A worker whose time was evicted drops off too. Its next heartbeat lists it again.
  for _, worker_id in ipairs(call('HKEYS', key('workers'))) do
    if not call('ZSCORE', key('workers', 'until'), worker_id) then
      call('HDEL', key('workers'), worker_id)
    end
  end
  return call('HVALS', key('workers'))
end

-- Every other operation takes a submission's id as its first argument.
local IS_ABOUT_THE_GRID = { snapshot = true, announce_worker = true, list_workers = true }
if not IS_ABOUT_THE_GRID[ARGV[1]] then drop_if_damaged(ARGV[2]) end

-- Lua cannot unpack the millions of arguments that `open` may have, so only as many are passed as an
-- operation has names for.
local LAST_NAMED_ARGUMENT = 8
return operations[ARGV[1]](unpack(ARGV, 2, math.min(#ARGV, LAST_NAMED_ARGUMENT)))
