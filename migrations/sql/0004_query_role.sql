-- Whoever logs in as a member of opposition_reader could drop what that role owns. So the function behind
-- `opposition sql` moves to a role that has the same rights and that nobody logs in with.
do $$
begin
    create role opposition_query nologin in role opposition_reader;
exception when duplicate_object or unique_violation or undefined_object or insufficient_privilege then
    null;
end
$$;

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
