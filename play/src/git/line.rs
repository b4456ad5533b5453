//! The commits of a range, one after the other.

use opposition_model::Refusal;

use super::history::History;

/// The way from one commit to a later one, by first parents. A merge stands for all that it brings.
#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    pub start: String,
    /// The oldest first, without `start`.
    pub commits: Vec<String>,
    /// `start` was merged in, so the first of `commits` also stands for this many that came before that merge.
    pub hidden_commits: usize,
}

impl History {
    /// It starts at the last commit of `base` that `tip` has. `None` if they share none.
    pub fn line(&self, base: &str, tip: &str) -> Result<Option<Line>, Refusal> {
        // It fails if there is none.
        let Some(start) = self.ids(&["merge-base", base, tip]).unwrap_or_default().pop() else { return Ok(None) };
        let range = format!("{start}..{tip}");
        let descendants = self.ids(&["rev-list", "--ancestry-path", &range, "--"])?;
        let mut commits = self.ids(&["rev-list", "--first-parent", "--reverse", &range, "--"])?;
        let hidden_commits = commits.iter().take_while(|commit| !descendants.contains(commit)).count();
        commits.drain(..hidden_commits);
        Ok(Some(Line { start, commits, hidden_commits }))
    }

    /// For each commit, an id that is the same exactly if all files are.
    pub fn trees(&self, commits: &[&str]) -> Result<Vec<String>, Refusal> {
        let trees: Vec<String> = commits.iter().map(|commit| format!("{commit}^{{tree}}")).collect();
        self.ids(&std::iter::once("rev-parse").chain(trees.iter().map(String::as_str)).collect::<Vec<_>>())
    }
}
