//! What a tune takes over from the one that it continues.

use opposition_model::Run;

use super::{App, AppError, Result};
use crate::plan::Plan;
use crate::scheduler::RunId;

impl App {
    /// The tune `run` with the values of `earlier` as its start, and its first plan. `earlier` may be in any state.
    pub(super) async fn continue_from(&self, earlier: RunId, run: &Run) -> Result<(Run, Plan)> {
        let earlier_run = self.store.definition(earlier).await?;
        let refuse = |why: String| AppError::Invalid(format!("a run cannot start from run {earlier}: {why}"));
        let earlier_tune = earlier_run.tune().ok_or_else(|| refuse("it is not a tune".to_owned()))?;

        let earlier_plan = self.store.plan_so_far(earlier).await?;
        let values: Vec<f64> = match earlier_plan.as_ref().and_then(Plan::optimiser) {
            Some(optimiser) => optimiser.answer(earlier_tune).iter().map(|answer| answer.value).collect(),
            None => self.store.status(earlier).await?.parameters().iter().map(|parameter| parameter.value).collect(),
        };
        let run = run.clone().continuing(&earlier_run, values).map_err(|why| refuse(why.to_string()))?;
        let plan = match &earlier_plan {
            Some(earlier_plan) => Plan::continuing(&run, &earlier_run, earlier_plan),
            None => Plan::new(&run),
        };
        Ok((run, plan))
    }
}

pub(super) fn earlier_run(run: &Run) -> Option<RunId> {
    run.tune()?.from.map(RunId)
}
