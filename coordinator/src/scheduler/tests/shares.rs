//! How a fleet is shared between authors.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use opposition_model::Pair;
use opposition_proto::{HeartbeatRequest, LeaseRequest, ReportRequest};

use super::world::{offer, play};
use super::{Database, SECOND, spec};
use crate::scheduler::{RunId, Scheduler, Steering, StoredRun, Time};

struct Entry {
    owner: &'static str,
    priority: i32,
    /// On the fastest worker.
    pair_time: Duration,
    submitted_at: Time,
}

#[derive(Default)]
struct Machine {
    seats: usize,
    slowness: u32,
    is_asking: bool,
    waiting: VecDeque<(u64, u64, Pair)>,
    playing: Vec<(u64, u64, Pair, Time)>,
}

/// The core-seconds that each owner gets from the last submission on. Nothing crashes, so nothing is stored.
fn core_seconds(entries: &[Entry], until: Time) -> BTreeMap<&'static str, f64> {
    const STEP: Duration = Duration::from_millis(250);
    let mut scheduler = Scheduler::new(Time::ZERO, 0, Vec::new());
    let mut machines =
        [(16, 1), (8, 2), (3, 1), (1, 3)].map(|(seats, slowness)| Machine { seats, slowness, ..Machine::default() });
    for (id, machine) in (0..).zip(&machines) {
        scheduler.join(Time::ZERO, offer(id, machine.seats)).unwrap();
    }
    let last_submission = entries.iter().map(|entry| entry.submitted_at).max().unwrap();
    let (mut used, mut tickets, mut now) = (BTreeMap::new(), BTreeMap::new(), Time::ZERO);
    while now < until {
        for (run, entry) in (0..).zip(entries).filter(|(_, entry)| entry.submitted_at == now) {
            let database = Database::new(spec("games = 1000000\n[play]\ntc = '1+0.01'\n[opponent]"));
            scheduler.load(now, StoredRun { id: RunId(run), owner: Some(entry.owner.into()), ..database.load() });
            scheduler.steer(now, Steering { run: RunId(run), priority: entry.priority, ..database.steering });
        }
        for (worker, machine) in (0..).zip(&mut machines) {
            let pair_time = |run: u64| entries[run as usize].pair_time * machine.slowness;
            for (lease, run, pair, _) in machine.playing.extract_if(.., |game| game.3 <= now) {
                let (results, play_micros) = (vec![(&play(&pair)).into()], pair_time(run).as_micros() as u64);
                scheduler
                    .report(now, ReportRequest { worker, lease, results, play_micros, builds: Vec::new() })
                    .unwrap();
            }
            while machine.playing.len() < machine.seats
                && let Some((lease, run, pair)) = machine.waiting.pop_front()
            {
                machine.playing.push((lease, run, pair, now + pair_time(run)));
            }
            for (_, run, ..) in machine.playing.iter().filter(|_| now >= last_submission) {
                *used.entry(entries[*run as usize].owner).or_default() += STEP.as_secs_f64();
            }
            let leases = machine.waiting.iter().map(|work| work.0).chain(machine.playing.iter().map(|work| work.0));
            scheduler
                .heartbeat(now, &HeartbeatRequest { worker, leases: leases.collect(), preparing_runs: Vec::new() })
                .unwrap();
            if !std::mem::replace(&mut machine.is_asking, true) {
                tickets.insert(
                    scheduler.ask_for_work(now, LeaseRequest { worker, skip_runs: Vec::new() }).unwrap(),
                    worker,
                );
            }
        }
        scheduler.tick(now);
        for (ticket, batch) in scheduler.answer_waiters(now, |_| false) {
            let machine = &mut machines[tickets.remove(&ticket).unwrap() as usize];
            machine.is_asking = false;
            machine.waiting.extend(batch.read_pairs().unwrap().into_iter().map(|pair| (batch.lease, batch.run, pair)));
        }
        scheduler.take_changes(now);
        now += STEP;
    }
    used
}

#[test]
fn an_author_with_one_run_gets_half_of_the_fleet_beside_an_author_with_twenty() {
    for (lone_pair_time, others_pair_time) in [(SECOND, 30 * SECOND), (40 * SECOND, SECOND), (5 * SECOND, 5 * SECOND)] {
        let busy = |run: u32| Entry {
            owner: "busy",
            priority: 100 + run as i32 % 2,
            pair_time: others_pair_time * (1 + run % 3),
            submitted_at: Time::ZERO,
        };
        let lone = Entry { owner: "lone", priority: -5, pair_time: lone_pair_time, submitted_at: 200 * SECOND };
        let used = core_seconds(&(0..20).map(busy).chain([lone]).collect::<Vec<_>>(), 1100 * SECOND);
        let share = used["lone"] / (used["lone"] + used["busy"]);
        println!("pairs of {lone_pair_time:?} beside {others_pair_time:?}: {share:.3}");
        assert!((0.45..0.55).contains(&share), "{share} with pairs of {lone_pair_time:?}");
    }
}
