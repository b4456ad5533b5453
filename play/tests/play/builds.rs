//! Engines from git.

use std::fs::File;
use std::net::TcpListener;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use opposition_model::{Blame, Git, Refusal};
use opposition_play::Cache;
use opposition_play::git::{Build, build_commit, build_in, resolve};

use crate::support::*;

fn build(git: &Git, network: Option<&Path>, cache_dir: &Path) -> Result<Build, Refusal> {
    build_in(git, network, &Cache::open(cache_dir)?)
}

fn log_of(build: Build) -> String {
    std::fs::read_to_string(build.program.with_file_name("build.log")).unwrap()
}

#[test]
fn every_way_to_name_a_commit_resolves() {
    let scratch = Scratch::new();
    let Git { url, commit: old, .. } = scratch.commit_engine(1, "true");
    scratch.git(&["tag", "--annotate", "--message=First", "v1"]);
    scratch.git(&["branch", "base"]);
    let new = scratch.commit_engine(2, "true").commit;
    scratch.git(&["branch", "topic/base"]);
    for name in ["v1", "base", "refs/heads/base", &old, &old[..8], &old.to_uppercase(), "main~1"] {
        assert_eq!(resolve(&url, name).unwrap(), old, "{name}");
    }
    for name in ["", "HEAD", "main", "topic/base"] {
        assert_eq!(resolve(&format!("file://{url}"), name).unwrap(), new, "{name}");
    }
    assert!(resolve(&url, "dev").unwrap_err().to_string().contains("no branch, tag or single commit `dev`"));
    assert!(resolve(&scratch.text("absent"), "main").unwrap_err().to_string().contains("absent"));

    scratch.git(&["branch", "v1"]);
    for name in ["v1", "v1~0"] {
        assert!(resolve(&url, name).unwrap_err().to_string().contains("give refs/heads/v1 or refs/tags/v1"));
    }
    assert_eq!(resolve(&url, "refs/heads/v1").unwrap(), new);
}

#[test]
fn urls_and_revisions_are_never_options_or_commands() {
    let scratch = Scratch::new();
    let git = scratch.commit_engine(1, "true");
    for url in ["", "--upload-pack=false", "ext::false", "fd::0", "a\nb"] {
        let error = build(&Git { url: url.into(), ..git.clone() }, None, &scratch.path("cache")).unwrap_err();
        assert!(error.to_string().contains("not a git URL"), "{error}");
    }
    for revision in ["--upload-pack=false", "-h", "main:main", "*", "a b", "main\n"] {
        assert!(resolve(&git.url, revision).unwrap_err().to_string().contains("not a git revision"));
    }
}

#[test]
fn a_revision_is_built_once_for_each_network() {
    let scratch = Scratch::new();
    let (old, cache) = (scratch.commit_engine(111, "true"), scratch.path("cache"));
    let new = Git { bench: None, commit: "main".into(), ..scratch.commit_engine(222, "true") };
    let [first, second] = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| build(&old, None, &cache).unwrap())).map(|thread| thread.join().unwrap())
    });
    assert_eq!((&first, first.bench), (&second, Some(111)));
    assert_eq!(identify(&first.program).unwrap().name, "Misbehaving Engine");
    assert_eq!(build(&new, None, &cache).unwrap().bench, Some(222));
    let network = scratch.script("network", "");
    assert_ne!(build(&old, Some(&network), &cache).unwrap().program, first.program);
    let builds = scratch.builds();
    assert!(builds.len() == 3 && builds[..2] == ["network="; 2] && builds[2].starts_with("network=/"), "{builds:?}");

    std::fs::remove_file(&first.program).unwrap();
    assert!(build(&old, None, &cache).unwrap().program.exists(), "a damaged entry is built again");
}

#[test]
fn a_bad_build_says_what_went_wrong() {
    let scratch = Scratch::new();
    let message = |git: Git| build(&git, None, &scratch.path("cache")).unwrap_err().to_string();
    let sound = scratch.commit_engine(111, "true");
    assert!(message(Git { bench: Some(112), ..sound.clone() }).contains("benches 111 nodes, not 112"));
    assert!(message(Git { commit: "1".repeat(40), ..sound }).contains("push it first"));
    assert!(message(scratch.commit_engine(1, "@echo search.c:3: error >&2; false")).contains("search.c:3: error"));
    assert!(message(scratch.commit_engine(1, "echo '#!/bin/sh' > engine.sh")).contains("no node count"));
}

