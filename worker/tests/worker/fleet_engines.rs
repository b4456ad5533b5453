//! UCI engines on a fleet.

use std::fs;

use opposition_model::{Artefact, Binary, Engine, Git, Matchup, Player, Rules, Source, Uci};

use crate::coordinator::{Coordinator, RunningWorker};
use crate::support::*;

/// Notes where it was started from, and logs.
pub(crate) const NOTING_ENGINE: &str = r#"echo "$0" >> "$SCRATCH/starts"; exec "$ENGINE" "Log=$SCRATCH/log""#;

pub(crate) fn against_builtin(source: Source, player: Player) -> Matchup {
    matchup(Player { engine: Engine::Uci(Uci::new(source)), ..player }, builtin())
}

fn store(coordinator: &Coordinator, bytes: Vec<u8>) -> Artefact {
    let artefact = Artefact::of(&bytes);
    coordinator.state().files.insert(artefact.sha256.clone(), bytes);
    artefact
}

/// A script that the coordinator has, and that is also at the path it names.
pub(crate) fn binary(coordinator: &Coordinator, body: &str) -> Source {
    let file = store(coordinator, fs::read(coordinator.scratch.script("engine", body)).unwrap());
    Source::Binary(Binary { path: coordinator.scratch.text("engine"), ..stored_binary(file) })
}

pub(crate) fn starts(coordinator: &Coordinator) -> Vec<String> {
    fs::read_to_string(coordinator.scratch.path("starts")).unwrap_or_default().lines().map(str::to_owned).collect()
}

fn refusal(coordinator: &Coordinator, matchup: &Matchup) -> String {
    coordinator.queue(1, matchup, 0..2);
    assert_eq!(coordinator.work_off().pairs, 0);
    std::mem::take(&mut coordinator.state().refusals).remove(0).1.reason
}

#[test]
fn nothing_is_fetched_built_or_run_without_permission() {
    let mut coordinator = Coordinator::new();
    coordinator.config.allow_engines = false;
    let network = Some(store(&coordinator, b"weights".into()));
    for source in [binary(&coordinator, NOTING_ENGINE), Source::Git(coordinator.scratch.commit_engine(1, "true"))] {
        let matchup = against_builtin(source, Player { network: network.clone(), ..external(&[]) });
        assert!(refusal(&coordinator, &matchup).contains("--allow-engines"));
    }
    assert_eq!(
        (coordinator.state().downloads, starts(&coordinator), coordinator.scratch.builds()),
        (0, vec![], vec![])
    );
}

#[test]
fn a_binary_and_its_network_are_downloaded_once_and_verified() {
    let coordinator = Coordinator::new();
    let network = Some(store(&coordinator, b"weights".into()));
    let matchup = against_builtin(binary(&coordinator, NOTING_ENGINE), Player { network, ..external(&[]) });
    coordinator.scratch.script("engine", "exit # another engine at the same path");
    let downloads_after_a_pair = || {
        coordinator.queue(1, &matchup, 0..1);
        assert_eq!(coordinator.work_off().pairs, 1);
        coordinator.state().downloads
    };
    assert_eq!([downloads_after_a_pair(), downloads_after_a_pair()], [3, 3], "one download is a retry");
    let log = coordinator.scratch.log();
    let network = log.iter().find_map(|(_, command)| command.strip_prefix("setoption name EvalFile value ")).unwrap();
    assert_eq!(fs::read(network).unwrap(), b"weights");
    fs::write(network, b"damaged").unwrap();
    assert_eq!(downloads_after_a_pair(), 4);
    assert!(coordinator.state().results.iter().all(|result| result.faults() == [0, 0]));
}

#[test]
fn a_binary_runs_in_place_until_its_author_rebuilds_it() {
    let coordinator = Coordinator::new();
    let matchup = against_builtin(binary(&coordinator, NOTING_ENGINE), external(&[("Fault", "crash")]));
    coordinator.queue(1, &matchup, 0..1);
    let worker = coordinator.start_worker();
    coordinator.wait_until("a pair is played", |state| state.results.len() == 1);
    let before = starts(&coordinator);
    assert!(before.iter().all(|path| *path == coordinator.scratch.text("engine")), "{before:?}");
    coordinator.scratch.script("engine", "exit");
    coordinator.queue(1, &matchup, 1..2);
    coordinator.wait_until("another is played", |state| state.results.len() == 2);
    let after = starts(&coordinator).split_off(before.len());
    assert!(
        after.len() == 2 && after.iter().all(|path| path.starts_with(&coordinator.scratch.text("cache"))),
        "{after:?}"
    );
    worker.drain.cancel();
    coordinator.outcome_of(worker).unwrap();
    let state = coordinator.state();
    assert_eq!((state.downloads, state.refusals.len(), state.results[1].faults()), (0, 0, [2, 0]));
}

#[test]
fn a_run_that_cannot_be_served_is_refused_with_the_reason() {
    let coordinator = Coordinator::new();
    let reason = |source, settings: &[_]| refusal(&coordinator, &against_builtin(source, external(settings)));
    let stored = |file| Source::Binary(stored_binary(file));
    let foreign = store(&coordinator, [b"\x7fELF".as_slice(), &[0; 60]].concat());
    assert!(reason(stored(foreign), &[]).contains("could not be started"));
    let swapped = Artefact::of(b"promised");
    coordinator.state().files.insert(swapped.sha256.clone(), b"delivered".into());
    assert!(reason(stored(swapped), &[]).contains("does not match its hash"));
    assert!(reason(stored(Artefact { sha256: "../engine".into(), size: 1 }), &[]).contains("malformed"));
    assert!(reason(binary(&coordinator, NOTING_ENGINE), &[("Contempt", "16")]).contains("no option `Contempt`"));
    assert!(reason(binary(&coordinator, NOTING_ENGINE), &[("Threads", "3")]).contains("only 2"));
    assert!(
        reason(Source::Git(Git { bench: Some(2), ..coordinator.scratch.commit_engine(1, "true") }), &[])
            .contains("not 2")
    );
    assert!(reason(Source::Git(coordinator.scratch.commit_engine(1, "false")), &[]).contains("could not build"));
}

