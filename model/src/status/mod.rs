//! What commands, pages and webhooks are told about a run.
//!
//! A [`Status`] holds each fact once. Conclusions and verdicts are worked out from its [`Claim`]s when they are asked
//! for, and [`Status::to_json`] spells all of them out for scripts.

mod claim;
mod conclusion;
mod detail;
mod faults;
mod json;
mod lists;
mod logs;
mod of_run;
mod parts;
mod pool;
mod run_status;
mod sharing;
mod state;
mod test;
mod tested;

pub use claim::{Caveat, Claim, FEWEST_PAIRS, SprtStatus};
pub use conclusion::{Conclusion, Outcome};
pub use detail::{Detail, Drift, ParameterStatus, ProgressMatch, RungStatus, WorkerResult};
pub use faults::{Faults, Forfeit, PlayerFaults};
pub use json::number;
pub use lists::{QueryResult, RunList, TokenInfo, TokenList};
pub use logs::{FaultLog, LogKind, RunLogs, WorkerMessage};
pub use parts::PartResult;
pub use pool::{Applicant, LeftOut, PoolMember, PoolStatus};
pub use run_status::Status;
pub use sharing::{Alone, Parted, PoolShare, RunName, Sharing, Standing};
pub use state::{State, Waiting};
pub use test::Test;
pub use tested::{EngineInfo, NetworkInfo, Tested};
