-- The public views. A later migration may add columns, but never drops, renames or retypes one.

create view run_progress as
select id as run, name, state, optimiser, generation, games, games_total,
       speed as games_per_second,
       case when is_active and speed > 0 then games_left / speed end as eta,
       kind, priority, pentanomial, faults, seconds,
       coalesce(message, case when is_active then notice end) as message,
       submitted_at, updated_at
from private.runs,
     lateral (select state in ('queued', 'running', 'verifying') as is_active) as activity,
     lateral (select case when is_active and updated_at < now() - interval '30 seconds' then 0
                          else games_per_second end as speed) as pace;

create view parameter_history as
select a.run, a.generation, a.games, p.name as parameter, v.value, v.spread, v.uncertainty
from private.answers a
cross join unnest(a.value, a.spread, a.uncertainty) with ordinality as v(value, spread, uncertainty, position)
join private.parameters p on p.run = a.run and p.position = v.position;

create view parameter_values as
select r.id as run, p.name as parameter, p.start, p.min, p.max,
       coalesce(case when p.is_integer then round(v.value::numeric)::double precision else v.value end, p.start) as value,
       v.uncertainty, v.importance, v.note
from private.runs r
join private.parameters p on p.run = r.id
left join (
    select latest.run, u.*
    from private.runs of_run
    cross join lateral (select * from private.answers where run = of_run.id order by generation desc limit 1) as latest
    cross join unnest(latest.value, latest.uncertainty, latest.importance, latest.note)
        with ordinality as u(value, uncertainty, importance, note, position)
) v on v.run = r.id and v.position = p.position;

create view population as
select m.run, m.generation, m.individual, m.origin, m.efficiency,
       (select jsonb_object_agg(p.name, v.value)
        from unnest(m.value) with ordinality as v(value, position)
        join private.parameters p on p.run = m.run and p.position = v.position) as parameters
from private.members m;

create view history_archive as
select a.run, a.individual, a.games, a.efficiency, a.injections,
       (select jsonb_object_agg(p.name, v.value)
        from unnest(a.value) with ordinality as v(value, position)
        join private.parameters p on p.run = a.run and p.position = v.position) as parameters
from private.archive a;

create view game_pairs as
select p.run, p.pair, p.phase, p.opening, p.score / 2.0::double precision as score, w.name as worker, p.fault
from private.pairs p
left join private.workers w on w.id = p.worker
where p.phase <> 'progress';

create view progress_matches as
select run, games, 2 * pairs as match_games, elo, elo_error
from private.progress_matches;

create view data_shards as
select run, first_pair, end_pair - first_pair as pairs, records, sha256
from private.shards;

create view worker_stats as
select w.name as worker, w.threads, w.nps, coalesce(s.pairs, 0) as pairs,
       case when w.state = 'active' and w.last_seen < now() - interval '1 minute' then 'lost'
            else w.state end as state,
       w.last_seen, coalesce(s.faults, 0) as faults, w.confirmed as audits, w.reason
from private.workers w
left join (
    select worker, sum(lost + level + won)::bigint as pairs, sum(faults)::bigint as faults
    from private.shares
    group by worker
) s on s.worker = w.id;
