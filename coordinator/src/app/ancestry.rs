//! What a run takes over from the runs that it continues or repeats.

use std::collections::HashSet;

use opposition_spec::definition::Definition;
use opposition_spec::status::State;

use super::{App, AppError, Result};
use crate::plan::{BookTexts, Plan};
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

    /// Keeps the fresh games off every opening that a tune in the run's ancestry has played, and a rerun's
    /// off those of the runs that it repeats.
    pub(super) async fn keep_fresh_openings_fresh(&self, definition: Definition) -> Result<Definition> {
        // Generated openings for tuning and for fresh games never coincide, whatever the seed.
        if definition.book().is_none() || earlier_run(&definition).or(definition.rerun_of().map(RunId)).is_none() {
            return Ok(definition);
        }
        let mut tuned_on = Vec::new();
        let mut ancestor = earlier_run(&definition);
        while let Some(run) = ancestor {
            tuned_on.extend(self.store.tuning_openings(run).await?);
            ancestor = earlier_run(&*self.store.definition(run).await?).filter(|earlier| *earlier < run);
        }
        if let Some(repeated) = definition.rerun_of().map(RunId) {
            tuned_on.extend(self.store.played_openings(repeated).await?);
        }
        // A rerun has taken over the list of the run that it repeats.
        let BookTexts { book, tuned_on_before } = self.store.book_texts(&definition).await?;
        tuned_on.extend(tuned_on_before.lines().map(str::to_owned));
        let (definition, list) =
            definition.avoiding(&book, &tuned_on.iter().map(String::as_str).collect::<HashSet<_>>())?;
        self.store.put_artefact(list.as_bytes()).await?;
        Ok(definition)
    }
}

pub(super) fn earlier_run(definition: &Definition) -> Option<RunId> {
    definition.tune()?.from.map(RunId)
}
