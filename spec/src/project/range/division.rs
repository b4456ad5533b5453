//! Divides commits into as many parts as can be merged and built in every matchup.
//!
//! Each commit begins as a part. All together are sound, so whatever fails lacks some other part, and is united with it.

use opposition_model::{Change, MatchupId, PartInfo, Parts, Patch, Refusal, Step};
use opposition_play::git::{Commit, History, Line, Merger};

use crate::SpecError;
use crate::draft::RangeParts;
use crate::error::ensure;

type Result<T> = std::result::Result<T, SpecError>;

pub(super) struct Division {
    merger: Merger<'static>,
    start: String,
    commits: Vec<Commit>,
    /// The places of those that change no file.
    empty_commits: Vec<usize>,
    /// In the order of their first commits, in which they are also merged.
    parts: Vec<Part>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    /// Of its commits in the range, in order.
    places: Vec<usize>,
    is_idle: bool,
}

impl Division {
    pub(super) fn find(history: &History, line: &Line) -> Result<Self> {
        let ids: Vec<&str> = std::iter::once(&line.start).chain(&line.commits).map(String::as_str).collect();
        let trees = history.trees(&ids)?;
        let mut division = Self {
            merger: Merger::fetch(&history.folder().display().to_string(), &ids)?,
            start: line.start.clone(),
            commits: line.commits.iter().map(|id| Ok(history.commit(id)?)).collect::<Result<_>>()?,
            empty_commits: (0..line.commits.len()).filter(|&place| trees[place] == trees[place + 1]).collect(),
            parts: Vec::new(),
        };
        for place in 0..division.commits.len() {
            let with_needs = division.with_needs(Part { places: vec![place], is_idle: false })?;
            division.unite(&with_needs)?;
        }
        division.unite_until_merged()?;
        Ok(division)
    }

    pub(super) fn described(&self) -> RangeParts {
        let change =
            |part: &Part| Change { name: self.name(part), patch: Some(self.patch(&part.places)), options: Vec::new() };
        let info = |part: &Part| {
            let commits = part.places.iter().map(|&place| &self.commits[place]);
            let (commits, subjects) = commits.map(|commit| (commit.id.clone(), commit.subject.clone())).unzip();
            PartInfo { name: self.name(part), commits, subjects, is_idle: part.is_idle }
        };
        RangeParts {
            measured: Parts { changes: self.measured().iter().map(change).collect() },
            all: self.parts.iter().map(info).collect(),
        }
    }

    /// `failure_of` is given the names and the patches of some parts, and says why their merge does not build.
    pub(super) fn unite_until_built(
        &mut self,
        mut failure_of: impl FnMut(&str, Vec<Patch>) -> Result<Option<Refusal>>,
    ) -> Result<()> {
        loop {
            let mut failure_with = |parts: &[Part]| {
                let names: Vec<String> = parts.iter().map(|part| self.name(part)).collect();
                failure_of(&names.join(" + "), self.patches(parts))
            };
            if let Some(failure) = failure_with(&self.measured())? {
                return Err(SpecError::new(format!("all parts together do not build: {failure}")));
            }
            let Some(inseparable) = self.inseparable(|parts| Ok(failure_with(parts)?.is_none()))? else {
                return Ok(());
            };
            self.unite(&inseparable)?;
            self.unite_until_merged()?;
        }
    }

    fn unite_until_merged(&mut self) -> Result<()> {
        while let Some(inseparable) = self.inseparable_in_merges()? {
            ensure(
                inseparable.len() > 1,
                "the commits of this range cannot be merged one by one; choose a shorter one",
            )?;
            self.unite(&inseparable)?;
        }
        ensure(!self.measured().is_empty(), "the range changes nothing, so there is nothing to measure; choose another")
    }

    fn inseparable_in_merges(&self) -> Result<Option<Vec<Part>>> {
        let measured = self.measured();
        let merge = |parts: &[Part]| self.merger.merge(&self.start, &self.patches(parts));
        let tip = &self.commits[self.commits.len() - 1].id;
        if !merge(&measured)?.map_or(Ok(false), |all| self.merger.are_alike(&all, tip))? {
            // Parts that do not interleave are merged in the order of the history, which always gives its tip.
            let interleaved = self.parts.windows(2).find(|two| two[0].places.last() > two[1].places.first());
            return Ok(Some(interleaved.unwrap_or_default().to_vec()));
        }
        if let Some(clash) = self.merger.survey(&self.start, &self.patches(&measured))?.first() {
            let is_named = |part: &Part| {
                let patch = self.patch(&part.places);
                patch.tip() == clash.tip || Some(patch.tip()) == clash.other.as_deref()
            };
            let named: Vec<Part> = measured.into_iter().filter(is_named).collect();
            return if let [alone] = &named[..] { self.with_needs(alone.clone()).map(Some) } else { Ok(Some(named)) };
        }
        self.inseparable(|parts| Ok(merge(parts)?.is_some()))
    }

