-- What has happened to a run's plan from outside, in order, which a replay must repeat.
create table private.journal (
    run bigint not null references private.runs,
    -- From 1.
    position integer not null,
    -- How many pairs the plan had taken in.
    told bigint not null,
    input jsonb not null,
    primary key (run, position)
);

insert into private.journal (run, position, told, input)
select run, row_number() over (partition by run order by pairs), told,
       jsonb_build_object('extend', jsonb_build_object('pairs', pairs))
from private.extensions;
drop table private.extensions;

-- Only its checkpoint knew that a tune was to end early. It is searched as text, since a damaged one is no JSON.
insert into private.journal (run, position, told, input)
select c.run, 1 + (select count(*) from private.journal where run = c.run), finish.told, '"finish"'
from private.checkpoints c
join private.runs r on r.id = c.run and r.is_cut_short
cross join lateral (
    select case
        -- Any time within its last generation gives the same end.
        when c.plan like '%"ending":"cut_short"%' then (select max(told) - 1 from private.answers where run = c.run)
        when c.plan like '%"ending":"with_this_generation"%'
            then substring(c.plan from '"told":(\d+),"told_cost"')::bigint
    end as told
) as finish
where finish.told is not null;

-- A worker's introduction holds all that it offers.
alter table private.workers drop offer;

-- No worker that was connected speaks the new protocol, so nothing should wait for one.
update private.workers set state = 'lost' where state = 'active';
delete from private.leases;
