//! The names by which a run says what it needs, and a worker what it offers.

/// Plays a pair at the limit that its [`Assignment`](crate::Assignment) names.
pub const PAIR_LIMITS: &str = "pair-limits";

/// Starts and builds an engine by the `args`, `dir` and `make` of its [`PlayerTerms`](crate::PlayerTerms).
pub const ENGINE_SETUP: &str = "engine-setup";

/// Scales clocks by an engine's own bench, against the `nps` of its [`PlayerTerms`](crate::PlayerTerms).
pub const BENCH_CLOCKS: &str = "bench-clocks";

/// Sends an engine the word that a pair's value stands for, by the run's [`Choices`](crate::Choices).
pub const CHOICES: &str = "choices";

/// Builds an engine with the `committed_network` of its [`PlayerTerms`](crate::PlayerTerms).
pub const COMMITTED_NETWORK: &str = "committed-network";

/// Turns round the scores of an engine that gives them from White's side, by its [`PlayerTerms`](crate::PlayerTerms).
pub const SCORES_FROM_WHITE: &str = "scores-from-white";

/// The name under which a worker offers to run the programs of a system, such as `system:windows`.
pub fn system(name: &str) -> String {
    format!("system:{name}")
}

/// The name under which a worker offers a feature of its CPU, such as `cpu:avx2`.
///
/// Case, dots and underscores do not count, so OpenBench's `SSE41` and Linux's `sse4_1` are one feature.
pub fn cpu(name: &str) -> String {
    format!("cpu:{}", name.to_ascii_lowercase().replace(['.', '_'], ""))
}
