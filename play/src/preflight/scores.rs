//! Whether an engine gives scores from White's side, where UCI wants the mover's.

use opposition_core::Board;
use opposition_model::{Limit, Score};

use super::Remedies;
use super::probe::{Probe, Subject};

/// Black is to move in all three.
const BLACK_A_QUEEN_UP: &str = "rnbqkbnr/pppppppp/8/8/8/5N2/PPPPPPPP/RNB1KB1R b - - 1 1";
const BLACK_A_QUEEN_DOWN: &str = "rnb1kbnr/pppppppp/8/8/8/5N2/PPPPPPPP/RNBQKB1R b - - 1 1";
const BLACK_MATES_IN_ONE: &str = "rnbqkbnr/pppp1ppp/8/4p3/6P1/5P2/PPPPP2P/RNBQKBNR b - - 0 2";

pub(super) fn check(subject: &Subject, probe: &mut Probe, limit: &Limit, remedies: &mut Remedies) {
    if probe.new_game(&subject.start_values()).is_err() {
        return;
    }
    let mut score_of = |fen| {
        probe.set_up(Board::from_fen(fen).expect("the positions are legal"));
        probe.play(limit).ok()??.report.score
    };
    let sign = |(Score::Centipawns(score) | Score::MateIn(score))| score.signum();
    remedies.centipawns_from_white =
        score_of(BLACK_A_QUEEN_UP).map(sign) == Some(-1) && score_of(BLACK_A_QUEEN_DOWN).map(sign) == Some(1);
    // Engines work out a mate's distance apart from other scores, so its sign may go by the other rule.
    remedies.mates_from_white = remedies.centipawns_from_white
        && !matches!(score_of(BLACK_MATES_IN_ONE), Some(Score::MateIn(moves)) if moves > 0);
}
