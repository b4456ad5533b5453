//! A store in memory that keeps what the real one keeps, for one run. `store/tests.rs` holds it to that.

use std::collections::BTreeMap;
use std::sync::Arc;

use opposition_model::Run;
use opposition_model::status::{Forfeit, State};

use crate::plan::{BookTexts, JournalEntry, Milestone, PairKind, Plan};
use crate::scheduler::*;

pub(crate) const RUN: RunId = RunId(1);

pub(crate) struct Database {
    pub definition: Arc<Run>,
    pub books: BookTexts,
    pub steering: Steering,
    pub record: Option<RunRecord>,
    pub pairs: BTreeMap<u64, Counted>,
    pub held: BTreeMap<(u64, WorkerId), Play>,
    pub workers: BTreeMap<WorkerId, WorkerRecord>,
    /// The answer after each stored number of told pairs.
    pub answers: BTreeMap<u64, Vec<f64>>,
    pub logs: Vec<LogRecord>,
    faults: BTreeMap<u64, (WorkerId, Vec<Forfeit>)>,
    queue: BTreeMap<u64, PackedPair>,
    leases: BTreeMap<LeaseId, LeaseRecord>,
    journal: Vec<JournalEntry>,
    checkpoint: Option<String>,
}

impl Database {
    pub(crate) fn new(definition: Run) -> Self {
        Self {
            steering: Steering {
                run: RUN,
                state: State::Queued,
                games_total: definition.games,
                steered: 0,
                redo: false,
                needs_replay: false,
                priority: definition.priority,
                is_cut_short: false,
            },
            definition: Arc::new(definition),
            books: BookTexts::default(),
            record: None,
            pairs: BTreeMap::new(),
            held: BTreeMap::new(),
            workers: BTreeMap::new(),
            answers: BTreeMap::new(),
            logs: Vec::new(),
            faults: BTreeMap::new(),
            queue: BTreeMap::new(),
            leases: BTreeMap::new(),
            journal: Vec::new(),
            checkpoint: None,
        }
    }

    pub(crate) fn commit(&mut self, changes: Changes) {
        let needs_a_record = !(changes.counted.is_empty() && changes.queued.is_empty() && changes.given_up.is_empty());
        assert!(!(needs_a_record && changes.is_empty()), "the real store would skip these changes");
        let quarantines = changes.quarantines();
        for (_, from) in changes.given_up {
            self.delete_from(from);
        }
        for (_, pair) in changes.queued {
            assert!(self.queue.insert(pair.number, pair).is_none(), "a pair was queued twice");
        }
        for (_, play) in changes.held {
            self.held.entry((play.result.number, play.worker)).or_insert(play);
        }
        for counted in changes.counted {
            let number = counted.play.result.number;
            assert!(self.queue.remove(&number).is_some(), "pair {number} was counted and not queued");
            self.held.retain(|(pair, _), _| *pair != number);
            assert!(self.pairs.insert(number, counted).is_none(), "pair {number} was counted twice");
        }
        for PairFaults { pair, found, .. } in changes.faults {
            self.faults.remove(&pair);
            self.faults.extend(found.map(|found| (pair, (found.play.worker, found.faults))));
        }
        self.leases.extend(changes.granted.into_iter().map(|lease| (lease.id, lease)));
        for lease in changes.ended {
            self.leases.remove(&lease);
        }
        for (_, told, milestone) in changes.milestones {
            if let Milestone::Generation(snapshot) = milestone {
                let values = snapshot.answer.iter().map(|answer| answer.value).collect();
                assert!(self.answers.insert(told, values).is_none(), "a generation was stored twice");
            }
        }
        self.journal.extend(changes.journal.into_iter().map(|(_, entry)| entry));
        self.checkpoint = changes.checkpoints.into_iter().map(|(_, plan)| plan).next_back().or(self.checkpoint.take());
        self.workers.extend(changes.workers.into_iter().map(|worker| (worker.id(), worker)));
        self.logs.extend(changes.logs);
        if quarantines && !self.steering.needs_replay && self.tainted_fresh_pairs(0).next().is_some() {
            self.steering.needs_replay = true;
            self.steer(if self.steering.state == State::Finished { State::Queued } else { self.steering.state });
        }
        for record in changes.runs {
            if record.steered == self.steering.steered && self.steering.state.is_active() {
                self.steering.state = record.state;
            }
            self.record = Some(record);
        }
    }

