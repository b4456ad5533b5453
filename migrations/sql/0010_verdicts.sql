-- A test has one verdict, faults count in it, and a quarantined worker's pairs are played again.

-- A test of a branch. Its stages are the runs whose family is its id.
create table private.tests (
    id bigint primary key,
    -- Of all stages together.
    verdict text not null default 'undecided' check (verdict in ('H0', 'undecided', 'H1')),
    -- The runs that are queued one by one, each in the transaction in which the stage before it passes.
    later_stages text[] not null
);
insert into private.tests (id, later_stages)
select distinct on (family) family, later_stages
from private.runs
where family in (select family from private.runs
                 where tested->>'stage' is not null or next_stage is not null or later_stages <> '{}')
order by family, id desc;

alter table private.runs
    drop later_stages,
    drop next_stage,
    drop needs_follow_up,
    -- The reason that `waiting` puts into words.
    add waiting_reason jsonb,
    -- The coordinator has halted this stage, and sets it going again if all before it pass.
    add is_held boolean not null default false,
    -- Before it plays on, the leader is to drop the pairs of quarantined workers from its match or its verifications.
    add needs_replay boolean not null default false,
    -- The names of the workers whose pairs have been dropped.
    add replayed_for text[] not null default '{}';

-- The first release kept only these counts. The store works out the rest of every claim from them.
update private.runs set claims = jsonb_build_array(jsonb_build_object('pentanomial', pentanomial)) where claims is null;

alter table private.faults
    -- The number of the Termination in play.proto.
    add termination smallint,
    -- The same player broke down again when the pair was played once more.
    add is_repeated boolean not null default false;
update private.faults
set termination = case split_part(cause, ':', 1)
    when 'hang' then 21 when 'output flood' then 22 when 'illegal move' then 23 when 'loss on time' then 24 else 20
end;
alter table private.faults alter termination set not null;

-- The ends of the 95% interval. In scores they lie equally far from the mean, so they follow from the two stored
-- figures: that distance is the smaller root of d^2 - d (k + 1) / (k - 1) + mean (1 - mean), where k is the ratio of
-- the odds at the two ends. An end that lay beyond a score of 0.999, or below 0.001, was taken to be there.
alter table private.progress_matches add elo_low double precision, add elo_high double precision;
update private.progress_matches m
set (elo_low, elo_high) = (
    select centre - m.elo_error, centre + m.elo_error
    from (select 1 / (1 + 10 ^ (-abs(m.elo) / 400)) as mean, 10 ^ (greatest(m.elo_error, 0.001) / 200) as k) as given,
         lateral (select (k + 1) / (k - 1) / 2 as half) as quadratic,
         lateral (select least(mean + half - sqrt(half * half - mean * (1 - mean)), 0.999) as score) as far_end,
         lateral (select sign(m.elo) * (400 * log(score / (1 - score)) - m.elo_error) as centre) as middle
);
alter table private.progress_matches alter elo_low set not null, alter elo_high set not null;

create or replace view progress_matches as
select run, games, 2 * pairs as match_games, elo, elo_error,
       (select limits[1] from private.runs where id = run) as game_limit,
       elo_low, elo_high
from private.progress_matches;

create or replace view run_ratings as
select r.id as run, c."limit" as game_limit, c.games, c.elo, c.elo_error, c.llr, c.verdict, c.pentanomial, c.caveat,
       (c.strength->>'elo')::double precision as elo_estimate,
       (c.strength->>'low')::double precision as elo_low,
       (c.strength->>'high')::double precision as elo_high,
       c.fails_by_faults
from private.runs r,
     jsonb_to_recordset(r.claims) as c("limit" text, games bigint, elo double precision, elo_error double precision,
                                      llr double precision, verdict text, pentanomial bigint[], caveat text,
                                      strength jsonb, fails_by_faults boolean)
where r.kind <> 'data' and c.games > 0;

create or replace view run_results as
select id as run, name, owner, kind, state,
       case when state in ('finished', 'stopped', 'failed') then ended_at end as finished_at,
       coalesce((claim->>'games')::bigint, 0) as games,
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
     lateral (select case when kind <> 'data' and claims->0->>'games' <> '0' then claims->0 end as claim,
                     tested->'engines'->0 as first, tested->'engines'->1 as base) as parts;
