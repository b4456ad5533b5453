//! The calls of workers: they join, ask for pairs, renew their leases, report, and hand pairs back.

use std::time::Duration;

use opposition_model::status::LogKind;
use opposition_model::{MatchupId, Offer, PairResult, Refusal};
use opposition_proto::{
    Batch, HeartbeatReply, HeartbeatRequest, JoinReply, LeaseRequest, PROTOCOL, ReleaseRequest, ReportReply,
    ReportRequest,
};
use rand::{Rng, RngExt};

use super::changes::{LeaseRecord, LogRecord};
use super::grant;
use super::ids::{LeaseId, RunId, Time, WorkerId};
use super::lease::{HEARTBEAT, LEASE_LIFE, Lease, heartbeat_among};
use super::pace::blend;
use super::play::Play;
use super::pools::Pool;
use super::rejection::Rejection;
use super::state::Scheduler;
use super::waiters::{Ticket, Waiter};
use super::workers::WorkerState;

/// The share of a trusted worker's pairs that another plays again.
const AUDITED_SHARE: f64 = 1.0 / 64.0;
const LONGEST_PAIR: Duration = Duration::from_secs(86_400);

enum Grant {
    Batch(Batch),
    /// There are pairs for this worker, but it holds enough.
    NoRoom,
    Nothing,
}

impl Scheduler {
    /// The worker is given the runs whose needs its offer meets, and otherwise waits.
    pub(crate) fn join(&mut self, now: Time, offer: Offer) -> Result<JoinReply, Rejection> {
        self.workers.join(now, offer)?;
        Ok(JoinReply { heartbeat_ms: heartbeat_among(self.workers.len()).as_millis() as u32, protocol: PROTOCOL })
    }

    /// Puts a worker in line. [`Self::answer_waiters`] gives the answer.
    pub(crate) fn ask_for_work(&mut self, now: Time, request: LeaseRequest) -> Result<Ticket, Rejection> {
        let worker = WorkerId(request.worker);
        self.workers.hear(now, worker)?;
        if let Some(worker) = self.workers.get_mut(worker) {
            worker.skipped_runs.clone_from(&request.skip_runs);
        }
        Ok(self.waiters.add(now, worker, request.skip_runs))
    }

    /// The requests that can be answered now. Those that have waited too long, or whose caller `has_hung_up`, get an
    /// empty batch.
    pub(crate) fn answer_waiters(&mut self, now: Time, has_hung_up: impl Fn(Ticket) -> bool) -> Vec<(Ticket, Batch)> {
        let expired = self.waiters.review(now);
        let mut answers: Vec<_> = expired.into_iter().map(|ticket| (ticket, Batch::default())).collect();
        let mut unserved = Vec::new();
        while self.runs.values().any(|run| run.has_pairs_to_give())
            && let Some(waiter) = self.waiters.next_ready()
        {
            if has_hung_up(waiter.ticket) {
                answers.push((waiter.ticket, Batch::default()));
                continue;
            }
            match self.grant(now, &waiter) {
                Grant::Batch(batch) => answers.push((waiter.ticket, batch)),
                Grant::NoRoom => self.waiters.set_aside(waiter),
                Grant::Nothing => unserved.push(waiter),
            }
        }
        self.waiters.put_back(unserved);
        answers
    }

    fn grant(&mut self, now: Time, waiter: &Waiter) -> Grant {
        self.end_void_leases(now);
        let choose = |worker| grant::choose(self, now, worker, &waiter.skip_runs);
        let Some(grant::Choice { run, turn_of, pairs }) = self.workers.get(waiter.worker).and_then(choose) else {
            return Grant::Nothing;
        };
        if pairs.is_empty() {
            return Grant::NoRoom;
        }
        let record = LeaseRecord { id: LeaseId(self.random.next_u64()), run, worker: waiter.worker, pairs };
        let batch = self.runs[&run].batch(record.id, &record.pairs);
        self.open_lease(now, &record, turn_of, now + HEARTBEAT);
        self.changes.granted.push(record);
        Grant::Batch(batch)
    }

    pub(crate) fn heartbeat(&mut self, now: Time, request: &HeartbeatRequest) -> Result<HeartbeatReply, Rejection> {
        let worker = WorkerId(request.worker);
        self.workers.hear(now, worker)?;
        let ended = request.leases.iter().copied().filter(|&lease| !self.renew(now, worker, LeaseId(lease))).collect();
        let never_arrived = |id: &LeaseId| now >= self.leases[id].arrives_by && !request.leases.contains(&id.0);
        let held = self.workers.get(worker).into_iter().flat_map(|worker| &worker.leases);
        self.end_leases(now, held.copied().filter(never_arrived).collect::<Vec<_>>());
        let is_halted = |run: &u64| self.runs.get(&RunId(*run)).is_none_or(|run| !run.state().is_active());
        Ok(HeartbeatReply { ended, halted_runs: request.preparing_runs.iter().copied().filter(is_halted).collect() })
    }

    /// Whether the lease is live and this worker's.
    fn renew(&mut self, now: Time, worker: WorkerId, id: LeaseId) -> bool {
        let Some(lease) = self.leases.get_mut(&id).filter(|lease| lease.worker == worker) else { return false };
        lease.expires_at = now + LEASE_LIFE;
        true
    }

