//! One run in memory. Each of its parts owns its state, and says in its own file what of that is stored.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use opposition_proto::{Assignment, Blame};
use opposition_spec::definition::{Definition, Kind, LimitId};
use opposition_spec::status::{Claim, Fault, State};

use super::accounts::Owner;
use super::audit::{Audit, Ruling};
use super::breakdowns;
use super::changes::{Changes, Counted, FaultyPlay, PairFaults, Play, RunRecord};
use super::crew::Crew;
use super::planner::{Advance, Planner};
use super::roster::Roster;
use super::stored::{Steering, StoredRun};
use super::tally::Tally;
use super::window::{Next, OpenPair, Window};
use super::{LeaseId, RunId, Time, WorkerId};
use crate::plan::SERIES_WINDOW;

pub(super) struct Run {
    pub id: RunId,
    pub definition: Arc<Definition>,
    pub owner: Owner,
    plan: Planner,
    window: Window,
    audit: Audit,
    tally: Tally,
    crew: Crew,
    leases: RunLeases,
    status: Status,
}

/// Follows from the stored leases.
#[derive(Default)]
struct RunLeases {
    live: BTreeSet<LeaseId>,
    last_granted: Time,
    /// Set when the plan has given up pairs, until the scheduler has ended the leases that may hold them.
    are_void: bool,
}

/// Stored in the run's record.
#[derive(Default)]
struct Status {
    /// The count of commands that it has acted on.
    steered: i64,
    priority: i32,
    halt: Option<Halt>,
    /// Why the workers that could play it do not.
    delay: Option<String>,
    is_unsaved: bool,
}

/// Why no more pairs are handed out.
enum Halt {
    ByCommand,
    Paused(String),
    Failed(String),
}

impl Run {
    /// Everything but the leases, which the scheduler opens.
    pub fn restore(now: Time, stored: StoredRun, changes: &mut Changes) -> Self {
        let StoredRun { id, definition, owner, plan, queue, held, leases: _, audit, tally } = stored;
        let mut window = Window::default();
        let plan = Planner::restore(id, Arc::clone(&definition), plan, queue, &mut window, changes);
        for play in held {
            window.restore_play(play);
        }
        Self {
            id,
            owner,
            window,
            audit: Audit::new(id, Arc::clone(&definition), audit),
            tally: Tally::restore(now, tally, plan.plan().told_cost() + plan.waiting_cost()),
            crew: Crew::new(id, Arc::clone(&definition)),
            leases: RunLeases::default(),
            status: Status { is_unsaved: true, ..Status::default() },
            definition,
            plan,
        }
    }

    pub fn window(&self) -> &Window {
        &self.window
    }

    pub fn crew(&self) -> &Crew {
        &self.crew
    }

    pub fn leases(&self) -> &BTreeSet<LeaseId> {
        &self.leases.live
    }

    pub fn last_granted(&self) -> Time {
        self.leases.last_granted
    }

    /// One seat's time for a pair at this limit, once some have been reported.
    pub fn pair_time(&self, limit: LimitId) -> Option<Duration> {
        self.tally.pace.pair_time(limit)
    }

    pub fn priority(&self) -> i32 {
        self.status.priority
    }

    pub fn is_halted(&self) -> bool {
        self.status.halt.is_some()
    }

    pub fn has_pairs_to_give(&self) -> bool {
        !self.is_halted() && self.window.has_pairs_to_give()
    }

    pub fn state(&self) -> State {
        match &self.status.halt {
            Some(Halt::Failed(_)) => State::Failed,
            Some(Halt::ByCommand | Halt::Paused(_)) => State::Paused,
            None if self.plan.plan().is_finished() && !self.window.has_breakdown() => State::Finished,
            None if self.plan.plan().is_verifying() => State::Verifying,
            None if self.leases.live.is_empty() && self.tally.pace.seconds() == 0.0 => State::Queued,
            None => State::Running,
        }
    }

