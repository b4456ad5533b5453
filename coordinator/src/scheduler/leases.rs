//! The life of a lease: granted, renewed, reported, and ended.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use opposition_proto::{
    Batch, Blame, HeartbeatReply, HeartbeatRequest, LeaseRequest, PairDetails, ReleaseRequest, ReportReply,
    ReportRequest,
};
use opposition_spec::definition::LimitId;
use rand::{Rng, RngExt};

use super::changes::{LeaseRecord, LogKind, LogRecord, Play, WorkerState};
use super::pace::blend;
use super::waiters::{Ticket, Waiter};
use super::{HEARTBEAT, LEASE_LIFE, LeaseId, Rejection, RunId, Scheduler, Time, WorkerId, grant, validate};

/// The share of a trusted worker's pairs that another plays again.
const AUDITED_SHARE: f64 = 1.0 / 64.0;
const LONGEST_PAIR: Duration = Duration::from_secs(86_400);

pub(super) type Leases = BTreeMap<LeaseId, Lease>;

pub(super) struct Lease {
    pub run: RunId,
    pub worker: WorkerId,
    /// Those not reported yet.
    pub pairs: BTreeSet<u64>,
    pub limit: LimitId,
    /// What its owner has been charged for each of those, in core-seconds.
    charge: f64,
    pub granted_at: Time,
    /// How many pairs each of the worker's seats had to play before this lease could be done.
    pub rounds: usize,
    pub expires_at: Time,
    /// From then on, a heartbeat that leaves it out shows that it never reached the worker.
    arrives_by: Time,
}

pub(super) enum Grant {
    Batch(Batch),
    /// There are pairs for this worker, but it holds enough.
    NoRoom,
    Nothing,
}

/// What a worker adds to a refusal, if it is new enough to say.
#[derive(Default)]
pub(crate) struct RefusalDetails {
    pub blame: Blame,
    pub log: String,
}

impl Scheduler {
    /// Puts a worker in line. [`Self::answer_waiters`] gives the answer.
    pub fn ask_for_work(&mut self, now: Time, request: LeaseRequest) -> Result<Ticket, Rejection> {
        let worker = WorkerId(request.worker);
        self.roster.hear(now, worker)?;
        Ok(self.waiters.add(now, worker, request.skip_runs))
    }

    pub(super) fn grant(&mut self, now: Time, waiter: &Waiter) -> Grant {
        self.end_void_leases(now);
        let choose = |worker| grant::choose(&self.runs, &self.leases, &self.accounts, worker, &waiter.skip_runs);
        let Some(grant::Choice { run, pairs }) = self.roster.get(waiter.worker).and_then(choose) else {
            return Grant::Nothing;
        };
        if pairs.is_empty() {
            return Grant::NoRoom;
        }
        let record = LeaseRecord { id: LeaseId(self.random.next_u64()), run, worker: waiter.worker, pairs };
        let mut batch = Batch::default();
        batch.lease = record.id.0;
        batch.run = run.0;
        batch.assignments = record.pairs.iter().map(|&number| self.runs[&run].assignment(number)).collect();
        self.open_lease(now, &record, now + HEARTBEAT);
        self.changes.granted.push(record);
        Grant::Batch(batch)
    }

    /// A stored lease still lists the pairs that have been reported under it.
    pub(super) fn restore_lease(&mut self, now: Time, mut record: LeaseRecord) {
        let window = self.runs[&record.run].window();
        record.pairs.retain(|&number| window.get(number).is_some_and(|pair| !pair.was_played_by(record.worker)));
        if record.pairs.is_empty() || self.roster.get(record.worker).is_none() {
            self.changes.ended.push(record.id);
        } else {
            self.open_lease(now, &record, now);
        }
    }

