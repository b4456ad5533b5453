//! Pauses, resumes, extends, finishes, stops and redoes a run.

use opposition_core::bench::signature;
use opposition_model::status::State;
use opposition_model::{KindName, MAX_GAMES};
use opposition_proto::steer_request::Action;

use super::{App, AppError, Result};
use crate::access::{Caller, Role};
use crate::scheduler::RunId;
use crate::store::Controls;

/// A budget that a command asks for.
#[derive(Clone, Copy)]
struct Budget {
    /// Rounded up to whole generations.
    asked: u64,
    /// The same, unless the run's book has too few openings.
    playable: u64,
}

impl App {
    /// `games` is a larger budget to resume with. Asking for what is so already does no harm.
    ///
    /// A stage that has passed stands for the stage that its test has come to.
    pub(crate) async fn steer(&self, caller: &Caller, run: RunId, action: Action, games: Option<u64>) -> Result<()> {
        self.require_control(caller, run).await?;
        // A budget and a redo are one stage's own.
        if games.is_some() || action == Action::Redo {
            return self.steer_one(caller, run, action, games).await;
        }
        let mut stage = self.stage_reached_from(run).await?;
        loop {
            let outcome = self.steer_one(caller, stage, action, None).await;
            // The stage may have passed just before it was steered.
            match self.stage_reached_from(stage).await? {
                same if same == stage => return outcome,
                next => stage = next,
            }
        }
    }

    /// `run` itself, unless it is a stage that its test has left behind.
    async fn stage_reached_from(&self, mut run: RunId) -> Result<RunId> {
        while let Some(next) = self.store.summary(run).await?.succeeded_by() {
            run = RunId(next);
        }
        Ok(run)
    }

    async fn steer_one(&self, caller: &Caller, run: RunId, action: Action, games: Option<u64>) -> Result<()> {
        let budget = match games {
            None => None,
            Some(games) if games > MAX_GAMES => {
                return Err(AppError::Invalid(format!("games can be at most {MAX_GAMES}")));
            }
            Some(games) => {
                let definition = self.store.definition(run).await?;
                Some(Budget { asked: definition.round_games(games), playable: definition.playable_budget(games) })
            }
        };
        let action = match action {
            Action::Redo => match self.action_for_redo(run).await? {
                Some(action) => action,
                None => return Ok(()),
            },
            other => other,
        };
        self.change_controls(caller, run, |controls| next_controls(run, controls, action, budget)).await
    }

    /// Stores what `decide` makes of the run's controls, unless that sets a run going which this build cannot play.
    async fn change_controls(
        &self,
        caller: &Caller,
        run: RunId,
        decide: impl FnOnce(Controls) -> Result<Option<Controls>>,
    ) -> Result<()> {
        // A run that cannot be read can still be stopped.
        let definition = self.store.definition(run).await.ok();
        let unplayable = definition.and_then(|definition| definition.unplayable_message(run.0, signature()));
        let decide_if_playable = |before| match (decide(before)?, unplayable) {
            (Some(after), Some(why)) if after.state.is_active() => Err(AppError::Invalid(why)),
            (after, _) => Ok(after),
        };
        self.store.steer(run, &caller.name, decide_if_playable).await?;
        self.leader.nudge().await;
        Ok(())
    }

    /// `None` if it has been done already.
    async fn action_for_redo(&self, run: RunId) -> Result<Option<Action>> {
        let status = self.store.status(run).await?;
        let is_untainted = status.detail.as_ref().is_none_or(|detail| detail.tainted_by.is_empty());
        match (is_untainted, status.kind) {
            // A match replays such pairs by itself, as soon as it plays.
            (false, KindName::Match) => Ok(Some(Action::Resume)),
            (false, _) => Ok(Some(Action::Redo)),
            (true, _) if !status.replayed_for.is_empty() => Ok(None),
            (true, _) => Err(AppError::Invalid(format!("run {run} has counted no result of a quarantined worker"))),
        }
    }

    /// Ends a tune's tuning with its present generation, after which it is verified.
    pub(crate) async fn finish(&self, caller: &Caller, run: RunId) -> Result<()> {
        self.require_control(caller, run).await?;
        if self.store.definition(run).await?.tune().is_none() {
            return Err(AppError::Invalid(format!("run {run} is no tune; `opposition stop {run}` ends it")));
        }
        let cut_short = |controls: Controls| match controls.state {
            State::Verifying | State::Finished => Ok(None),
            State::Stopped => Err(is_final(run, controls.state)),
            _ => Ok(Some(Controls { state: State::Queued, is_cut_short: true, ..controls })),
        };
        self.change_controls(caller, run, cut_short).await
    }

    pub(crate) async fn pause_uncollected(&self, most_games: u64) -> Result<()> {
        for run in self.store.pause_uncollected(most_games).await? {
            tracing::warn!(run = run.0, "paused, since no command writes its games to files");
            self.leader.nudge().await;
        }
        Ok(())
    }

    pub(super) async fn require_control(&self, caller: &Caller, run: RunId) -> Result<()> {
        caller.require(Role::Author)?;
        Ok(caller.require_control_of(self.store.owner(run).await?.as_deref())?)
    }
}

/// `None` if there is nothing to change.
fn next_controls(run: RunId, controls: Controls, action: Action, budget: Option<Budget>) -> Result<Option<Controls>> {
    if budget.is_some_and(|budget| budget.asked < controls.games_total) {
        return Err(AppError::Invalid(format!(
            "run {run} has a budget of {} games, which can only grow; `opposition stop {run}` ends it",
            controls.games_total
        )));
    }
    let games_total = budget.map_or(0, |budget| budget.playable).max(controls.games_total);
    let is_extended = games_total > controls.games_total;
    if is_extended && controls.is_cut_short {
        return Err(AppError::Invalid(format!(
            "run {run} was finished early; `opposition tune --from {run}` carries it on"
        )));
    }
    let state = match (action, controls.state) {
        (Action::Pause, State::Paused) | (Action::Stop, State::Stopped | State::Finished) => return Ok(None),
        (Action::Pause, state) if state.is_active() => State::Paused,
        (Action::Stop, _) => State::Stopped,
        (Action::Resume, state) if !is_extended && (state.is_active() || state == State::Finished) => return Ok(None),
        (Action::Resume | Action::Redo, state) if state != State::Stopped => State::Queued,
        (Action::Unspecified, _) => return Err(AppError::Invalid("the request names no action".to_owned())),
        (_, state) => return Err(is_final(run, state)),
    };
    Ok(Some(Controls { state, games_total, redo: controls.redo || action == Action::Redo, ..controls }))
}

fn is_final(run: RunId, state: State) -> AppError {
    AppError::Invalid(format!("run {run} is {state}, which is final; submit a new run"))
}
