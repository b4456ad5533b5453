//! A project as a coordinator keeps it. An admin's machine has resolved every stage, so that a test from a page
//! changes only the two commits and how they are built, and reads nothing but the registered repository.

use std::path::{Path, PathBuf};

use opposition_play::git::{self, Commit, History, without_credentials};
use opposition_proto::player::Engine;
use opposition_proto::{Uci, uci};
use serde::{Deserialize, Serialize};

use super::fork::{Fork, Named};
use super::recipe::{Network, Recipe, Recipes, Side};
use super::{FILE_NAME, Project, Revision, Revisions, choose_stages, run_name, short_name};
use crate::definition::{Definition, LimitId};
use crate::error::{check_name, ensure, excerpt};
use crate::resolve::engines::usual_reference_nps;
use crate::{Machine, Spec, SpecError};

const FORMAT: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RegisteredProject {
    format: u32,
    pub name: String,
    url: String,
    base: String,
    /// The project file, from the top of the repository.
    #[serde(default = "usual_file")]
    file: PathBuf,
    /// Its `net`, as it is written.
    net: Option<PathBuf>,
    usual_stages: Vec<String>,
    /// Matches between two commits that do not exist.
    stages: Vec<Spec>,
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
        let (mut stages, mut files, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for mut draft in self.test(&revisions, &all_stages)? {
            draft.skip_preflight = true;
            let resolved = draft.resolve_on(machine)?;
            stages.push(resolved.spec);
            files.extend(resolved.files);
            warnings.extend(resolved.warnings);
        }
        let of_url = url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':', '\\']).next();
        let name = self.name.as_deref().or(of_url).unwrap_or_default().to_owned();
        let file_name = || PathBuf::from(self.path.file_name().unwrap_or_default());
        let project = RegisteredProject {
            format: FORMAT,
            name,
            url,
            base: self.base.clone(),
            file: self.work_tree().map_or_else(|_| file_name(), |work_tree| self.path_within(&work_tree)),
            net: self.recipe.net.clone(),
            usual_stages: self.usual_stages.clone(),
            stages,
        };
        Ok((project, files, warnings))
    }
}

impl RegisteredProject {
    pub fn from_json(text: &str) -> Result<Self, SpecError> {
        let unreadable = |error| SpecError::new(format!("the project cannot be read: {error}"));
        let mut project: Self = serde_json::from_str(text).map_err(unreadable)?;
        ensure((1..=FORMAT).contains(&project.format), "the project has a newer format; upgrade opposition")?;
        ensure(!project.stages.is_empty(), "the project has no stage")?;
        project.url = without_credentials(&project.url);
        project.stages.iter_mut().for_each(Spec::remove_credentials);
        check_name(&project.name)?;
        project.definitions().map(|_| project)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a project is plain data")
    }

    /// Of every stage.
    pub fn definitions(&self) -> Result<Vec<Definition>, SpecError> {
        self.stages.iter().cloned().map(Definition::new).collect()
    }

    pub fn info(&self) -> Result<ProjectInfo, SpecError> {
        let stage = |(name, definition): (&str, Definition)| StageInfo {
            name: name.to_owned(),
            limit: definition.limit(LimitId::OWN).label.clone(),
            is_usual: self.usual_stages.iter().any(|usual| usual == name),
        };
        let stages = self.stage_names().into_iter().zip(self.definitions()?).map(stage).collect();
        Ok(ProjectInfo { name: self.name.clone(), base: self.base.clone(), stages })
    }

    /// It asks the repository, and so may take seconds.
    pub fn branches(&self) -> Result<Vec<String>, SpecError> {
        Ok(self.heads()?.into_iter().map(|(name, _)| name).collect())
    }

