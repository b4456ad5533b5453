//! The engine as each release had it, so that a run which an earlier one began ends as it would have.
//!
//! Every later step of the search has a parameter that turns it off. So an edition is no more than values and a network.

use std::sync::LazyLock;

use crate::{Params, bench, moe::Network};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edition {
    First,
    #[default]
    Latest,
}

/// A constant, so that a worker need not load the first network unless a run plays it.
const FIRST_SIGNATURE: u64 = 21_176;

impl Edition {
    /// The editions that this build can play, from the latest back.
    pub fn all() -> impl Iterator<Item = Edition> {
        let has_networks = !cfg!(feature = "without-network");
        [Edition::Latest].into_iter().chain(has_networks.then_some(Edition::First))
    }

    /// What [`bench::signature`] gave in that edition.
    pub fn signature(self) -> u64 {
        static LATEST: LazyLock<u64> = LazyLock::new(bench::signature);
        match self {
            Edition::First => FIRST_SIGNATURE,
            Edition::Latest => *LATEST,
        }
    }

    pub fn params(self) -> Params {
        let mut params = Params::default();
        if self == Edition::First {
            for &(name, value) in FIRST_VALUES.iter().chain(LATER_STEPS_OFF) {
                params.set(name, value).expect("the first edition's values are accepted");
            }
        }
        params
    }

    /// `None` if the feature `without-network` has left it out.
    pub fn network(self) -> Option<Network> {
        match self {
            Edition::First => Network::of_first_edition(),
            Edition::Latest => Network::built_in(),
        }
    }
}

/// The classical evaluator's values have not changed.
const FIRST_VALUES: &[(&str, i32)] = &[
    ("moe_temperature", 255),
    ("moe_bias_tactical", 73),
    ("moe_bias_strategic", -16),
    ("moe_bias_major", 39),
    ("moe_bias_minor", -17),
    ("moe_scale_tactical", 926),
    ("moe_scale_strategic", 958),
    ("moe_scale_major", 1163),
    ("moe_scale_minor", 873),
    ("moe_scale_full_board", 918),
    ("moe_scale_bare_board", 1097),
    ("moe_fifty_move_fade", -3),
    ("moe_draw_aversion", 32),
    ("moe_material_lead", 14),
    ("moe_mop_up", 15),
    ("history_bonus_slope", 245),
    ("history_bonus_offset", 97),
    ("history_bonus_max", 2431),
    ("history_penalty_slope", 231),
    ("history_penalty_offset", 76),
    ("history_penalty_max", 1134),
    ("history_continuation", 14),
    ("rfp_depth", 9),
    ("rfp_margin", 65),
    ("null_depth", 3),
    ("null_base", 748),
    ("null_per_depth", 70),
    ("null_per_pawn", 98),
    ("null_surplus_max", 647),
    ("lmr_depth", 3),
    ("lmr_base", 222),
    ("lmr_scale", 59),
    ("lmr_pv", 223),
    ("lmr_check", 278),
    ("lmr_cut_node", 183),
    ("lmr_not_improving", 172),
    ("lmr_history", 272),
    ("quiescence_exchange", 31),
    ("quiescence_futility", 294),
    ("exchange_good", -53),
    ("exchange_depth", 7),
    ("exchange_noisy_margin", 106),
    ("exchange_quiet_margin", 22),
    ("correction_rate", 36),
    ("correction_pawns", 75),
    ("correction_pieces", 94),
    ("lmp_base", 81),
    ("lmp_scale", 20),
    ("futility_depth", 6),
    ("futility_base", 51),
    ("futility_margin", 52),
    ("razor_depth", 2),
    ("razor_margin", 234),
    ("singular_depth", 5),
    ("singular_entry_depth", 2),
    ("singular_margin", 42),
    ("singular_double_margin", 36),
    ("aspiration_depth", 3),
    ("aspiration_window", 18),
    ("aspiration_growth", 16),
    ("time_share", 40),
    ("time_increment_share", 700),
    ("time_hard_factor", 4000),
];

const LATER_STEPS_OFF: &[(&str, i32)] = &[
    ("history_threats", 0),
    ("history_refutation", 0),
    ("history_evaluation", 0),
    ("history_noisy", 0),
    ("history_pruning_depth", 0),
    ("killer_bonus", 0),
    ("unguided_depth", 1000),
    ("probcut_depth", 1000),
    ("lmr_noisy", 20000),
    ("lmr_after_noisy", 0),
    ("lmr_in_margins", 0),
    ("lmr_deeper_margin", 1000),
    ("lmr_shallower_margin", 0),
    ("singular_rival_plies", 1),
    ("singular_cut_plies", 0),
    ("quiescence_trusts_table", 0),
    ("quiescence_moves", 256),
    ("correction_moves", 0),
    ("aspiration_shortening", 0),
    ("time_when_sure", 1000),
    ("time_for_doubt", 0),
    ("time_for_fall", 0),
    ("check_bonus", 0),
    ("history_table", 0),
    ("history_surprise", 0),
    ("table_keeps_evaluations", 0),
    ("rfp_unrest", 0),
    ("null_margin", 0),
    ("futility_noisy_depth", 0),
    ("lmr_was_pv", 0),
    ("lmr_unrest", 0),
    ("lmr_easy_replies", 0),
    ("hindsight_deeper_plies", 1000),
    ("hindsight_shallower_plies", 1000),
    ("singular_guess_depth", 0),
    ("quiescence_caution", 0),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_edition_searches_the_nodes_that_it_is_known_by() {
        for edition in Edition::all() {
            assert_eq!(bench::signature_of(edition), edition.signature(), "{edition:?}");
        }
    }

    /// `tune --from` refuses an earlier run of a preset that has since grown.
    #[test]
    fn the_presets_are_as_long_as_in_the_first_release() {
        assert_eq!(crate::Preset::ALL.map(|preset| preset.parameters().len()), [4, 209, 45, 14]);
    }

    /// The signature is too short to meet rare cases. This count is from `opposition-engine bench` of the first release.
    #[test]
    fn the_first_edition_searches_a_whole_bench_as_its_release_did() {
        let evaluator = crate::Evaluator::Moe(Edition::First.network().unwrap());
        assert_eq!(bench::run_with(&Edition::First.params(), evaluator).nodes, 2_963_337);
    }
}
