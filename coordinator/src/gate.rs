//! Who is let in at one listening address, and how often.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use crate::access::{CALLS_A_SECOND, Caller, Denial, Role, TokenHash, token_hash};

/// The tokens in the database, as last read.
#[derive(Clone, Default)]
pub(crate) struct StoredTokens(Arc<RwLock<HashMap<TokenHash, Caller>>>);

impl StoredTokens {
    pub(crate) fn replace(&self, tokens: Vec<(TokenHash, Caller)>) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = tokens.into_iter().collect();
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    fn holder(&self, hash: &TokenHash) -> Option<Caller> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(hash).cloned()
    }
}

/// The rules of one listening address. Nobody is let in for where they call from.
pub(crate) struct Gate {
    /// Whether it turns everybody away, for having come without TLS.
    is_closed: bool,
    /// Whether a caller without a token may read all the same.
    is_open_to_readers: bool,
    /// The tokens that are in no database, and may do everything.
    own_tokens: Vec<TokenHash>,
    stored: StoredTokens,
    /// The start of the present second, and each connection's calls in it.
    calls: Mutex<(Instant, HashMap<SocketAddr, u32>)>,
    last_page_request: Mutex<Option<Instant>>,
}

impl Gate {
    pub(crate) fn new<'a>(own_tokens: impl IntoIterator<Item = &'a String>, stored: StoredTokens) -> Self {
        Self {
            is_closed: false,
            is_open_to_readers: false,
            own_tokens: own_tokens.into_iter().map(|token| token_hash(token)).collect(),
            stored,
            calls: Mutex::new((Instant::now(), HashMap::new())),
            last_page_request: Mutex::default(),
        }
    }

    pub(crate) fn closed() -> Self {
        Self { is_closed: true, ..Self::new([], StoredTokens::default()) }
    }

    pub(crate) fn open_to_readers(self, is_open_to_readers: bool) -> Self {
        Self { is_open_to_readers, ..self }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Who has sent this `authorization` header.
    pub(crate) fn identify(&self, authorization: Option<&str>) -> Result<Caller, Denial> {
        if self.is_closed {
            return Err(Denial::Unencrypted);
        }
        let Some(header) = authorization else {
            return self.is_open_to_readers.then(|| Caller::nameless(Role::Reader)).ok_or(Denial::NoToken);
        };
        let hash = token_hash(header.strip_prefix("Bearer ").unwrap_or(header));
        let of_own_token = self.own_tokens.contains(&hash).then(|| Caller::nameless(Role::Admin));
        self.stored.holder(&hash).or(of_own_token).ok_or(Denial::WrongToken)
    }

    pub(crate) fn note_page_request(&self) {
        *self.last_page_request.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
    }

    pub(crate) fn had_page_request_within(&self, time: Duration) -> bool {
        self.last_page_request.lock().unwrap_or_else(PoisonError::into_inner).is_some_and(|last| last.elapsed() < time)
    }

    pub(crate) fn count_call(&self, connection: SocketAddr) -> Result<(), Denial> {
        self.count_call_at(Instant::now(), connection)
    }

    fn count_call_at(&self, now: Instant, connection: SocketAddr) -> Result<(), Denial> {
        let (second, calls) = &mut *self.calls.lock().unwrap_or_else(PoisonError::into_inner);
        if now >= *second + Duration::from_secs(1) {
            *second = now;
            calls.clear();
        }
        let count = calls.entry(connection).or_default();
        *count += 1;
        if *count > CALLS_A_SECOND { Err(Denial::TooFrequent) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connection_that_calls_too_often_is_refused_for_that_second_and_others_are_not() {
        let [busy, other] = [1, 2].map(|port| SocketAddr::from(([127, 0, 0, 1], port)));
        let gate = Gate::new([], StoredTokens::default());
        let now = Instant::now() + Duration::from_secs(1);
        assert!((0..CALLS_A_SECOND).all(|_| gate.count_call_at(now, busy).is_ok()));
        assert!(gate.count_call_at(now, busy).is_err() && gate.count_call_at(now, other).is_ok());
        assert!(gate.count_call_at(now + Duration::from_secs(1), busy).is_ok());
    }
}
