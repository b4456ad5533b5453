//! The names by which a run says what it needs, and a worker what it offers.

/// Plays a pair at the limit that its [`Assignment`](crate::Assignment) names.
pub const PAIR_LIMITS: &str = "pair-limits";