    fn delete_from(&mut self, from: u64) {
        self.queue.split_off(&from);
        self.pairs.split_off(&from);
        self.held.retain(|(pair, _), _| *pair < from);
    }

    pub(crate) fn steer(&mut self, state: State) {
        self.steering.state = state;
        self.steering.steered += 1;
    }

    pub(crate) fn quarantined(&self) -> Vec<u64> {
        self.workers.iter().filter(|(_, worker)| worker.state == WorkerState::Quarantined).map(|(id, _)| id.0).collect()
    }

    /// The pairs of a match or a verification, from a number on, that a quarantined worker played.
    pub(crate) fn tainted_fresh_pairs(&self, from: u64) -> impl Iterator<Item = &Counted> {
        let quarantined = self.quarantined();
        let is_tainted =
            move |pair: &&Counted| pair.purpose.kind == PairKind::Verify && quarantined.contains(&pair.play.worker.0);
        self.pairs.range(from..).map(|(_, pair)| pair).filter(is_tainted)
    }

    pub(crate) fn prepare_replay(&mut self) {
        let mut plan = Plan::from_json(self.checkpoint.as_ref().unwrap()).unwrap();
        plan.restart_matches(&self.definition);
        let tainted: BTreeMap<_, _> =
            self.tainted_fresh_pairs(plan.told()).map(|pair| (pair.play.result.number, pair.purpose.matchup)).collect();
        let is_after_a_tainted_match = |pair: &Counted| {
            pair.purpose.kind == PairKind::Verify
                && tainted.values().min().is_some_and(|&matchup| pair.purpose.matchup > matchup)
        };
        self.pairs.retain(|number, pair| {
            *number < plan.told() || !(tainted.contains_key(number) || is_after_a_tainted_match(pair))
        });
        let quarantined = self.quarantined();
        self.faults.retain(|pair, (worker, _)| *pair < plan.told() || !quarantined.contains(&worker.0));
        self.queue.split_off(&plan.asked());
        self.held.retain(|(pair, _), _| *pair < plan.asked());
        self.checkpoint = Some(plan.to_json());
        self.steering.needs_replay = false;
    }

    pub(crate) fn rewind(&mut self) {
        let quarantined = self.quarantined();
        let first = self.pairs.iter().find(|(_, pair)| quarantined.contains(&pair.play.worker.0));
        let from = *first.expect("a quarantined worker's pair was counted").0;
        self.delete_from(from);
        self.faults.split_off(&from);
        self.answers.split_off(&(from + 1));
        self.queue.clear();
        self.held.clear();
        self.leases.clear();
        self.checkpoint = None;
        self.steer(State::Queued);
    }

    pub(crate) fn count(&self, kind: PairKind) -> u64 {
        self.pairs.values().filter(|pair| pair.purpose.kind == kind).count() as u64
    }

    /// Those that a new scheduler is given.
    pub(crate) fn load_workers(&self) -> Vec<WorkerRecord> {
        self.workers.values().filter(|worker| worker.state != WorkerState::Left).cloned().collect()
    }

    pub(crate) fn load(&self) -> StoredRun {
        let checkpoint = self.checkpoint.as_ref().map(|plan| Plan::from_json(plan).unwrap());
        let told = checkpoint.as_ref().map_or(0, Plan::told);
        let mut tally = StoredTally {
            shares: BTreeMap::new(),
            faults: self.faults.iter().map(|(&pair, (_, faults))| (pair, faults.clone())).collect(),
            seconds: self.record.as_ref().map_or(0.0, |record| record.seconds),
        };
        for pair in self.pairs.values().filter(|pair| pair.purpose.kind != PairKind::Progress) {
            tally.shares.entry(pair.play.worker).or_default().add(pair.play.result.score());
        }
        StoredRun {
            id: RUN,
            definition: Arc::clone(&self.definition),
            owner: None,
            family: None,
            standing: None,
            plan: StoredPlan {
                books: self.books.clone(),
                checkpoint,
                journal: self.journal.clone(),
                scores: self.pairs.range(told..).map(|(&number, pair)| (number, (&pair.play.result).into())).collect(),
            },
            queue: self.queue.values().cloned().collect(),
            held: self.held.values().cloned().collect(),
            leases: self.leases.values().cloned().collect(),
            audit: self.record.as_ref().map(|record| record.audit.clone()).unwrap_or_default(),
            tally,
        }
    }
}
