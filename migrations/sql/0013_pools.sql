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

-- The claims of a run of parts are one for each part.
create or replace view run_ratings as
select r.id as run, c."limit" as game_limit, c.games, c.elo, c.elo_error, c.llr, c.verdict, c.pentanomial, c.caveat,
       (c.strength->>'elo')::double precision as elo_estimate,
       (c.strength->>'low')::double precision as elo_low,
       (c.strength->>'high')::double precision as elo_high,
       c.fails_by_faults, coalesce(c.against_defaults, false) as against_defaults
from private.runs r,
     jsonb_to_recordset(r.claims) as c("limit" text, games bigint, elo double precision, elo_error double precision,
                                      llr double precision, verdict text, pentanomial bigint[], caveat text,
                                      strength jsonb, fails_by_faults boolean, against_defaults boolean)
where r.kind in ('tune', 'match') and c.games > 0;

create or replace view run_results as
select id as run, name, owner, kind, state,
       case when state in ('finished', 'stopped', 'failed') then ended_at end as finished_at,
       coalesce((claim->>'games')::bigint, case when kind = 'parts' then games end, 0) as games,
       (claim->'wdl'->>0)::bigint as wins, (claim->'wdl'->>1)::bigint as draws, (claim->'wdl'->>2)::bigint as losses,
       (claim->>'elo')::double precision as elo, (claim->>'elo_error')::double precision as elo_error,
       (claim->>'llr')::double precision as llr, claim->>'verdict' as verdict,
       first->>'commit' as commit, base->>'commit' as base_commit,
       limits[1] as game_limit, claim->>'caveat' as caveat,
       first->>'subject' as subject, base->>'subject' as base_subject,
       (first->>'bench')::numeric as bench, (base->>'bench')::numeric as base_bench,
       first->'options' as options, base->'options' as base_options,
       tested->>'book' as book, tested->>'stage' as stage, family, note, submitted_at as created_at,
       (claim->'strength'->>'elo')::double precision as elo_estimate,
       (claim->'strength'->>'low')::double precision as elo_low,
       (claim->'strength'->>'high')::double precision as elo_high,
       (claim->>'fails_by_faults')::boolean as fails_by_faults,
       (select verdict from private.tests where id = runs.family) as test_verdict
from private.runs,
     lateral (select case when kind in ('tune', 'match') and claims->0->>'games' <> '0' then claims->0 end as claim,
                     tested->'engines'->0 as first, tested->'engines'->1 as base) as parts;

create view part_results as
select r.id as run, p.part, p.info->>'name' as name,
       array(select jsonb_array_elements_text(p.info->'commits')) as commits,
       array(select jsonb_array_elements_text(p.info->'subjects')) as subjects,
       c.games, c.elo, c.elo_error, (c.strength->>'low')::double precision as elo_low,
       (c.strength->>'high')::double precision as elo_high, c.pentanomial, c.caveat
from private.runs r,
     lateral (select info, row_number() over (order by place) as part
              from jsonb_array_elements(r.tested->'parts') with ordinality as listed(info, place)
              where not (info->>'is_idle')::boolean) as p,
     jsonb_to_record(r.claims->(p.part::integer - 1)) as c(games bigint, elo double precision, elo_error double precision,
                                                           strength jsonb, pentanomial bigint[], caveat text);

do $$
begin
    grant select on pool_members, part_results to opposition_reader;
exception when undefined_object then
    null;
end
$$;
