//! One run in memory. Each of its parts owns its state, and says in its own file what of that is stored.

mod pooled;
mod record;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use opposition_model::status::{Forfeit, Standing, State, Waiting};
use opposition_model::{Blame, Kind, MatchupId, Run};
use opposition_proto::Batch;

use super::accounts::Owner;
use super::audit::{Audit, AuditRecord, Ruling};
use super::breakdowns;
use super::changes::Changes;
use super::eligibility::Eligibility;
use super::ids::{LeaseId, RunId, Time, WorkerId};
use super::planner::{Advance, Planner};
use super::play::{Counted, FaultyPlay, PairFaults, Play};
use super::stall::Stall;
use super::stored::{Steering, StoredRun};
use super::tally::Tally;
use super::window::{Next, OpenPair, Window};
use super::workers::Workers;
use crate::plan::{Input, Openings};

/// How long a run stands still for an audit by a worker that is still building.
const PATIENCE_WITH_AUDITORS: Duration = Duration::from_secs(120);
/// Stands in for the time of a pair until the first is reported.
const UNKNOWN_PAIR_TIME: Duration = Duration::from_secs(2);

pub(super) struct LoadedRun {
    pub id: RunId,
    pub definition: Arc<Run>,
    pub owner: Owner,
    /// Who is charged for its games: its owner, or those of a pool's members.
    pub payers: Vec<Owner>,
    pub family: Option<RunId>,
    /// Only a stage that asks to share its games has one.
    pub standing: Option<Standing>,
    pub turns: Turns,
    /// One of its pools is being played.
    is_sharing: bool,
    planner: Planner,
    window: Window,
    audit: Audit,
    tally: Tally,
    eligibility: Eligibility,
    stall: Stall,
    leases: RunLeases,
    activity: Activity,
    /// The count of commands that it has acted on.
    steered: i64,
    pub priority: i32,
    /// Why the workers that could play it do not.
    pub delay: Option<Waiting>,
    /// Of the record that was stored last. `None` has a record stored even if nothing has happened.
    saved: Option<Outline>,
}

/// Whatever makes a new record worth storing. Unlike a record, it is cheap enough to work out at every step.
#[derive(PartialEq)]
struct Outline {
    steered: i64,
    state: State,
    budget: u64,
    told: u64,
    counted: u64,
    faulty_pairs: usize,
    waiting: Option<Waiting>,
    is_overdue: bool,
    seats_beyond_window: Option<usize>,
    audit: AuditRecord,
    standing: Option<Standing>,
}

/// Follows from the stored leases.
#[derive(Default)]
struct RunLeases {
    live: BTreeSet<LeaseId>,
    /// Those that were live when the plan gave up pairs. The scheduler ends them before it uses those numbers again.
    void: BTreeSet<LeaseId>,
    last_granted: Time,
}

/// A run's turns at the workers, each of which lasts as long as a lease. The least is next in line.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Turns {
    under_way: usize,
    last_begun: Time,
}

impl Turns {
    pub(super) fn begin(&mut self, now: Time) {
        *self = Self { under_way: self.under_way + 1, last_begun: now };
    }

    /// The run may have been loaded anew since the turn began.
    pub(super) fn end(&mut self) {
        self.under_way = self.under_way.saturating_sub(1);
    }
}

/// Whether pairs are handed out. The first reason to halt stays until a command resumes the run.
enum Activity {
    Playing,
    /// A command has paused or stopped it.
    HaltedByCommand,
    /// Its engines fail too often, or its workers disagree and no other is there to decide.
    Paused(String),
    /// No worker can play it.
    Failed(String),
}

impl LoadedRun {
    /// Everything but the leases, which the scheduler opens.
    pub(super) fn restore(now: Time, mut stored: StoredRun, changes: &mut Changes) -> Self {
        let openings = Openings::new(&stored.definition, std::mem::take(&mut stored.plan.books));
        Self::with_openings(now, stored, Arc::new(openings), changes)
    }