    /// Takes the results that a live lease still owes. Repeated, late and others' results change nothing.
    pub(crate) fn report(&mut self, now: Time, mut request: ReportRequest) -> Result<ReportReply, Rejection> {
        let (worker, id) = (WorkerId(request.worker), LeaseId(request.lease));
        self.waiters.wake(worker);
        self.end_void_leases(now);
        if !self.renew(now, worker, id) {
            return Ok(ReportReply { ended: true });
        }
        self.workers.hear(now, worker)?;
        let time_for_a_pair = request.play_micros.checked_div(request.results.len() as u64);
        let builds = std::mem::take(&mut request.builds);
        let plays = self.owed_plays(id, request)?;
        self.note_builds(now, self.leases[&id].run, self.leases[&id].matchup, &builds);
        if !self.leases.contains_key(&id) {
            return Ok(ReportReply { ended: true });
        }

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
        let seats = self.workers.get(worker).map_or(0, |worker| worker.seats(run.cores_per_game()));
        if lease.pairs.is_empty() || (run.is_halted() && lease.pairs.len() > seats) {
            self.end_leases(now, [id]);
        }
        self.share_out(now);
        self.end_void_leases(now);
        Ok(ReportReply { ended: !self.leases.contains_key(&id) })
    }

    /// One malformed result rejects the whole report.
    fn owed_plays(&self, id: LeaseId, request: ReportRequest) -> Result<Vec<Play>, Rejection> {
        let lease = &self.leases[&id];
        let window = self.runs[&lease.run].window();
        let mut plays = Vec::new();
        for reported in request.results.into_iter().filter(|result| lease.pairs.contains(&result.number)) {
            let result = PairResult::try_from(reported)?;
            let pair = window.get(result.number).expect("a pair stays open while it has a holder");
            if !pair.work.may_start_from(&result.opening) {
                return Err(Rejection::Malformed(format!("the result of pair {} has another opening", result.number)));
            }
            plays.push(Play { worker: lease.worker, result });
        }
        Ok(plays)
    }

    /// The worker has taken `time` for each of these `pairs`.
    fn note_pair_time(&mut self, id: LeaseId, time: Duration, pairs: usize) {
        let Lease { run, turn_of, worker, matchup, charge, .. } = self.leases[&id];
        if let Some(worker) = self.workers.get_mut(worker) {
            worker.pair_times.retain(|(run, _), _| self.runs.contains_key(run));
            let average = worker.pair_times.get(&(run, matchup)).copied();
            worker.pair_times.insert((run, matchup), blend(average, time));
        }
        if let Some(run) = self.runs.get_mut(&run) {
            run.note_pair_time(matchup, time);
            let core_seconds = time.as_secs_f64() * f64::from(run.cores_per_game());
            self.accounts.charge(&run.payers, (core_seconds - charge) * pairs as f64);
            self.pools.note_turn(turn_of, core_seconds * pairs as f64);
            self.pools.note_games(run.id, core_seconds * pairs as f64);
        }
        for member in self.pools.open.get(&run).into_iter().flat_map(Pool::members) {
            self.runs.entry(member).and_modify(|member| member.note_pair_time(MatchupId::FIRST, time));
        }
    }

    fn take_play(&mut self, id: LeaseId, play: Play) {
        let lease = self.leases.get_mut(&id).expect("the lease was just renewed");
        // A report may name a pair twice.
        if !lease.pairs.remove(&play.result.number) {
            return;
        }
        if let Some(worker) = self.workers.get_mut(lease.worker) {
            worker.outstanding -= 1;
        }
        for warning in &play.result.warnings {
            let (run, worker, summary) = (lease.run, lease.worker, warning.clone());
            self.changes.logs.push(LogRecord { run, worker, kind: LogKind::Warning, summary, text: String::new() });
        }
        let run = self.runs.get_mut(&lease.run).expect("a lease ends with its run");
        let is_sampled = || self.random.random_bool(AUDITED_SHARE);
        run.take_play(id, play, is_sampled, &mut self.workers, &mut self.changes);
    }

    pub(crate) fn release(&mut self, now: Time, request: ReleaseRequest) {
        let id = WorkerId(request.worker);
        self.waiters.wake(id);
        let Some(worker) = self.workers.get(id) else { return };
        let is_released = |lease: &&LeaseId| request.leaving || request.leases.contains(&lease.0);
        self.end_leases(now, worker.leases.iter().filter(is_released).copied().collect::<Vec<_>>());
        if let Some(refusal) = request.refusal
            && let Some(run) = self.runs.get_mut(&RunId(refusal.run))
            && !self.workers.is_quarantined(id)
        {
            let (run_id, refusal) = (run.id, Refusal::from(refusal));
            run.note_refusal(now, id, refusal.reason.clone(), refusal.blame);
            self.follow_refusal_of_pool(now, run_id, id, &refusal);
            let Refusal { reason: summary, log: text, .. } = refusal;
            self.changes.logs.push(LogRecord { run: run_id, worker: id, kind: LogKind::Refusal, summary, text });
        }
        if request.leaving {
            self.workers.set_state(id, WorkerState::Left);
        }
    }
}
