//! Engines from git.

use opposition_play::git::{build, resolve};
use opposition_play::preflight::identify;
use opposition_proto::Git;

use crate::support::*;

#[test]
fn every_way_to_name_a_commit_resolves() {
    let scratch = Scratch::new();
    let Git { url, revision: old, .. } = scratch.commit_engine(1, "true");
    scratch.git(&["tag", "--annotate", "--message=First", "v1"]);
    scratch.git(&["branch", "base"]);
    let new = scratch.commit_engine(2, "true").revision;
    scratch.git(&["branch", "topic/base"]);
    for name in ["v1", "base", "refs/heads/base", &old, &old[..8], &old.to_uppercase(), "main~1"] {
        assert_eq!(resolve(&url, name).unwrap(), old, "{name}");
    }
    for name in ["", "HEAD", "main", "topic/base"] {
        assert_eq!(resolve(&format!("file://{url}"), name).unwrap(), new, "{name}");
    }
    assert!(resolve(&url, "dev").unwrap_err().to_string().contains("no branch, tag or single commit `dev`"));
    assert!(resolve(&scratch.text("absent"), "main").unwrap_err().to_string().contains("absent"));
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
    let new = Git { bench: 0, revision: "main".into(), ..scratch.commit_engine(222, "true") };
    let [first, second] = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| build(&old, None, &cache).unwrap())).map(|thread| thread.join().unwrap())
    });
    assert_eq!((&first, first.bench), (&second, 111));
    assert_eq!(identify(&first.program).unwrap().name, "Misbehaving Engine");
    assert_eq!(build(&new, None, &cache).unwrap().bench, 222);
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
    assert!(message(Git { bench: 112, ..sound.clone() }).contains("benches 111 nodes, not 112"));
    assert!(message(Git { revision: "1".repeat(40), ..sound }).contains("push it first"));
    assert!(message(scratch.commit_engine(1, "@echo search.c:3: error >&2; false")).contains("search.c:3: error"));
    assert!(message(scratch.commit_engine(1, "echo '#!/bin/sh' > engine.sh")).contains("no node count"));
}
