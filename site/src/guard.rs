//! Keeps other sites out, and tells browsers what a page may load.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::Refusal;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// The names under which a server answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostNames {
    /// For a server that shows something without a token: any site could point a name of its own at 127.0.0.1, and then use it.
    Loopback,
    /// For a server that needs a token, which such a site does not have.
    Any,
}

/// Middleware for every route of a page. It refuses other sites, and sets the headers that a route has not set itself.
pub async fn protect(names: HostNames, request: Request, next: Next) -> Response {
    let mut response = match check_site(request.headers(), names) {
        Ok(()) => next.run(request).await,
        Err(why) => Refusal::new(StatusCode::FORBIDDEN, why).into_response(),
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

fn check_site(headers: &HeaderMap, names: HostNames) -> Result<(), &'static str> {
    let host = text(headers, HOST.as_str()).unwrap_or_default();
    if names == HostNames::Loopback && !is_loopback(host) {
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

    fn passes(headers: &[(&'static str, &'static str)], names: HostNames) -> bool {
        let headers = headers.iter().map(|&(name, value)| (HeaderName::from_static(name), value.parse().unwrap()));
        check_site(&headers.collect(), names).is_ok()
    }

    #[test]
    fn without_a_token_the_host_must_be_loopback() {
        for host in ["localhost", "LOCALHOST:8000", "127.0.0.1:7172", "127.1.2.3", "[::1]:7172"] {
            assert!(passes(&[("host", host)], HostNames::Loopback), "{host}");
        }
        for host in ["other.test", "localhost.other.test", "127.0.0.1.other.test:7172", "192.0.2.1", ""] {
            assert!(!passes(&[("host", host), ("sec-fetch-site", "same-origin")], HostNames::Loopback), "{host}");
            assert!(passes(&[("host", host)], HostNames::Any), "{host}");
        }
        assert!(!passes(&[], HostNames::Loopback));
    }

    #[test]
    fn the_origin_must_be_the_host() {
        let host = ("host", "localhost:7172");
        for names in [HostNames::Loopback, HostNames::Any] {
            assert!(passes(&[host, ("origin", "http://localhost:7172")], names));
            assert!(passes(&[host, ("origin", "https://proxy.test"), ("sec-fetch-site", "same-origin")], names));
            for origin in ["http://other.test", "http://localhost:8000", "http://localhost:7172.other.test", "null"] {
                assert!(!passes(&[host, ("origin", origin)], names), "{origin}");
                assert!(!passes(&[host, ("origin", origin), ("sec-fetch-site", "same-site")], names));
            }
        }
    }
}
