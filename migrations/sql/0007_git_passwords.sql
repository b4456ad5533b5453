-- Takes the credentials out of every git URL that is stored, in specs and in what git said about them.

-- Over ssh the user's name is no secret. Otherwise hosts take a token in its place.
create function private.without_credentials(words text) returns text immutable strict language sql
return regexp_replace(
    regexp_replace(words, '(\m(?:https?|ftps?|git)://)[^/\s"]*@', '\1', 'gi'),
    '(\m[a-z+]*ssh[a-z+]*://[^/\s":]*):[^/\s"]*@', '\1@', 'gi'
);

update private.runs
set spec = private.without_credentials(spec),
    later_stages = array(
        select private.without_credentials(stage)
        from unnest(later_stages) with ordinality as stages(stage, position)
        order by position
    ),
    message = private.without_credentials(message),
    notice = private.without_credentials(notice),
    waiting = private.without_credentials(waiting)
where spec like '%://%@%';

update private.projects set project = private.without_credentials(project);
update private.workers set reason = private.without_credentials(reason) where reason like '%://%@%';
update private.logs
set summary = private.without_credentials(summary),
    log = decode(private.without_credentials(encode(log, 'escape')), 'escape');

drop function private.without_credentials;
