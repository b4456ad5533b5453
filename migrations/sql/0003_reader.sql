-- Runs a user's query with the rights of this function's owner. Unlike SET ROLE, that cannot be undone from inside.
create function private.run_query(query text, most_rows integer) returns setof text
language plpgsql security definer set search_path from current as $$
declare
    found_row record;
    rows_left integer := most_rows;
begin
    for found_row in execute query loop
        return next (select coalesce(json_agg(value), '[]')::text from json_each(row_to_json(found_row)));
        rows_left := rows_left - 1;
        exit when rows_left = 0;
    end loop;
end
$$;
revoke all on function private.run_query from public;

-- Roles belong to the whole server, so this one may exist already, and making it takes CREATEROLE.
do $$
begin
    create role opposition_reader nologin;
exception when duplicate_object or unique_violation or insufficient_privilege then
    null;
end
$$;

-- Without the role, queries keep the rights of the schema's owner, and only admins may send them.
do $$
begin
    grant select on run_progress, parameter_history, parameter_values, population, history_archive, game_pairs,
        progress_matches, worker_stats to opposition_reader;
    if not (select rolsuper from pg_roles where rolname = current_user) then
        grant opposition_reader to current_user;
    end if;
    grant create on schema private to opposition_reader;
    alter function private.run_query owner to opposition_reader;
    revoke create on schema private from opposition_reader;
exception when undefined_object or insufficient_privilege then
    null;
end
$$;
