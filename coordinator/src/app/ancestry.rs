//! What a tune takes over from the one that it continues.

use opposition_spec::definition::Definition;
use opposition_spec::status::State;

use super::{App, AppError, Result};
use crate::plan::Plan;
use crate::scheduler::RunId;

impl App {
    /// The definition of a tune with the values of `earlier` as its start, and its first plan.
    pub(super) async fn continue_from(&self, earlier: RunId, definition: &Definition) -> Result<(Definition, Plan)> {
        let refuse = |why: &str| AppError::Invalid(format!("a run cannot start from run {earlier}: {why}"));
        let status = self.store.report(earlier).await?.status;
        if status.progress.state != State::Finished {
            return Err(refuse("it has not finished; let it, or start from its exported values"));
        }
        let earlier_definition = self.store.definition(earlier).await?;
        let values = status.parameters.iter().map(|parameter| parameter.value);
        let definition = definition.continuing(earlier_definition.seed(), values)?;
        let earlier_plan = self.store.latest_plan(earlier).await?.ok_or_else(|| refuse("it has no history"))?;
        let plan = Plan::continuing(&definition, &earlier_plan, &earlier_definition).map_err(|why| refuse(&why))?;
        Ok((definition, plan))
    }
}

pub(super) fn earlier_run(definition: &Definition) -> Option<RunId> {
    definition.tune()?.from.map(RunId)
}
