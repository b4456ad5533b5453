//! The keys of `[engine]` that belong to a commit: how it is built and started, and with which network.
//!
//! Each side of a test gets those of its own commit, or a branch that changes one would only play itself.

use std::path::{Component, Path, PathBuf};

use opposition_play::git::History;
use serde::Deserialize;

use crate::SpecError;
use crate::draft::words;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Recipe {
    pub dir: Option<PathBuf>,
    pub make: Vec<String>,
    pub args: Vec<String>,
    /// As it is written: a path from the project file's folder.
    pub net: Option<PathBuf>,
}

/// Where one side's network comes from.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Network {
    /// By its path from the top of the repository.
    Committed(String),
    /// It is sent to the workers.
    File(PathBuf),
}

/// How one side is built.
#[derive(Clone, Debug)]
pub(super) struct Side {
    pub recipe: Recipe,
    pub network: Option<Network>,
}

impl Recipe {
    /// It overlooks all other keys, since an old commit's may no longer be valid.
    pub(crate) fn parse(project_file: &str) -> Result<Self, SpecError> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct File {
            engine: Engine,
        }
        #[derive(Default, Deserialize)]
        struct Engine {
            dir: Option<PathBuf>,
            make: Option<toml::Value>,
            args: Option<toml::Value>,
            net: Option<PathBuf>,
        }
        let File { engine } = toml::from_str(project_file).map_err(SpecError::from_other)?;
        let words_of = |key, value: Option<toml::Value>| value.map_or(Ok(Vec::new()), |value| words(key, value));
        Ok(Self {
            dir: engine.dir,
            make: words_of("make", engine.make)?,
            args: words_of("args", engine.args)?,
            net: engine.net,
        })
    }
}

/// The versions of a project file in a repository's history.
pub(super) struct Recipes<'a> {
    pub history: &'a History,
    /// From the top of the repository.
    pub project_file: &'a Path,
}

impl Recipes<'_> {
    /// `None` if the commit has no project file.
    pub(crate) fn of(&self, commit: &str) -> Result<Option<Recipe>, SpecError> {
        let Some(path) = self.within_repository(self.project_file) else { return Ok(None) };
        let text = self.history.read(commit, &path).map_err(SpecError::from_other)?;
        let in_commit = |error| SpecError::new(format!("{path} of commit {commit:.10}: {error}"));
        text.map(|text| Recipe::parse(&text).map_err(in_commit)).transpose()
    }

    /// The candidate's and the base's. A commit without a project file is built by the `usual` recipe.
    pub(crate) fn sides(&self, commits: [&str; 2], usual: &Recipe) -> Result<[Side; 2], SpecError> {
        let side = |commit: &str, rival: &str| {
            let own = self.of(commit)?;
            let recipe = own.clone().unwrap_or_else(|| usual.clone());
            let network = match self.network(commit, &recipe)? {
                // The file on this machine is then the rival's network.
                Some(Network::File(path)) if matches!(self.network(rival, &recipe)?, Some(Network::Committed(_))) => {
                    if own.is_some() {
                        let name = path.file_name().unwrap_or_default().display();
                        return Err(SpecError::new(format!(
                            "the network {name} is committed in {rival:.10} but not in {commit:.10}, which names it \
                             too; commit it there as well, or give the new one another name"
                        )));
                    }
                    None
                }
                network => network,
            };
            Ok(Side { recipe, network })
        };
        Ok([side(commits[0], commits[1])?, side(commits[1], commits[0])?])
    }

    pub(crate) fn network(&self, commit: &str, recipe: &Recipe) -> Result<Option<Network>, SpecError> {
        let Some(net) = &recipe.net else { return Ok(None) };
        let from_top = self.project_file.with_file_name("").join(net);
        Ok(Some(match self.within_repository(&from_top) {
            Some(path) if self.history.tracks(commit, &path).map_err(SpecError::from_other)? => {
                Network::Committed(path)
            }
            _ => Network::File(self.history.folder().join(from_top)),
        }))
    }

    /// The path as git spells it, unless it leads out of the repository.
    fn within_repository(&self, path: &Path) -> Option<String> {
        let mut names = Vec::new();
        for component in path.strip_prefix(self.history.folder()).unwrap_or(path).components() {
            match component {
                Component::Normal(name) => names.push(name.to_str()?),
                Component::CurDir => {}
                Component::ParentDir => drop(names.pop()?),
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        Some(names.join("/")).filter(|path| !path.is_empty())
    }
}
