//! Books, networks and engine binaries, kept in chunks under their hash.

use opposition_model::Artefact;
use opposition_proto::CHUNK_BYTES;
use sqlx::PgConnection;

use super::types::Count;
use super::{Result, Store};

impl Store {
    /// An interrupted call leaves some chunks, which the next completes.
    pub(crate) async fn put_artefact(&self, bytes: &[u8]) -> Result<Artefact> {
        let artefact = Artefact::of(bytes);
        if self.has_artefact(&artefact).await? {
            return Ok(artefact);
        }
        for (index, chunk) in bytes.chunks(CHUNK_BYTES).enumerate() {
            sqlx::query(
                "insert into private.artefacts (sha256, chunk, data) values ($1, $2, $3) on conflict do nothing",
            )
            .bind(&artefact.sha256)
            .bind(index as i32)
            .bind(chunk)
            .execute(&self.pool)
            .await?;
        }
        Ok(artefact)
    }

    pub(crate) async fn has_artefact(&self, artefact: &Artefact) -> Result<bool> {
        let Count(size) =
            sqlx::query_scalar("select coalesce(sum(octet_length(data)), 0) from private.artefacts where sha256 = $1")
                .bind(&artefact.sha256)
                .fetch_one(&self.pool)
                .await?;
        Ok(size == artefact.size)
    }

    /// `None` past the last chunk.
    pub(crate) async fn artefact_chunk(&self, artefact: &Artefact, index: i32) -> Result<Option<Vec<u8>>> {
        chunk(&mut *self.pool.acquire().await?, artefact, index).await
    }
}

pub(super) async fn read(db: &mut PgConnection, artefact: &Artefact) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(artefact.size as usize);
    let mut index = 0;
    while let Some(chunk) = chunk(db, artefact, index).await? {
        bytes.extend(chunk);
        index += 1;
    }
    Ok(bytes)
}

async fn chunk(db: &mut PgConnection, artefact: &Artefact, index: i32) -> Result<Option<Vec<u8>>> {
    let query = sqlx::query_scalar("select data from private.artefacts where sha256 = $1 and chunk = $2");
    Ok(query.bind(&artefact.sha256).bind(index).fetch_optional(db).await?)
}
