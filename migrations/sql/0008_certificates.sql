-- The self-signed certificate that a database's coordinators show, and that its tokens name.
create table private.certificates (
    fingerprint text primary key,
    made_at timestamptz not null default now()
);

-- Backups hold the schema `private`, and nothing of this one.
create schema secret;

create table secret.keys (
    fingerprint text primary key references private.certificates,
    -- The certificate and its private key.
    pem text not null
);
