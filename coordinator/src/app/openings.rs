//! Makes a new run new evidence: gives it a seed of its own, and keeps it off the openings of earlier runs.

use opposition_spec::definition::Definition;

use super::ancestry::earlier_run;
use super::{App, Result};
use crate::plan::{BookTexts, Openings};
use crate::scheduler::RunId;

impl App {
    /// A tune that was given no seed comes with the one that the manual's examples have. Only the first keeps it.
    pub(super) async fn with_own_seed(&self, definition: Definition) -> Result<Definition> {
        let is_later_tune = definition.is_unseeded() && definition.tune().is_some() && self.store.has_a_tune().await?;
        Ok(if is_later_tune { definition.with_fresh_seed()? } else { definition })
    }

    /// Keeps its fresh games off the openings that its values were tuned on, that the run which it repeats has
    /// played, and, if it was given no seed, that its players have had.
    pub(super) async fn keep_fresh_openings_fresh(&self, definition: Definition) -> Result<Definition> {
        // Generated openings differ with the seed, and those for tuning and for fresh games never coincide.
        if definition.book().is_none() {
            return Ok(definition);
        }
        // A rerun has taken over the list of the run that it repeats.
        let BookTexts { book, tuned_on_before } = self.store.book_texts(&definition).await?;
        let mut of_repeated_run: Vec<String> = tuned_on_before.lines().map(str::to_owned).collect();
        if let Some(repeated) = definition.rerun_of().map(RunId) {
            of_repeated_run.extend(self.store.played_openings(repeated).await?);
        }

        let (mut forbidden, mut stale) = (self.tuned_on_by_ancestors(&definition).await?, Vec::new());
        if definition.tune().is_some() {
            forbidden.append(&mut of_repeated_run);
        } else if definition.is_unseeded() || definition.rerun_of().is_some() {
            stale.append(&mut of_repeated_run);
            for earlier in self.store.runs_of_the_same_players(&definition).await? {
                let list =
                    if definition.would_repeat_games_of(&earlier.definition) { &mut forbidden } else { &mut stale };
                list.extend(match earlier.ended {
                    Some(run) => self.store.played_openings(run).await?,
                    None => self.openings_allotted_to(&earlier.definition).await?,
                });
            }
        }
        if forbidden.is_empty() && stale.is_empty() {
            return Ok(definition);
        }
        let (definition, list) = definition.avoiding(&book, &forbidden, &stale)?;
        self.store.put_artefact(list.as_bytes()).await?;
        Ok(definition)
    }

    async fn tuned_on_by_ancestors(&self, definition: &Definition) -> Result<Vec<String>> {
        let mut tuned_on = Vec::new();
        let mut ancestor = earlier_run(definition);
        while let Some(run) = ancestor {
            tuned_on.extend(self.store.tuning_openings(run).await?);
            ancestor = earlier_run(&*self.store.definition(run).await?).filter(|earlier| *earlier < run);
        }
        Ok(tuned_on)
    }

    async fn openings_allotted_to(&self, run: &Definition) -> Result<Vec<String>> {
        Ok(Openings::new(run, self.store.book_texts(run).await?).first_fresh(run.games() / 2))
    }
}
