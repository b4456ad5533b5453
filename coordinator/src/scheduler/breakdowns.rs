//! Finds out whether a breakdown of the first player is its own bug or bad luck, by playing the pair once more.
//!
//! Stored: the play with the breakdown, as a held one. Either way that play is the one that counts.

use opposition_spec::definition::Definition;
use opposition_spec::status::Fault;

use super::changes::Play;
use super::roster::Roster;
use super::tally::Tally;
use super::window::OpenPair;
use crate::plan::Phase;

/// Takes a play that audits accept. Returns the play that stands and its faults.
///
/// That play counts at once, unless the pair is left with a `breakdown`. It then needs another play first.
pub(super) fn examine(
    pair: &mut OpenPair,
    play: Play,
    definition: &Definition,
    tally: &Tally,
    roster: &Roster,
) -> (Play, Vec<Fault>) {
    let breaks_down = play.faults().any(|fault| is_first_players_breakdown(&fault));
    if let Some(earlier) = pair.breakdown.take().filter(|earlier| !roster.is_quarantined(earlier.worker)) {
        let marked = |fault| Fault { is_repeated: breaks_down && is_first_players_breakdown(&fault), ..fault };
        let faults = earlier.faults().map(marked).collect();
        return (earlier, faults);
    }
    if breaks_down && is_worth_another_play(pair, definition, tally) {
        pair.plays.clear();
        pair.breakdown = Some(play.clone());
    }
    let faults = play.faults().collect();
    (play, faults)
}

fn is_first_players_breakdown(fault: &Fault) -> bool {
    fault.player == 0 && fault.is_breakdown()
}

/// A game on a clock is never the same twice, and one breakdown that has repeated is proof enough.
fn is_worth_another_play(pair: &OpenPair, definition: &Definition, tally: &Tally) -> bool {
    let makes_a_claim = pair.purpose.phase == Phase::Verify && !definition.tests().is_empty();
    // A tune's earlier faults may have come with other values.
    let is_known = definition.tune().is_none() && tally.faults_in(..pair.work.number).0[0].repeated > 0;
    makes_a_claim && !definition.limit(pair.purpose.limit).is_timed && !is_known
}
