//! A project as a coordinator keeps it. An admin's machine has resolved every stage, so that a test from a page
//! changes only the two commits and how they are built, and reads nothing but the registered repository.

use std::path::{Path, PathBuf};

use opposition_model::{Git, MatchupId, Pooling, Refusal, Run, Source, Uci, without_credentials};
use opposition_play::git::{self, Commit, History};
use serde::{Deserialize, Serialize};

use super::fork::{Named, find_fork};
use super::recipe::{Network, Recipe, Recipes, Side};
use super::{Project, Revision, Revisions, choose_stages, run_name, short_name};
use crate::error::{check_name, ensure, excerpt};
use crate::resolve::engines::NoEngines;
use crate::resolve::resolve;
use crate::{Draft, Machine, SpecError};

const FORMAT: u32 = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RegisteredProject {
    format: u32,
    pub name: String,
    url: String,
    base: String,
    /// The project file, from the top of the repository.
    file: PathBuf,
    /// Its `net`, as it is written.
    net: Option<PathBuf>,
    usual_stages: Vec<String>,
    /// Matches between two commits that do not exist.
    stages: Vec<Run>,
    /// The usual stages again, where they get larger parts of the book without the others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    among_the_usual: Vec<Run>,
    /// The stages that share no games.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    lone_stages: Vec<String>,
    /// Its stages state no speed, so their clocks are meant for the coordinator's machine.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    needs_reference_nps: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProjectList {
    pub projects: Vec<ProjectInfo>,
}

/// What readers are told.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProjectInfo {
    pub name: String,
    pub base: String,
    pub stages: Vec<StageInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StageInfo {
    pub name: String,
    pub limit: String,
    pub is_usual: bool,
}

/// The bytes of a file.
type Contents = Vec<u8>;

impl Project {
    /// Also returns the contents of its artefacts, and warnings.
    pub fn register(&self, machine: &Machine) -> Result<(RegisteredProject, Vec<Contents>, Vec<String>), SpecError> {
        let url = self.url()?;
        let side = Side { recipe: self.recipe.clone(), network: self.common.engine.network.clone().map(Network::File) };
        let placeholder = |name: &str| Revision {
            side: side.clone(),
            name: name.to_owned(),
            commit: Commit { id: "0".repeat(40), subject: String::new(), bench: None },
        };
        let revisions = Revisions {
            url: url.clone(),
            candidate: placeholder("branch"),
            base: placeholder("base"),
            fork: None,
            warnings: Vec::new(),
        };
        let all_stages: Vec<String> = self.stages.iter().map(|(name, _)| name.clone()).collect();
        let (mut files, mut warnings) = (Vec::new(), Vec::new());
        let mut resolve_stages = |names: &[String]| {
            let mut stages = Vec::new();
            for draft in self.test(&revisions, names)? {
                let resolved = Draft { skip_preflight: true, ..draft }.resolve_on(machine)?;
                stages.push(resolved.run);
                files.extend(resolved.files);
                warnings.extend(resolved.warnings);
            }
            Ok::<_, SpecError>(stages)
        };
        let stages = resolve_stages(&all_stages)?;
        let divides_book_further =
            self.usual_stages.len() < stages.len() && stages.iter().any(|stage| stage.book().is_some());
        let among_the_usual = if divides_book_further { resolve_stages(&self.usual_stages)? } else { Vec::new() };
        let lone_stages = self.stages.iter().filter(|(_, draft)| !draft.may_pool());
        let of_url = url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':', '\\']).next();
        let name = self.name.as_deref().or(of_url).unwrap_or_default().to_owned();
        let file_name = || PathBuf::from(self.path.file_name().unwrap_or_default());
        let project = RegisteredProject {
            format: FORMAT,
            name,
            url,
            base: self.base_branch(),
            file: self.work_tree().map_or_else(|_| file_name(), |work_tree| self.path_within(&work_tree)),
            net: self.recipe.net.clone(),
            usual_stages: self.usual_stages.clone(),
            stages,
            among_the_usual,
            lone_stages: lone_stages.map(|(name, _)| name.clone()).collect(),
            needs_reference_nps: false,
        };
        Ok((project, files, warnings))
    }
}