    /// The part, and those without which its commits do not merge whole. A revert needs what it reverts.
    fn with_needs(&self, part: Part) -> Result<Vec<Part>> {
        let others: Vec<Part> = self.parts.iter().filter(|other| **other != part).cloned().collect();
        let with = |needs: &[Part]| [needs, std::slice::from_ref(&part)].concat();
        let fits = |needs: &[Part]| Ok(self.merger.fit(&self.start, &self.patch(&places_of(&with(needs))))?.is_ok());
        Ok(with(&fewest(&others, fits)?))
    }

    /// The parts to blame for the first player that is not sound, and those that they need. `None` if all are sound.
    fn inseparable(&self, mut is_sound: impl FnMut(&[Part]) -> Result<bool>) -> Result<Option<Vec<Part>>> {
        let measured = self.measured();
        let mut is_sound = |parts: &[Part]| if parts.is_empty() { Ok(true) } else { is_sound(parts) };
        for player in self.players() {
            if is_sound(&player)? {
                continue;
            }
            let culprits = fewest(&player, |parts| Ok(!is_sound(parts)?))?;
            let others: Vec<Part> = measured.iter().filter(|part| !culprits.contains(part)).cloned().collect();
            let with = |needs: &[Part]| -> Vec<Part> {
                measured.iter().filter(|part| culprits.contains(part) || needs.contains(part)).cloned().collect()
            };
            return Ok(Some(with(&fewest(&others, |needs| is_sound(&with(needs)))?)));
        }
        Ok(None)
    }

    /// The parts of each player of each matchup.
    fn players(&self) -> Vec<Vec<Part>> {
        let measured = self.measured();
        let player = |matchup, side| {
            let places = (0..measured.len()).filter(|&place| Parts::side(MatchupId(matchup), place) == side);
            places.map(|place| measured[place].clone()).collect()
        };
        (0..Parts::matchups_for(measured.len())).flat_map(|matchup| [0, 1].map(|side| player(matchup, side))).collect()
    }

    fn unite(&mut self, parts: &[Part]) -> Result<()> {
        let places = places_of(parts);
        let is_idle = self.change_nothing(&places)?;
        self.parts.retain(|part| !parts.contains(part));
        self.parts.push(Part { places, is_idle });
        self.parts.sort();
        Ok(())
    }

    /// A commit and its revert may leave another version behind. Commits that change nothing but such lines are
    /// measured all the same, since those are known only by their words.
    fn change_nothing(&self, places: &[usize]) -> Result<bool> {
        let patch = self.patch(places);
        for Step { from, to } in &patch.0 {
            if !self.merger.are_alike(from, to)? {
                let merged = self.merger.merge(&self.start, std::slice::from_ref(&patch))?;
                return Ok(merged.map_or(Ok(false), |merged| self.merger.are_alike(&merged, &self.start))?);
            }
        }
        Ok(places.iter().all(|place| self.empty_commits.contains(place)))
    }

    fn measured(&self) -> Vec<Part> {
        self.parts.iter().filter(|part| !part.is_idle).cloned().collect()
    }

    fn patches(&self, parts: &[Part]) -> Vec<Patch> {
        parts.iter().map(|part| self.patch(&part.places)).collect()
    }

    fn patch(&self, places: &[usize]) -> Patch {
        let step = |&place: &usize| {
            let from = place.checked_sub(1).map_or(&self.start, |before| &self.commits[before].id);
            Step { from: from.clone(), to: self.commits[place].id.clone() }
        };
        Patch(places.iter().map(step).collect())
    }

    /// Such as `089c4e2ab1`, or `089c4e2ab1 with 2 more`. Parts only grow, so a name never stands for two of them.
    fn name(&self, part: &Part) -> String {
        let first = &self.commits[part.places[0]].id;
        match part.places.len() - 1 {
            0 => format!("{first:.10}"),
            more => format!("{first:.10} with {more} more"),
        }
    }
}

fn places_of(parts: &[Part]) -> Vec<usize> {
    let mut places: Vec<usize> = parts.iter().flat_map(|part| part.places.clone()).collect();
    places.sort_unstable();
    places
}

/// A few of `all`, in their order, that `suffice` as all of them do. Each is found by bisection, as a try may be a build.
fn fewest(all: &[Part], mut suffice: impl FnMut(&[Part]) -> Result<bool>) -> Result<Vec<Part>> {
    // The first `open` of them always suffice, together with those that are known to be needed.
    let (mut needed, mut open) = (Vec::new(), all.len());
    while open > 0 && !suffice(&needed)? {
        let mut too_few = 0;
        while too_few + 1 < open {
            let middle = too_few.midpoint(open);
            if suffice(&[&all[..middle], &needed].concat())? { open = middle } else { too_few = middle }
        }
        open -= 1;
        needed.insert(0, all[open].clone());
    }
    // One may have been taken only for the sake of another part of its try. The last that was found is surely needed.
    for place in (1..needed.len()).rev() {
        if suffice(&[&needed[..place], &needed[place + 1..]].concat())? {
            needed.remove(place);
        }
    }
    Ok(needed)
}
