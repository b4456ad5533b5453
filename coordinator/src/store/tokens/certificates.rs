//! The certificate that all coordinators of a database show.
//!
//! Its key is in the schema `secret`, which no backup holds. So that tokens outlive a restore, the account that makes a
//! backup keeps the key in a file of its own.

use std::path::PathBuf;

use opposition_proto::{Account, Identity, read_or_create};

use crate::store::{Result, Store, StoreError};

/// The oldest, so that a restored certificate wins over one that was made while it was missing.
const PRESENT_KEY: &str =
    "select pem from secret.keys join private.certificates using (fingerprint) order by made_at limit 1";

impl Store {
    /// Makes it if there is none.
    pub(crate) async fn identity(&self) -> Result<Identity> {
        self.recover_keys().await?;
        let mut transaction = self.begin_numbering().await?;
        if let Some(pem) = sqlx::query_scalar(PRESENT_KEY).fetch_optional(&mut *transaction).await? {
            transaction.commit().await?;
            return parse(pem);
        }
        let lost: Option<String> = sqlx::query_scalar("select fingerprint from private.certificates order by made_at")
            .fetch_optional(&mut *transaction)
            .await?;
        let identity = Identity::generate();
        sqlx::query(
            "with listed as (insert into private.certificates (fingerprint) values ($1))
             insert into secret.keys values ($1, $2)",
        )
        .bind(identity.fingerprint().to_string())
        .bind(identity.pem())
        .execute(&mut *transaction)
        .await?;
        transaction.commit().await?;
        if let Some(lost) = lost {
            tracing::warn!(
                "this database was restored without its certificate's key, so it has a new certificate; make new \
                 tokens, or copy {} from the account that made the backup and start again",
                key_file(&lost).display()
            );
        }
        Ok(identity)
    }

    /// Copies the key, if the database has one, to where a restore by this account will find it.
    pub(crate) async fn keep_key(&self) -> Result<()> {
        let has_table = sqlx::query_scalar("select to_regclass('secret.keys') is not null");
        if !has_table.fetch_one(&self.pool).await? {
            return Ok(());
        }
        let Some(pem) = sqlx::query_scalar(PRESENT_KEY).fetch_optional(&self.pool).await? else { return Ok(()) };
        let identity = parse(pem)?;
        let file = key_file(&identity.fingerprint().to_string());
        if let Err(error) = read_or_create(&file, || identity.pem().to_owned()) {
            let file = file.display();
            tracing::warn!("cannot keep the certificate's key in {file}: {error}; a restore will need new tokens");
        }
        Ok(())
    }

    /// Gives restored certificates the keys that this account has kept.
    pub(crate) async fn recover_keys(&self) -> Result<()> {
        let keyless = "select fingerprint from private.certificates except select fingerprint from secret.keys";
        for fingerprint in sqlx::query_scalar::<_, String>(keyless).fetch_all(&self.pool).await? {
            let kept = std::fs::read_to_string(key_file(&fingerprint)).ok().and_then(|pem| parse(pem).ok());
            if let Some(kept) = kept.filter(|kept| kept.fingerprint().to_string() == fingerprint) {
                let insert = sqlx::query("insert into secret.keys values ($1, $2) on conflict do nothing");
                insert.bind(&fingerprint).bind(kept.pem()).execute(&self.pool).await?;
            }
        }
        Ok(())
    }
}

fn key_file(fingerprint: &str) -> PathBuf {
    Account::usual_folder().unwrap_or_default().join("coordinator-keys-v1").join(format!("{fingerprint}.pem"))
}

fn parse(pem: String) -> Result<Identity> {
    Identity::from_pem(pem).map_err(|error| StoreError::unreadable("certificate", error))
}
