//! Makes a new run new evidence: gives it a seed of its own, and keeps it off the openings of earlier runs.

use opposition_model::Run;

use super::ancestry::earlier_run;
use super::{App, Result};
use crate::plan::Openings;
use crate::scheduler::RunId;

impl App {
    /// A tune that was given no seed comes with the one that the manual's examples have. Only the first keeps it.
    pub(super) async fn with_own_seed(&self, mut run: Run) -> Result<Run> {
        let is_later_tune = run.origin.is_unseeded && run.tune().is_some() && self.store.has_a_tune().await?;
        if is_later_tune {
            opposition_spec::draw_seed(&mut run);
        }
        Ok(run)
    }

    /// Keeps its fresh games off the openings that its values were tuned on, that the run which it repeats has
    /// played, and, if it was given no seed, that its players have had.
    pub(super) async fn keep_fresh_openings_fresh(&self, run: Run) -> Result<Run> {
        // Generated openings differ with the seed, and those for tuning and for fresh games never coincide.
        let Some(book) = run.book() else { return Ok(run) };
        // A rerun has taken over the list of the run that it repeats.
        let avoided = self.store.openings_in(book.avoided.as_ref()).await?;
        let mut of_repeated_run: Vec<String> = avoided.lines().map(str::to_owned).collect();
        if let Some(repeated) = run.origin.rerun_of.map(RunId) {
            of_repeated_run.extend(self.store.played_openings(repeated).await?);
        }

        let (mut forbidden, mut stale) = (self.tuned_on_by_ancestors(&run).await?, Vec::new());
        if run.tune().is_some() {
            forbidden.append(&mut of_repeated_run);
        } else if run.origin.is_unseeded || run.origin.rerun_of.is_some() {
            stale.append(&mut of_repeated_run);
            for earlier in self.store.runs_of_the_same_players(&run).await? {
                let list = if run.would_repeat_games_of(&earlier.run) { &mut forbidden } else { &mut stale };
                list.extend(match earlier.ended {
                    Some(ended) => self.store.played_openings(ended).await?,
                    None => self.openings_allotted_to(&earlier.run).await?,
                });
            }
        }
        if forbidden.is_empty() && stale.is_empty() {
            return Ok(run);
        }
        let book = self.store.openings_in(Some(&book.file)).await?;
        let (run, list) = run.avoiding(&book, &forbidden, &stale)?;
        self.store.put_artefact(list.as_bytes()).await?;
        Ok(run)
    }

    async fn tuned_on_by_ancestors(&self, run: &Run) -> Result<Vec<String>> {
        let mut tuned_on = Vec::new();
        let mut ancestor = earlier_run(run);
        while let Some(id) = ancestor {
            tuned_on.extend(self.store.tuning_openings(id).await?);
            ancestor = earlier_run(&*self.store.definition(id).await?).filter(|earlier| *earlier < id);
        }
        Ok(tuned_on)
    }

    async fn openings_allotted_to(&self, run: &Run) -> Result<Vec<String>> {
        Ok(Openings::new(run, self.store.book_texts(run).await?).first_fresh(run.games / 2))
    }
}
