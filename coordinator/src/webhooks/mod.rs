//! Tells webhooks when a run ends, fails, pauses by itself or has waited for long.
//!
//! A notice is stored with the change that it is about, and deleted once a webhook has accepted it or refused it for
//! good. So no restart loses one. Each webhook has a task of its own, which no run waits for.

mod answer;
mod message;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use answer::{Answer, Outcome};
use axum::body::Bytes;
use axum::http::header::{CONTENT_TYPE, USER_AGENT};
use axum::http::{Request, Uri};
use backon::{BackoffBuilder, ExponentialBuilder};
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

/// When to post next.
enum Next {
    After(Duration),
    /// This answer has left a post owed, so the wait grows.
    Again(Answer),
    Never,
}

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
        let mut retry_waits = BACKOFF.build();
        loop {
            let is_leading = *leadership.borrow() == Leadership::Leading;
            let next = if is_leading { self.post_next(&store).await } else { Ok(Next::After(POLL)) };
            let (pause, failure) = match next {
                // A task that ends is taken for a failure of the whole coordinator.
                Ok(Next::Never) => std::future::pending().await,
                Ok(Next::After(pause)) => {
                    retry_waits = BACKOFF.build();
                    tokio::time::sleep(pause).await;
                    continue;
                }
                Ok(Next::Again(answer)) => (answer.pause, format!("it answers {}", answer.status)),
                Err(failure) => (Duration::ZERO, failure.to_string()),
            };
            tracing::warn!("the webhook at {self:?} was not told: {failure}; trying again");
            tokio::time::sleep(retry_waits.next().unwrap_or_default().max(pause)).await;
        }
    }

    async fn post_next(&self, store: &Store) -> Result<Next, Failure> {
        let Some(notice) = promptly(store.next_notice(&self.hash())).await? else { return Ok(Next::After(POLL)) };
        let answer = self.deliver(store, &notice).await;
        let is_settled = answer.as_ref().is_ok_and(|answer| answer.outcome() != Outcome::Deferred);
        promptly(store.note_attempt(&notice, is_settled)).await?;
        let answer = answer?;
        let (status, run) = (answer.status, notice.run);
        match answer.outcome() {
            Outcome::Accepted => Ok(Next::After(answer.pause)),
            Outcome::Deferred => Ok(Next::Again(answer)),
            Outcome::Refused => {
                tracing::error!("the webhook at {self:?} has refused the post about run {run} with {status}");
                Ok(Next::After(answer.pause))
            }
            Outcome::Gone => {
                promptly(store.remove_webhook(&self.hash())).await?;
                tracing::error!(
                    "the webhook at {self:?} answers {status}, and gets no more posts; \
                     start the coordinator again with a URL that exists"
                );
                Ok(Next::Never)
            }
        }
    }

    async fn deliver(&self, store: &Store, notice: &Notice) -> Result<Answer, Failure> {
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
        let response = tokio::time::timeout(PATIENCE, client.request(request)).await??;
        Ok(Answer::read(response.status(), response.headers(), SystemTime::now()))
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
