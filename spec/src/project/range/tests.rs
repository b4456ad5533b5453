//! The parts of made-up histories. A commit changes some settings of one source file, and bumps its version.

use std::collections::BTreeSet;
use std::process::Command;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::*;
use crate::project::FILE_NAME;

const SETTINGS: usize = 6;

struct Repository {
    folder: tempfile::TempDir,
    values: [usize; SETTINGS],
    /// Of the range. Each has its place as its subject.
    commits: Vec<String>,
}

impl Repository {
    /// Its first commit has the tag `start`.
    fn new() -> Self {
        let mut repository = Self { folder: tempfile::tempdir().unwrap(), values: [0; SETTINGS], commits: Vec::new() };
        repository.git("init -q -b main");
        repository.write(FILE_NAME, "[stage.stc]\nnodes = 20\nsprt = [0, 5]\ngames = 90000\n");
        repository.write("uci.c", "#define UCI_VERSION \"v1.0\"\n");
        repository.commit(&[]);
        repository.commits.clear();
        repository.git("tag start");
        repository
    }

    fn git(&self, words: &str) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.org"]).env("GIT_CONFIG_GLOBAL", "/dev/null");
        let output = git.args(words.split(' ')).current_dir(&self.folder).output().unwrap();
        assert!(output.status.success(), "git {words}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    /// `changes` are settings and their new values.
    fn commit(&mut self, changes: &[(usize, usize)]) {
        for &(setting, value) in changes {
            self.values[setting] = value;
        }
        let function = |(setting, value)| format!("int setting{setting}()\n{{\n    return {value};\n}}\n\n");
        self.write("search.c", &self.values.iter().enumerate().map(function).collect::<String>());
        if !changes.is_empty() {
            self.write("uci.c", &format!("#define UCI_VERSION \"v1.{}\"\n", self.commits.len() + 1));
        }
        self.git("add .");
        self.git(&format!("commit -q --allow-empty -m {}", self.commits.len()));
        self.commits.push(self.git("rev-parse HEAD"));
    }

    fn range(&self, text: &str) -> Result<Range, SpecError> {
        Project::find(self.folder.path()).unwrap().unwrap().range(text, Audience::ThisMachine)
    }

    fn refusal(&self, text: &str) -> String {
        self.range(text).err().expect("it is refused").to_string()
    }
}

/// Such as `0+2 (1)`, where 1 changes nothing.
fn in_words(range: &Range) -> String {
    let word = |part: &opposition_model::PartInfo| {
        if part.is_idle { format!("({})", part.subjects.join("+")) } else { part.subjects.join("+") }
    };
    range.division.described().all.iter().map(word).collect::<Vec<_>>().join(" ")
}

/// Gives the part of `commit` and that of `other` the label of the earlier.
fn join(labels: &mut [usize], commit: usize, other: usize) {
    let (kept, lost) = (labels[commit].min(labels[other]), labels[commit].max(labels[other]));
    labels.iter_mut().filter(|label| **label == lost).for_each(|label| *label = kept);
}

fn words_of_labels(labels: &[usize]) -> String {
    let word = |label: &usize| {
        let commits = (0..labels.len()).filter(|&commit| labels[commit] == *label);
        commits.map(|commit| commit.to_string()).collect::<Vec<_>>().join("+")
    };
    BTreeSet::from_iter(labels).into_iter().map(word).collect::<Vec<_>>().join(" ")
}

#[test]
fn commits_are_one_part_exactly_if_they_do_not_merge_or_build_apart() {
    const COMMITS: usize = 7;
    let mut parts_united_by_builds = 0;
    for seed in 0..5 {
        let (mut repository, mut random) = (Repository::new(), Pcg64::seed_from_u64(seed));
        let mut labels = Vec::from_iter(0..COMMITS);
        for commit in 0..COMMITS {
            let count = if random.random_bool(0.2) { 2 } else { 1 };
            let changes: Vec<_> = (0..count).map(|_| (random.random_range(0..SETTINGS), commit + 1)).collect();
            // A value names the commit that set it.
            for earlier in changes.iter().filter_map(|&(setting, _)| repository.values[setting].checked_sub(1)) {
                join(&mut labels, commit, earlier);
            }
            repository.commit(&changes);
        }
        let mut range = repository.range("start..").unwrap();
        assert_eq!(in_words(&range), words_of_labels(&labels), "seed {seed}");

        // A commit may also need a later one, which mends it.
        let needs = [(); 2].map(|()| [(); 2].map(|()| random.random_range(0..COMMITS)));
        let failure_of = |_: &str, patches: Vec<Patch>| {
            let has = |commit: usize| {
                patches.iter().flat_map(|patch| &patch.0).any(|step| step.to == repository.commits[commit])
            };
            Ok(needs.iter().any(|&[commit, need]| has(commit) && !has(need)).then(|| Refusal::of_run("undeclared")))
        };
        let before = range.division.described().all.len();
        range.division.unite_until_built(failure_of).unwrap();
        for [commit, need] in needs {
            join(&mut labels, commit, need);
        }
        assert_eq!(in_words(&range), words_of_labels(&labels), "seed {seed}, with the needs {needs:?}");
        parts_united_by_builds += before - range.division.described().all.len();
    }
    assert!(parts_united_by_builds > 3, "{parts_united_by_builds}");
}

#[test]
fn a_revert_joins_what_it_reverts_and_what_changes_nothing_gets_no_games() {
    let mut repository = Repository::new();
    for changes in [&[(0, 1)][..], &[(1, 1)], &[], &[(1, 0)], &[(2, 1), (3, 1)], &[(3, 0)], &[(0, 2), (1, 1)]] {
        repository.commit(changes);
    }
    let range = repository.range("start..main").unwrap();
    assert_eq!(in_words(&range), "0+6 (1+3) (2) 4+5");
    let project = Project::find(repository.folder.path()).unwrap().unwrap();
    let draft = project.each(&range, None).unwrap();
    assert_eq!((draft.name.as_deref(), draft.games), (Some("start..main stc"), Some(USUAL_GAMES)));
    assert_eq!(draft.sources.range.unwrap().measured.changes.len(), 2);

    assert_eq!(in_words(&repository.range("main^..main").unwrap()), "6");
    assert!(repository.refusal("main~6..main~3").contains("changes nothing"));
}

#[test]
fn a_range_has_the_commits_that_git_means_and_a_merge_is_one_step() {
    let mut repository = Repository::new();
    repository.commit(&[(0, 1)]);
    repository.git("checkout -q -b idea start");
    repository.values = [0; SETTINGS];
    for name in ["a.c", "b.c"] {
        repository.write(name, name);
        repository.commit(&[]);
    }
    let apart = repository.range("main..idea").unwrap();
    assert_eq!((in_words(&apart), &apart.ends.base.commit.id), ("1 2".to_owned(), &repository.git("rev-parse start")));

    repository.git("merge -q -m merge main");
    assert_eq!(in_words(&repository.range("start..idea").unwrap()), "1 2 merge");
    let merged_in = repository.range("main..idea").unwrap();
    assert!(in_words(&merged_in) == "merge" && merged_in.remarks[0].contains("rebase"));

    for (text, reason) in [("idea..start", "older one first"), ("main", "no range"), ("main...idea", "no range")] {
        assert!(repository.refusal(text).contains(reason), "{text}");
    }
    repository.git("checkout -q --orphan stranger");
    repository.commit(&[]);
    assert!(repository.refusal("main..stranger").contains("share no commit"));
}

#[test]
fn a_range_is_refused_if_its_recipe_changes_or_it_has_too_many_commits() {
    let mut repository = Repository::new();
    repository.commit(&[(0, 1)]);
    repository.write(FILE_NAME, "[engine]\nmake = 'pgo'\n");
    repository.commit(&[(1, 1)]);
    assert!(repository.refusal("start..").starts_with(&format!("{:.10} changes `dir`", repository.commits[1])));
    for _ in 0..MAX_PARTS - 1 {
        repository.git("commit -q --allow-empty -m more");
    }
    assert!(repository.refusal("start..").contains("has 65 commits"));
}
