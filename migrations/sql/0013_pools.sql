-- Stages of tests share games in pools. A shared pair is stored once for each member, as a pair of its own.

-- The branches of a pool never change. When they should, another pool is formed.
create table private.pools (
    -- One more than the last, which is never deleted: workers remember the matchups of a pool by its number.
    id bigint primary key,
    -- The run that it plays.
    spec text not null,
    branches integer not null,
    -- They are played in turn, so pair n is of cycle n / matchups.
    matchups integer not null,
    base text not null,
    game_limit text not null
);

create table private.pool_members (
    pool bigint not null,
    run bigint not null,
    joined_at timestamptz not null default now(),
    left_at timestamptz,
    -- Those that count for the run.
    pairs bigint not null default 0,
    primary key (run, pool)
);
create index on private.pool_members (pool);

alter table private.pairs add pool bigint, add pool_pair bigint;

alter table private.runs
    add standing jsonb,
    drop constraint runs_kind_check,
    add check (kind in ('tune', 'match', 'data', 'parts'));

create view pool_members as
select m.pool, m.run, m.joined_at, m.left_at, 2 * m.pairs as games, p.branches, p.base as base_commit, p.game_limit
from private.pool_members m
join private.pools p on p.id = m.pool;

create or replace view game_pairs as
select p.run, p.pair,
       case when p.phase = 'verify' and p.limit_index > 0 and (select kind from private.runs where id = p.run) = 'tune'
            then 'verify-at' else p.phase end as phase,
       p.opening, p.score / 2.0::double precision as score, w.name as worker, p.fault,
       (select limits[p.limit_index + 1] from private.runs where id = p.run) as game_limit,
       p.played_limit, p.pool, p.pool_pair
from private.pairs p
left join private.workers w on w.id = p.worker
where p.phase <> 'progress';

do $$
begin
    grant select on pool_members to opposition_reader;
exception when undefined_object then
    null;
end
$$;
