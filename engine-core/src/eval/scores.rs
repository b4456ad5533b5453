//! A cache of whole evaluations. Each iteration of a search, and each move of a game, meets many positions again.

/// An entry is a key with the score in its low bits. At least 12 of those choose the slot, so 60 bits are compared.
const SCORE_BITS: u32 = 16;

pub(crate) struct ScoreCache(Box<[u64]>);

impl ScoreCache {
    pub(crate) fn new(hash_kib: usize) -> ScoreCache {
        ScoreCache(vec![0; hash_kib.clamp(64, 256).next_power_of_two() * 64].into())
    }

    pub(crate) fn clear(&mut self) {
        self.0.fill(0);
    }

    /// The score under `key`, or else that of `evaluate`, which must fit in 16 bits.
    #[inline(always)]
    pub(crate) fn get_or(&mut self, key: u64, evaluate: impl FnOnce() -> i32) -> i32 {
        let slot = &mut self.0[key as usize & (self.0.len() - 1)];
        if (*slot ^ key) >> SCORE_BITS != 0 {
            *slot = key >> SCORE_BITS << SCORE_BITS | u64::from(evaluate() as u16);
        }
        (*slot as i16).into()
    }
}

#[cfg(test)]
mod tests {
    use crate::{Evaluator, Params, eval::Evaluation, openings};

    #[test]
    fn a_cached_score_is_the_fresh_one_even_after_new_parameters() {
        let mut params = Params::default();
        let mut cached = Evaluation::new(&Evaluator::Classical, &params, 0);
        let replies = |board: crate::Board| board.legal_moves().into_iter().map(move |mv| board.play(mv));
        let boards: Vec<_> = (0..10).map(|index| openings::generate(1, index)).flat_map(replies).collect();
        for knight in [250, 400] {
            params.set("knight", knight).unwrap();
            cached.set_params(&params);
            for board in boards.iter().chain(&boards) {
                assert_eq!(cached.evaluate(board), Evaluator::Classical.evaluate(&params, board), "{board:?}");
            }
        }
    }
}