    pub fn steer(&mut self, steering: Steering, changes: &mut Changes) {
        if self.status.steered != steering.steered {
            self.status.steered = steering.steered;
            self.status.is_unsaved = true;
            // A dispute that paused the run is looked at again.
            self.crew.ask_for_recount();
        }
        if !steering.state.is_active() {
            self.status.halt.get_or_insert(Halt::ByCommand);
        } else if self.status.halt.take().is_some() {
            self.tally.forget_recent_faults();
        }
        self.status.priority = steering.priority;
        self.plan.extend_to(steering.games_total / 2, changes);
        if steering.is_cut_short {
            // An extension that is still waiting comes first.
            self.advance(changes);
            self.plan.cut_short(changes);
        }
        self.advance(changes);
    }

    fn halt(&mut self, halt: Halt) {
        if !self.is_halted() {
            self.status.halt = Some(halt);
            self.status.is_unsaved = true;
        }
    }

    /// Tells the plan the results that are next in line, and queues what it then asks for.
    pub fn advance(&mut self, changes: &mut Changes) {
        let advance = self.plan.advance(&mut self.window, changes);
        self.status.is_unsaved |= advance != Advance::Nothing;
        if advance == Advance::GaveUpPairs {
            self.leases.are_void = true;
            self.drop_faults_of_given_up_pairs(changes);
        }
    }

    /// A tune uses their numbers again. A match keeps them: a crash shows a bug even if its game came too late to count.
    fn drop_faults_of_given_up_pairs(&mut self, changes: &mut Changes) {
        let is_dropped = |pair: &u64| !self.is_match() && !self.plan.is_counted(*pair);
        for pair in self.tally.faulty_pairs().filter(is_dropped).collect::<Vec<_>>() {
            self.tally.set_faults(pair, &[]);
            changes.faults.push(PairFaults { run: self.id, pair, found: None });
        }
    }

    fn is_match(&self) -> bool {
        matches!(self.definition.kind, Kind::Match(_))
    }

    /// Whether all of its leases must be ended now. It says so once.
    pub fn take_leases_are_void(&mut self) -> bool {
        std::mem::take(&mut self.leases.are_void)
    }

    pub fn assignment(&self, number: u64) -> Assignment {
        let pair = self.window.get(number).expect("only open pairs are leased");
        let mut assignment = Assignment::default();
        assignment.pair = Some(pair.work.unpack());
        assignment.limit = self.definition.limit(pair.purpose.limit).assigned;
        assignment
    }

    pub fn open_lease(&mut self, now: Time, lease: LeaseId, pairs: &[u64]) {
        self.pass_time(now);
        // The first lease turns `queued` into `running`.
        self.status.is_unsaved |= self.tally.pace.seconds() == 0.0;
        self.set_delay(None);
        self.leases.last_granted = now;
        self.leases.live.insert(lease);
        for &number in pairs {
            self.window.hand_out(number, lease);
        }
    }

    /// Takes back the pairs that were not reported.
    pub fn close_lease(
        &mut self,
        now: Time,
        lease: LeaseId,
        pairs: BTreeSet<u64>,
        roster: &mut Roster,
        changes: &mut Changes,
    ) {
        self.pass_time(now);
        self.leases.live.remove(&lease);
        for number in pairs {
            if let Some(mut pair) = self.window.take(number) {
                pair.holders.retain(|holder| *holder != lease);
                self.settle(pair, roster, changes);
            }
        }
        self.advance(changes);
    }

