-- A run has an owner and says what it tested, a test has stages, and what happens to a run is recorded and announced.

alter table private.tokens
    drop constraint tokens_role_check,
    add check (role in ('worker', 'reader', 'author', 'admin')),
    add "user" text;

alter table private.runs
    add owner text,
    add note text,
    add ended_at timestamptz,
    -- These four come from the spec. They are null in a run of the first release until the coordinator has opened
    -- the database. `tested` has its engines, book and stage, and `keywords` what a search finds of them.
    add tested jsonb,
    add keywords text,
    -- The hashes of the artefacts that it and its later stages need.
    add files text[],
    -- The tune that it continues.
    add parent bigint,
    -- The first run of its test or gauntlet.
    add family bigint,
    -- The specs of the stages that are queued one by one, each when the one before has passed.
    add later_stages text[] not null default '{}',
    add next_stage bigint,
    -- It has finished, and nobody has looked yet whether its next stage is due.
    add needs_follow_up boolean not null default false,
    -- `finish` has been asked of this tune.
    add is_cut_short boolean not null default false;
create index on private.runs (id) where tested is null;
create index on private.runs (id) where needs_follow_up;
create index on private.runs (family);
update private.runs set ended_at = updated_at where state in ('finished', 'stopped', 'failed');

-- Whether both games were drawn. The first release did not keep that.
alter table private.pairs add is_drawn boolean;

-- It outlives a deleted run, whose number is therefore never used again. Tokens and projects have no run.
create table private.events (
    run bigint,
    at timestamptz not null default clock_timestamp(),
    who text not null,
    action text not null
);
create index on private.events (run);

create table private.projects (
    name text primary key,
    project text not null,
    files text[] not null
);

-- A webhook's URL is a secret, so only its hash is kept.
create table private.webhooks (
    sha256 bytea primary key
);

-- What a webhook has still to be told.
create table private.notices (
    id text primary key default gen_random_uuid(),
    webhook bytea not null,
    run bigint not null,
    action text not null,
    at timestamptz not null default clock_timestamp(),
    attempts integer not null default 0
);

create view run_events as
select run, at, who, action from private.events;

create view run_results as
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
       tested->>'book' as book, tested->>'stage' as stage, family, note, submitted_at as created_at
from private.runs,
     lateral (select case when kind <> 'data' and claims->0->>'games' <> '0' then claims->0 end as claim,
                     tested->'engines'->0 as first, tested->'engines'->1 as base) as parts;

do $$
begin
    grant select on run_events, run_results to opposition_reader;
exception when undefined_object then
    null;
end
$$;
