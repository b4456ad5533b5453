//! Lets the stages of tests share their games. `docs/pools.md` has the reasons.
//!
//! A pool is played as a run of its own, and hands each whole cycle of pairs to its members, which count them as
//! theirs. Stored: those pairs, each member's [`Standing`](opposition_model::status::Standing), and who was in which
//! pool. A crash ends every pool and drops the cycles that were not whole, and new pools are formed.

mod clashes;
mod cliques;
mod forming;
mod member;
mod pool;
mod state;
mod turns;

pub(super) use forming::NewPool;
pub(super) use pool::{Cycle, Pool};
pub(super) use state::Pools;
