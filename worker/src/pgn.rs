//! Reported pairs as PGN.

use std::io::{self, Write};

use opposition_core::{Board, Game, pgn};
use opposition_proto::played_move::Score;
use opposition_proto::{GameResult, PairResult, PlayedMove, Player, Rules, Termination};

/// Writes both games, with comments such as `{+0.31/12 0.052s}` from the mover's side.
///
/// A pair with an illegal opening or move gives [`io::ErrorKind::InvalidData`], and nothing of it is written.
pub fn write_pair_pgn(out: &mut impl Write, event: &str, rules: &Rules, pair: &PairResult) -> io::Result<()> {
    let invalid =
        |problem: String| io::Error::new(io::ErrorKind::InvalidData, format!("pair {}: {problem}", pair.number));
    let opening = Board::from_fen(&pair.opening).map_err(|error| invalid(error.to_string()))?;
    let unknown = Player::default();
    let [first, second] = [&rules.first, &rules.second].map(|player| player.as_ref().unwrap_or(&unknown));
    let round = pair.number.saturating_add(1).to_string();
    let mut text = Vec::new();
    for (result, first_is_white) in [(&pair.as_white, true), (&pair.as_black, false)] {
        let result = result.as_ref().ok_or_else(|| invalid("a game is missing".to_owned()))?;
        let game = replay(opening, &result.moves).map_err(|ply| invalid(format!("ply {ply} is illegal")))?;
        let (white, black) = if first_is_white { (first, second) } else { (second, first) };
        let outcome = match (result.score, first_is_white) {
            (1, _) => "1/2-1/2",
            (2, true) | (0, false) => "1-0",
            (0, true) | (2, false) => "0-1",
            (score, _) => return Err(invalid(format!("{score} is not a score"))),
        };
        let (white_time, black_time, plies) =
            (time_control(white), time_control(black), game.moves().len().to_string());
        let mut tags = vec![("Event", event), ("Site", "?"), ("Date", "????.??.??"), ("Round", &round)];
        tags.extend([("White", white.name.as_str()), ("Black", &black.name), ("Result", outcome)]);
        if white_time == black_time {
            tags.push(("TimeControl", &white_time));
        } else {
            tags.extend([("WhiteTimeControl", white_time.as_str()), ("BlackTimeControl", &black_time)]);
        }
        tags.extend([("PlyCount", plies.as_str()), ("Termination", termination_tag(result.termination()))]);
        if !result.fault.is_empty() {
            tags.push(("Fault", &result.fault));
        }
        pgn::write(&mut text, &tags, &game, &comments(result), outcome)?;
    }
    out.write_all(&text)
}

/// Fails with the number of the first illegal ply.
fn replay(opening: Board, moves: &[PlayedMove]) -> Result<Game, usize> {
    let mut game = Game::new(opening);
    for (played, ply) in moves.iter().zip(1usize..) {
        game.play(game.board().move_from_bits(played.bits).ok_or(ply)?);
    }
    Ok(game)
}

fn time_control(player: &Player) -> String {
    let limit = player.limit.unwrap_or_default();
    match limit.clock {
        Some(clock) => clock.to_string(),
        None if limit.move_time_ms > 0 => format!("{}/move", f64::from(limit.move_time_ms) / 1000.0),
        None => "-".to_owned(),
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
        Unspecified => "unterminated",
    }
}

fn comments(result: &GameResult) -> Vec<String> {
    let mut comments: Vec<_> = result.moves.iter().map(comment).collect();
    if let Some(last) = comments.last_mut() {
        *last = format!("{last}, {}", result.termination().describe());
    }
    comments
}

fn comment(played: &PlayedMove) -> String {
    let (depth, seconds) = (played.depth, f64::from(played.time_ms) / 1000.0);
    let score = match played.score {
        Some(Score::Centipawns(0)) => "0.00".to_owned(),
        Some(Score::Centipawns(centipawns)) => format!("{:+.2}", f64::from(centipawns) / 100.0),
        // As in cutechess and fastchess, mates are counted in plies.
        Some(Score::MateIn(moves @ 1..)) => format!("+M{}", 2 * i64::from(moves) - 1),
        Some(Score::MateIn(moves)) => format!("-M{}", -2 * i64::from(moves)),
        None => return format!("{seconds:.3}s"),
    };
    format!("{score}/{depth} {seconds:.3}s")
}
