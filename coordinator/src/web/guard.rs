//! Finds out who has sent a page's request, and turns the coordinator's errors into refusals.

use std::net::SocketAddr;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use opposition_site::HostNames;
pub(crate) use opposition_site::Refusal;
use tonic::{Code, Status};

use crate::access::{Caller, Denial};
use crate::app::{AppError, Endpoint};
use crate::store::StoreError;

/// The same error as gRPC would give, for a page.
fn refusal(status: &Status) -> Refusal {
    let code = match status.code() {
        Code::InvalidArgument => StatusCode::BAD_REQUEST,
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::PermissionDenied => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    };
    Refusal::new(code, status.message())
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        refusal(&error.into())
    }
}

impl From<AppError> for Refusal {
    fn from(error: AppError) -> Self {
        refusal(&error.into())
    }
}

impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Self {
        refusal(&denial.into())
    }
}

/// Who has sent a request.
pub(crate) fn caller(endpoint: &Endpoint, headers: &HeaderMap) -> Result<Caller, Denial> {
    endpoint.gate.identify(headers.get(AUTHORIZATION).map(|value| value.to_str().unwrap_or_default()))
}

/// Wraps every route but the probes.
pub(super) async fn protect(
    State((endpoint, names)): State<(Endpoint, HostNames)>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    if endpoint.gate.is_closed() {
        let why = "these pages take only TLS; begin their address with https://, or serve them with --http http://ADDR";
        return Err(Refusal::bad_request(why));
    }
    endpoint.gate.count_call(peer)?;
    endpoint.gate.note_page_request();
    Ok(opposition_site::protect(names, request, next).await)
}
