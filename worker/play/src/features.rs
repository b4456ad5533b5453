//! What a run needs of a worker besides an arbiter, and what this build offers.

use opposition_proto::{Terms, feature};

use crate::cpu;
use crate::system::systems_offered;

/// The features that this build offers on every machine.
pub const FEATURES: &[&str] = &[
    feature::PAIR_LIMITS,
    feature::ENGINE_SETUP,
    feature::BENCH_CLOCKS,
    feature::CHOICES,
    feature::COMMITTED_NETWORK,
    feature::SCORES_FROM_WHITE,
];

/// [`FEATURES`], and those of this machine's CPU and system.
pub fn features_offered() -> Vec<String> {
    let of_build = FEATURES.iter().map(|&name| name.to_owned());
    let of_cpu = cpu::present().into_iter().map(feature::cpu);
    let of_system = systems_offered().into_iter().map(|system| feature::system(&system));
    of_build.chain(of_cpu).chain(of_system).collect()
}

/// The features without which a worker would misplay these terms, in order and without repeats.
///
/// The terms do not show whether pairs will name their own limits. If they will, add [`feature::PAIR_LIMITS`].
///
/// ```
/// let mut terms = opposition_proto::Terms::default();
/// terms.cpu_features.push("AVX2".into());
/// terms.second.get_or_insert_default().args.push("--uci".into());
/// assert_eq!(opposition_play::features_needed(&terms), ["cpu:avx2", "engine-setup"]);
/// ```
pub fn features_needed(terms: &Terms) -> Vec<String> {
    let mut needed: Vec<String> = terms.cpu_features.iter().map(|name| feature::cpu(name)).collect();
    for player in terms.first.iter().chain(&terms.second) {
        if !(player.args.is_empty() && player.dir.is_empty() && player.make.is_empty()) {
            needed.push(feature::ENGINE_SETUP.to_owned());
        }
        if !player.system.is_empty() {
            needed.push(feature::system(&player.system));
        }
        if !player.committed_network.is_empty() {
            needed.push(feature::COMMITTED_NETWORK.to_owned());
        }
        if player.centipawns_from_white || player.mates_from_white {
            needed.push(feature::SCORES_FROM_WHITE.to_owned());
        }
        if player.nps > 0 {
            needed.push(feature::BENCH_CLOCKS.to_owned());
        }
    }
    if !terms.choices.is_empty() {
        needed.push(feature::CHOICES.to_owned());
    }
    needed.sort();
    needed.dedup();
    needed
}

/// The CPU features that a run can require. Compare names through [`feature::cpu`].
pub fn cpu_feature_names() -> Vec<&'static str> {
    cpu::known().collect()
}
