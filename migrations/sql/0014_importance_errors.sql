-- Empty in the answers of earlier releases, whose errors are then null.
alter table private.answers add importance_error double precision[] not null default '{}';

create or replace view parameter_values as
select r.id as run, p.name as parameter, p.start, p.min, p.max,
       coalesce(case when p.is_integer then round(v.value::numeric)::double precision else v.value end, p.start) as value,
       v.uncertainty, v.importance, v.note, v.drift, v.importance_error
from private.runs r
join private.parameters p on p.run = r.id
left join (
    select latest.run, u.*
    from private.runs of_run
    cross join lateral (select * from private.answers where run = of_run.id order by generation desc limit 1) as latest
    cross join unnest(latest.value, latest.uncertainty, latest.importance, latest.note, latest.drift, latest.importance_error)
        with ordinality as u(value, uncertainty, importance, note, drift, importance_error, position)
) v on v.run = r.id and v.position = p.position;
