//! The embedded database itself, without the tables.

use sqlx::{Connection, PgConnection};

use super::vacuum::TRANSACTIONS_BETWEEN_FREEZES;
use super::*;

async fn on_a_port(folder: &Path) -> (PgPool, Embedded) {
    folder::prepare(folder).unwrap();
    Embedded::start_behind(Entrance::port(), folder.to_owned(), &[]).await.unwrap()
}

async fn number(pool: &PgPool, query: &'static str) -> i32 {
    sqlx::query_scalar(query).fetch_one(pool).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn on_a_port_only_the_secret_name_opens_the_database() {
    let folder = tempfile::tempdir().unwrap();
    let (pool, embedded) = on_a_port(folder.path()).await;
    sqlx::raw_sql("create table kept as select 7 as number").execute(&pool).await.unwrap();

    // The server attends to the next caller only when ours has gone.
    pool.acquire().await.unwrap().close().await.unwrap();
    let usual: PgConnectOptions = embedded.server.connection_string().parse().unwrap();
    for name in ["postgres", "template0", "template1"] {
        let refusal = PgConnection::connect_with(&usual.clone().database(name)).await.unwrap_err();
        assert!(refusal.to_string().contains("does not exist"), "{refusal}");
    }
    assert_eq!(number(&pool, "select number from kept").await, 7);

    // This is how a start leaves it that ends between the name's file and the renaming.
    sqlx::raw_sql("update pg_database set datname = 'postgres'").execute(&pool).await.unwrap();
    embedded.stop(&pool).await;
    let (pool, embedded) = on_a_port(folder.path()).await;
    assert_eq!(number(&pool, "select count(*)::int from pg_database where datname = 'postgres'").await, 0);
    embedded.stop(&pool).await;

    let (pool, embedded) = Embedded::start(folder.path(), &[]).await.unwrap();
    assert_eq!(number(&pool, "select number from kept").await, 7, "the folder opens behind a socket too");
    embedded.stop(&pool).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn tidying_starts_the_count_of_transactions_again() {
    let folder = tempfile::tempdir().unwrap();
    let (pool, embedded) = Embedded::start(folder.path(), &[]).await.unwrap();
    opposition_migrations::MIGRATOR.run(&pool).await.unwrap();
    // A block with a handler is a transaction of its own.
    let use_up_transactions = format!(
        "create table filler (number int);
         do $$ begin for i in 1..{TRANSACTIONS_BETWEEN_FREEZES} loop
             begin insert into filler values (i); exception when others then raise; end;
         end loop; end $$"
    );
    sqlx::raw_sql(AssertSqlSafe(use_up_transactions)).execute(&pool).await.unwrap();
    sqlx::raw_sql("drop table filler").execute(&pool).await.unwrap();
    let age = "select max(age(datfrozenxid)) from pg_database";
    assert!(number(&pool, age).await > TRANSACTIONS_BETWEEN_FREEZES);

    tidy(&pool, folder.path()).await.unwrap();
    assert!(number(&pool, age).await < 1000);
    embedded.stop(&pool).await;
}
