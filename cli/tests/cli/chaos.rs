//! Random faults in real processes. `CHAOS_FAULTS` and `CHAOS_SEED` choose how many and which.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use crate::repository::commit_engine;
use crate::server::{on, result};
use crate::support::balancer::Balancer;
use crate::support::postgres::Postgres;
use crate::support::*;

/// Enough that the tunes outlast the faults.
const GAMES_FOR_A_FAULT: u64 = 200;
const KINDS_OF_FAULT: u64 = 7;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Each worker has a new machine, and so must fetch and build.
fn start_worker(machine: Place, address: &str) -> (Process, Place) {
    (machine.spawn(&format!("worker --coordinator {address} --threads 1 --allow-engines")), machine)
}

/// Two tunes, and a match that workers must build from `author`'s repository.
fn submit_runs(place: &Place, author: &Place, games: u64) {
    for optimiser in ["guided", "spsa"] {
        place.text(&format!(
            "submit --seed 1 --optimiser {optimiser} --games {games} --nodes 30 --verify 100 --window 32"
        ));
    }
    let repository = author.path("").display().to_string();
    let player = |table: &str, branch: &str| format!("[{table}]\ngit = '{repository}'\nrev = '{branch}'\n");
    place.write("match.toml", player("engine", "good") + &player("opponent", "main"));
    place.text("submit match.toml --seed 1 --nodes 30 --games 100 --no-preflight");
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn random_faults_change_no_value_and_every_run_ends_unaided() {
    let (faults, seed) = (setting("CHAOS_FAULTS", 18), setting("CHAOS_SEED", 1));
    let games = GAMES_FOR_A_FAULT * faults;
    let (server, author) = (Postgres::start(), Place::new());
    commit_engine(&author, "main", 800, 111);
    commit_engine(&author, "good", 320, 222);
    let place = on(&server);
    let mut coordinators = [(); 2].map(|()| place.coordinator(""));
    let balancer = Balancer::start(&coordinators);
    submit_runs(&place, &author, games);
    let (git_host, git_host_away) = (author.path(".git"), author.path("away"));
    std::fs::rename(&git_host, &git_host_away).unwrap();
    let mut workers = [(); 2].map(|()| start_worker(Place::new(), &balancer.address));

    let stored = || server.number("select count(*) from private.pairs");
    let mut seen = 0;
    for fault in 0..faults {
        let mut dice = DefaultHasher::new();
        (seed, fault).hash(&mut dice);
        let roll = dice.finish();
        wait_until("play goes on", || stored() > seen);
        std::thread::sleep(Duration::from_millis(roll >> 8 & 63));
        seen = stored();
        let running = server.number("select count(*) from run_progress where kind = 'tune' and state = 'running'");
        assert!(running > 0, "the tunes ended before fault {fault}");
        let which = (roll >> 16 & 1) as usize;
        let freeze = |process: &Process| {
            process.signal(libc::SIGSTOP);
            std::thread::sleep(Duration::from_millis(200 + (roll >> 20 & 511)));
            process.signal(libc::SIGCONT);
        };
        // Each kind comes once before chance takes over.
        match if fault < KINDS_OF_FAULT { fault } else { roll % KINDS_OF_FAULT } {
            0 => workers[which] = start_worker(Place::new(), &balancer.address),
            1 => freeze(&workers[which].0),
            2 => freeze(&coordinators[which].process),
            3 => balancer.cut_connections(),
            4 => server.crash(),
            5 if git_host.exists() => std::fs::rename(&git_host, &git_host_away).unwrap(),
            5 => std::fs::rename(&git_host_away, &git_host).unwrap(),
            _ => {
                coordinators[which] = place.coordinator("");
                balancer.serve(&coordinators);
            }
        }
        assert!(stored() >= seen, "fault {fault} lost a committed pair");
    }
    if !git_host.exists() {
        std::fs::rename(&git_host_away, &git_host).unwrap();
    }

    eprintln!("{faults} faults struck during the first {seen} pairs");
    let disturbed = [1, 2, 3].map(|run| place.json(&format!("status {run} --wait")));
    drop((workers, coordinators));

    let calm_server = Postgres::start();
    let calm = on(&calm_server);
    let coordinator = calm.coordinator("");
    submit_runs(&calm, &author, games);
    let _workers = [(); 2].map(|()| start_worker(Place::new(), &coordinator.address));
    for (run, disturbed) in (1..).zip(disturbed) {
        assert_eq!(result(&disturbed), result(&calm.json(&format!("status {run} --wait"))));
    }
    let pairs = "select run, pair, phase, opening, score from game_pairs order by run, pair";
    assert!(server.psql(pairs) == calm_server.psql(pairs), "the two fleets have stored different pairs");
    let totals = "select count(*), (select sum(pairs) from worker_stats) from game_pairs";
    assert_eq!(server.psql(totals), format!("{0}|{0}", games + 150));
    assert_eq!(server.number("select count(*) from worker_stats where state = 'quarantined'"), 0);
}
