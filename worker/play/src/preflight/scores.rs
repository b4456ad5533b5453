//! Whether an engine gives scores from the mover's side, as UCI says.

use opposition_core::Board;
use opposition_proto::Limit;

use super::probe::{Probe, Subject};
use crate::uci::Score;

/// Black is to move in both.
const BLACK_A_QUEEN_UP: &str = "rnbqkbnr/pppppppp/8/8/8/5N2/PPPPPPPP/RNB1KB1R b - - 1 1";
const BLACK_A_QUEEN_DOWN: &str = "rnb1kbnr/pppppppp/8/8/8/5N2/PPPPPPPP/RNBQKB1R b - - 1 1";

pub(super) fn check(subject: &Subject, probe: &mut Probe, limit: &Limit) -> Option<String> {
    probe.new_game(&subject.start_values()).ok()?;
    let mut score_of = |fen| {
        probe.set_up(Board::from_fen(fen).expect("the positions are legal"));
        let (Score::Centipawns(score) | Score::MateIn(score)) = probe.play(limit).ok()??.report.score?;
        Some(score)
    };
    let is_from_whites_side = score_of(BLACK_A_QUEEN_UP)? < 0 && score_of(BLACK_A_QUEEN_DOWN)? > 0;
    is_from_whites_side.then(|| {
        format!(
            "{} gives scores from White's side, where UCI wants the mover's; \
             mend that, or turn resignation off, since it goes by those scores",
            subject.name()
        )
    })
}
