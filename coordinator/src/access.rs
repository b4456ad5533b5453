//! Who may do what: tokens, their roles, and a limit on the rate of calls.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};
use tonic::Status;

const CALLS_A_SECOND: u32 = 2000;

pub(crate) type TokenHash = [u8; 32];

/// What a token allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Plays games, and so can read the rules and files of runs.
    Worker,
    /// Reads status, values, games and the views.
    Reader,
    /// Reads, submits runs, and steers those of the token's user.
    Author,
    Admin,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Worker => "worker",
            Self::Reader => "reader",
            Self::Author => "author",
            Self::Admin => "admin",
        }
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let role = [Self::Worker, Self::Reader, Self::Author, Self::Admin].into_iter().find(|role| role.name() == name);
        role.ok_or_else(|| "a role is worker, reader, author or admin".to_owned())
    }
}

/// Whoever makes a request, as far as their token tells.
#[derive(Clone, Debug)]
pub(crate) struct Caller {
    pub role: Role,
    /// Who owns the runs that it submits.
    pub user: Option<Arc<str>>,
    /// What the record of events calls it: its user, or else its token's name.
    pub name: Arc<str>,
}

impl Caller {
    pub fn nameless(role: Role) -> Self {
        Self { role, user: None, name: role.name().into() }
    }

    /// An admin may do everything, and an author all that a reader may.
    pub fn require(&self, needed: Role) -> Result<(), Denial> {
        match (self.role, needed) {
            (Role::Admin, _) | (Role::Author, Role::Reader) => Ok(()),
            (given, needed) if given == needed => Ok(()),
            (given, needed) => Err(Denial::Role { needed, given }),
        }
    }

    pub fn require_control_of(&self, owner: Option<&str>) -> Result<(), Denial> {
        self.require(Role::Author)?;
        let is_own = owner.is_some() && owner == self.user.as_deref();
        if is_own || self.role == Role::Admin { Ok(()) } else { Err(Denial::NotOwner) }
    }
}

/// Why a caller is turned away.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Denial {
    #[error("this coordinator needs a token; give --token or --token-file")]
    NoToken,
    #[error("the token is wrong or revoked; ask the coordinator's admin")]
    WrongToken,
    #[error("this needs a token of role {}, and the one given has role {}", sufficient(*needed), given.name())]
    Role { needed: Role, given: Role },
    #[error("this run is somebody else's; only its owner or an admin may change it")]
    NotOwner,
    #[error("a connection may make {CALLS_A_SECOND} calls a second; slow down")]
    TooFrequent,
}

fn sufficient(needed: Role) -> &'static str {
    if needed == Role::Author { "admin or author" } else { needed.name() }
}

impl From<Denial> for Status {
    fn from(denial: Denial) -> Self {
        let message = denial.to_string();
        match denial {
            Denial::NoToken | Denial::WrongToken => Self::unauthenticated(message),
            Denial::Role { .. } | Denial::NotOwner => Self::permission_denied(message),
            Denial::TooFrequent => Self::unavailable(message),
        }
    }
}

pub fn new_token() -> String {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).expect("the system has a random generator");
    format!("opp_{}", hex::encode(bytes))
}

/// A made token is too random to guess, so a fast hash is enough.
pub fn token_hash(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}

pub fn random_key() -> u64 {
    getrandom::u64().expect("the system has a random generator")
}

/// The tokens in the database, as last read.
#[derive(Clone, Default)]
pub(crate) struct StoredTokens(Arc<RwLock<HashMap<TokenHash, Caller>>>);

impl StoredTokens {
    pub fn replace(&self, tokens: Vec<(TokenHash, Caller)>) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = tokens.into_iter().collect();
    }

    pub fn is_empty(&self) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    fn holder(&self, hash: &TokenHash) -> Option<Caller> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(hash).cloned()
    }
}

/// The rules of one listening address.
pub(crate) struct Gate {
    needs_token: bool,
    /// Whether a caller without a token may read all the same.
    is_open_to_readers: bool,
    /// A token from the command line, which may do everything.
    own_token: Option<TokenHash>,
    stored: StoredTokens,
    /// The start of the present second, and each connection's calls in it.
    calls: Mutex<(Instant, HashMap<SocketAddr, u32>)>,
    last_page_request: Mutex<Option<Instant>>,
}

impl Gate {
    pub fn new(address: SocketAddr, own_token: Option<&str>, stored: StoredTokens) -> Self {
        Self {
            needs_token: own_token.is_some() || !address.ip().is_loopback(),
            is_open_to_readers: false,
            own_token: own_token.map(token_hash),
            stored,
            calls: Mutex::new((Instant::now(), HashMap::new())),
            last_page_request: Mutex::default(),
        }
    }

    pub fn open_to_readers(self, is_open_to_readers: bool) -> Self {
        Self { is_open_to_readers, ..self }
    }

    pub fn needs_token(&self) -> bool {
        self.needs_token
    }

    /// Who has sent this `authorization` header. Where no token is needed, a caller without one is an admin.
    pub fn identify(&self, authorization: Option<&str>) -> Result<Caller, Denial> {
        let hash = authorization.map(|header| token_hash(header.strip_prefix("Bearer ").unwrap_or(header)));
        match hash {
            None if self.needs_token && self.is_open_to_readers => Ok(Caller::nameless(Role::Reader)),
            None if self.needs_token => Err(Denial::NoToken),
            Some(hash) if self.needs_token || !self.stored.is_empty() => {
                let of_own_token = (self.own_token == Some(hash)).then(|| Caller::nameless(Role::Admin));
                self.stored.holder(&hash).or(of_own_token).ok_or(Denial::WrongToken)
            }
            _ => Ok(Caller::nameless(Role::Admin)),
        }
    }

    pub fn note_page_request(&self) {
        *self.last_page_request.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
    }

    pub fn had_page_request_within(&self, time: Duration) -> bool {
        self.last_page_request.lock().unwrap_or_else(PoisonError::into_inner).is_some_and(|last| last.elapsed() < time)
    }

    pub fn count_call(&self, connection: SocketAddr) -> Result<(), Denial> {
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
        let gate = Gate::new(busy, None, StoredTokens::default());
        let now = Instant::now() + Duration::from_secs(1);
        assert!((0..CALLS_A_SECOND).all(|_| gate.count_call_at(now, busy).is_ok()));
        assert!(gate.count_call_at(now, busy).is_err() && gate.count_call_at(now, other).is_ok());
        assert!(gate.count_call_at(now + Duration::from_secs(1), busy).is_ok());
    }
}
