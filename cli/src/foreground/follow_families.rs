//! Polls the runs of some families and shows their progress, until none is active.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use opposition_model::status::Status;
use opposition_proto::steer_request::Action;

use super::bar::{Bar, outcome_line};
use super::family::members_unless_deleted;
use super::follow::{Pace, require_coordinator};
use super::local_worker::LocalWorker;
use super::play::{announce_pages, introduction};
use crate::session::Session;

/// A test or a gauntlet, as it was last seen.
pub(super) struct Family {
    first_run: u64,
    members: Vec<Status>,
}

impl Family {
    pub(super) fn new(first_run: u64, members: Vec<Status>) -> Self {
        Self { first_run, members }
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = u64> {
        self.members.iter().map(|member| member.run)
    }

    fn active(&self) -> impl Iterator<Item = &Status> {
        self.members.iter().filter(|member| member.state.is_active())
    }

    /// Takes its runs' news from `active`. If one is not among those, it asks what has become of the whole family.
    async fn update(&mut self, session: &mut Session, active: &BTreeMap<u64, Status>) -> Result<Vec<Event>> {
        if self.active().all(|member| active.contains_key(&member.run)) {
            for member in &mut self.members {
                if let Some(newer) = active.get(&member.run) {
                    member.clone_from(newer);
                }
            }
            return Ok(Vec::new());
        }
        let members = members_unless_deleted(session, self.first_run).await?;
        let mut events = Vec::new();
        for member in &members {
            let earlier = self.members.iter().find(|earlier| earlier.run == member.run);
            // A short stage may come and go between two looks.
            if earlier.is_none() {
                events.push(Event::Queued(member.run));
            }
            if earlier.is_none_or(|earlier| earlier.state.is_active()) && !member.state.is_active() {
                events.push(Event::Left(outcome_line(member)));
            }
        }
        self.members = members;
        Ok(events)
    }
}

enum Event {
    Queued(u64),
    /// A run has left the queue, as this line tells.
    Left(String),
}

pub(super) async fn follow_families(
    session: &mut Session,
    mut families: Vec<Family>,
    worker: &mut LocalWorker,
) -> Result<()> {
    let active_of = |families: &[Family]| families.iter().flat_map(Family::active).cloned().collect::<Vec<_>>();
    let (mut bar, mut pace) = (Bar::new(), Pace::new());
    let mut active = active_of(&families);
    let (at_first, is_one_family) = (active.len(), families.len() == 1);
    let is_one_run = is_one_family && at_first == 1;
    for status in &active {
        introduce(session, &bar, status.run, is_one_family).await?;
    }
    if !active.is_empty() {
        announce_pages(session);
    }
    session.set_patient(true);

    while let Some(first) = active.first() {
        require_coordinator(session, families.iter().map(|family| family.first_run))?;
        worker.serve(session).await?;
        for (status, why) in active.iter().filter_map(|status| Some((status, worker.cannot_serve(status)?))) {
            if is_one_family {
                bail!("{why}");
            }
            bar.say(&format!("run {}, {}: {why}", status.run, status.name));
            session.steer(status.run, Action::Pause, None).await?;
        }
        if is_one_run {
            bar.show(first)
        } else {
            bar.show_several(&active, at_first)
        }
        pace.wait(&active).await;

        let listed = look_at(session, &active).await?;
        for family in &mut families {
            for event in family.update(session, &listed).await? {
                match event {
                    Event::Queued(run) => {
                        introduce(session, &bar, run, is_one_family).await?;
                        pace = Pace::new();
                    }
                    Event::Left(line) if !is_one_run => bar.say(&line),
                    Event::Left(_) => {}
                }
            }
        }
        active = active_of(&families);
    }
    Ok(())
}

/// By their numbers, those of `runs` that are still active, and perhaps others. It takes one call however many they are.
async fn look_at(session: &mut Session, runs: &[Status]) -> Result<BTreeMap<u64, Status>> {
    let listed = match runs {
        [only] => Vec::from_iter(session.summary_unless_deleted(only.run).await?),
        _ => session.active_runs().await?,
    };
    Ok(listed.into_iter().filter(|status| status.state.is_active()).map(|status| (status.run, status)).collect())
}

async fn introduce(session: &mut Session, bar: &Bar, number: u64, in_full: bool) -> Result<()> {
    let run = session.run(number).await?;
    if in_full {
        bar.say(&introduction(number, &run));
    } else {
        bar.say(&format!("run {number}: {}, seed {}", run.name, run.seed));
    }
    Ok(())
}
