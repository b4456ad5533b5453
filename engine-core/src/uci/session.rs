//! Carries out commands. The search runs on a thread of its own, so that commands are answered meanwhile.

use std::{
    ops::ControlFlow,
    sync::{Arc, atomic::Ordering::Relaxed},
    thread::{self, JoinHandle},
};

use super::{Output, bench_line, go::Go, job::Job, options::Options, position};
use crate::{Board, Game, Searcher, search::Signals, text::excerpt};

pub(crate) struct Session {
    output: Output,
    options: Options,
    /// `None` after a bad `position`, so that no move is offered for a position that the GUI does not have.
    game: Option<Game>,
    /// `None` while a search has it.
    searcher: Option<Searcher>,
    search: Option<RunningSearch>,
    /// Names and values that were set during the search, and take effect after it.
    deferred: Vec<(String, String)>,
}

struct RunningSearch {
    thread: JoinHandle<Searcher>,
    signals: Arc<Signals>,
    is_endless: bool,
}

impl Session {
    pub(crate) fn new(output: Output, lists_tunables: bool) -> Session {
        let options = Options::new(lists_tunables);
        let (game, searcher) = (Some(Game::new(Board::start())), Some(options.new_searcher()));
        Session { output, options, game, searcher, search: None, deferred: Vec::new() }
    }

    /// Carries out one line. As the protocol asks, unknown words before a command are skipped.
    pub(crate) fn obey(&mut self, line: &str) -> ControlFlow<()> {
        let line = line.trim_start_matches('\u{FEFF}').trim();
        let words: Vec<&str> = line.split_whitespace().collect();
        for (index, &command) in words.iter().enumerate() {
            let arguments = &words[index + 1..];
            match command {
                "uci" => self.introduce(),
                "isready" => self.confirm_ready(),
                "setoption" => self.set_option(line),
                "ucinewgame" => self.idle_searcher().new_game(),
                "position" => self.game = position::parse(arguments).inspect_err(|text| self.output.remark(text)).ok(),
                "go" => self.go(arguments),
                "stop" => self.stop(),
                "ponderhit" => self.signal(|signals| signals.pondering.store(false, Relaxed)),
                "bench" => self.output.line(&bench_line(self.options.evaluator.clone())),
                "debug" | "register" => {}
                "quit" => {
                    self.stop();
                    return ControlFlow::Break(());
                }
                _ if index == 0 => {
                    self.output.remark(&format!("unknown command `{}`", excerpt(command)));
                    continue;
                }
                _ => continue,
            }
            break;
        }
        ControlFlow::Continue(())
    }

    fn introduce(&self) {
        self.output.line(concat!("id name Opposition ", env!("CARGO_PKG_VERSION")));
        self.output.line("id author the Opposition project");
        self.options.declarations().iter().for_each(|line| self.output.line(line));
        self.output.line("uciok");
    }

    fn confirm_ready(&mut self) {
        self.collect_if_done();
        self.output.line("readyok");
    }

    fn set_option(&mut self, line: &str) {
        let Some(setting) = after_word(line, "name") else {
            return self.output.remark("write `setoption name NAME value VALUE`");
        };
        // The value is kept as it was sent, since spaces in a path matter.
        let name: Vec<&str> = setting.split_whitespace().take_while(|&word| word != "value").collect();
        self.deferred.push((name.join(" "), after_word(setting, "value").unwrap_or_default().into()));
        self.collect_if_done();
    }

    /// Takes the searcher back and applies options, unless that would mean waiting for a search.
    fn collect_if_done(&mut self) {
        if self.search.as_ref().is_none_or(|search| search.signals.stop.load(Relaxed)) {
            self.finish_search();
        }
    }

    fn signal(&self, change: impl FnOnce(&Signals)) {
        if let Some(search) = &self.search {
            change(&search.signals);
            search.thread.thread().unpark();
        }
    }

    fn stop(&mut self) {
        self.signal(|signals| signals.stop.store(true, Relaxed));
        self.finish_search();
    }

    /// Waits for a search that will end by itself, and stops any other. Then applies the deferred options.
    pub(crate) fn finish_search(&mut self) {
        if self.search.as_ref().is_some_and(|search| search.is_endless || search.signals.pondering.load(Relaxed)) {
            self.signal(|signals| signals.stop.store(true, Relaxed));
        }
        if let Some(search) = self.search.take() {
            self.searcher = Some(search.thread.join().expect("the search thread panicked"));
        }
        let searcher = self.searcher.as_mut().expect("no search is running");
        for (name, value) in self.deferred.drain(..) {
            if let Err(complaint) = self.options.set(&name, &value, searcher) {
                self.output.remark(&complaint);
            }
        }
    }

    fn idle_searcher(&mut self) -> &mut Searcher {
        self.finish_search();
        self.searcher.as_mut().expect("no search is running")
    }

    fn go(&mut self, arguments: &[&str]) {
        self.finish_search();
        let Some(game) = self.game.clone() else {
            self.output.remark("there is no position to search; send a legal one");
            return self.output.line("bestmove 0000");
        };
        if let Some(error) = &self.options.network_error {
            self.output.remark(&format!("there is no network to search with: {error}"));
            return self.output.line("bestmove 0000");
        }
        if self.options.evaluator == crate::Evaluator::Classical {
            self.output.remark("there is no network, so the classical evaluator plays");
        }
        let mut go = Go::parse(arguments, game.board(), |complaint| self.output.remark(&complaint));
        if self.options.policy {
            use crate::policy::{Network, Predictor};
            let network = match &self.options.policy_file {
                None => Network::built_in(),
                Some(Ok(network)) => network,
                Some(Err(why)) => {
                    self.output.remark(why);
                    return self.output.line("bestmove 0000");
                }
            };
            let mut ranked = Predictor::new(network).predict(game.board()).into_iter().map(|option| option.mv);
            go.only = ranked.find(|mv| go.only.is_empty() || go.only.contains(mv)).map_or(go.only, |mv| vec![mv]);
            go.limits.depth = Some(1);
        }
        let signals = Arc::new(Signals::default());
        signals.pondering.store(go.ponder, Relaxed);
        // A search for a mate that is not there never ends either.
        let is_endless = go.infinite || go.limits == Default::default();
        let Options { lines, overhead, chess960, shows_wdl, .. } = self.options;
        let model = match &self.options.evaluator {
            crate::Evaluator::Moe(network) => Some(network.wdl()),
            crate::Evaluator::Classical => None,
        };
        let (output, tablebases) = (self.output.clone(), self.options.tablebases.clone());
        let job =
            Job { game, go, signals: signals.clone(), output, lines, overhead, chess960, tablebases, model, shows_wdl };
        let searcher = self.searcher.take().expect("no search is running");
        let thread = thread::Builder::new().stack_size(Searcher::STACK_BYTES).spawn(move || job.run(searcher));
        self.search = Some(RunningSearch { thread: thread.expect("the system refused a thread"), signals, is_endless });
    }
}

/// The text after the first whole word `word`.
fn after_word<'a>(mut text: &'a str, word: &str) -> Option<&'a str> {
    loop {
        let (first, rest) = text.split_once(char::is_whitespace)?;
        text = rest.trim_start();
        if first == word {
            return Some(text);
        }
    }
}
