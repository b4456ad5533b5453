//! A project as a coordinator keeps it. An admin's machine has resolved every stage, so that a test from a page
//! changes only the two commits, and reads nothing but the registered repository.

use opposition_play::git::lookup::{self, Commit};
use opposition_proto::player::Engine;
use opposition_proto::{Player, Uci, uci};
use serde::{Deserialize, Serialize};

use super::{Project, Revision, Revisions, choose_stages, run_name, seed_of, short_name};
use crate::definition::{Definition, LimitId};
use crate::error::{check_name, ensure, excerpt};
use crate::{Machine, Spec, SpecError};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RegisteredProject {
    format: u32,
    pub name: String,
    url: String,
    base: String,
    usual_stages: Vec<String>,
    /// Matches between two commits that do not exist.
    stages: Vec<Spec>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProjectList {
    pub projects: Vec<ProjectInfo>,
}

/// What readers are told. A URL may hold a password, so it is not among this.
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
        let placeholder = |name: &str| Revision {
            name: name.to_owned(),
            commit: Commit { id: "0".repeat(40), subject: String::new(), bench: None },
        };
        let revisions = Revisions {
            url: url.clone(),
            candidate: placeholder("branch"),
            base: placeholder("base"),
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
        let base = self.base.clone();
        let project =
            RegisteredProject { format: FORMAT, name, url, base, usual_stages: self.usual_stages.clone(), stages };
        Ok((project, files, warnings))
    }
}

impl RegisteredProject {
    pub fn from_json(text: &str) -> Result<Self, SpecError> {
        let unreadable = |error| SpecError::new(format!("the project cannot be read: {error}"));
        let project: Self = serde_json::from_str(text).map_err(unreadable)?;
        ensure(project.format == FORMAT, "the project has a newer format; upgrade opposition")?;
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

    /// The matches of a branch against the base. It fetches both commits, and builds nothing.
    pub fn test(&self, branch: &str, stages: &[String]) -> Result<Vec<Definition>, SpecError> {
        let chosen = choose_stages(stages, &self.usual_stages, &self.stage_names())?;
        let heads = self.heads()?;
        let candidate = self.revision(&heads, branch)?;
        let base = self.revision(&heads, &self.base)?;
        ensure(
            candidate.commit.id != base.commit.id,
            format!("{} is the very commit of the base; choose another branch", candidate.name),
        )?;
        let stage = |index: usize| {
            let mut spec = self.stages[index].clone();
            spec.name = run_name(&candidate, self.stage_names()[index]);
            spec.seed = seed_of(&candidate, index);
            spec.provenance.subjects = [&candidate, &base].map(|revision| Some(revision.commit.subject.clone()));
            for (player, revision) in spec.rules.first.iter_mut().chain(&mut spec.rules.second).zip([&candidate, &base])
            {
                set_revision(player, revision);
            }
            Definition::new(spec)
        };
        chosen.into_iter().map(stage).collect()
    }

    fn stage_names(&self) -> Vec<&str> {
        self.stages.iter().map(|spec| spec.provenance.stage.as_deref().unwrap_or_default()).collect()
    }

    fn heads(&self) -> Result<Vec<(String, String)>, SpecError> {
        lookup::branches(&self.url).map_err(|_| self.unreachable())
    }

    /// What was typed is only compared with the repository's own list, and never reaches git.
    fn revision(&self, heads: &[(String, String)], branch: &str) -> Result<Revision, SpecError> {
        let unknown =
            || SpecError::new(format!("{} has no branch `{}`; check that it is pushed", self.name, excerpt(branch)));
        let (name, id) = heads.iter().find(|(name, _)| name == branch).ok_or_else(unknown)?;
        let commit = lookup::commit_at(&self.url, id).ok().flatten().ok_or_else(|| self.unreachable())?;
        Ok(Revision { name: name.clone(), commit })
    }

    /// Git's own message would show the URL.
    fn unreachable(&self) -> SpecError {
        SpecError::new(format!(
            "the coordinator cannot read the repository of {}; try again, or ask its admin",
            self.name
        ))
    }
}

fn set_revision(player: &mut Player, Revision { name, commit }: &Revision) {
    player.name = short_name(name);
    if let Some(Engine::Uci(Uci { source: Some(uci::Source::Git(git)), .. })) = &mut player.engine {
        git.revision.clone_from(&commit.id);
        git.bench = commit.bench.unwrap_or(0);
    }
}