impl RegisteredProject {
    pub fn from_json(text: &str) -> Result<Self, SpecError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let unreadable = |error| SpecError::new(format!("the project cannot be read: {error}"));
        let Header { format } = serde_json::from_str(text).map_err(unreadable)?;
        let refusal =
            format!("the project has format {format} and this build reads format {FORMAT}; upgrade opposition");
        ensure(format == FORMAT, refusal)?;
        let mut project: Self = serde_json::from_str(text).map_err(unreadable)?;
        ensure(!project.stages.is_empty(), "the project has no stage")?;
        check_name(&project.name)?;
        project.url = without_credentials(&project.url);
        for stages in [&mut project.stages, &mut project.among_the_usual] {
            *stages = stages.drain(..).map(Run::checked).collect::<Result<_, _>>()?;
        }
        Ok(project)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a project is plain data")
    }

    /// Every form in which it keeps one.
    pub fn stages(&self) -> Vec<Run> {
        [&self.stages[..], &self.among_the_usual].concat()
    }

    pub fn info(&self) -> ProjectInfo {
        let stage = |(name, stage): (&str, &Run)| StageInfo {
            name: name.to_owned(),
            limit: stage.label(MatchupId::FIRST),
            is_usual: self.usual_stages.iter().any(|usual| usual == name),
        };
        let stages = self.stage_names().into_iter().zip(&self.stages).map(stage).collect();
        ProjectInfo { name: self.name.clone(), base: self.base.clone(), stages }
    }

    /// It asks the repository, and so may take seconds.
    pub fn branches(&self) -> Result<Vec<String>, SpecError> {
        Ok(self.heads()?.into_iter().map(|(name, _)| name).collect())
    }

    /// The matches of a branch against the commit at which it left the base branch, and warnings. It builds nothing.
    pub fn test(&self, branch: &str, stages: &[String]) -> Result<(Vec<Run>, Vec<String>), SpecError> {
        let chosen = self.choose(stages)?;
        let heads = self.heads()?;
        let (candidate, tip) = (self.head(&heads, branch)?, self.head(&heads, &self.base)?);
        let history = History::fetch(&self.url, &[&candidate.id, &tip.id]).map_err(|cause| self.unreachable(&cause))?;
        let (fork, base) = find_fork(&history, &candidate, &[tip])?;
        let recipes = Recipes { history: &history, project_file: &self.file };
        let [candidate_side, base_side] = recipes.sides([&candidate.id, &base], &self.recipe())?;
        let revision = |name: &str, id: &str, side| {
            let commit = history.commit(id).map_err(|cause| self.unreachable(&cause))?;
            Ok::<_, SpecError>(Revision { name: name.to_owned(), commit, side })
        };
        let candidate = revision(&candidate.name, &candidate.id, candidate_side)?;
        let base = revision(&self.base, &base, base_side)?;
        let base_time = history.commit_time(&base.commit.id).map_err(|cause| self.unreachable(&cause))?;
        let pooling = Pooling { base_branch: Some(self.base.clone()), base_time };

        let (mut runs, mut warnings) = (Vec::new(), Vec::new());
        for mut stage in chosen {
            set_revision(&mut stage, 0, &candidate)?;
            set_revision(&mut stage, 1, &base)?;
            let mut draft = Draft::of_stage(&stage);
            let name = stage_name(&stage);
            draft.name = Some(run_name(&candidate, name));
            draft.sources.pooling = self.lone_stages.iter().all(|lone| lone != name).then(|| pooling.clone());
            draft.sources.fork = Some(fork.clone());
            if self.needs_reference_nps {
                draft.play.reference_nps = stage.rules.reference_nps;
            }
            let mut resolved = resolve(&draft, &NoEngines)?;
            runs.push(resolved.run);
            resolved.warnings.retain(|warning| !warnings.contains(warning));
            warnings.append(&mut resolved.warnings);
        }
        Ok((runs, warnings))
    }

    /// Each has the part of the book that the command would give it, so that their tests can share games.
    fn choose(&self, wanted: &[String]) -> Result<Vec<Run>, SpecError> {
        let chosen = choose_stages(wanted, &self.usual_stages, &self.stage_names())?;
        let chosen: Vec<Run> = chosen.into_iter().map(|index| self.stages[index].clone()).collect();
        let as_usual = |stage: &Run| self.among_the_usual.iter().find(|usual| stage_name(usual) == stage_name(stage));
        Ok(chosen.iter().map(|stage| as_usual(stage).cloned()).collect::<Option<_>>().unwrap_or(chosen))
    }

    /// As it was when the project was registered.
    fn recipe(&self) -> Recipe {
        let player = &self.stages[0].players[0];
        let git = player.git().cloned().unwrap_or_default();
        Recipe {
            dir: git.dir.map(PathBuf::from),
            make: git.make,
            args: player.uci().map(|uci| uci.args.clone()).unwrap_or_default(),
            net: self.net.clone(),
        }
    }

    fn stage_names(&self) -> Vec<&str> {
        self.stages.iter().map(stage_name).collect()
    }

    fn heads(&self) -> Result<Vec<(String, String)>, SpecError> {
        git::branches(&self.url).map_err(|cause| self.unreachable(&cause))
    }

    /// What was typed is only compared with the repository's own list, and never reaches git.
    fn head(&self, heads: &[(String, String)], branch: &str) -> Result<Named, SpecError> {
        let unknown =
            || SpecError::new(format!("{} has no branch `{}`; check that it is pushed", self.name, excerpt(branch)));
        let (name, id) = heads.iter().find(|(name, _)| name == branch).ok_or_else(unknown)?;
        Ok(Named { name: name.clone(), id: id.clone() })
    }

    /// Git's own message shows the URL, so only the coordinator's log gets it.
    fn unreachable(&self, cause: &Refusal) -> SpecError {
        tracing::warn!("cannot read the repository of {}: {cause}", self.name);
        SpecError::new(format!(
            "the coordinator cannot read the repository of {}; try again, or ask its admin, whose log has the cause",
            self.name
        ))
    }
}

fn stage_name(stage: &Run) -> &str {
    stage.origin.stage.as_deref().unwrap_or_default()
}

/// `place` is 0 for the first player.
fn set_revision(stage: &mut Run, place: usize, revision: &Revision) -> Result<(), SpecError> {
    let Revision { name, commit, side } = revision;
    let player = &mut stage.players[place];
    player.name = short_name(name);
    stage.origin.subjects[place] = Some(commit.subject.clone());
    if let Some(Uci { source: Source::Git(git), args, .. }) = player.uci_mut() {
        args.clone_from(&side.recipe.args);
        *git = Git { bench: commit.bench, ..revision.source(&git.url).0 };
    }

    let uploaded = &mut stage.origin.networks[place];
    if let Some(Network::File(wanted)) = &side.network {
        let wanted = wanted.file_name().unwrap_or_default();
        return ensure(
            uploaded.as_ref().is_some_and(|path| Path::new(path).file_name() == Some(wanted)),
            format!(
                "{name} names the network {}, which is neither committed nor registered; test it with `opposition test`",
                wanted.display()
            ),
        );
    }
    (*uploaded, player.network) = (None, None);
    Ok(())
}