#[test]
fn other_runs_are_served_while_an_engine_builds() {
    let coordinator = Coordinator::new();
    let gate = coordinator.scratch.text("gate");
    let git = coordinator.scratch.commit_engine(1, &format!("until [ -e '{gate}' ]; do sleep 0.05; done"));
    coordinator.queue(1, &against_builtin(Source::Git(git), external(&[])), 0..1);
    coordinator.queue(2, &matchup(builtin(), builtin()), 1..2);
    let worker = coordinator.start_worker();
    coordinator.wait_until("the other run is played", |state| state.results.len() == 1 && state.leases.is_empty());
    assert_eq!(coordinator.state().lease_requests.last().unwrap().skip_runs, [1]);
    fs::write(gate, "").unwrap();
    coordinator.wait_until("the built engine plays", |state| state.results.len() == 2);
    worker.drain.cancel();
    coordinator.outcome_of(worker).unwrap();
    assert_eq!((coordinator.state().results[1].faults(), coordinator.scratch.builds().len()), ([0, 0], 1));
}

/// Run 1 has a build that goes on until the file `gate` exists, and then fails. No lease of it is left to refuse.
fn start_slow_build(coordinator: &Coordinator) -> RunningWorker {
    let (gate, pid) = (coordinator.scratch.text("gate"), coordinator.scratch.text("pid"));
    let recipe = format!("echo $$$$ > '{pid}'; until [ -e '{gate}' ]; do sleep 0.05; done; false");
    let git = coordinator.scratch.commit_engine(1, &recipe);
    coordinator.queue(1, &against_builtin(Source::Git(git), external(&[])), 0..1);
    let worker = coordinator.start_worker();
    coordinator.wait_until("it is building", |state| {
        state.leases.is_empty() && state.heartbeats.last().is_some_and(|heartbeat| heartbeat.preparing_runs == [1])
    });
    coordinator.state().batches.clear();
    wait_until("make has begun", || fs::read_to_string(&pid).is_ok_and(|pid| pid.ends_with('\n')));
    worker
}

#[test]
fn a_slow_build_that_fails_is_reported_without_a_lease() {
    let coordinator = Coordinator::new();
    let _worker = start_slow_build(&coordinator);
    fs::write(coordinator.scratch.path("gate"), "").unwrap();
    coordinator.wait_until("the failure is reported", |state| !state.refusals.is_empty());
    assert!(coordinator.state().refusals[0].1.reason.contains("could not build"));
}

#[test]
fn the_build_of_a_stopped_run_is_ended_and_the_next_is_made() {
    let coordinator = Coordinator::new();
    let _worker = start_slow_build(&coordinator);
    let pid = fs::read_to_string(coordinator.scratch.path("pid")).unwrap();
    coordinator.state().halted_runs.push(1);
    wait_until("the build has ended", || !is_alive(pid.trim()));
    let git = coordinator.scratch.commit_engine(2, "true");
    coordinator.queue(2, &against_builtin(Source::Git(git), external(&[])), 0..1);
    coordinator.wait_until("the next run is played", |state| state.results.len() == 1);
    assert!(coordinator.state().refusals.is_empty());
}

#[test]
fn an_engine_takes_as_many_cores_as_it_has_threads() {
    let mut coordinator = Coordinator::new();
    coordinator.config.threads = 3;
    coordinator.queue(1, &against_builtin(binary(&coordinator, NOTING_ENGINE), external(&[("Threads", "2")])), 0..4);
    assert_eq!(coordinator.work_off().pairs, 4);
    let pids = coordinator.scratch.receivers_of("go");
    assert!(pids.iter().all(|pid| *pid == pids[0]), "one pair at a time needs one process");
}

#[test]
fn the_next_batch_is_fetched_early_and_an_abort_hands_back_all_and_kills_engines() {
    let mut coordinator = Coordinator::new();
    coordinator.config.threads = 1;
    coordinator.config.low_priority = true;
    let hanging = Player { own_limit: clock("1000"), ..external(&[("Fault", "hang"), ("Fault Ply", "0")]) };
    let matchup = Matchup {
        rules: Rules { reference_nps: Some(u64::MAX), ..Rules::default() },
        ..against_builtin(binary(&coordinator, NOTING_ENGINE), hanging)
    };
    coordinator.queue(1, &matchup, 0..1);
    let worker = coordinator.start_worker();
    wait_until("the engine hangs", || !coordinator.scratch.receivers_of("go wtime 10000000 ").is_empty());
    coordinator.queue(1, &matchup, 1..2);
    coordinator.wait_until("the next batch is fetched", |state| state.leases.len() == 2);

    let engine = coordinator.scratch.receivers_of("go").remove(0);
    if cfg!(target_os = "linux") {
        // SAFETY: no memory is involved.
        let niceness = |pid| unsafe { libc::getpriority(libc::PRIO_PROCESS, pid) };
        assert_eq!(niceness(engine.parse().unwrap()), (niceness(0) + 10).min(19));
    }
    worker.abort.cancel();
    assert_eq!(coordinator.outcome_of(worker).unwrap().pairs, 0);
    assert_eq!(coordinator.state().batches.len(), 2);
    assert!(!is_alive(&engine));
}
