-- A run may play at several limits, every claim names its limit, and what went wrong is kept.

alter table private.runs
    -- The label of each limit that it plays at. Its own comes first, then a ladder's cheaper rungs.
    -- These two are null in a run of the first release until the coordinator has opened the database.
    add limits text[],
    -- The result of the match, or of each verification, as `status --json` lists them.
    add claims jsonb,
    add rungs jsonb not null default '[]',
    add waiting text,
    -- What audits have learnt.
    add audit jsonb not null default '{}',
    -- The claims hold it now.
    drop sprt;

-- Each `limit_index` is a place in private.runs.limits, counted from 0.
alter table private.pairs
    add limit_index smallint not null default 0,
    -- For a timed pair: its limit after the worker has scaled it, as a label and as a PairDetails message.
    add played_limit text,
    add details bytea;
alter table private.members add limit_index smallint not null default 0;
alter table private.archive add limit_index smallint not null default 0;

alter table private.answers add drift double precision[] not null default '{}';
alter table private.held add details bytea;
-- Null for a worker that has only introduced itself.
alter table private.workers add offer bytea;

-- One row for each game that was lost through a fault.
create table private.faults (
    run bigint not null,
    pair bigint not null,
    -- 0 is the game in which the first player had White.
    game smallint not null,
    -- 0 is the first player.
    player smallint not null,
    worker bigint not null,
    cause text not null,
    -- The Pair and PairDetails messages. Only a run's latest faults keep them.
    work bytea,
    details bytea,
    primary key (run, pair, game)
);
create index on private.faults (run, pair) where work is not null;

-- The first release kept how many games each player lost in a pair, but the cause of only one, and not which game.
insert into private.faults (run, pair, game, player, worker, cause)
select run, pair, nth - 1, case when nth <= first_faults then 0 else 1 end, worker, coalesce(fault, 'unknown')
from private.pairs, generate_series(1, first_faults + second_faults) as nth
where first_faults + second_faults > 0;

-- Why workers could not play a run, and what engines did wrong without losing by it.
create table private.logs (
    run bigint not null,
    worker bigint not null,
    kind text not null check (kind in ('refusal', 'warning')),
    summary text not null,
    log bytea not null,
    logged_at timestamptz not null default now()
);
create index on private.logs (run);

create or replace view run_progress as
select id as run, name, state, optimiser, generation, games, games_total,
       speed as games_per_second,
       case when is_active and speed > 0 then games_left / speed end as eta,
       kind, priority, pentanomial, faults, seconds,
       coalesce(message, case when is_active then notice end) as message,
       submitted_at, updated_at,
       limits[1] as game_limit,
       case when is_active then waiting end as waiting
from private.runs,
     lateral (select state in ('queued', 'running', 'verifying') as is_active) as activity,
     lateral (select case when is_active and updated_at < now() - interval '30 seconds' then 0
                          else games_per_second end as speed) as pace;

create or replace view parameter_values as
select r.id as run, p.name as parameter, p.start, p.min, p.max,
       coalesce(case when p.is_integer then round(v.value::numeric)::double precision else v.value end, p.start) as value,
       v.uncertainty, v.importance, v.note, v.drift
from private.runs r
join private.parameters p on p.run = r.id
left join (
    select latest.run, u.*
    from private.runs of_run
    cross join lateral (select * from private.answers where run = of_run.id order by generation desc limit 1) as latest
    cross join unnest(latest.value, latest.uncertainty, latest.importance, latest.note, latest.drift)
        with ordinality as u(value, uncertainty, importance, note, drift, position)
) v on v.run = r.id and v.position = p.position;

create or replace view population as
select m.run, m.generation, m.individual, m.origin, m.efficiency,
       (select jsonb_object_agg(p.name, v.value)
        from unnest(m.value) with ordinality as v(value, position)
        join private.parameters p on p.run = m.run and p.position = v.position) as parameters,
       m.limit_index::integer as rung,
       (select limits[m.limit_index + 1] from private.runs where id = m.run) as game_limit
from private.members m;

create or replace view history_archive as
select a.run, a.individual, a.games, a.efficiency, a.injections,
       (select jsonb_object_agg(p.name, v.value)
        from unnest(a.value) with ordinality as v(value, position)
        join private.parameters p on p.run = a.run and p.position = v.position) as parameters,
       a.limit_index::integer as rung,
       (select limits[a.limit_index + 1] from private.runs where id = a.run) as game_limit
from private.archive a;

-- The pairs of a further verification have a phase of their own, so that a query on 'verify' mixes no limits.
create or replace view game_pairs as
select p.run, p.pair,
       case when p.phase = 'verify' and p.limit_index > 0 then 'verify-at' else p.phase end as phase,
       p.opening, p.score / 2.0::double precision as score, w.name as worker, p.fault,
       (select limits[p.limit_index + 1] from private.runs where id = p.run) as game_limit,
       p.played_limit
from private.pairs p
left join private.workers w on w.id = p.worker
where p.phase <> 'progress';

create or replace view progress_matches as
select run, games, 2 * pairs as match_games, elo, elo_error,
       (select limits[1] from private.runs where id = run) as game_limit
from private.progress_matches;

create view run_ratings as
select r.id as run, c."limit" as game_limit, c.games, c.elo, c.elo_error, c.llr, c.verdict, c.pentanomial, c.caveat
from private.runs r,
     jsonb_to_recordset(r.claims) as c("limit" text, games bigint, elo double precision, elo_error double precision,
                                      llr double precision, verdict text, pentanomial bigint[], caveat text)
where r.kind <> 'data' and c.games > 0;

create view run_rungs as
select r.id as run, (g.position - 1)::integer as rung, g."limit" as game_limit, g.games, g.cost_share
from private.runs r,
     rows from (jsonb_to_recordset(r.rungs) as ("limit" text, games bigint, cost_share double precision))
         with ordinality as g("limit", games, cost_share, position);

create view run_faults as
select f.run, f.pair, case when f.player = 0 then 'first' else 'second' end as player, w.name as worker, f.cause
from private.faults f
left join private.workers w on w.id = f.worker;

do $$
begin
    grant select on run_ratings, run_rungs, run_faults to opposition_reader;
exception when undefined_object then
    null;
end
$$;