    /// Takes the play of a pair that `lease` holds. [`Self::advance`] should follow the last of a report.
    ///
    /// `is_sampled` draws whether the first play of a pair is to be checked even if its worker is trusted.
    pub fn take_play(
        &mut self,
        lease: LeaseId,
        play: Play,
        is_sampled: impl FnOnce() -> bool,
        roster: &mut Roster,
        changes: &mut Changes,
    ) {
        let (number, worker) = (play.result.number, play.worker);
        let mut pair = self.window.take(number).expect("a pair stays open while it has a holder");
        pair.holders.retain(|holder| *holder != lease);
        pair.is_sampled |= pair.plays.is_empty() && !pair.is_counted && is_sampled();
        pair.plays.push(play);
        self.settle(pair, roster, changes);

        let uncounted = self.window.get(number).filter(|pair| !pair.is_counted && self.plan.wants(number));
        let mut waiting_plays = uncounted.into_iter().flat_map(|pair| pair.plays.iter().chain(&pair.breakdown));
        if let Some(play) = waiting_plays.find(|play| play.worker == worker) {
            changes.held.push((self.id, play.clone()));
            self.status.is_unsaved = true;
        }
    }

    /// Decides what a pair needs after its plays or its holders have changed, and puts it back into the window.
    fn settle(&mut self, mut pair: OpenPair, roster: &mut Roster, changes: &mut Changes) {
        pair.plays.retain(|play| !roster.is_quarantined(play.worker));
        if pair.plays.is_empty() {
            let next = if pair.is_counted { Next::Settled } else { Next::NeedsPlay };
            return self.window.put_back(pair, next);
        }
        let next = match self.audit.judge(&mut pair, &self.crew, roster) {
            Ruling::Hold | Ruling::Disputed => Next::NeedsPlay,
            Ruling::Deadlocked(why) => {
                self.halt(Halt::Paused(why));
                Next::NeedsPlay
            }
            Ruling::Count(_, next) if pair.is_counted => next,
            Ruling::Count(play, next) => {
                let (play, faults) = breakdowns::examine(&mut pair, play, &self.definition, &self.tally, roster);
                self.note_faults(&pair, &play, faults, changes);
                if pair.breakdown.is_some() {
                    Next::NeedsPlay
                } else if !self.plan.wants(pair.work.number) {
                    pair.is_counted = true;
                    Next::Settled
                } else {
                    self.count(&mut pair, play, changes);
                    next
                }
            }
        };
        self.status.is_unsaved |= self.audit.take_has_learnt();
        self.window.put_back(pair, next);
    }

    fn note_faults(&mut self, pair: &OpenPair, play: &Play, faults: Vec<Fault>, changes: &mut Changes) {
        if self.tally.set_faults(pair.work.number, &faults) {
            let found =
                (!faults.is_empty()).then(|| FaultyPlay { play: play.clone(), work: pair.work.clone(), faults });
            changes.faults.push(PairFaults { run: self.id, pair: pair.work.number, found });
            self.status.is_unsaved = true;
        }
    }

    fn count(&mut self, pair: &mut OpenPair, play: Play, changes: &mut Changes) {
        pair.is_counted = true;
        self.plan.add_score(pair.work.number, pair.purpose, (&play.result).into());
        self.tally.count(&self.definition, pair.purpose, &play);
        if let Some(why) = self.tally.fault_alarm() {
            self.halt(Halt::Paused(why));
        }
        self.status.is_unsaved = true;
        changes.counted.push(Counted { run: self.id, purpose: pair.purpose, keeps_moves: pair.work.keep_moves, play });
    }

    pub fn note_pair_time(&mut self, limit: LimitId, time: Duration) {
        self.tally.pace.note_pair_time(limit, time);
    }

    pub fn note_refusal(&mut self, now: Time, worker: WorkerId, reason: String, blame: Blame) {
        self.crew.note_refusal(now, worker, reason, blame);
    }

    /// Draws the consequences of a change in who is there or trusted.
    pub fn follow_roster(&mut self, roster: &mut Roster, changes: &mut Changes) {
        let notice_before = self.notice();
        self.crew.recount(roster);
        self.status.is_unsaved |= self.notice() != notice_before;
        // Once a pair has been played, the run is known to work, whatever one worker says.
        if let Some(why) = self.crew.fatal_refusal(roster).filter(|_| self.tally.shares().is_empty()) {
            self.halt(Halt::Failed(why));
        }
        for number in self.window.played_numbers() {
            let pair = self.window.take(number).expect("settling one pair closes no other");
            self.settle(pair, roster, changes);
        }
        self.advance(changes);
    }

