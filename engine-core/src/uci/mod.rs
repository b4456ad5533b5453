//! The Universal Chess Interface: everything that the `opposition-engine` program does.

mod go;
mod job;
mod options;
mod position;
mod session;

use std::{
    io::{self, BufRead, Write},
    process::ExitCode,
    sync::{Arc, Mutex, PoisonError},
};

use session::Session;

use crate::{
    Evaluator, bench,
    text::{self, LineRead, excerpt},
};

/// Room for the longest game that the rules allow.
const MAX_LINE_BYTES: usize = 1 << 20;

const USAGE: &str = "\
A chess engine. Without arguments it speaks UCI on standard input and output.

Usage: opposition-engine [bench [classical] | --tunables | --help | --version]

  bench       Search a fixed set of positions, and print nodes and speed
  --tunables  Speak UCI, and list every tunable parameter as an option; so does OPPOSITION_TUNABLES=1";

/// Runs the engine as the process's arguments ask.
pub fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect();
    if let Err(error) = crate::moe::Backend::chosen() {
        Output::new(io::stderr()).line(&format!("error: {error}"));
        return ExitCode::from(2);
    }
    let output = Output::new(io::stdout());
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => {
            serve(&mut io::stdin().lock(), output, std::env::var("OPPOSITION_TUNABLES").is_ok_and(|value| value == "1"))
        }
        ["--tunables"] => serve(&mut io::stdin().lock(), output, true),
        ["bench"] => output.line(&bench_line(Evaluator::default())),
        ["bench", "classical"] => output.line(&bench_line(Evaluator::Classical)),
        ["--help" | "-h"] => output.line(USAGE),
        ["--version" | "-V"] => output.line(concat!("opposition-engine ", env!("CARGO_PKG_VERSION"))),
        _ => {
            let unknown = arguments.join(" ");
            Output::new(io::stderr()).line(&format!("error: unknown arguments `{}`\n\n{USAGE}", excerpt(&unknown)));
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

/// Speaks UCI on any pair of streams, until `quit` or the end of the input.
pub fn run(mut input: impl BufRead, output: impl Write + Send + 'static) {
    serve(&mut input, Output::new(output), false);
}

fn serve(input: &mut dyn BufRead, output: Output, lists_tunables: bool) {
    let mut session = Session::new(output.clone(), lists_tunables);
    let mut line = String::new();
    loop {
        match text::read_line(input, &mut line, MAX_LINE_BYTES) {
            Ok(LineRead::Line) if session.obey(&line).is_break() => return,
            Ok(LineRead::Line) => {}
            Ok(LineRead::TooLong) if input.skip_until(b'\n').is_ok() => {
                output.remark(&format!("ignored a line of more than {MAX_LINE_BYTES} bytes"));
            }
            _ => return session.finish_search(),
        }
    }
}

fn bench_line(evaluator: Evaluator) -> String {
    let result = bench::run(evaluator);
    format!("{} nodes {} nps", result.nodes, result.nodes_per_second())
}

/// The stream to the GUI, shared by the thread that reads commands and the one that searches.
#[derive(Clone)]
struct Output(Arc<Mutex<dyn Write + Send>>);

impl Output {
    fn new(stream: impl Write + Send + 'static) -> Output {
        Output(Arc::new(Mutex::new(stream)))
    }

    fn line(&self, text: &str) {
        let mut stream = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A GUI that has gone has closed the input too, which ends the session.
        let _ = stream.write_all(format!("{text}\n").as_bytes()).and_then(|()| stream.flush());
    }

    fn remark(&self, text: &str) {
        self.line(&format!("info string {text}"));
    }
}
