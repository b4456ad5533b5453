//! Has an engine make its own openings, by OpenBench's `genfens` command.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Duration;

use opposition_core::Board;
use opposition_model::Refusal;
use tempfile::TempPath;

use crate::os::NEVER_STOP;
use crate::tool;
use crate::uci::Launch;

/// Each process makes this many. Their seeds go by number, so the openings do not depend on how many run at once.
const BATCH: usize = 256;
const BATCH_TIMEOUT: Duration = Duration::from_secs(600);
const PREFIX: &str = "info string genfens ";

/// `count` different openings in which the game is not over.
///
/// The engine may start from those of `book`, which has one FEN a line. `extra` is added to the command.
pub fn generate_openings(
    launch: &Launch,
    count: usize,
    seed: u64,
    book: Option<&str>,
    extra: &str,
) -> Result<Vec<Board>, Refusal> {
    let book_file = book.map(write_book).transpose();
    let book_file =
        book_file.map_err(|error| Refusal::of_run(format!("cannot write the book for `genfens`: {error}")))?;
    let book_name = book_file.as_ref().map_or_else(|| "None".to_owned(), |path| path.display().to_string());
    let last_words = &format!("book {book_name} {extra}");
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let (mut openings, mut seen) = (Vec::new(), HashSet::new());
    let mut next_batch = 0;
    while openings.len() < count {
        let numbers = next_batch..next_batch + (count - openings.len()).div_ceil(BATCH).min(threads) as u64;
        next_batch = numbers.end;
        for batch in side_by_side(numbers, |number| run_batch(launch, batch_seed(seed, number), last_words)) {
            let before = openings.len();
            openings.extend(batch?.into_iter().filter(|board| seen.insert(board.key())));
            if openings.len() == before && before < count {
                return Err(Refusal::of_run(format!(
                    "`genfens` of {} repeats itself after {before} openings; it must go by the seed that it is given",
                    launch.name
                )));
            }
        }
    }
    openings.truncate(count);
    Ok(openings)
}

/// Engines read only plain lines, whatever form the user's book has. The file goes when the path is dropped.
fn write_book(text: &str) -> std::io::Result<TempPath> {
    let path = tempfile::Builder::new().suffix(".epd").tempfile()?.into_temp_path();
    std::fs::write(&path, text)?;
    Ok(path)
}

/// Runs with neighbouring seeds must share no batch, and some engines read only 31 bits.
fn batch_seed(seed: u64, number: u64) -> u64 {
    (seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 34) + number + 1
}

fn side_by_side<T: Send>(numbers: Range<u64>, work: impl Fn(u64) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = numbers.map(|number| scope.spawn(move || work(number))).collect();
        threads.into_iter().map(|thread| thread.join().expect("running an engine does not panic")).collect()
    })
}

fn run_batch(launch: &Launch, seed: u64, last_words: &str) -> Result<Vec<Board>, Refusal> {
    let name = &launch.name;
    let mut command = launch.command();
    command.arg(format!("genfens {BATCH} seed {seed} {last_words}").trim_end()).arg("quit");
    let output = tool::run(command, &format!("run `genfens` of {name}"), BATCH_TIMEOUT, &NEVER_STOP)?;
    let read = |fen: &str| {
        Board::from_fen(fen.trim())
            .map_err(|error| Refusal::of_run(format!("`genfens` of {name} gave `{fen:.100}`: {error}")))
    };
    let mut boards =
        output.lines().filter_map(|line| line.strip_prefix(PREFIX)).map(read).collect::<Result<Vec<_>, _>>()?;
    if boards.is_empty() {
        return Err(Refusal::of_run(format!(
            "{name} printed no line that begins `{PREFIX}`; teach it `genfens`, or leave out --genfens. It said: {}",
            tool::last_lines(&output)
        )));
    }
    boards.retain(|board| !board.legal_moves().is_empty());
    Ok(boards)
}