    fn open_lease(&mut self, now: Time, record: &LeaseRecord, arrives_by: Time) {
        let run = self.runs.get_mut(&record.run).expect("leases are opened for loaded runs");
        let worker = self.roster.get_mut(record.worker).expect("leases are opened for known workers");
        run.open_lease(now, record.id, &record.pairs);
        worker.leases.insert(record.id);
        worker.outstanding += record.pairs.len();
        let limit = run.window().get(record.pairs[0]).expect("only open pairs are leased").purpose.limit;
        let expected = worker.pair_times.get(&(run.id, limit)).copied().unwrap_or_else(|| grant::pair_time(run, limit));
        let charge = expected.as_secs_f64() * f64::from(run.definition.cores_per_game);
        self.accounts.charge(&run.owner, charge * record.pairs.len() as f64);
        let lease = Lease {
            run: record.run,
            worker: record.worker,
            pairs: record.pairs.iter().copied().collect(),
            limit,
            charge,
            granted_at: now,
            rounds: worker.outstanding.div_ceil(worker.seats(run.definition.cores_per_game)),
            expires_at: now + LEASE_LIFE,
            arrives_by,
        };
        self.leases.insert(record.id, lease);
    }

    pub fn heartbeat(&mut self, now: Time, request: &HeartbeatRequest) -> Result<HeartbeatReply, Rejection> {
        let worker = WorkerId(request.worker);
        self.roster.hear(now, worker)?;
        let ended = request.leases.iter().copied().filter(|&lease| !self.renew(now, worker, LeaseId(lease))).collect();
        let never_arrived = |id: &LeaseId| now >= self.leases[id].arrives_by && !request.leases.contains(&id.0);
        let held = self.roster.get(worker).into_iter().flat_map(|worker| &worker.leases);
        self.end_leases(now, held.copied().filter(never_arrived).collect::<Vec<_>>());
        Ok(HeartbeatReply { ended })
    }

    /// Whether the lease is live and this worker's.
    fn renew(&mut self, now: Time, worker: WorkerId, id: LeaseId) -> bool {
        let Some(lease) = self.leases.get_mut(&id).filter(|lease| lease.worker == worker) else { return false };
        lease.expires_at = now + LEASE_LIFE;
        true
    }

    /// Takes the results that a live lease still owes. Repeated, late and others' results change nothing.
    pub fn report(
        &mut self,
        now: Time,
        request: ReportRequest,
        details: Vec<PairDetails>,
    ) -> Result<ReportReply, Rejection> {
        let (worker, id) = (WorkerId(request.worker), LeaseId(request.lease));
        self.waiters.wake(worker);
        self.end_void_leases(now);
        if !self.renew(now, worker, id) {
            return Ok(ReportReply { ended: true });
        }
        self.roster.hear(now, worker)?;
        let time_for_a_pair = request.play_micros.checked_div(request.results.len() as u64);
        let plays = self.owed_plays(id, request, details)?;

        if let Some(micros) = time_for_a_pair {
            self.note_pair_time(id, Duration::from_micros(micros.max(1)).min(LONGEST_PAIR), plays.len());
        }
        for play in plays {
            self.take_play(id, play);
        }
        let lease = &self.leases[&id];
        let run = self.runs.get_mut(&lease.run).expect("a lease ends with its run");
        run.pass_time(now);
        run.advance(&mut self.changes);

        // A paused run lets the games under way end, but not a whole batch.
        let seats = self.roster.get(worker).map_or(0, |worker| worker.seats(run.definition.cores_per_game));
        if lease.pairs.is_empty() || (run.is_halted() && lease.pairs.len() > seats) {
            self.end_leases(now, [id]);
        }
        self.end_void_leases(now);
        Ok(ReportReply { ended: !self.leases.contains_key(&id) })
    }

    /// One malformed result rejects the whole report.
    fn owed_plays(
        &self,
        id: LeaseId,
        request: ReportRequest,
        details: Vec<PairDetails>,
    ) -> Result<Vec<Play>, Rejection> {
        let lease = &self.leases[&id];
        let window = self.runs[&lease.run].window();
        let mut details: BTreeMap<u64, PairDetails> = details.into_iter().map(|of| (of.number, of)).collect();
        let owed = request.results.into_iter().filter(|result| lease.pairs.contains(&result.number));
        owed.map(|result| {
            let work = &window.get(result.number).expect("a pair stays open while it has a holder").work;
            let play = Play { worker: lease.worker, details: details.remove(&result.number).map(Box::new), result };
            validate::play(&play, work).map(|()| play)
        })
        .collect()
    }

