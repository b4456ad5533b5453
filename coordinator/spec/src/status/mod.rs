//! What commands and pages are told about a run. These types are the JSON that scripts read, so keys are only added.

mod background;
mod claim;
mod conclusion;
mod faults;
mod lists;
mod logs;
mod progress;
mod rating;
mod report;
mod staged_test;

pub use background::{Background, EngineInfo, Tested};
pub use claim::{Caveat, Claim, FEWEST_PAIRS};
pub use conclusion::{Conclusion, Outcome};
pub use faults::{Fault, Faults, PlayerFaults};
pub use lists::{QueryResult, TokenInfo, TokenList, UserToken, UserTokenList};
pub use logs::{FaultLog, RunLogs, WorkerMessage};
pub use progress::{
    KindName, ParameterStatus, Progress, ProgressMatch, RunList, RunStatus, State, UNSERVED, Verification, number,
};
pub use rating::{Rating, SprtStatus, Verdict};
pub use report::{Drift, Findings, Report, RungStatus, Summary, SummaryList};
pub use staged_test::StagedTest;
