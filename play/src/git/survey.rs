//! Finds the patches that cannot be merged onto a commit, or with one another.

use std::collections::HashSet;

use opposition_model::{Clash, ClashCause, Patch, Refusal};

use super::merge::Merger;

/// A patch that fits the base.
struct Fitting<'a> {
    patch: &'a Patch,
    /// The base with this patch.
    alone: String,
    /// The pile, up to this patch. `None` if it did not fit the pile.
    piled: Option<String>,
}

impl Merger<'_> {
    /// All the clashes. A patch that clashes with the base is in no other, and of two patches the later is the `tip`.
    ///
    /// The patches are piled onto the base as far as they fit. Those on the pile need not be tried two by two.
    pub fn survey(&self, base: &str, patches: &[Patch]) -> Result<Vec<Clash>, Refusal> {
        let (mut clashes, mut earlier) = (Vec::new(), Vec::<Fitting>::new());
        for patch in patches {
            let clash = |other: Option<&Fitting>, cause| Clash {
                tip: patch.tip().to_owned(),
                other: other.map(|other| other.patch.tip().to_owned()),
                cause,
            };
            let alone = match self.fit(base, patch)? {
                Ok(alone) => alone,
                Err(cause) => {
                    clashes.push(clash(None, cause));
                    continue;
                }
            };
            let pile = earlier.iter().rev().find_map(|other| other.piled.as_deref()).unwrap_or(base);
            let piled = self.fit(pile, patch)?.ok();
            let mut is_explained = piled.is_some();
            for other in earlier.iter().filter(|other| piled.is_none() || other.piled.is_none()) {
                if self.change_a_common_file(base, &alone, &other.alone)?
                    && let Err(cause) = self.fit(&other.alone, patch)?
                {
                    clashes.push(clash(Some(other), cause));
                    is_explained |= other.piled.is_some();
                }
            }
            if !is_explained {
                clashes.extend(self.first_in_the_way(&earlier, patch)?.map(|(other, cause)| clash(Some(other), cause)));
            }
            earlier.push(Fitting { patch, alone, piled });
        }
        Ok(clashes)
    }

    fn change_a_common_file(&self, base: &str, one: &str, other: &str) -> Result<bool, Refusal> {
        let files: HashSet<String> = self.changed_files(base, one)?.into_iter().collect();
        Ok(self.changed_files(base, other)?.iter().any(|file| files.contains(file)))
    }

    /// The patch with which the pile stops taking this one. Two may clash without a common file, as when one moves a
    /// folder to which the other adds.
    fn first_in_the_way<'p>(
        &self,
        earlier: &'p [Fitting<'p>],
        patch: &Patch,
    ) -> Result<Option<(&'p Fitting<'p>, ClashCause)>, Refusal> {
        for other in earlier {
            if let Some(pile) = &other.piled
                && let Err(cause) = self.fit(pile, patch)?
            {
                return Ok(Some((other, cause)));
            }
        }
        Ok(None)
    }
}