    fn with_openings(now: Time, stored: StoredRun, openings: Arc<Openings>, changes: &mut Changes) -> Self {
        let StoredRun { id, definition, owner, family, standing, plan, queue, held, leases: _, audit, tally } = stored;
        let mut window = Window::default();
        let planner = Planner::restore(id, Arc::clone(&definition), openings, plan, queue, &mut window, changes);
        for play in held {
            window.restore_play(play);
        }
        Self {
            id,
            payers: vec![owner.clone()],
            owner,
            family,
            standing,
            turns: Turns::default(),
            is_sharing: false,
            window,
            audit: Audit::new(id, Arc::clone(&definition), audit),
            tally: Tally::restore(now, tally, planner.plan().told_cost() + planner.waiting_cost()),
            eligibility: Eligibility::new(id, vec![family.into_iter().chain([id]).collect()], &definition),
            stall: Stall::default(),
            leases: RunLeases::default(),
            activity: Activity::Playing,
            steered: 0,
            priority: 0,
            delay: None,
            saved: None,
            definition,
            planner,
        }
    }

    pub(super) fn cores_per_game(&self) -> u32 {
        self.eligibility.cores_per_game()
    }

    pub(super) fn window(&self) -> &Window {
        &self.window
    }

    pub(super) fn eligibility(&self) -> &Eligibility {
        &self.eligibility
    }

    pub(super) fn leases(&self) -> &BTreeSet<LeaseId> {
        &self.leases.live
    }

    pub(super) fn last_granted(&self) -> Time {
        self.leases.last_granted
    }

    /// One seat's time for a pair. Until one of this matchup has been reported, it is guessed from the run's first.
    pub(super) fn expected_pair_time(&self, matchup: MatchupId) -> Duration {
        let pace = &self.tally.pace;
        let guess = || pace.pair_time(MatchupId::FIRST).map(|own| own.mul_f64(self.definition.cost(matchup).min(1e6)));
        pace.pair_time(matchup).or_else(guess).unwrap_or(UNKNOWN_PAIR_TIME)
    }

    /// Whether games that count for it are being played.
    pub(super) fn is_busy(&self) -> bool {
        self.is_sharing || !self.leases.live.is_empty()
    }

    /// Why the scheduler has paused or failed it.
    pub(super) fn why_halted(&self) -> Option<&str> {
        match &self.activity {
            Activity::Paused(why) | Activity::Failed(why) => Some(why),
            Activity::Playing | Activity::HaltedByCommand => None,
        }
    }

    pub(super) fn is_halted(&self) -> bool {
        !matches!(self.activity, Activity::Playing)
    }

    pub(super) fn has_pairs_to_give(&self) -> bool {
        !self.is_halted() && self.window.has_pairs_to_give()
    }

    pub(super) fn state(&self) -> State {
        let plan = self.planner.plan();
        match self.activity {
            Activity::Failed(_) => State::Failed,
            Activity::HaltedByCommand | Activity::Paused(_) => State::Paused,
            Activity::Playing if plan.is_finished() && !self.window.has_breakdown() => State::Finished,
            Activity::Playing if plan.is_verifying() => State::Verifying,
            Activity::Playing if !self.is_busy() && self.tally.pace.seconds() == 0.0 => State::Queued,
            Activity::Playing => State::Running,
        }
    }

    pub(super) fn steer(&mut self, steering: Steering, changes: &mut Changes) {
        if self.steered != steering.steered {
            self.steered = steering.steered;
            // A dispute that paused the run is looked at again.
            self.eligibility.ask_for_recount();
        }
        if !steering.state.is_active() {
            self.halt(Activity::HaltedByCommand);
        } else if self.is_halted() {
            self.activity = Activity::Playing;
            self.tally.forget_recent_faults();
            self.eligibility.forget_refusals();
            self.stall = Stall::default();
        }
        self.priority = steering.priority;
        self.planner.enter(Input::Extend { pairs: steering.games_total / 2 }, changes);
        if steering.is_cut_short {
            self.planner.enter(Input::Finish, changes);
        }
        self.advance(changes);
    }

    fn halt(&mut self, halted: Activity) {
        if !self.is_halted() {
            self.activity = halted;
        }
    }

    /// Tells the plan the results that are next in line, and queues what it then asks for.
    pub(super) fn advance(&mut self, changes: &mut Changes) {
        if self.planner.advance(&mut self.window, changes) == Advance::GaveUpPairs {
            self.leases.void.clone_from(&self.leases.live);
            self.drop_faults_of_given_up_pairs(changes);
        }
    }

