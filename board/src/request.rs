//! What every route takes and gives.

use axum::Json;
use axum::extract::{FromRequest, Request};
use opposition_site::Refusal;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) type Answer<T = Json<Value>> = Result<T, Refusal>;

/// A JSON body, refused in the same form as everything else.
pub(crate) struct Body<T>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Answer<Self> {
        match Json::from_request(request, state).await {
            Ok(Json(body)) => Ok(Body(body)),
            Err(why) => Err(Refusal::bad_request(why.body_text())),
        }
    }
}
