//! Patches that are merged onto a commit, surveyed and built.

use std::fs;
use std::sync::atomic::AtomicBool;

use opposition_model::{Blame, Clash, ClashCause, Git, Patch, Refusal};
use opposition_play::Cache;
use opposition_play::git::{Build, Merger, build_commit};

use crate::branches::Branches;
use crate::support::*;

fn build(scratch: &Scratch, git: &Git) -> Result<Build, Refusal> {
    let cache = Cache::open(&scratch.path("cache")).unwrap();
    build_commit(git, None, &cache, &AtomicBool::new(false)).map(|(build, _)| build)
}

fn merger(base: &Git, patches: &[Patch]) -> Merger<'static> {
    let steps = patches.iter().flat_map(|patch| &patch.0);
    let commits: Vec<&str> = steps.flat_map(|step| [&*step.from, &*step.to]).chain([&*base.commit]).collect();
    Merger::fetch(&base.url, &commits).unwrap()
}

/// Each clash, with the places of its patches.
fn survey(base: &Git, patches: &[Patch]) -> Vec<(usize, Option<usize>, ClashCause)> {
    let place = |tip: &str| patches.iter().position(|patch| patch.tip() == tip).unwrap();
    let clashes = merger(base, patches).survey(&base.commit, patches).unwrap();
    clashes.iter().map(|clash| (place(&clash.tip), clash.other.as_deref().map(place), clash.cause)).collect()
}

#[test]
fn a_merge_has_every_patch_from_its_own_fork_point_and_is_built_once() {
    let scratch = Scratch::new();
    let branches = Branches::new(&scratch);
    let (old, other) = (branches.set(&[(1, 1)]), branches.set(&[(2, 20)]));
    let newer_base = Git { commit: branches.set(&[(3, 300)]).tip().into(), ..branches.base.clone() };
    let merge = Git { patches: vec![old, other], ..newer_base };
    let built = build(&scratch, &merge).unwrap();
    assert_eq!((built.bench, built.bench_in_message), (Some(1321), None));
    assert!(!built.core_time.is_zero());
    assert_eq!(build(&scratch, &merge).unwrap(), built);
    assert_eq!((scratch.builds().len(), branches.benches()), (1, 1));
    assert!(scratch.builds()[0].ends_with("\"3\""), "the base's version stays: {:?}", scratch.builds());
    assert_eq!(build(&scratch, &Git { patches: merge.patches[..1].into(), ..merge }).unwrap().bench, Some(1301));
}

#[test]
fn one_patch_on_its_own_fork_point_is_the_branch_itself() {
    let scratch = Scratch::new();
    let branches = Branches::new(&scratch);
    let patch = branches.set(&[(1, 1)]);
    let branch = build(&scratch, &Git { commit: patch.tip().into(), ..branches.base.clone() }).unwrap();
    assert_eq!(build(&scratch, &Git { patches: vec![patch], ..branches.base }).unwrap(), branch);
}

#[test]
fn a_merge_that_conflicts_or_lacks_a_commit_is_refused_with_its_clash() {
    let scratch = Scratch::new();
    let branches = Branches::new(&scratch);
    let (one, other) = (branches.set(&[(1, 1)]), branches.set(&[(1, 2)]));
    let refusal = |patch: &Patch| {
        build(&scratch, &Git { patches: vec![one.clone(), patch.clone()], ..branches.base.clone() }).unwrap_err()
    };
    let conflict = Clash { tip: other.tip().into(), other: Some(one.tip().into()), cause: ClashCause::Conflict };
    let Refusal { blame, reason, clashes, .. } = refusal(&other);
    assert_eq!((blame, clashes), (Blame::Run, vec![conflict]));
    assert!(reason.ends_with(&format!("{:.12} conflicts with {:.12}", other.tip(), one.tip())), "{reason}");

    let lost = Patch::between(&branches.base.commit, "1".repeat(40));
    assert_eq!(refusal(&lost).clashes, [Clash { tip: lost.tip().into(), other: None, cause: ClashCause::Build }]);
    assert!(refusal(&Patch::between("--help", "main")).reason.contains("not a full commit id"));
}

