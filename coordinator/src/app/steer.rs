//! Pauses, resumes, extends, finishes, stops and redoes a run.

use opposition_proto::steer_request::Action;
use opposition_spec::MAX_GAMES;
use opposition_spec::status::{KindName, Report, State};

use super::{App, AppError, Result};
use crate::access::{Caller, Role};
use crate::scheduler::RunId;
use crate::store::Course;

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
    pub async fn steer(&self, caller: &Caller, run: RunId, action: Action, games: Option<u64>) -> Result<()> {
        self.require_control(caller, run).await?;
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
        self.store.steer(run, &caller.name, |course| next_course(run, course, action, budget)).await?;
        self.leader.nudge().await;
        Ok(())
    }

    /// `None` if it has been done already.
    async fn action_for_redo(&self, run: RunId) -> Result<Option<Action>> {
        let Report { status, background, .. } = self.store.report(run).await?;
        match (status.tainted_by.is_empty(), status.progress.kind_name()) {
            // A match replays such pairs by itself, as soon as it plays.
            (false, KindName::Match) => Ok(Some(Action::Resume)),
            (false, _) => Ok(Some(Action::Redo)),
            (true, _) if !background.replayed_for.is_empty() => Ok(None),
            (true, _) => Err(AppError::Invalid(format!("run {run} has counted no result of a quarantined worker"))),
        }
    }

    /// Ends a tune's tuning with its present generation, after which it is verified.
    pub async fn finish(&self, caller: &Caller, run: RunId) -> Result<()> {
        self.require_control(caller, run).await?;
        if self.store.definition(run).await?.tune().is_none() {
            return Err(AppError::Invalid(format!("run {run} is no tune; `opposition stop {run}` ends it")));
        }
        let cut_short = |course: Course| match course.state {
            State::Verifying | State::Finished => Ok(None),
            State::Stopped => Err(is_final(run, course.state)),
            _ => Ok(Some(Course { state: State::Queued, is_cut_short: true, ..course })),
        };
        self.store.steer(run, &caller.name, cut_short).await?;
        self.leader.nudge().await;
        Ok(())
    }

    pub async fn pause_uncollected(&self, most_games: u64) -> Result<()> {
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
fn next_course(run: RunId, course: Course, action: Action, budget: Option<Budget>) -> Result<Option<Course>> {
    if budget.is_some_and(|budget| budget.asked < course.games_total) {
        return Err(AppError::Invalid(format!(
            "run {run} has a budget of {} games, which can only grow; `opposition stop {run}` ends it",
            course.games_total
        )));
    }
    let games_total = budget.map_or(0, |budget| budget.playable).max(course.games_total);
    let is_extended = games_total > course.games_total;
    if is_extended && course.is_cut_short {
        return Err(AppError::Invalid(format!(
            "run {run} was finished early; `opposition tune --from {run}` carries it on"
        )));
    }
    // Only the checkpoint, which a redo discards, knows where the tuning ended.
    if action == Action::Redo && course.is_cut_short {
        return Err(AppError::Invalid(format!(
            "run {run} was finished early, so it cannot be replayed; `opposition rerun {run}` plays it anew"
        )));
    }
    let state = match (action, course.state) {
        (Action::Pause, State::Paused) | (Action::Stop, State::Stopped | State::Finished) => return Ok(None),
        (Action::Pause, state) if state.is_active() => State::Paused,
        (Action::Stop, _) => State::Stopped,
        (Action::Resume, state) if !is_extended && (state.is_active() || state == State::Finished) => return Ok(None),
        (Action::Resume | Action::Redo, state) if state != State::Stopped => State::Queued,
        (Action::Unspecified, _) => return Err(AppError::Invalid("the request names no action".to_owned())),
        (_, state) => return Err(is_final(run, state)),
    };
    Ok(Some(Course { state, games_total, redo: course.redo || action == Action::Redo, ..course }))
}

fn is_final(run: RunId, state: State) -> AppError {
    AppError::Invalid(format!("run {run} is {state}, which is final; submit a new run"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tune_is_redone_unless_it_was_finished_early() {
        let redo = |is_cut_short| {
            let course = Course { state: State::Finished, games_total: 100, redo: false, is_cut_short };
            next_course(RunId(7), course, Action::Redo, None)
        };
        assert!(redo(false).unwrap().unwrap().redo);
        assert!(redo(true).unwrap_err().to_string().contains("`opposition rerun 7`"));
    }
}