    /// The worker has taken `time` for each of these `pairs`.
    fn note_pair_time(&mut self, id: LeaseId, time: Duration, pairs: usize) {
        let Lease { run, worker, limit, charge, .. } = self.leases[&id];
        if let Some(worker) = self.roster.get_mut(worker) {
            worker.pair_times.retain(|(run, _), _| self.runs.contains_key(run));
            let average = worker.pair_times.get(&(run, limit)).copied();
            worker.pair_times.insert((run, limit), blend(average, time));
        }
        if let Some(run) = self.runs.get_mut(&run) {
            run.note_pair_time(limit, time);
            let core_seconds = time.as_secs_f64() * f64::from(run.definition.cores_per_game);
            self.accounts.charge(&run.owner, (core_seconds - charge) * pairs as f64);
        }
    }

    fn take_play(&mut self, id: LeaseId, play: Play) {
        let lease = self.leases.get_mut(&id).expect("the lease was just renewed");
        // A report may name a pair twice.
        if !lease.pairs.remove(&play.result.number) {
            return;
        }
        if let Some(worker) = self.roster.get_mut(lease.worker) {
            worker.outstanding -= 1;
        }
        for warning in play.details.iter().flat_map(|details| &details.warnings) {
            let (run, worker, summary) = (lease.run, lease.worker, warning.clone());
            self.changes.logs.push(LogRecord { run, worker, kind: LogKind::Warning, summary, text: String::new() });
        }
        let run = self.runs.get_mut(&lease.run).expect("a lease ends with its run");
        let is_sampled = || self.random.random_bool(AUDITED_SHARE);
        run.take_play(id, play, is_sampled, &mut self.roster, &mut self.changes);
    }

    pub fn release(&mut self, now: Time, request: ReleaseRequest, details: RefusalDetails) {
        let id = WorkerId(request.worker);
        self.waiters.wake(id);
        let Some(worker) = self.roster.get(id) else { return };
        let is_released = |lease: &&LeaseId| request.leaving || request.leases.contains(&lease.0);
        self.end_leases(now, worker.leases.iter().filter(is_released).copied().collect::<Vec<_>>());
        if let Some(refusal) = request.refusal
            && let Some(run) = self.runs.get_mut(&RunId(refusal.run))
            && !self.roster.is_quarantined(id)
        {
            let summary = validate::reason(&refusal.reason);
            run.note_refusal(now, id, summary.clone(), details.blame);
            let text = validate::log(details.log);
            self.changes.logs.push(LogRecord { run: run.id, worker: id, kind: LogKind::Refusal, summary, text });
        }
        if request.leaving {
            self.roster.set_state(id, WorkerState::Left);
        }
    }

    pub(super) fn expire_leases(&mut self, now: Time) {
        let expired = self.leases.iter().filter(|(_, lease)| now >= lease.expires_at);
        self.end_leases(now, expired.map(|(&id, _)| id).collect::<Vec<_>>());
    }

    /// Ends the leases of runs that have given up pairs, before those pairs' numbers are used again.
    pub(super) fn end_void_leases(&mut self, now: Time) {
        while let Some(run) = self.runs.values_mut().find_map(|run| run.take_leases_are_void().then_some(run.id)) {
            self.end_leases_of_run(now, run);
        }
    }

    pub(super) fn end_leases_of_run(&mut self, now: Time, run: RunId) {
        self.end_leases(now, self.runs.get(&run).map(|run| run.leases().clone()).unwrap_or_default());
    }

    /// Gives the unreported pairs of these leases back to their runs.
    pub(super) fn end_leases(&mut self, now: Time, ids: impl IntoIterator<Item = LeaseId>) {
        for id in ids {
            let Some(lease) = self.leases.remove(&id) else { continue };
            self.changes.ended.push(id);
            if let Some(worker) = self.roster.get_mut(lease.worker) {
                worker.leases.remove(&id);
                worker.outstanding -= lease.pairs.len();
            }
            let run = self.runs.get_mut(&lease.run).expect("a lease ends with its run");
            self.accounts.charge(&run.owner, -lease.charge * lease.pairs.len() as f64);
            run.close_lease(now, id, lease.pairs, &mut self.roster, &mut self.changes);
        }
    }
}