    /// The matches of a branch against the commit at which it left the base branch. It builds nothing.
    pub fn test(&self, branch: &str, stages: &[String]) -> Result<Vec<Definition>, SpecError> {
        let chosen = choose_stages(stages, &self.usual_stages, &self.stage_names())?;
        let heads = self.heads()?;
        let (candidate, tip) = (self.head(&heads, branch)?, self.head(&heads, &self.base)?);
        let history = History::fetch(&self.url, &[&candidate.id, &tip.id]).map_err(|_| self.unreachable())?;
        let (fork, base) = Fork::find(&history, &candidate, &[tip])?;
        let recipes = Recipes { history: &history, project_file: &self.file };
        let [candidate_side, base_side] = recipes.sides([&candidate.id, &base], &self.recipe())?;
        let revision = |name: &str, id: &str, side| {
            let commit = history.commit(id).map_err(|_| self.unreachable())?;
            Ok::<_, SpecError>(Revision { name: name.to_owned(), commit, side })
        };
        let candidate = revision(&candidate.name, &candidate.id, candidate_side)?;
        let base = revision(&self.base, &base, base_side)?;

        let stage = |index: usize| {
            let mut spec = self.stages[index].clone();
            spec.name = run_name(&candidate, self.stage_names()[index]);
            spec.draw_seed();
            spec.provenance.fork = Some(fork.clone());
            set_revision(&mut spec, 0, &candidate)?;
            set_revision(&mut spec, 1, &base)?;
            // Format 1 has 0 wherever no speed was stated, which would leave clocks unscaled.
            if self.format == 1 && spec.rules.reference_nps == 0 && spec.has_clocks_without_nps() {
                spec.rules.reference_nps = usual_reference_nps();
            }
            Definition::new(spec)
        };
        chosen.into_iter().map(stage).collect()
    }

    /// As it was when the project was registered.
    fn recipe(&self) -> Recipe {
        let stage = &self.stages[0];
        let terms = stage.additions.terms.first.clone().unwrap_or_default();
        Recipe {
            dir: Some(terms.dir).filter(|dir| !dir.is_empty()).map(PathBuf::from),
            make: terms.make,
            args: terms.args,
            net: self.net.clone().or_else(|| stage.provenance.networks[0].clone().map(PathBuf::from)),
        }
    }

    fn stage_names(&self) -> Vec<&str> {
        self.stages.iter().map(|spec| spec.provenance.stage.as_deref().unwrap_or_default()).collect()
    }

    fn heads(&self) -> Result<Vec<(String, String)>, SpecError> {
        git::branches(&self.url).map_err(|_| self.unreachable())
    }

    /// What was typed is only compared with the repository's own list, and never reaches git.
    fn head(&self, heads: &[(String, String)], branch: &str) -> Result<Named, SpecError> {
        let unknown =
            || SpecError::new(format!("{} has no branch `{}`; check that it is pushed", self.name, excerpt(branch)));
        let (name, id) = heads.iter().find(|(name, _)| name == branch).ok_or_else(unknown)?;
        Ok(Named { name: name.clone(), id: id.clone() })
    }

    /// Git's own message would show the URL.
    fn unreachable(&self) -> SpecError {
        SpecError::new(format!(
            "the coordinator cannot read the repository of {}; try again, or ask its admin",
            self.name
        ))
    }
}

fn usual_file() -> PathBuf {
    FILE_NAME.into()
}

/// `place` is 0 for the first player.
fn set_revision(spec: &mut Spec, place: usize, Revision { name, commit, side }: &Revision) -> Result<(), SpecError> {
    let (player, terms) = match place {
        0 => (spec.rules.first.get_or_insert_default(), spec.additions.terms.first.get_or_insert_default()),
        _ => (spec.rules.second.get_or_insert_default(), spec.additions.terms.second.get_or_insert_default()),
    };
    player.name = short_name(name);
    if let Some(Engine::Uci(Uci { source: Some(uci::Source::Git(git)), .. })) = &mut player.engine {
        git.revision.clone_from(&commit.id);
        git.bench = commit.bench.unwrap_or(0);
    }
    spec.provenance.subjects[place] = Some(commit.subject.clone());
    terms.dir = side.recipe.dir.as_ref().map(|dir| dir.display().to_string()).unwrap_or_default();
    terms.make.clone_from(&side.recipe.make);
    terms.args.clone_from(&side.recipe.args);

    let uploaded = &mut spec.provenance.networks[place];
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
    if let Some(Network::Committed(path)) = &side.network {
        terms.committed_network.clone_from(path);
    }
    Ok(())
}
