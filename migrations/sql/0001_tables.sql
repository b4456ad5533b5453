-- The tables are private and may change. Scripts use the views.
create schema private;

-- Books, networks and engine binaries, so that a standby or a backup needs nothing but the database.
create table private.artefacts (
    sha256 text not null,
    chunk integer not null,
    data bytea not null,
    primary key (sha256, chunk)
);

create table private.runs (
    -- One more than the last: a sequence would skip numbers after every crash.
    id bigint primary key,
    submit_key bigint not null unique,
    name text not null,
    kind text not null check (kind in ('tune', 'match', 'data')),
    optimiser text,
    spec text not null,
    sprt jsonb,
    -- Where a run that continues another begins; the other may be extended later.
    first_plan text,
    priority integer not null,
    submitted_at timestamptz not null default now(),

    -- Commands set these and count up `steered`. The scheduler changes the state only if it has seen that count.
    state text not null default 'queued'
        check (state in ('queued', 'running', 'verifying', 'paused', 'finished', 'stopped', 'failed')),
    games_total bigint not null,
    steered bigint not null default 0,
    redo boolean not null default false,
    message text,

    -- Written by the scheduler.
    notice text,
    generation bigint not null default 0,
    games bigint not null default 0,
    games_left bigint,
    pentanomial bigint[] not null default '{0,0,0,0,0}',
    faults bigint[] not null default '{0,0}',
    seconds double precision not null default 0,
    games_per_second double precision not null default 0,
    updated_at timestamptz not null default now()
);
create index on private.runs (id) where state in ('queued', 'running', 'verifying');

-- The optimiser with its random generator. It catches up by replaying the pairs after it.
create table private.checkpoints (
    run bigint primary key references private.runs,
    plan text not null
);
-- Compressing what is soon replaced would take most of a busy server's time.
alter table private.checkpoints alter plan set storage external;

-- When each larger budget took effect, which a replay must repeat.
create table private.extensions (
    run bigint not null references private.runs,
    told bigint not null,
    pairs bigint not null,
    primary key (run, pairs)
);

create table private.parameters (
    run bigint not null references private.runs,
    position integer not null,
    name text not null,
    start double precision not null,
    min double precision not null,
    max double precision not null,
    is_integer boolean not null,
    primary key (run, position)
);

-- The busy tables below have no foreign keys: one writer fills them, and the checks would slow every pair.
create table private.queue (
    run bigint not null,
    pair bigint not null,
    work bytea not null,
    primary key (run, pair)
);
alter table private.queue alter work set storage external;

create table private.leases (
    id bigint primary key,
    run bigint not null,
    worker bigint not null,
    pairs bigint[] not null
);

-- Results that count once a replay confirms them.
create table private.held (
    run bigint not null,
    pair bigint not null,
    worker bigint not null,
    result bytea not null,
    primary key (run, pair, worker)
);

-- The primary key is the last guard against counting a pair twice.
create table private.pairs (
    run bigint not null,
    pair bigint not null,
    worker bigint not null,
    score smallint not null check (score between 0 and 4),
    first_faults smallint not null,
    second_faults smallint not null,
    phase text not null check (phase in ('tune', 'progress', 'verify')),
    opening text not null,
    fault text,
    games bytea,
    primary key (run, pair)
);

-- Files of training records, each made of a self-play run's pairs from first_pair up to, but without, end_pair.
create table private.shards (
    run bigint not null references private.runs,
    first_pair bigint not null,
    end_pair bigint not null check (end_pair > first_pair),
    records bigint not null,
    sha256 text not null,
    size bigint not null,
    primary key (run, first_pair)
);

create table private.workers (
    id bigint primary key,
    name text not null,
    threads integer not null,
    nps bigint not null,
    introduction bytea not null,
    state text not null check (state in ('active', 'lost', 'left', 'quarantined')),
    confirmed bigint not null,
    reason text,
    last_seen timestamptz not null
);

-- Each worker's part of each run, so that no view has to scan the pairs.
create table private.shares (
    run bigint not null,
    worker bigint not null,
    lost bigint not null,
    level bigint not null,
    won bigint not null,
    faults bigint not null,
    primary key (run, worker)
);

-- Arrays follow private.parameters.position. `told` is how many pairs the run had taken in.
create table private.answers (
    run bigint not null,
    generation bigint not null,
    told bigint not null,
    games bigint not null,
    value double precision[] not null,
    spread double precision[] not null,
    uncertainty double precision[] not null,
    importance double precision[] not null,
    note text[] not null,
    forecast double precision,
    primary key (run, generation)
);

create table private.members (
    run bigint not null,
    generation bigint not null,
    individual bigint not null,
    origin text not null,
    efficiency double precision not null,
    value double precision[] not null
);
create index on private.members (run, generation);

create table private.archive (
    run bigint not null,
    individual bigint not null,
    games bigint not null,
    efficiency double precision not null,
    injections integer not null,
    value double precision[] not null
);
create index on private.archive (run);

create table private.progress_matches (
    run bigint not null,
    told bigint not null,
    games bigint not null,
    pairs bigint not null,
    elo double precision not null,
    elo_error double precision not null,
    primary key (run, told)
);

create table private.tokens (
    id bigint primary key,
    sha256 bytea not null unique,
    role text not null check (role in ('worker', 'reader', 'admin')),
    name text not null,
    created_at timestamptz not null default now(),
    revoked_at timestamptz
);

-- Where the coordinator that schedules can be reached.
create table private.leader (
    only_row boolean primary key default true check (only_row),
    whereabouts text not null
);
