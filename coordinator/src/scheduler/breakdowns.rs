//! Finds out whether a breakdown of the first player is its own bug or bad luck, by playing the pair once more.
//!
//! Stored: the play with the breakdown, as a held one. Either way that play is the one that counts.

use opposition_model::status::Forfeit;
use opposition_model::{Kind, Run};

use super::play::Play;
use super::tally::Tally;
use super::window::OpenPair;
use super::workers::Workers;
use crate::plan::PairKind;

/// Takes a play that audits accept. Returns the play that stands and its faults.
///
/// That play counts at once, unless the pair is left with a `breakdown`. It then needs another play first.
pub(super) fn examine(
    pair: &mut OpenPair,
    play: Play,
    definition: &Run,
    tally: &Tally,
    workers: &Workers,
) -> (Play, Vec<Forfeit>) {
    let breaks_down = play.forfeits().any(|fault| is_first_players_breakdown(&fault));
    if let Some(earlier) = pair.breakdown.take().filter(|earlier| !workers.is_quarantined(earlier.worker)) {
        let marked = |fault| Forfeit { is_repeated: breaks_down && is_first_players_breakdown(&fault), ..fault };
        let faults = earlier.forfeits().map(marked).collect();
        return (earlier, faults);
    }
    if breaks_down && is_worth_another_play(pair, definition, tally) {
        pair.plays.clear();
        pair.breakdown = Some(play.clone());
    }
    let faults = play.forfeits().collect();
    (play, faults)
}

fn is_first_players_breakdown(fault: &Forfeit) -> bool {
    fault.player == 0 && fault.is_breakdown()
}

/// A game on a clock is never the same twice, and one breakdown that has repeated is proof enough.
fn is_worth_another_play(pair: &OpenPair, definition: &Run, tally: &Tally) -> bool {
    let makes_a_claim =
        pair.purpose.kind == PairKind::Verify && matches!(definition.kind, Kind::Match(_) | Kind::Tune(_));
    // A tune's earlier faults may have come with other values.
    let is_known = definition.tune().is_none() && tally.faults_in(..pair.work.number).0[0].repeated > 0;
    makes_a_claim && !definition.is_timed(pair.purpose.matchup) && !is_known
}
