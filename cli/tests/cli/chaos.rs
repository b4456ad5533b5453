//! Random faults in real processes. `CHAOS_FAULTS` and `CHAOS_SEED` choose how many and which.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::server::{on, result};
use crate::support::postgres::Postgres;
use crate::support::*;

/// Enough that the run outlasts the faults.
const GAMES_FOR_A_FAULT: u64 = 300;

/// Stands between the workers and the coordinator, so that their connections can be cut.
#[derive(Clone, Default)]
struct Wire {
    target: Arc<Mutex<String>>,
    connections: Arc<Mutex<Vec<TcpStream>>>,
}

impl Wire {
    fn listen(&self) -> String {
        let (listener, wire) = (TcpListener::bind("127.0.0.1:0").unwrap(), self.clone());
        let address = listener.local_addr().unwrap().to_string();
        std::thread::spawn(move || listener.incoming().flatten().for_each(|near| wire.carry(&near)));
        address
    }

    fn carry(&self, near: &TcpStream) {
        let Ok(far) = TcpStream::connect(&*self.target.lock().unwrap()) else { return };
        for (from, to) in [(near, &far), (&far, near)] {
            let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
            let _ = to.set_nodelay(true);
            std::thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
        }
        self.connections.lock().unwrap().push(far);
    }

    fn cut(&self) {
        for connection in self.connections.lock().unwrap().drain(..) {
            let _ = connection.shutdown(Shutdown::Both);
        }
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn random_faults_change_no_value_and_lose_no_pair() {
    let (faults, seed) = (setting("CHAOS_FAULTS", 18), setting("CHAOS_SEED", 1));
    let tune = format!("submit --games {} --nodes 30 --verify 100 --window 32", GAMES_FOR_A_FAULT * faults);
    let (server, wire) = (Postgres::start(), Wire::default());
    let (place, address) = (on(&server), wire.listen());
    let start_coordinator = || {
        let coordinator = place.coordinator("");
        coordinator.address.clone_into(&mut wire.target.lock().unwrap());
        coordinator
    };
    let start_worker = || place.spawn(&format!("worker --coordinator {address} --threads 1"));
    let mut coordinator = start_coordinator();
    let mut workers = [start_worker(), start_worker()];
    place.text(&tune);

    let stored = || server.number("select count(*) from private.pairs");
    let mut seen = 0;
    for fault in 0..faults {
        let mut dice = DefaultHasher::new();
        (seed, fault).hash(&mut dice);
        let roll = dice.finish();
        wait_until("play goes on", || stored() > seen);
        std::thread::sleep(Duration::from_millis(roll >> 8 & 63));
        seen = stored();
        assert_eq!(server.psql("select state from run_progress"), "running", "the run ended before fault {fault}");
        let worker = &mut workers[(roll >> 16 & 1) as usize];
        let freeze = |process: &Process| {
            process.signal(libc::SIGSTOP);
            std::thread::sleep(Duration::from_millis(200 + (roll >> 20 & 511)));
            process.signal(libc::SIGCONT);
        };
        // Each kind comes once before chance takes over.
        match if fault < 6 { fault } else { roll % 6 } {
            0 => *worker = start_worker(),
            1 => freeze(worker),
            2 => freeze(&coordinator.process),
            3 => wire.cut(),
            4 => server.crash(),
            _ => {
                drop(coordinator);
                coordinator = start_coordinator();
            }
        }
        assert!(stored() >= seen, "fault {fault} lost a committed pair");
    }

    eprintln!("{faults} faults struck during the first {seen} pairs");
    let disturbed = place.json("status 1 --wait");
    place.text(&tune);
    assert_eq!(result(&disturbed), result(&place.json("status 2 --wait")));
    let pairs = |run| format!("select pair, phase, opening, score from game_pairs where run = {run}");
    assert_eq!(server.number(&format!("select count(*) from ({} except {}) as differing", pairs(2), pairs(1))), 0);
    let totals = "select count(*), (select sum(pairs) from worker_stats) from game_pairs";
    assert_eq!(server.psql(totals), format!("{0}|{0}", GAMES_FOR_A_FAULT * faults + 100));
    assert_eq!(server.number("select count(*) from worker_stats where state = 'quarantined'"), 0);
}
