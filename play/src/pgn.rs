//! Reported pairs as PGN.

use std::io::{self, Write};

use opposition_core::pgn;
use opposition_model::{Game, Limit, Matchup, PairResult, PlayedMove, Score, Termination};

use crate::replay;

/// What a run's games say of it.
#[derive(Clone, Debug, Default)]
pub struct PgnTags {
    pub event: String,
    /// As `2026.01.31`.
    pub date: Option<String>,
    pub of_run: Vec<(&'static str, String)>,
    /// Of the first player and of the second. Each name is put after `White` or `Black`.
    pub of_players: [Vec<(&'static str, String)>; 2],
}

/// Writes both games, with comments such as `{+0.31/12 0.052s}` from the mover's side.
///
/// A pair with an illegal opening or move gives [`io::ErrorKind::InvalidData`], and nothing of it is written.
pub fn write_pgn(out: &mut impl Write, further: &PgnTags, matchup: &Matchup, pair: &PairResult) -> io::Result<()> {
    let invalid = |problem| io::Error::new(io::ErrorKind::InvalidData, format!("pair {}: {problem}", pair.number));
    let limits = pair.played_limits.unwrap_or_else(|| matchup.limits());
    let side = |index: usize| Side { name: &matchup.players[index].name, time_control: time_control(&limits[index]) };
    let (first, second) = (side(0), side(1));
    let date = further.date.as_deref().unwrap_or("????.??.??");
    let round = pair.number.saturating_add(1).to_string();
    let mut text = Vec::new();
    for (result, first_is_white) in pair.games.iter().zip([true, false]) {
        let game = replay(&pair.opening, result).map_err(invalid)?;
        let [white, black] = if first_is_white { [&first, &second] } else { [&second, &first] };
        let outcome = match (result.score, first_is_white) {
            (1, _) => "1/2-1/2",
            (2, true) | (0, false) => "1-0",
            _ => "0-1",
        };
        let plies = game.moves().len().to_string();
        let mut tags = vec![("Event", &*further.event), ("Site", "?"), ("Date", date), ("Round", &round)];
        tags.extend([("White", white.name), ("Black", black.name), ("Result", outcome)]);
        if white.time_control == black.time_control {
            tags.push(("TimeControl", &white.time_control));
        } else {
            tags.push(("WhiteTimeControl", &white.time_control));
            tags.push(("BlackTimeControl", &black.time_control));
        }
        tags.extend([("PlyCount", plies.as_str()), ("Termination", termination_tag(result.termination))]);
        if let Some(fault) = &result.fault {
            tags.push(("Fault", &fault.summary));
        }
        let of_players = player_tags(further, first_is_white);
        tags.extend(of_players.iter().map(|(name, value)| (name.as_str(), *value)));
        tags.extend(further.of_run.iter().map(|(name, value)| (*name, value.as_str())));
        pgn::write(&mut text, &tags, &game, &comments(result), outcome)?;
    }
    out.write_all(&text)
}

fn player_tags(further: &PgnTags, first_is_white: bool) -> Vec<(String, &str)> {
    let [first, second] = &further.of_players;
    let sides =
        if first_is_white { [("White", first), ("Black", second)] } else { [("White", second), ("Black", first)] };
    let mut tags = Vec::new();
    for (colour, of_player) in sides {
        tags.extend(of_player.iter().map(|(name, value)| (format!("{colour}{name}"), value.as_str())));
    }
    tags
}

/// What the tags say of one player.
struct Side<'a> {
    name: &'a str,
    time_control: String,
}

fn time_control(limit: &Limit) -> String {
    match (limit.clock, limit.move_time_ms) {
        (Some(clock), _) => clock.to_string(),
        (None, Some(time_ms)) => format!("{}/move", f64::from(time_ms) / 1000.0),
        (None, None) => "-".to_owned(),
    }
}

fn termination_tag(termination: Termination) -> &'static str {
    use Termination::*;
    match termination {
        Checkmate | Stalemate | Repetition | FiftyMoves | InsufficientMaterial => "normal",
        ResignRule | DrawRule | Tablebase => "adjudication",
        Crash | Hang | Flood => "abandoned",
        IllegalMove => "illegal move",
        TimeLoss => "time forfeit",
    }
}

fn comments(result: &Game) -> Vec<String> {
    let mut comments: Vec<_> = result.moves.iter().map(comment).collect();
    if let Some(last) = comments.last_mut() {
        *last = format!("{last}, {}", result.termination.describe());
    }
    comments
}

fn comment(played: &PlayedMove) -> String {
    let seconds = f64::from(played.time_ms) / 1000.0;
    let score = match played.score {
        Some(Score::Centipawns(0)) => "0.00".to_owned(),
        Some(Score::Centipawns(centipawns)) => format!("{:+.2}", f64::from(centipawns) / 100.0),
        // As in cutechess and fastchess, mates are counted in plies.
        Some(Score::MateIn(moves @ 1..)) => format!("+M{}", 2 * i64::from(moves) - 1),
        Some(Score::MateIn(moves)) => format!("-M{}", -2 * i64::from(moves)),
        None => return format!("{seconds:.3}s"),
    };
    format!("{score}/{} {seconds:.3}s", played.depth)
}
