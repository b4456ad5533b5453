//! The life of a lease: granted, renewed, reported, and ended.

use std::time::Duration;

use opposition_proto::{
    HeartbeatReply, HeartbeatRequest, LeaseReply, LeaseRequest, PairResult, ReleaseRequest, ReportReply, ReportRequest,
};
use rand::{Rng, RngExt};
use tonic::Status;

use super::changes::{LeaseRecord, Play, WorkerState};
use super::pace::blend;
use super::run::Run;
use super::{HEARTBEAT, LEASE_LIFE, Lease, LeaseId, RunId, Scheduler, Time, WorkerId, grant, validate};

/// The share of a trusted worker's pairs that another plays again.
const AUDITED_SHARE: f64 = 1.0 / 64.0;
const LONGEST_PAIR: Duration = Duration::from_secs(86_400);

pub(crate) enum Grant {
    Batch(LeaseReply),
    /// There are pairs for this worker, but it holds enough.
    NoRoom,
    Nothing,
}

impl Scheduler {
    /// Notes that a worker is asking for work, or says why it may not.
    pub fn admit(&mut self, now: Time, request: &LeaseRequest) -> Result<(), Status> {
        self.roster.hear(now, WorkerId(request.worker))
    }

    pub fn has_pairs_to_give(&self) -> bool {
        self.runs.values().any(Run::has_pairs_to_give)
    }

    /// A batch for an admitted worker, if there is one now.
    pub fn grant(&mut self, now: Time, request: &LeaseRequest) -> Grant {
        self.end_void_leases(now);
        let worker = WorkerId(request.worker);
        let choose = |worker| grant::choose(&self.runs, &self.leases, worker, &request.skip_runs);
        let Some((run, pairs)) = self.roster.get(worker).and_then(choose) else { return Grant::Nothing };
        if pairs.is_empty() {
            return Grant::NoRoom;
        }
        let record = LeaseRecord { id: LeaseId(self.random.next_u64()), run, worker, pairs };
        let work = record.pairs.iter().map(|number| self.runs[&run].slots[number].work.clone()).collect();
        self.open_lease(now, &record, now + HEARTBEAT);
        let reply = LeaseReply { lease: record.id.0, run: run.0, pairs: work };
        self.changes.granted.push(record);
        Grant::Batch(reply)
    }

    pub(super) fn restore_lease(&mut self, now: Time, mut record: LeaseRecord) {
        let slots = &self.runs[&record.run].slots;
        record.pairs.retain(|number| slots.get(number).is_some_and(|slot| !slot.was_played_by(record.worker)));
        if record.pairs.is_empty() || self.roster.get(record.worker).is_none() {
            self.changes.ended.push(record.id);
        } else {
            self.open_lease(now, &record, now);
        }
    }

    fn open_lease(&mut self, now: Time, record: &LeaseRecord, arrives_by: Time) {
        let run = self.runs.get_mut(&record.run).expect("leases are opened for loaded runs");
        let worker = self.roster.get_mut(record.worker).expect("leases are opened for known workers");
        run.pace.advance(now, !run.leases.is_empty());
        run.is_unsaved |= run.pace.seconds() == 0.0;
        run.last_granted = now;
        run.leases.insert(record.id);
        for number in &record.pairs {
            for numbers in [&mut run.free, &mut run.replays, &mut run.stragglers] {
                numbers.remove(number);
            }
            run.slots.get_mut(number).expect("only open pairs are leased").holders.push(record.id);
        }
        worker.leases.insert(record.id);
        worker.outstanding += record.pairs.len();
        let lease = Lease {
            run: record.run,
            worker: record.worker,
            pairs: record.pairs.iter().copied().collect(),
            granted_at: now,
            rounds: worker.outstanding.div_ceil(worker.seats(run.cores_per_game)),
            expires_at: now + LEASE_LIFE,
            arrives_by,
        };
        self.leases.insert(record.id, lease);
    }

    pub fn heartbeat(&mut self, now: Time, request: &HeartbeatRequest) -> Result<HeartbeatReply, Status> {
        let worker = WorkerId(request.worker);
        self.roster.hear(now, worker)?;
        let ended = request.leases.iter().copied().filter(|&lease| !self.renew(now, worker, LeaseId(lease))).collect();
        let is_astray = |id: &LeaseId| now >= self.leases[id].arrives_by && !request.leases.contains(&id.0);
        let held = self.roster.get(worker).into_iter().flat_map(|worker| &worker.leases);
        self.end_leases(now, held.copied().filter(is_astray).collect::<Vec<_>>());
        Ok(HeartbeatReply { ended })
    }