fn build_by(scratch: &Scratch, git: &Git, dir: &str, make: &[&str]) -> Result<Build, Refusal> {
    let dir = (!dir.is_empty()).then(|| dir.to_owned());
    let make = make.iter().map(|&word| word.into()).collect();
    build(&Git { dir, make, ..git.clone() }, None, &scratch.path("cache"))
}

#[test]
fn dir_and_make_choose_the_makefile_its_target_and_its_variables() {
    let scratch = Scratch::new();
    let makefile = "FLAGS = plain\nhelp:\n\t@echo try build\nbuild:\n\t@echo '[$(FLAGS)]'\n\t@cp ../engine.sh $(EXE)\n";
    let git = scratch.commit(1, &[("code/Makefile", makefile)], "Add a Makefile");
    let log = |make: &[&str]| log_of(build_by(&scratch, &git, "code", make).unwrap());
    assert_eq!([log(&["build"]), log(&["build", "FLAGS=-O3 -DTUNE"])], ["[plain]\n", "[-O3 -DTUNE]\n"]);
    for (dir, remedy) in [
        ("", "give its folder as `dir=`"),
        ("code", "as in `make=build`"),
        ("absent", "correct `dir=`"),
        ("../source/code", "not within"),
        ("/", "not within"),
    ] {
        let error = build_by(&scratch, &git, dir, &[]).unwrap_err();
        assert!(error.to_string().contains(remedy) && error.blame == Blame::Run, "{error}");
    }
}

#[test]
fn a_compiler_that_is_missing_is_replaced_and_no_other() {
    let scratch = Scratch::new();
    let compiler_used = |named: &str, make: &[&str]| {
        let makefile =
            format!("CC = {named}\nall:\n\t@$(CC) --version >/dev/null\n\t@echo $(CC)\n\t@cp engine.sh $(EXE)\n");
        let git = scratch.commit(1, &[("Makefile", &makefile)], "Change the compiler");
        build_by(&scratch, &git, "", make).map(|build| log_of(build).trim().to_owned())
    };
    let replacement = compiler_used("clang-0", &[]).unwrap();
    assert!(["gcc", "clang", "cc"].contains(&replacement.as_str()), "{replacement}");
    assert_eq!(compiler_used("cc -O1", &[]).unwrap(), "cc -O1");
    assert_eq!(compiler_used("gcc-0", &["CC=cc -O2"]).unwrap(), "cc -O2");
    // A compiler that the author insists on may be on another worker.
    assert_eq!(compiler_used("cc", &["CC=gcc-0"]).unwrap_err().blame, Blame::Worker);
}

#[test]
fn a_network_is_refused_where_the_source_never_reads_it() {
    let scratch = Scratch::new();
    let git = scratch.commit(1, &[("Makefile", "all:\n\tcp engine.sh $(EXE)\n")], "Begin");
    let error = build(&git, Some(&scratch.script("network", "")), &scratch.path("cache")).unwrap_err();
    assert!(error.to_string().contains("never reads EVALFILE") && error.blame == Blame::Run, "{error}");
}

#[test]
fn a_space_in_the_data_folder_reaches_no_makefile() {
    let scratch = Scratch::new();
    let git = scratch.commit_engine(1, "grep -q weights $(EVALFILE) && test -d $(CURDIR)");
    std::fs::write(scratch.path("my net"), "weights").unwrap();
    assert_eq!(build(&git, Some(&scratch.path("my net")), &scratch.path("cache")).unwrap().bench, Some(1));
}

#[test]
fn the_commits_subject_and_promised_bench_come_with_the_build() {
    let scratch = Scratch::new();
    let git = scratch.commit(111, &[("Makefile", "all:\n\tcp engine.sh $(EXE)\n")], "Prune more\n\nBench: 1,112\n");
    let by_name = Git { commit: "main".into(), ..git };
    for _fresh_then_cached in 0..2 {
        let build = build_by(&scratch, &by_name, "", &[]).unwrap();
        assert_eq!(build.subject, "Prune more");
        assert_eq!((build.bench, build.bench_in_message), (Some(111), Some(1112)));
    }
}

#[test]
fn a_failed_build_quotes_its_first_error_and_keeps_its_log() {
    let scratch = Scratch::new();
    let failure = |recipe| build_by(&scratch, &scratch.commit_engine(1, recipe), "", &[]).unwrap_err();
    let error = failure("@echo begin; echo 'a.c:1: error: no king'; seq 1000; false");
    assert!(error.to_string().contains("a.c:1: error: no king") && error.blame == Blame::Run, "{error}");
    assert!(error.log.starts_with("begin\na.c:1") && error.log.lines().count() > 1002);

    let log = failure("@seq 400000; false").log;
    assert!(log.len() <= 1 << 20 && log.starts_with("1\n2\n") && log.contains("bytes left out]"));
    assert!(log.contains("\n400000\n"));
}

