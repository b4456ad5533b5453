-- The games that a run had when its latest wait was posted, so that one wait is posted once.
alter table private.runs add wait_posted_at_games bigint;

alter table private.workers add cpu text;

create view run_workers as
select s.run, w.name as worker, w.cpu, sum(s.lost + s.level + s.won)::bigint as pairs,
       sum(s.won)::bigint as won, sum(s.level)::bigint as level, sum(s.lost)::bigint as lost,
       sum(s.faults)::bigint as faults
from private.shares s
join private.workers w on w.id = s.worker
where s.lost + s.level + s.won > 0
group by s.run, w.name, w.cpu;

do $$
begin
    grant select on run_workers to opposition_reader;
exception when undefined_object then
    null;
end
$$;
