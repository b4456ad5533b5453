//! Gets files by their hash.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use opposition_model::{Artefact, Blame, Refusal};
use opposition_play::{Cache, CacheEntry, hash_file, make_executable};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;
use tonic::{Response, Status};

use crate::link::{CALL_DEADLINE, Fleet, Link, no_answer};

const FILE: &str = "file";
/// Each chunk has a deadline of its own, so this only has to be beyond the slowest useful link.
const DOWNLOAD_DEADLINE: Duration = Duration::from_secs(6 * 3600);

/// A verified, executable copy in the cache, made from `local_copy` if there is one.
pub(crate) async fn obtain(
    link: &Link,
    cache: &Cache,
    artefact: &Artefact,
    local_copy: Option<&Path>,
) -> Result<(PathBuf, CacheEntry), Refusal> {
    if !artefact.is_well_formed() {
        return Err(Refusal::new(Blame::Run, "the run names a file by a malformed hash, or one over the size limit"));
    }
    if let Some(entry) = cache.get(&artefact.sha256) {
        if holds(&entry.folder.join(FILE), artefact).await {
            return Ok((entry.folder.join(FILE), entry));
        }
        cache.discard(&entry.folder);
    }
    let draft = cache.draft()?;
    let path = &draft.path().join(FILE);
    let is_copied = match local_copy {
        Some(source) => tokio::fs::copy(source, path).await.is_ok() && holds(path, artefact).await,
        None => false,
    };
    if !is_copied {
        let written = link.call_within(DOWNLOAD_DEADLINE, |fleet| download(fleet, artefact, path)).await;
        written
            .map_err(|error| Refusal::new(Blame::Passing, format!("cannot download {}: {error}", artefact.sha256)))?
            .map_err(|error| cache.error(error))?;
        if !holds(path, artefact).await {
            let message = format!("the download of {} does not match its hash; submit the run again", artefact.sha256);
            return Err(Refusal::new(Blame::Worker, message));
        }
    }
    make_executable(path).map_err(|error| cache.error(error))?;
    let entry = cache.publish(draft, &artefact.sha256)?;
    Ok((entry.folder.join(FILE), entry))
}

/// Whether `path` is a plain file with exactly these bytes.
pub(crate) async fn holds(path: &Path, artefact: &Artefact) -> bool {
    let path = path.to_owned();
    let artefact = artefact.clone();
    let check = move || {
        fs::metadata(&path).is_ok_and(|metadata| metadata.is_file() && metadata.len() == artefact.size)
            && hash_file(&path).is_ok_and(|found| found == artefact)
    };
    tokio::task::spawn_blocking(check).await.unwrap_or(false)
}

/// A network error is worth a retry and a disk error is not, so they come back apart.
async fn download(mut fleet: Fleet, artefact: &Artefact, path: &Path) -> Result<Response<std::io::Result<()>>, Status> {
    let mut chunks = timeout(CALL_DEADLINE, fleet.download(opposition_proto::Artefact::from(artefact)))
        .await
        .map_err(|_| no_answer())??
        .into_inner();
    let mut file = match tokio::fs::File::create(path).await {
        Ok(file) => file,
        Err(error) => return Ok(Response::new(Err(error))),
    };
    let mut size = 0;
    while size <= artefact.size
        && let Some(chunk) = timeout(CALL_DEADLINE, chunks.message()).await.map_err(|_| no_answer())??
    {
        size += chunk.data.len() as u64;
        if let Err(error) = file.write_all(&chunk.data).await {
            return Ok(Response::new(Err(error)));
        }
    }
    Ok(Response::new(file.flush().await))
}
