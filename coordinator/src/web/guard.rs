//! Keeps other sites out, checks tokens, and tells browsers what a page may load.

use std::net::{IpAddr, SocketAddr};

use axum::Json;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::{
    AUTHORIZATION, CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tonic::{Code, Status};

use crate::access::{Caller, Denial};
use crate::app::{AppError, Endpoint};
use crate::store::StoreError;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// A request that is not carried out, as `{"error": "…"}`.
pub(crate) struct Refusal(Status);

impl From<Status> for Refusal {
    fn from(status: Status) -> Self {
        Self(status)
    }
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        Self(error.into())
    }
}

impl From<AppError> for Refusal {
    fn from(error: AppError) -> Self {
        Self(error.into())
    }
}

impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Self {
        Self(denial.into())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let code = match self.0.code() {
            Code::InvalidArgument => StatusCode::BAD_REQUEST,
            Code::Unauthenticated => StatusCode::UNAUTHORIZED,
            Code::PermissionDenied => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (code, Json(serde_json::json!({ "error": self.0.message() }))).into_response()
    }
}

/// Who has sent a request.
pub(crate) fn caller(endpoint: &Endpoint, headers: &HeaderMap) -> Result<Caller, Denial> {
    endpoint.gate.identify(text(headers, AUTHORIZATION.as_str()))
}

/// Wraps every route but the probes. A route may set a policy of its own.
pub(super) async fn protect(
    State(endpoint): State<Endpoint>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    if let Err(refusal) = endpoint.gate.count_call(peer) {
        return Refusal::from(refusal).into_response();
    }
    endpoint.gate.note_page_request();
    protect_site(endpoint.gate.needs_token(), request, next).await
}

pub(crate) async fn protect_site(needs_token: bool, request: Request, next: Next) -> Response {
    let mut response = match check_site(request.headers(), needs_token) {
        Ok(()) => next.run(request).await,
        Err(why) => Refusal(Status::permission_denied(why)).into_response(),
    };
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, POLICY),
        (CACHE_CONTROL, "no-store"),
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn check_site(headers: &HeaderMap, needs_token: bool) -> Result<(), &'static str> {
    let host = text(headers, HOST.as_str()).unwrap_or_default();
    // Any site can point a name of its own at 127.0.0.1. That gains it nothing where a token is needed.
    if !needs_token && !is_loopback(host) {
        return Err("without a token, the pages answer only to localhost and loopback addresses; \
                    start the coordinator with --token to use another name");
    }
    let is_own = match text(headers, ORIGIN.as_str()) {
        // The browser's own word holds even behind a proxy that rewrites the host.
        _ if text(headers, "sec-fetch-site") == Some("same-origin") => true,
        Some(origin) => origin.split_once("://").is_some_and(|(_, site)| site.eq_ignore_ascii_case(host)),
        // Browsers name the origin of every request that writes, or whose answer another site could read.
        None => true,
    };
    if is_own { Ok(()) } else { Err("a page of another site may not use this coordinator") }
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(headers: &[(&'static str, &'static str)], needs_token: bool) -> bool {
        let headers = headers.iter().map(|&(name, value)| (HeaderName::from_static(name), value.parse().unwrap()));
        check_site(&headers.collect(), needs_token).is_ok()
    }

    #[test]
    fn without_a_token_the_host_must_be_loopback() {
        for host in ["localhost", "LOCALHOST:8000", "127.0.0.1:7172", "127.1.2.3", "[::1]:7172"] {
            assert!(passes(&[("host", host)], false), "{host}");
        }
        for host in ["other.test", "localhost.other.test", "127.0.0.1.other.test:7172", "192.0.2.1", ""] {
            assert!(!passes(&[("host", host), ("sec-fetch-site", "same-origin")], false), "{host}");
            assert!(passes(&[("host", host)], true), "{host}");
        }
        assert!(!passes(&[], false));
    }

    #[test]
    fn the_origin_must_be_the_host() {
        let host = ("host", "localhost:7172");
        for needs_token in [false, true] {
            assert!(passes(&[host, ("origin", "http://localhost:7172")], needs_token));
            assert!(passes(&[host, ("origin", "https://proxy.test"), ("sec-fetch-site", "same-origin")], needs_token));
            for origin in ["http://other.test", "http://localhost:8000", "http://localhost:7172.other.test", "null"] {
                assert!(!passes(&[host, ("origin", origin)], needs_token), "{origin}");
                assert!(!passes(&[host, ("origin", origin), ("sec-fetch-site", "same-site")], needs_token));
            }
        }
    }
}