    fn renew(&mut self, now: Time, worker: WorkerId, id: LeaseId) -> bool {
        let lease = self.leases.get_mut(&id).filter(|lease| lease.worker == worker);
        lease.map(|lease| lease.expires_at = now + LEASE_LIFE).is_some()
    }

    /// Takes the results that a live lease still owes. Repeated, late and others' results change nothing.
    pub fn report(&mut self, now: Time, request: ReportRequest) -> Result<ReportReply, Status> {
        let (worker, id) = (WorkerId(request.worker), LeaseId(request.lease));
        self.end_void_leases(now);
        if !self.renew(now, worker, id) {
            return Ok(ReportReply { ended: true });
        }
        self.roster.hear(now, worker)?;
        let lease = &self.leases[&id];
        let run = &self.runs[&lease.run];
        for result in request.results.iter().filter(|result| lease.pairs.contains(&result.number)) {
            validate::result(result, &run.slots[&result.number].work)?;
        }

        let run = lease.run;
        if let Some(micros) = request.play_micros.checked_div(request.results.len() as u64) {
            self.note_pair_time(run, worker, Duration::from_micros(micros.max(1)).min(LONGEST_PAIR));
        }
        for result in request.results {
            self.take_result(id, result);
        }
        let run = self.runs.get_mut(&run).expect("a lease ends with its run");
        run.pace.advance(now, true);
        run.advance(&mut self.changes);

        // A paused run lets the games under way end, but not a whole batch.
        let seats = self.roster.get(worker).map_or(0, |worker| worker.seats(run.cores_per_game));
        let left = self.leases[&id].pairs.len();
        if left == 0 || (run.is_halted && left > seats) {
            self.end_leases(now, [id]);
        }
        self.end_void_leases(now);
        Ok(ReportReply { ended: !self.leases.contains_key(&id) })
    }

    fn note_pair_time(&mut self, run: RunId, worker: WorkerId, time: Duration) {
        if let Some(worker) = self.roster.get_mut(worker) {
            worker.pair_times.retain(|run, _| self.runs.contains_key(run));
            worker.pair_times.insert(run, blend(worker.pair_times.get(&run).copied(), time));
        }
        if let Some(run) = self.runs.get_mut(&run) {
            run.pace.pair_time = Some(blend(run.pace.pair_time, time));
        }
    }

    fn take_result(&mut self, id: LeaseId, result: PairResult) {
        let number = result.number;
        let lease = self.leases.get_mut(&id).expect("the lease was just renewed");
        if !lease.pairs.remove(&number) {
            return;
        }
        if let Some(worker) = self.roster.get_mut(lease.worker) {
            worker.outstanding -= 1;
        }
        let run = self.runs.get_mut(&lease.run).expect("a lease ends with its run");
        let slot = run.slots.get_mut(&number).expect("a pair stays open while it has a holder");
        slot.holders.retain(|holder| *holder != id);
        slot.is_sampled |= slot.plays.is_empty() && !slot.is_counted && self.random.random_bool(AUDITED_SHARE);
        slot.plays.push(Play { worker: lease.worker, result });
        run.settle(number, &mut self.roster, &mut self.changes);

        let waiting = run.slots.get(&number).filter(|slot| !slot.is_counted);
        if let Some(play) = waiting.and_then(|slot| slot.plays.iter().find(|play| play.worker == lease.worker)) {
            self.changes.held.push((run.id, play.clone()));
            run.is_unsaved = true;
        }
    }

    pub fn release(&mut self, now: Time, request: ReleaseRequest) {
        let id = WorkerId(request.worker);
        let Some(worker) = self.roster.get(id) else { return };
        let is_released = |lease: &&LeaseId| request.leaving || request.leases.contains(&lease.0);
        self.end_leases(now, worker.leases.iter().filter(is_released).copied().collect::<Vec<_>>());
        if let Some(refusal) = request.refusal
            && let Some(run) = self.runs.get_mut(&RunId(refusal.run))
        {
            run.refusals.insert(id, validate::reason(&refusal.reason));
            run.crew.roster_revision = None;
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
        while let Some(run) = self.runs.values_mut().find(|run| run.leases_are_void) {
            run.leases_are_void = false;
            let id = run.id;
            self.end_leases_of_run(now, id);
        }
    }

    pub(super) fn end_leases_of_run(&mut self, now: Time, run: RunId) {
        self.end_leases(now, self.runs.get(&run).map(|run| run.leases.clone()).unwrap_or_default());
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
            run.pace.advance(now, true);
            run.leases.remove(&id);
            for number in lease.pairs {
                if let Some(slot) = run.slots.get_mut(&number) {
                    slot.holders.retain(|holder| *holder != id);
                    run.settle(number, &mut self.roster, &mut self.changes);
                }
            }
            run.advance(&mut self.changes);
        }
    }
}
