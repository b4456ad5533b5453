//! Who may do what: tokens and their roles.

use std::sync::Arc;

use sha2::{Digest, Sha256};
use tonic::Status;

pub(crate) const CALLS_A_SECOND: u32 = 2000;

pub(crate) type TokenHash = [u8; 32];

/// What a token allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Role {
    /// Plays games, and so can read the rules and files of runs.
    Worker,
    /// Reads status, values, games and the views.
    Reader,
    /// Reads, submits runs, and steers those of the token's user.
    Author,
    Admin,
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
    pub(crate) fn nameless(role: Role) -> Self {
        Self { role, user: None, name: role.to_string().into() }
    }

    /// An admin may do everything, and an author all that a reader may.
    pub(crate) fn require(&self, needed: Role) -> Result<(), Denial> {
        match (self.role, needed) {
            (Role::Admin, _) | (Role::Author, Role::Reader) => Ok(()),
            (given, needed) if given == needed => Ok(()),
            (given, needed) => Err(Denial::Role { needed, given }),
        }
    }

    pub(crate) fn require_control_of(&self, owner: Option<&str>) -> Result<(), Denial> {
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
    #[error("this needs a token of role {}, and the one given has role {given}", sufficient(*needed))]
    Role { needed: Role, given: Role },
    #[error("this coordinator takes only TLS; leave out http://, or upgrade this program if it was not given")]
    Unencrypted,
    #[error("this run is somebody else's; only its owner or an admin may change it")]
    NotOwner,
    #[error("a connection may make {CALLS_A_SECOND} calls a second; slow down")]
    TooFrequent,
}

fn sufficient(needed: Role) -> &'static str {
    if needed == Role::Author { "admin or author" } else { needed.into() }
}

impl From<Denial> for Status {
    fn from(denial: Denial) -> Self {
        let message = denial.to_string();
        match denial {
            Denial::NoToken | Denial::WrongToken => Self::unauthenticated(message),
            Denial::Role { .. } | Denial::NotOwner => Self::permission_denied(message),
            Denial::Unencrypted => Self::failed_precondition(message),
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
