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

-- Roles belong to the whole server, so these may exist already, and making them takes CREATEROLE.
do $$
begin
    create role opposition_reader nologin;
exception when duplicate_object or unique_violation or insufficient_privilege then
    null;
end
$$;

-- Whoever logs in as a member of opposition_reader could drop what that role owns, so another owns the function.
do $$
begin
    create role opposition_query nologin in role opposition_reader;
exception when duplicate_object or unique_violation or undefined_object or insufficient_privilege then
    null;
end
$$;

do $$
begin
    grant select on run_progress, parameter_history, parameter_values, population, history_archive, game_pairs,
        progress_matches, data_shards, worker_stats to opposition_reader;
exception when undefined_object then
    null;
end
$$;

-- Without the role, queries keep the rights of the schema's owner, and only admins may send them.
do $$
begin
    if not (select rolsuper from pg_roles where rolname = current_user) then
        grant opposition_query to current_user;
    end if;
    grant create on schema private to opposition_query;
    alter function private.run_query owner to opposition_query;
    revoke create on schema private from opposition_query;
exception when undefined_object or insufficient_privilege then
    null;
end
$$;