#[test]
fn a_survey_finds_every_two_that_conflict_and_leaves_the_clone_alone() {
    let scratch = Scratch::new();
    let branches = Branches::new(&scratch);
    let settings: [&[_]; 6] = [&[(1, 1)], &[(2, 1)], &[(1, 2), (3, 1)], &[(3, 2)], &[(1, 3), (2, 3)], &[(4, 1)]];
    let patches = settings.map(|settings| branches.set(settings));
    let state = || [["count-objects", "-v"], ["status", "-s"], ["show-ref", "--head"]].map(|words| scratch.git(&words));
    let before = state();
    let conflicts =
        [(2, 0), (3, 2), (4, 0), (4, 1), (4, 2)].map(|(one, other)| (one, Some(other), ClashCause::Conflict));
    assert_eq!(survey(&branches.base, &patches), conflicts);
    assert_eq!(state(), before);
}

#[test]
fn a_change_that_the_base_or_another_patch_has_is_an_overlap() {
    let scratch = Scratch::new();
    let branches = Branches::new(&scratch);
    let (squashed, outdated, lower) = (branches.set(&[(1, 1)]), branches.set(&[(2, 1)]), branches.set(&[(3, 1)]));
    let stacked = Patch::between(&branches.base.commit, branches.set_on(lower.tip(), &[(4, 1)]).tip());
    let picks = [branches.set(&[(5, 1), (6, 1)]), branches.set(&[(5, 1), (7, 1)])];
    let base = Git { commit: branches.set(&[(1, 1), (2, 2)]).tip().into(), ..branches.base.clone() };
    assert_eq!(
        survey(&base, &[&[squashed, outdated, lower, stacked][..], &picks].concat()),
        [
            (0, None, ClashCause::Overlap),
            (1, None, ClashCause::Conflict),
            (3, Some(2), ClashCause::Overlap),
            (5, Some(4), ClashCause::Overlap)
        ]
    );
}

#[test]
fn binary_files_and_moved_folders_clash_too() {
    let scratch = Scratch::new();
    let branches = Branches::new(&scratch);
    let with_file = |name: &str, content: &str| {
        branches.branch(&branches.base.commit, || fs::write(scratch.path("repository").join(name), content).unwrap())
    };
    let networks = ["\0one", "\0one", "\0two"].map(|content| with_file("data/net", content));
    let causes =
        [(1, Some(0), ClashCause::Overlap), (2, Some(0), ClashCause::Conflict), (2, Some(1), ClashCause::Conflict)];
    assert_eq!(survey(&branches.base, &networks), causes);

    let moved = branches.branch(&branches.base.commit, || drop(scratch.git(&["mv", "data", "files"])));
    assert_eq!(survey(&branches.base, &[moved, with_file("data/more", "x")]), [(1, Some(0), ClashCause::Conflict)]);
}

#[test]
fn the_commits_of_a_range_merge_to_its_tip_in_any_order() {
    let scratch = Scratch::new();
    let branches = Branches::new(&scratch);
    let first = branches.set(&[(1, 1)]);
    let patches = [branches.set_on(first.tip(), &[(2, 1)]), first];
    let merger = merger(&branches.base, &patches);
    let merged = merger.merge(&branches.base.commit, &patches).unwrap().unwrap();
    assert_eq!(patches.each_ref().map(|patch| merger.are_alike(&merged, patch.tip()).unwrap()), [true, false]);
}

/// Only a new process can be given other settings, so this runs two of the tests above again.
#[test]
fn this_machines_settings_of_git_change_no_merge() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("git")).unwrap();
    fs::write(scratch.path("git/attributes"), "* merge=union\n").unwrap();
    fs::write(scratch.path("git/config"), "[merge]\ndefault = union\ndirectoryRenames = true\n").unwrap();
    let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
    tests.args(["a_survey_finds_every_two", "binary_files_and_moved_folders"]).env("XDG_CONFIG_HOME", scratch.path(""));
    let output = String::from_utf8(tests.env_remove("GIT_CONFIG_GLOBAL").output().unwrap().stdout).unwrap();
    assert!(output.contains("ok. 2 passed"), "{output}");
}
