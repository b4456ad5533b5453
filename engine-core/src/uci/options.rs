//! The options that `uci` lists and `setoption` sets.

use std::{ops::RangeInclusive, time::Duration};

use crate::{Evaluator, Params, Searcher, Tablebases, moe::Network, text::excerpt};

/// An option that takes a number.
struct Spin {
    name: &'static str,
    default: usize,
    range: RangeInclusive<usize>,
}

const HASH: Spin = Spin { name: "Hash", default: 16, range: 1..=1 << 20 };
const THREADS: Spin = Spin { name: "Threads", default: 1, range: 1..=1024 };
const MULTI_PV: Spin = Spin { name: "MultiPV", default: 1, range: 1..=256 };
const OVERHEAD: Spin = Spin { name: "Move Overhead", default: 10, range: 0..=5000 };

impl Spin {
    fn parse(&self, value: &str) -> Result<usize, String> {
        let Spin { name, range, .. } = self;
        let number = value.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("{name} takes a whole number in {range:?}, not `{}`", excerpt(value)))
    }
}

fn parse_check(name: &str, value: &str) -> Result<bool, String> {
    value.to_ascii_lowercase().parse().map_err(|_| format!("{name} takes true or false, not `{}`", excerpt(value)))
}

/// The settings that are not the searcher's own.
pub(crate) struct Options {
    pub evaluator: Evaluator,
    /// Why the last `EvalFile` was refused. No other evaluator stands in for it.
    pub network_error: Option<String>,
    pub params: Params,
    /// Whether the move predictor chooses the move.
    pub policy: bool,
    /// No other network stands in for one that was refused.
    pub policy_file: Option<Result<crate::policy::Network, String>>,
    pub lines: usize,
    pub overhead: Duration,
    pub chess960: bool,
    pub shows_wdl: bool,
    pub tablebases: Option<Tablebases>,
    lists_tunables: bool,
}

impl Options {
    pub(crate) fn new(lists_tunables: bool) -> Options {
        Options {
            evaluator: Evaluator::default(),
            network_error: None,
            params: Params::default(),
            policy: false,
            policy_file: None,
            lines: MULTI_PV.default,
            overhead: Duration::from_millis(OVERHEAD.default as u64),
            chess960: false,
            shows_wdl: false,
            tablebases: None,
            lists_tunables,
        }
    }

    pub(crate) fn new_searcher(&self) -> Searcher {
        Searcher::new(&self.params, self.evaluator.clone(), HASH.default * 1024)
    }

    /// The `option` lines. Tunables can always be set, but would swamp a GUI's dialog, so are listed only on request.
    pub(crate) fn declarations(&self) -> Vec<String> {
        let spin = |Spin { name, default, range }| {
            format!("{name} type spin default {default} min {} max {}", range.start(), range.end())
        };
        let mut lines = Vec::from([HASH, THREADS, MULTI_PV, OVERHEAD].map(spin));
        lines.extend(
            [
                "Clear Hash type button",
                "Ponder type check default false",
                "UCI_Chess960 type check default false",
                "UCI_ShowWDL type check default false",
                "EvalFile type string default <built-in>",
                "SyzygyPath type string default <empty>",
                "Policy type check default false",
                "PolicyFile type string default <empty>",
                "ListTunables type check default false",
            ]
            .map(String::from),
        );
        if self.lists_tunables {
            let tunables = Params::tunables().iter();
            lines.extend(
                tunables.map(|t| format!("{} type spin default {} min {} max {}", t.name, t.default, t.min, t.max)),
            );
        }
        lines.into_iter().map(|line| format!("option name {line}")).collect()
    }

    pub(crate) fn set(&mut self, name: &str, value: &str, searcher: &mut Searcher) -> Result<(), String> {
        match name.to_ascii_lowercase().as_str() {
            "hash" => {
                let mib = HASH.parse(value)?;
                searcher.set_hash(mib * 1024).map_err(|_| format!("no memory for a Hash of {mib} MiB; choose less"))?;
            }
            "threads" => searcher.set_threads(THREADS.parse(value)?),
            "multipv" => self.lines = MULTI_PV.parse(value)?,
            "move overhead" => self.overhead = Duration::from_millis(OVERHEAD.parse(value)? as u64),
            "clear hash" => searcher.new_game(),
            // It only tells the GUI that `go ponder` is understood.
            "ponder" => _ = parse_check("Ponder", value)?,
            "uci_chess960" => self.chess960 = parse_check("UCI_Chess960", value)?,
            "uci_showwdl" => self.shows_wdl = parse_check("UCI_ShowWDL", value)?,
            "evalfile" => {
                let chosen = match value.to_ascii_lowercase().as_str() {
                    "" | "<empty>" | "<built-in>" => Ok(Evaluator::default()),
                    "none" => Ok(Evaluator::Classical),
                    _ => Network::load(value.as_ref()).map(Evaluator::Moe).map_err(|error| error.to_string()),
                };
                self.network_error = chosen.as_ref().err().cloned();
                self.evaluator = chosen?;
                searcher.set_evaluator(&self.evaluator);
            }
            "syzygypath" => {
                self.tablebases = None;
                if !matches!(value, "" | "<empty>") {
                    self.tablebases = Some(Tablebases::open(value).map_err(|error| error.to_string())?);
                }
            }
            "policy" => self.policy = parse_check("Policy", value)?,
            "policyfile" if matches!(value, "" | "<empty>") => self.policy_file = None,
            "policyfile" => {
                let loaded = crate::policy::Network::load(value.as_ref()).map_err(|error| error.to_string());
                self.policy_file.insert(loaded).as_ref().map_err(String::clone)?;
            }
            "listtunables" => self.lists_tunables = parse_check("ListTunables", value)?,
            _ if Params::index_of(name).is_some() || Params::is_retired(name) => {
                let number =
                    value.parse().map_err(|_| format!("{name} takes a whole number, not `{}`", excerpt(value)))?;
                self.params.set(name, number).map_err(|error| error.to_string())?;
                searcher.set_params(&self.params);
            }
            _ => return Err(format!("unknown option `{}`; `uci` lists the options", excerpt(name))),
        }
        Ok(())
    }
}
