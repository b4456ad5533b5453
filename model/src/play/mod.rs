//! What is played, by whom and by which rules, and how it ended.
//!
//! A worker is told a [`Matchup`] once. It then gets [`Pair`]s, and answers each with a [`PairResult`].
//! An array of two holds the first player's item, then the second's.

mod artefact;
mod clock;
mod credentials;
mod limit;
mod matchup;
mod name;
mod needs;
mod pair;
mod patch;
mod player;
mod refusal;
mod result;
mod rules;

pub use artefact::{Artefact, MAX_ARTEFACT_BYTES};
pub use clock::{Clock, ClockError};
pub use credentials::{host_and_credentials, scrub_credentials, without_credentials};
pub use limit::{Limit, LimitError, label_of_players};
pub use matchup::{Matchup, MatchupId, Tuned, ValueKind};
pub use name::{NameError, check_name, check_one_line};
pub use needs::{Core, Needs, Offer, Shortfall, cpu_feature_key};
pub use pair::{Opening, Pair};
pub use patch::{Clash, ClashCause, Patch, Step};
pub use player::{Binary, Engine, Evaluator, Git, Player, Setting, Source, Uci};
pub use refusal::{Blame, Refusal};
pub use result::{Fault, Game, PairResult, PlayedMove, Score, Termination};
pub use rules::{ARBITER, Adjudication, Draw, Resign, Rules};
