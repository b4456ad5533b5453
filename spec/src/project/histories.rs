//! Random git histories, in each of which a test's two sides must differ by exactly the branch's own commits.
//!
//! Every commit adds one file, whose name says who wrote it. So what two commits differ in can be read off their trees.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::*;

const HISTORIES: u64 = 48;
const STEPS: usize = 12;
/// `origin` is the author's fork, and colleagues push to `upstream`.
const REMOTES: [&str; 2] = ["origin", "upstream"];

struct World {
    folder: tempfile::TempDir,
    files: u32,
    /// What was done, for the message of a failure.
    steps: Vec<String>,
}

impl World {
    fn new() -> Self {
        let mut world = Self { folder: tempfile::tempdir().unwrap(), files: 0, steps: Vec::new() };
        world.git("", "init -q -b main upstream");
        world.commit("upstream", "main");
        world.git("upstream", "config receive.denyCurrentBranch updateInstead");
        world.git("", "clone -q --bare upstream origin");
        world.git("", "clone -q origin clone");
        world.git("clone", "remote add -f upstream ../upstream");
        std::fs::write(world.path("clone").join(FILE_NAME), "").unwrap();
        world
    }

    fn path(&self, repository: &str) -> PathBuf {
        self.folder.path().join(repository)
    }

    /// `None` if it fails, as a push does that is no fast-forward.
    fn try_git(&self, repository: &str, words: &str) -> Option<String> {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.org"]).env("GIT_CONFIG_GLOBAL", "/dev/null");
        let output = git.args(words.split(' ')).current_dir(self.path(repository)).output().unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
    }

    fn git(&self, repository: &str, words: &str) -> String {
        self.try_git(repository, words).unwrap_or_else(|| panic!("git {words} in {repository}: {:?}", self.steps))
    }

    fn commit(&mut self, repository: &str, author: &str) {
        self.files += 1;
        let name = format!("{author}-{}", self.files);
        std::fs::write(self.path(repository).join(&name), &name).unwrap();
        self.git(repository, &format!("add {name}"));
        self.git(repository, &format!("commit -q -m {name}"));
    }

    fn step(&mut self, random: &mut Pcg64, has_branch: bool) {
        let remote = REMOTES[random.random_range(0..2)];
        let base = ["main", "origin/main", "upstream/main"][random.random_range(0..3)];
        let (branch, words) = match random.random_range(0..if has_branch { 14 } else { 8 }) {
            0 | 1 => return self.logged_commit("upstream", "main", "main"),
            2 => return self.logged_commit("clone", "main", "main"),
            3 | 4 => ("main", "fetch -q upstream".to_owned()),
            5 => ("main", "merge -q --no-edit upstream/main".to_owned()),
            6 => ("main", "rebase -q upstream/main".to_owned()),
            7 => ("main", format!("push -q {remote} main")),
            8 | 9 => return self.logged_commit("clone", "idea", "own"),
            10 => ("idea", format!("merge -q --no-edit {base}")),
            11 => ("idea", format!("rebase -q {base}")),
            // This brings in commits of which the clone's own copies of `main` know nothing.
            12 => ("idea", "pull -q --no-rebase --no-edit ../upstream main".to_owned()),
            _ => ("main", "merge -q --no-edit --no-ff idea".to_owned()),
        };
        self.steps.push(format!("on {branch}: {words}"));
        self.git("clone", &format!("checkout -q {branch}"));
        self.try_git("clone", &words);
    }

    fn logged_commit(&mut self, repository: &str, branch: &str, author: &str) {
        self.steps.push(format!("commit on {branch} of {repository}"));
        self.git(repository, &format!("checkout -q {branch}"));
        self.commit(repository, author);
    }

    fn files_of(&self, repository: &str, commit: &str) -> BTreeSet<String> {
        self.git(repository, &format!("ls-tree --name-only {commit}")).lines().map(str::to_owned).collect()
    }

    /// The branch's files without its own, which are those that no `main` has.
    fn files_of_the_right_base(&self) -> BTreeSet<String> {
        let in_main: BTreeSet<String> =
            ["clone", "origin", "upstream"].iter().flat_map(|repository| self.files_of(repository, "main")).collect();
        &self.files_of("clone", "idea") & &in_main
    }
}

#[test]
fn the_two_sides_differ_by_exactly_the_branchs_own_commits() {
    let (mut played, mut behind) = (0, 0);
    for seed in 0..HISTORIES {
        let (mut world, mut random) = (World::new(), Pcg64::seed_from_u64(seed));
        (0..STEPS / 2).for_each(|_| world.step(&mut random, false));
        let start = ["main", "origin/main", "upstream/main"][random.random_range(0..3)];
        world.git("clone", &format!("branch -q --no-track idea {start}"));
        world.logged_commit("clone", "idea", "own");
        (0..STEPS).for_each(|_| world.step(&mut random, true));
        world.logged_commit("clone", "idea", "own");

        let right_base = world.files_of_the_right_base();
        let story = format!("seed {seed}, from {start}: {:#?}", world.steps);
        let project = Project::find(&world.path("clone")).unwrap().unwrap();
        match project.revisions(None, Base::ForkPoint(None), Audience::ThisMachine) {
            Ok(Revisions { base, fork, .. }) => {
                assert_eq!(world.files_of("clone", &base.commit.id), right_base, "{story}");
                played += 1;
                behind += u64::from(fork.unwrap().behind > 0);
            }
            Err(refusal) => {
                assert!(refusal.to_string().contains("once more"), "{refusal}; {story}");
                let ancestors = world.git("clone", "rev-list idea");
                let would_have_done = ancestors.lines().find(|commit| world.files_of("clone", commit) == right_base);
                assert_eq!(would_have_done, None, "{story}");
            }
        }
    }
    assert!(played > HISTORIES * 2 / 3 && behind > HISTORIES / 4, "{played} were played, {behind} of them behind");
}