    /// `late_pairs` are those whose every holder is late.
    pub fn tick(&mut self, now: Time, mut late_pairs: BTreeSet<u64>, roster: &mut Roster) {
        self.crew.expire_refusals(now);
        self.audit.quarantine_outlier(self.tally.shares(), roster);
        // Where two plays may differ, taking the first to end would favour short games.
        let is_deterministic = |pair: &OpenPair| self.audit.is_deterministic_at(pair.purpose.limit);
        late_pairs.retain(|&number| self.window.get(number).is_some_and(is_deterministic));
        self.window.set_stragglers(late_pairs);
    }

    pub fn set_delay(&mut self, delay: Option<String>) {
        self.status.is_unsaved |= self.status.delay != delay;
        self.status.delay = delay;
    }

    /// Brings the time for which it has been played up to now.
    pub fn pass_time(&mut self, now: Time) {
        self.tally.pace.advance(now, !self.leases.live.is_empty());
    }

    pub fn mark_unsaved(&mut self) {
        self.status.is_unsaved = true;
    }

    /// Why none of its games is being played.
    fn waiting(&self) -> Option<String> {
        self.crew.absence().map(str::to_owned).or_else(|| self.status.delay.clone())
    }

    /// Why it goes more slowly than its fleet could.
    fn notice(&self) -> Option<String> {
        let window = self.plan.plan().optimiser().map_or(SERIES_WINDOW as u64, |optimiser| optimiser.window());
        let seats = self.crew.seats();
        let is_narrow = window < seats as u64;
        let narrow =
            || format!("the window of {window} pairs limits this run, whose workers could play {seats} at once");
        self.waiting().or_else(|| is_narrow.then(narrow))
    }

    /// Its record, if that has changed since it was last taken.
    pub fn take_record(&mut self) -> Option<RunRecord> {
        std::mem::take(&mut self.status.is_unsaved).then(|| self.record())
    }

    fn claims(&self) -> Vec<Claim> {
        let plan = self.plan.plan();
        let claims = self.definition.claims(&plan.results()).into_iter().zip(plan.series_states());
        claims
            .map(|(claim, series)| {
                let faults =
                    if self.is_match() { self.tally.faults_in(..) } else { self.tally.faults_in(series.pairs) };
                let is_judged = series.is_over && !self.definition.tests().is_empty();
                claim.with_drawn_pairs(series.drawn_pairs).with_faults(faults, is_judged)
            })
            .collect()
    }

    fn record(&self) -> RunRecord {
        let (plan, pace, state) = (self.plan.plan(), &self.tally.pace, self.state());
        let waiting = self.waiting();
        let games_per_second = match &waiting {
            _ if !state.is_active() => pace.overall_speed(),
            Some(_) => 0.0,
            None => pace.recent_speed(),
        };
        let message = match &self.status.halt {
            Some(Halt::Paused(why) | Halt::Failed(why)) => Some(why.clone()),
            Some(Halt::ByCommand) | None => None,
        };
        let rung_pairs = plan.optimiser().map(|optimiser| optimiser.rung_pairs()).unwrap_or_default();
        RunRecord {
            id: self.id,
            steered: self.status.steered,
            state,
            message,
            notice: self.notice(),
            waiting,
            audit: self.audit.record().clone(),
            generation: plan.optimiser().map_or(0, |optimiser| optimiser.generation()),
            games: 2 * self.plan.played_pairs(),
            games_left: (2.0 * (plan.cost_left(&self.definition) - self.plan.waiting_cost())) as u64,
            games_per_second,
            claims: self.claims(),
            rungs: self.definition.rung_statuses(&rung_pairs),
            faults: self.tally.faults_in(..).totals(),
            seconds: pace.seconds(),
        }
    }
}