#[test]
fn a_wrong_bench_is_the_runs_fault_and_a_repository_out_of_reach_may_pass() {
    let scratch = Scratch::new();
    let git = scratch.commit_engine(111, "true");
    let wrong = build_by(&scratch, &Git { bench: Some(112), ..git.clone() }, "", &[]).unwrap_err();
    assert_eq!((wrong.blame, wrong.log.as_str()), (Blame::Run, "111 nodes 1000 nps\n"));
    let away = build_by(&scratch, &Git { url: scratch.text("away"), ..git }, "", &[]).unwrap_err();
    assert_eq!(away.blame, Blame::Passing);
}

#[test]
fn a_rust_engine_needs_no_makefile_and_no_bench() {
    let scratch = Scratch::new();
    let manifest = "[package]\nname = 'toy'\nedition = '2021'\n[features]\ntune = []\n[workspace]\n";
    let source = r#"#[cfg(feature = "tune")] fn main() { println!("id name Toy\nuciok"); }"#;
    let git = scratch.commit(0, &[("Cargo.toml", manifest), ("src/main.rs", source), ("src/lib.rs", "")], "Begin");
    let build = build_by(&scratch, &git, "", &["--features", "tune"]).unwrap();
    assert_eq!((identify(&build.program).unwrap().name.as_str(), build.bench), ("Toy", None));
}

#[test]
fn a_rust_engines_dependencies_are_compiled_once_and_its_own_code_each_time() {
    let (library, engine) = (Scratch::new(), Scratch::new());
    let manifest_of = |name: &str| format!("[package]\nname = '{name}'\nedition = '2021'\n[workspace]\n");
    let library_files = [("Cargo.toml", &*manifest_of("hundreds")), ("src/lib.rs", "pub const NODES: u32 = 100;")];
    let url = library.commit(0, &library_files, "Begin").url;
    let manifest = format!("{}[dependencies]\nhundreds.path = '{url}'\n", manifest_of("toy"));
    let commits = [1, 2].map(|nodes| {
        let source = format!(r#"fn main() {{ println!("{{}} nodes", hundreds::NODES + {nodes}); }}"#);
        engine.commit(0, &[("Cargo.toml", &manifest), ("src/main.rs", &source)], "Count")
    });
    let outcomes = commits.map(|git| {
        let build = build(&git, None, &engine.path("cache")).unwrap();
        // As if a machine with a fast clock had made it, which leaves cargo's output newer than the next source.
        let later = SystemTime::now() + Duration::from_secs(3600);
        for entry in walkdir::WalkDir::new(engine.path("cache")) {
            File::open(entry.unwrap().path()).unwrap().set_modified(later).unwrap();
        }
        (build.bench, log_of(build).contains("Compiling hundreds"))
    });
    assert_eq!(outcomes, [(Some(101), true), (Some(102), false)]);
}

#[test]
fn a_bench_may_end_with_any_code_but_not_by_a_crash() {
    let scratch = Scratch::new();
    let bench_of = |script: &str| {
        let git = scratch.commit_engine(7, &format!("printf '#!/bin/sh\\n{script}\\n' > engine.sh"));
        build_by(&scratch, &git, "", &[]).map(|build| build.bench).map_err(|error| error.reason)
    };
    assert_eq!(bench_of("echo 7 nodes; exit 1"), Ok(Some(7)));
    assert!(bench_of("echo no network; exit 1").unwrap_err().contains("no network"));
    assert!(bench_of("echo 7 nodes; kill -s KILL $$$$").unwrap_err().contains("SIGKILL"));
}

#[test]
fn a_host_that_hangs_holds_up_no_other_build_and_its_own_can_be_stopped() {
    let scratch = Scratch::new();
    let sound = scratch.commit_engine(111, "true");
    let host = TcpListener::bind("127.0.0.1:0").unwrap();
    let hung = Git { url: format!("git://{}/engine", host.local_addr().unwrap()), ..sound.clone() };
    let (cache, stop) = (Cache::open(&scratch.path("cache")).unwrap(), AtomicBool::new(false));
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| build_commit(&hung, None, &cache, &stop).map(drop));
        let _connection = host.accept().unwrap();
        assert_eq!(build_by(&scratch, &sound, "", &[]).unwrap().bench, Some(111));
        stop.store(true, Ordering::Relaxed);
        assert!(waiting.join().unwrap().unwrap_err().reason.contains("interrupted"));
    });
}