    /// A tune uses their numbers again. A match keeps them: a crash shows a bug even if its game came too late to count.
    fn drop_faults_of_given_up_pairs(&mut self, changes: &mut Changes) {
        let is_dropped = |pair: &u64| !self.is_match() && !self.planner.is_counted(*pair);
        for pair in self.tally.faulty_pairs().filter(is_dropped).collect::<Vec<_>>() {
            self.tally.set_faults(pair, &[]);
            changes.faults.push(PairFaults { run: self.id, pair, found: None });
        }
    }

    fn is_match(&self) -> bool {
        matches!(self.definition.kind, Kind::Match(_))
    }

    /// The leases that must be ended now, if there are any.
    pub(super) fn take_void_leases(&mut self) -> Option<BTreeSet<LeaseId>> {
        (!self.leases.void.is_empty()).then(|| std::mem::take(&mut self.leases.void))
    }

    /// `numbers` are those of open pairs of one matchup.
    pub(super) fn batch(&self, lease: LeaseId, numbers: &[u64]) -> Batch {
        let open = |number: &u64| self.window.get(*number).expect("only open pairs are leased");
        Batch {
            lease: lease.0,
            run: self.id.0,
            matchup: open(&numbers[0]).purpose.matchup.0 as u32,
            pairs: numbers.iter().map(|number| open(number).work.encoded().to_vec()).collect(),
        }
    }

    pub(super) fn open_lease(&mut self, now: Time, lease: LeaseId, pairs: &[u64]) {
        self.pass_time(now);
        self.delay = None;
        self.leases.last_granted = now;
        self.leases.live.insert(lease);
        for &number in pairs {
            self.window.hand_out(number, lease);
        }
    }

    /// Takes back the pairs that were not reported.
    pub(super) fn close_lease(
        &mut self,
        now: Time,
        lease: LeaseId,
        pairs: BTreeSet<u64>,
        workers: &mut Workers,
        changes: &mut Changes,
    ) {
        self.pass_time(now);
        self.leases.live.remove(&lease);
        for number in pairs {
            if let Some(mut pair) = self.window.take(number) {
                pair.holders.retain(|holder| *holder != lease);
                self.settle(pair, workers, changes);
            }
        }
        self.advance(changes);
    }

    /// Takes the play of a pair that `lease` holds. [`Self::advance`] should follow the last of a report.
    ///
    /// `is_sampled` draws whether the first play of a pair is to be checked even if its worker is trusted.
    pub(super) fn take_play(
        &mut self,
        lease: LeaseId,
        play: Play,
        is_sampled: impl FnOnce() -> bool,
        workers: &mut Workers,
        changes: &mut Changes,
    ) {
        let (number, worker) = (play.result.number, play.worker);
        self.eligibility.note_play(worker);
        self.stall = Stall::default();
        let mut pair = self.window.take(number).expect("a pair stays open while it has a holder");
        pair.holders.retain(|holder| *holder != lease);
        pair.is_sampled |= pair.plays.is_empty() && !pair.is_counted && is_sampled();
        pair.plays.push(play);
        self.settle(pair, workers, changes);

        let uncounted = self.window.get(number).filter(|pair| !pair.is_counted && self.planner.wants(number));
        let mut waiting_plays = uncounted.into_iter().flat_map(|pair| pair.plays.iter().chain(&pair.breakdown));
        if let Some(play) = waiting_plays.find(|play| play.worker == worker) {
            changes.held.push((self.id, play.clone()));
        }
    }

