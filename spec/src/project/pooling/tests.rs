use std::path::{Path, PathBuf};
use std::process::Command;

use opposition_model::{Candidate, Run};

use crate::project::{Audience, Base, FILE_NAME, Project};
use crate::{Draft, Machine, resolve_rerun};

const FILE: &str = r#"stages = ["stc", "ltc"]
[engine]
options = { Hash = 1, Threads = 1 }
[play]
book = "book.epd"
reference_nps = 1_000_000
[stage.stc]
tc = "8+0.08"
[stage.ltc]
nodes = 100
[stage.solo]
nodes = 100
pool = false
[stage.kept]
nodes = 100
keep_all_games = true
"#;

/// `ann` has pushed `idea/a`. Then `main` has moved on, and `ben` has pushed `idea/b` from there.
struct Team(tempfile::TempDir);

impl Team {
    fn new() -> Self {
        let team = Self(tempfile::tempdir().unwrap());
        team.git("", "init -q --bare -b main origin");
        team.git("", "clone -q origin ann");
        let fens = (0..200).map(|index| opposition_core::openings::generate(1, index).fen() + "\n");
        std::fs::write(team.path("ann").join("book.epd"), fens.collect::<String>()).unwrap();
        std::fs::write(team.path("ann").join(FILE_NAME), FILE).unwrap();
        team.push("ann", "main", 1000);
        team.push("ann", "idea/a", 2000);
        team.git("", "clone -q origin ben");
        team.push("ben", "main", 3000);
        team.push("ben", "idea/b", 4000);
        team
    }

    fn path(&self, repository: &str) -> PathBuf {
        self.0.path().join(repository)
    }

    fn git(&self, repository: &str, words: &str) {
        git_at(&self.path(repository), words, 1);
    }

    /// Commits a new file, at this many seconds after 1970.
    fn push(&self, author: &str, branch: &str, time: u32) {
        std::fs::write(self.path(author).join(time.to_string()), branch).unwrap();
        for words in [&format!("checkout -q -B {branch}"), "add .", "commit -q -m Change", "push -q origin HEAD"] {
            git_at(&self.path(author), words, time);
        }
    }

    fn project(&self, author: &str) -> Project {
        Project::find(&self.path(author)).unwrap().unwrap()
    }

    /// The stages of a test of the author's branch, which `adjust` gives the options of the command.
    fn test(&self, author: &str, base: Base, stages: &[&str], adjust: impl Fn(&mut Draft)) -> Vec<Run> {
        let project = self.project(author);
        let mut finder = project.finder(Audience::Fleet).unwrap();
        let revisions = finder.revisions(None, base).unwrap();
        let pooling = finder.pooling(&revisions).unwrap();
        let resolve = |mut draft: Draft| {
            adjust(&mut draft);
            draft.allow_pooling(&pooling);
            Draft { skip_preflight: true, ..draft }.resolve_on(&machine()).unwrap().run
        };
        project.test(&revisions, &words(stages)).unwrap().into_iter().map(resolve).collect()
    }
}

fn git_at(folder: &Path, words: &str, time: u32) {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.org"]).args(words.split(' '));
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_COMMITTER_DATE", format!("@{time} +0000"));
    let output = git.current_dir(folder).output().unwrap();
    assert!(output.status.success(), "git {words}: {output:?}");
}

fn machine() -> Machine {
    Machine::new("unused".into())
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

fn candidate(stage: &Run) -> Candidate {
    stage.pool_candidate().unwrap_or_else(|| panic!("{stage:?}"))
}

const USUAL_BASE: Base = Base::ForkPoint(None);

#[test]
fn tests_of_one_project_find_each_other_however_they_are_submitted() {
    let team = Team::new();
    let of_ben = team.test("ben", Base::ForkPoint(Some("origin/main")), &[], |_| {});
    // Her machine is a little faster, and its preflight has found that the engine needs no restarts and has no `Threads`.
    let mut of_ann = team.test("ann", USUAL_BASE, &[], |draft| draft.play.reference_nps = Some(1_200_000));
    for player in of_ann.iter_mut().flat_map(|stage| &mut stage.players) {
        player.uci_mut().unwrap().restart = false;
        player.options.retain(|option| option.name != "Threads");
    }
    let registered = team.project("ben").register(&machine()).unwrap().0;
    let from_the_page = registered.test("idea/a", &[]).unwrap().0;

    for stage in 0..2 {
        assert_ne!(of_ann[stage].seed, of_ben[stage].seed);
        let [ann, ben, page] = [&of_ann, &of_ben, &from_the_page].map(|test| candidate(&test[stage]));
        assert!(ann.is_like(&ben) && page.is_like(&ben) && page.is_like(&ann), "{ann:?}\n{ben:?}\n{page:?}");
        assert_eq!([&ann, &ben, &page].map(|candidate| candidate.base_age().0), [1000, 3000, 1000]);
    }
    let is_like_bens = |stage: &Run| candidate(stage).is_like(&candidate(&of_ben[0]));
    let only_stc = |base, adjust: fn(&mut Draft)| team.test("ann", base, &["stc"], adjust).remove(0);
    assert!(is_like_bens(&only_stc(USUAL_BASE, |_| {})));
    assert!(!is_like_bens(&of_ann[1]));
    assert!(!is_like_bens(&only_stc(USUAL_BASE, |draft| draft.play.reference_nps = Some(3_000_000))));
    assert!(!is_like_bens(&only_stc(Base::Exactly("main"), |_| {})));
    assert!(!is_like_bens(&only_stc(Base::ForkPoint(Some("HEAD~1")), |_| {})));
}

#[test]
fn a_stage_that_says_so_or_keeps_its_moves_plays_alone_and_so_does_a_rerun() {
    let (team, stages) = (Team::new(), ["stc", "solo", "kept"]);
    let registered = team.project("ann").register(&machine()).unwrap().0;
    let from_the_page = registered.test("idea/a", &words(&stages)).unwrap().0;
    for test in [team.test("ann", USUAL_BASE, &stages, |_| {}), from_the_page] {
        assert_eq!(test.iter().map(|stage| stage.pooling.is_some()).collect::<Vec<_>>(), [true, false, false]);
        assert_eq!(resolve_rerun(1, &test[0]).unwrap().run.pooling, None);
    }
}

#[test]
fn a_pattern_gives_each_branch_once_wherever_it_is() {
    let team = Team::new();
    for step in ["fetch -q", "commit -q --allow-empty -m Unpushed", "branch idea/twin/of-a"] {
        team.git("ann", step);
    }
    let project = team.project("ann");
    let finder = project.finder(Audience::ThisMachine).unwrap();
    let names = |given: &[&str]| {
        let (wanted, remarks) = finder.wanted(&words(given)).map_err(|error| error.to_string())?;
        Ok::<_, String>((wanted.into_iter().map(|wanted| wanted.name).collect(), remarks))
    };
    let twin = words(&["skipping idea/twin/of-a: it is the same commit as idea/a"]);
    assert_eq!(names(&["idea/b", "idea/*"]), Ok((words(&["idea/b", "idea/a"]), twin.clone())));
    assert_eq!(names(&["*"]), Ok((words(&["idea/a", "idea/b", "main"]), twin)));
    assert_eq!(names(&["origin/idea/[ab]"]), Ok((words(&["origin/idea/a", "idea/b"]), Vec::new())));
    assert!(names(&["idea/a", "ideas/*"]).unwrap_err().contains("no branch that matches `ideas/*`"));
    assert!(names(&["idea/*", "typo"]).unwrap_err().contains("no branch, tag or commit `typo`"));
}
