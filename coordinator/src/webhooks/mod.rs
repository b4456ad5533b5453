//! Tells webhooks when a run ends, fails or pauses by itself.
//!
//! A notice is stored with the change that it is about, and deleted once a webhook has accepted it. So each arrives at
//! least once, whatever restarts. Each webhook has a task of its own, which no run waits for.

mod message;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::header::{CONTENT_TYPE, USER_AGENT};
use axum::http::{Request, Uri};
use backon::{ExponentialBuilder, Retryable};
use http_body_util::Full;
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use tokio::sync::watch;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

use crate::leader::Leadership;
use crate::scheduler::RunId;
use crate::store::{Notice, Store, StoreError, promptly};

const POLL: Duration = Duration::from_secs(1);
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_secs(2))
    .with_max_delay(Duration::from_secs(300))
    .without_max_times();
const PATIENCE: Duration = Duration::from_secs(20);

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// An `http` or `https` URL. Its path is a secret, so only its host is ever shown.
#[derive(Clone)]
pub struct Webhook(Uri);

impl FromStr for Webhook {
    type Err = &'static str;

    fn from_str(url: &str) -> Result<Self, Self::Err> {
        let url = url.trim().parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        url.map(Self).ok_or("a webhook is a URL that begins with https:// or http://")
    }
}

impl fmt::Debug for Webhook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.host().unwrap_or_default())
    }
}

impl Webhook {
    pub(crate) fn hash(&self) -> [u8; 32] {
        crate::token_hash(&self.0.to_string())
    }

    /// Posts its notices whenever this coordinator leads.
    pub(crate) async fn serve(self, store: Arc<Store>, leadership: watch::Receiver<Leadership>) {
        opposition_play::secrets::keep(&self.0.to_string());
        let deliver_if_leading = || async {
            let is_leading = *leadership.borrow() == Leadership::Leading;
            if is_leading { self.deliver_all(&store).await } else { Ok(()) }
        };
        let warn = |error: &Failure, _| tracing::warn!("the webhook at {self:?} was not told: {error}; trying again");
        loop {
            // It tries for ever, so there is no error to look at.
            let _ = deliver_if_leading.retry(BACKOFF).notify(warn).await;
            tokio::time::sleep(POLL).await;
        }
    }

    async fn deliver_all(&self, store: &Store) -> Result<(), Failure> {
        while let Some(notice) = promptly(store.next_notice(&self.hash())).await? {
            let outcome = self.deliver(store, &notice).await;
            promptly(store.note_attempt(&notice, outcome.is_ok())).await?;
            outcome?;
        }
        Ok(())
    }

    async fn deliver(&self, store: &Store, notice: &Notice) -> Result<(), Failure> {
        let body = promptly(body_of(store, notice)).await?;
        let request = Request::post(&self.0)
            .header(CONTENT_TYPE, "application/json")
            .header(USER_AGENT, concat!("opposition/", env!("CARGO_PKG_VERSION")))
            .body(Full::new(Bytes::from(body)))?;
        let connector = HttpsConnectorBuilder::new();
        // Plain HTTP must work on a machine that has no certificates.
        let connector = if self.0.scheme_str() == Some("https") {
            connector.with_provider_and_native_roots(crate::listen::tls_provider())?
        } else {
            let config = ClientConfig::builder_with_provider(crate::listen::tls_provider())
                .with_safe_default_protocol_versions()?;
            connector.with_tls_config(config.with_root_certificates(RootCertStore::empty()).with_no_client_auth())
        };
        let client = Client::builder(TokioExecutor::new()).build(connector.https_or_http().enable_http1().build());
        let status = tokio::time::timeout(PATIENCE, client.request(request)).await??.status();
        if status.is_success() { Ok(()) } else { Err(format!("it answers {status}").into()) }
    }
}

/// Writes out the posts that are owed about these runs, so that the runs can be deleted.
pub(crate) async fn keep_posts_about(store: &Store, runs: &[RunId]) -> Result<(), StoreError> {
    for notice in store.notices_about(runs).await? {
        store.set_notice_body(&notice, &body_of(store, &notice).await?).await?;
    }
    Ok(())
}

async fn body_of(store: &Store, notice: &Notice) -> Result<String, StoreError> {
    if let Some(body) = &notice.body {
        return Ok(body.clone());
    }
    match store.summary(notice.run).await {
        Ok(run) => Ok(message::body(notice, Some(&run)).to_string()),
        Err(StoreError::NotFound(_) | StoreError::Unreadable(_)) => Ok(message::body(notice, None).to_string()),
        Err(error) => Err(error),
    }
}