    /// Decides what a pair needs after its plays or its holders have changed, and puts it back into the window.
    fn settle(&mut self, mut pair: OpenPair, workers: &mut Workers, changes: &mut Changes) {
        pair.plays.retain(|play| !workers.is_quarantined(play.worker));
        if pair.plays.is_empty() {
            let next = if pair.is_counted { Next::Settled } else { Next::NeedsPlay };
            return self.window.put_back(pair, next);
        }
        let next = match self.audit.judge(&mut pair, &self.eligibility, workers) {
            Ruling::Hold | Ruling::Disputed => Next::NeedsPlay,
            Ruling::Deadlocked(why) => {
                self.halt(Activity::Paused(why));
                Next::NeedsPlay
            }
            Ruling::Count(_, next) if pair.is_counted => next,
            Ruling::Count(play, next) => {
                let (play, faults) = breakdowns::examine(&mut pair, play, &self.definition, &self.tally, workers);
                self.note_faults(&pair, &play, faults, changes);
                if pair.breakdown.is_some() {
                    Next::NeedsPlay
                } else if !self.planner.wants(pair.work.number) {
                    pair.is_counted = true;
                    Next::Settled
                } else {
                    self.count(&mut pair, play, changes);
                    next
                }
            }
        };
        self.window.put_back(pair, next);
    }

    fn note_faults(&mut self, pair: &OpenPair, play: &Play, faults: Vec<Forfeit>, changes: &mut Changes) {
        if self.tally.set_faults(pair.work.number, &faults) {
            let found =
                (!faults.is_empty()).then(|| FaultyPlay { play: play.clone(), work: pair.work.clone(), faults });
            changes.faults.push(PairFaults { run: self.id, pair: pair.work.number, found });
        }
    }

    fn count(&mut self, pair: &mut OpenPair, play: Play, changes: &mut Changes) {
        pair.is_counted = true;
        self.planner.add_score(pair.work.number, pair.purpose, (&play.result).into());
        self.tally.count(&self.definition, pair.purpose, &play);
        // A pool finds the members that cause its faults, and goes on without them.
        if let Some(why) = self.tally.fault_alarm().filter(|_| !self.id.is_pool()) {
            self.halt(Activity::Paused(why));
        }
        let counted = if self.id.is_pool() { &mut changes.counted_in_pools } else { &mut changes.counted };
        let keeps_moves = pair.work.keep_moves || play.result.has_fault();
        counted.push(Counted { run: self.id, purpose: pair.purpose, keeps_moves, play, shared: None });
    }

    pub(super) fn note_pair_time(&mut self, matchup: MatchupId, time: Duration) {
        self.tally.pace.note_pair_time(matchup, time);
    }

    pub(super) fn note_refusal(&mut self, now: Time, worker: WorkerId, reason: String, blame: Blame) {
        self.eligibility.note_refusal(now, worker, reason, blame);
    }

    /// Draws the consequences of a change in who is there or trusted.
    pub(super) fn follow_workers(&mut self, workers: &mut Workers, changes: &mut Changes) {
        self.eligibility.recount(workers);
        // Once a pair has been played, the run is known to work, whatever one worker says. A pool has other builds yet.
        let is_unproven = self.tally.shares().is_empty() || self.id.is_pool();
        if let Some(why) = self.eligibility.fatal_refusal(workers).filter(|_| is_unproven) {
            self.halt(Activity::Failed(why));
        }
        for number in self.window.played_numbers() {
            let pair = self.window.take(number).expect("settling one pair closes no other");
            self.settle(pair, workers, changes);
        }
        self.advance(changes);
    }

    /// `late_pairs` are those whose every holder is late.
    pub(super) fn tick(&mut self, now: Time, mut late_pairs: BTreeSet<u64>, workers: &mut Workers) {
        self.eligibility.tick(now);
        self.stall.tick(now, self.waiting().as_ref());
        if self.stall.has_lasted(PATIENCE_WITH_AUDITORS) && !self.window.replays().is_empty() {
            self.eligibility.stop_waiting_for_builds(workers);
        }
        for shares in self.tally.comparable_shares(&self.definition) {
            self.audit.quarantine_outlier(shares, workers);
        }
        // Where two plays may differ, taking the first to end would favour short games.
        let is_deterministic = |pair: &OpenPair| self.audit.is_deterministic_at(pair.purpose.matchup);
        late_pairs.retain(|&number| self.window.get(number).is_some_and(is_deterministic));
        self.window.set_stragglers(late_pairs);
    }

    /// Brings the time for which it has been played up to now.
    pub(super) fn pass_time(&mut self, now: Time) {
        self.tally.pace.advance(now, self.is_busy());
    }

    /// Why none of its games is being played.
    pub(super) fn waiting(&self) -> Option<Waiting> {
        self.eligibility.absence().or(self.delay.as_ref()).cloned()
    }
}
