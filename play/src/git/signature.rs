//! A build's bench: the node count by which all machines know that they have built the same engine.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::AtomicBool;

use opposition_model::Refusal;

use crate::bench::{Bench, no_node_count};

/// Beside the program. Its first line has the node count of each run, and the rest is what the last one printed.
const FILE: &str = "bench";

pub(super) struct Signature {
    /// Empty if the engine prints none.
    counts: Vec<u64>,
    output: String,
}

impl Signature {
    /// A count that `is_in_doubt` is taken twice, since it may be a matter of chance.
    pub(crate) fn measure(
        program: &Path,
        is_in_doubt: impl FnOnce(u64) -> bool,
        name: &str,
        stop: &AtomicBool,
    ) -> Result<Self, Refusal> {
        let run = || Bench::run(Command::new(program), name, stop);
        let first = run()?;
        let mut counts = Vec::from_iter(first.nodes());
        if first.nodes().is_some_and(is_in_doubt) {
            counts.push(run()?.nodes().unwrap_or(0));
        }
        Ok(Self { counts, output: first.output })
    }

    /// `None` if the engine prints no count, or one that varies.
    pub(crate) fn nodes(&self) -> Option<u64> {
        self.counts.first().copied().filter(|first| self.counts.iter().all(|count| count == first))
    }

    /// `name` names the source in messages.
    pub(crate) fn require(&self, expected: u64, name: &str) -> Result<(), Refusal> {
        let message = match (self.nodes(), &self.counts[..]) {
            (Some(nodes), _) if nodes == expected => return Ok(()),
            (Some(nodes), _) => {
                format!("{name} benches {nodes} nodes, not {expected}; correct `bench=` or the commit's message")
            }
            (None, [first, second]) => format!(
                "{name} benches {first} nodes and then {second}, not always {expected}; make the search \
                 deterministic, or take any bench with `bench=0` or `--bench 0`"
            ),
            (None, _) => return Err(no_node_count(name, &self.output)),
        };
        Err(Refusal::of_run(message).with_log(self.output.clone()))
    }

    pub(crate) fn varies(&self) -> bool {
        self.nodes().is_none() && !self.counts.is_empty()
    }

    pub(crate) fn read(folder: &Path) -> io::Result<Self> {
        let text = fs::read_to_string(folder.join(FILE))?;
        let (counts, output) = text.split_once('\n').ok_or(io::ErrorKind::InvalidData)?;
        let counts = counts.split_whitespace().map(str::parse).collect::<Result<_, _>>().map_err(io::Error::other)?;
        Ok(Self { counts, output: output.to_owned() })
    }

    /// In one step, since other workers may be reading the folder.
    pub(crate) fn write(&self, folder: &Path) -> io::Result<()> {
        let counts: Vec<String> = self.counts.iter().map(u64::to_string).collect();
        opposition_files::replace(&folder.join(FILE), |file| write!(file, "{}\n{}", counts.join(" "), self.output))
    }
}
