//! Ends games by the players' scores, on the same move as fastchess does.

use opposition_model::{Adjudication, Draw, Resign, Score, Termination};

/// A move, and the counters of the position after it.
#[derive(Clone, Copy)]
pub(super) struct ScoredMove {
    pub score: Option<Score>,
    pub halfmove_clock: u32,
    pub fullmove_number: u32,
}

#[derive(Default)]
pub(super) struct Adjudicator {
    resign: Option<Resign>,
    draw: Option<Draw>,
    /// How many moves running the last mover has called itself lost, and how many its opponent has.
    hopeless_moves: [u32; 2],
    /// How many plies running the mover has called the game decided.
    decided_plies: u32,
    /// How many plies running the mover has called the game level.
    level_plies: u32,
}

impl Adjudicator {
    pub(crate) fn new(rules: &Adjudication) -> Self {
        Self { resign: rules.resign, draw: rules.draw.filter(|draw| draw.moves > 0), ..Self::default() }
    }

    /// Must see every move. With `ResignRule`, the side that just moved loses.
    pub(crate) fn judge(&mut self, played: ScoredMove) -> Option<Termination> {
        let resigns = self.resign.is_some_and(|rule| self.resigns(rule, played.score));
        let is_drawn = self.draw.is_some_and(|rule| self.is_drawn(rule, played));
        resigns.then_some(Termination::ResignRule).or(is_drawn.then_some(Termination::DrawRule))
    }

    fn resigns(&mut self, rule: Resign, score: Option<Score>) -> bool {
        let (is_decisive, is_negative) = match score {
            Some(Score::Centipawns(score)) => (score.unsigned_abs() >= rule.score, score < 0),
            Some(Score::MateIn(moves)) => (true, moves < 0),
            None => (false, false),
        };
        let opponent_was_losing = self.hopeless_moves[0] > 0;
        // The players must agree on who is losing.
        if is_negative == opponent_was_losing {
            self.decided_plies = 0;
        }
        self.hopeless_moves.reverse();
        count_run(&mut self.hopeless_moves[0], is_decisive && is_negative);
        count_run(&mut self.decided_plies, is_decisive);
        let moves = if rule.two_sided { self.decided_plies / 2 } else { self.hopeless_moves[0] };
        is_negative && moves >= rule.moves
    }

    fn is_drawn(&mut self, rule: Draw, played: ScoredMove) -> bool {
        if played.halfmove_clock == 0 {
            self.level_plies = 0;
        }
        let is_level = matches!(played.score, Some(Score::Centipawns(score)) if score.unsigned_abs() <= rule.score);
        count_run(&mut self.level_plies, is_level);
        played.fullmove_number > rule.from_move && self.level_plies / 2 >= rule.moves
    }
}

fn count_run(run: &mut u32, continues: bool) {
    *run = if continues { *run + 1 } else { 0 };
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ply of the verdict in a game from move 1. `x` marks a capture, `M` a mate score and `?` no score.
    fn verdict_ply(resign: Option<Resign>, draw: Option<Draw>, scores: &str) -> Option<u32> {
        let mut adjudicator = Adjudicator::new(&Adjudication { resign, draw, syzygy_pieces: None });
        scores.split(' ').zip(1..).find_map(|(word, ply)| {
            let score = match word.strip_prefix('M') {
                Some(moves) => moves.parse().ok().map(Score::MateIn),
                None => word.trim_start_matches('x').parse().ok().map(Score::Centipawns),
            };
            let halfmove_clock = u32::from(!word.starts_with('x'));
            adjudicator.judge(ScoredMove { score, halfmove_clock, fullmove_number: 1 + ply / 2 }).map(|_| ply)
        })
    }

    #[test]
    fn a_side_resigns_on_its_own_scores() {
        let rule = Some(Resign { moves: 2, score: 400, two_sided: false });
        assert_eq!(verdict_ply(rule, None, "-400 0 M-5"), Some(3));
        assert_eq!(verdict_ply(rule, None, "900 -400 900 -399 900 -400 900 ? 900 -400 900 -400"), Some(12));
        assert_eq!(verdict_ply(rule, None, "-500 -500 0 0"), None);
    }

    #[test]
    fn a_two_sided_resignation_waits_for_the_winner_and_falls_on_the_losers_move() {
        let rule = Some(Resign { moves: 2, score: 400, two_sided: true });
        assert_eq!(verdict_ply(rule, None, "-500 300 -500 500 -500 M4 -500"), Some(7));
    }

    #[test]
    fn a_two_sided_resignation_needs_agreement_on_who_is_losing() {
        let rule = Some(Resign { moves: 2, score: 400, two_sided: true });
        assert_eq!(verdict_ply(rule, None, "-900 -900 -900 -900 -900 -900"), None);
        assert_eq!(verdict_ply(rule, None, "900 900 900 -900 900 -900"), Some(6));
        assert_eq!(verdict_ply(rule, None, "900 -900 -900 900 -900 900 -900"), Some(7));
    }

    #[test]
    fn a_draw_needs_a_level_run_without_captures_and_a_late_enough_move() {
        let rule = |from_move| Some(Draw { from_move, moves: 2, score: 10 });
        assert_eq!(verdict_ply(None, rule(0), "10 -10 0 0"), Some(4));
        assert_eq!(verdict_ply(None, rule(0), "0 0 0 x0 0 0 0"), Some(7));
        assert_eq!(verdict_ply(None, rule(0), "0 0 0 11 0 0 0 M0 0 0 0 ? 0"), None);
        assert_eq!(verdict_ply(None, rule(3), "0 0 0 0 0 0 0"), Some(6));
    }
}
