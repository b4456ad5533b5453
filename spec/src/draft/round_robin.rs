//! A tournament in which every player meets every other.

use opposition_model::{Engine, Limit, MatchupId, Player};

use super::{Draft, EngineDraft, KindDraft};
use crate::error::ensure;
use crate::{Resolved, SpecError};

/// A coordinator takes 256 matches together.
const MOST_PLAYERS: usize = 23;

pub struct RoundRobin {
    /// For each player, a draft that has it as its engine, and the settings of all matches.
    entries: Vec<Draft>,
}

impl RoundRobin {
    /// `set_up` gives a match the settings that hold for all.
    pub fn new<E: From<SpecError>>(
        players: Vec<EngineDraft>,
        set_up: impl Fn(&mut Draft) -> Result<(), E>,
    ) -> Result<Self, E> {
        ensure(players.len() <= MOST_PLAYERS, format!("a round robin has at most {MOST_PLAYERS} players; split it"))?;
        // Two players may both have their own value of an option that a third needs. So each is set up against a
        // stand-in for all, which has only the options that every player has.
        let mut written_options = players.first().map(|player| player.written_options.clone()).unwrap_or_default();
        written_options.retain(|name| players.iter().all(|player| player.has_written_option(name)));
        let stand_in = EngineDraft { written_options, ..EngineDraft::default() };
        let mut entries = Vec::new();
        for player in players {
            let mut entry = Draft::of_match(player, stand_in.clone());
            set_up(&mut entry)?;
            ensure(
                entry.sprt.bounds.is_none(),
                "an SPRT stops on a streak of luck, which would bend the ratings; give --games instead of --sprt",
            )?;
            entries.push(entry);
        }
        Ok(Self { entries })
    }

    pub fn matches(&self) -> Vec<Draft> {
        let is_limit_used = self.entries.iter().any(|entry| entry.engine.limit.is_none());
        let draft_of = |[first, second]: [usize; 2]| {
            let opponent = Box::new(self.entries[second].engine.clone());
            let mut draft = Draft { kind: KindDraft::Match { opponent }, ..self.entries[first].clone() };
            if is_limit_used {
                draft.drop_idle_limit();
            }
            draft
        };
        self.pairings().map(draft_of).collect()
    }

    /// Takes [`Self::matches`] once they are resolved, and gives each player one name that no other has.
    pub fn unite(&self, matches: &mut [Resolved]) -> Result<(), SpecError> {
        let names = self.names(matches);
        let mut as_first_seen: Vec<Option<(Engine, Limit)>> = vec![None; names.len()];
        for (Resolved { run, .. }, places) in matches.iter_mut().zip(self.pairings()) {
            let limits = run.limits(MatchupId::FIRST);
            for ((player, place), limit) in run.players.iter_mut().zip(places).zip(limits) {
                player.name.clone_from(&names[place]);
                require_alike(player, limit, as_first_seen[place].get_or_insert((player.engine.clone(), limit)))?;
            }
            if self.entries[0].name.is_none() {
                run.name = format!("{} vs {}", names[places[0]], names[places[1]]);
            }
            run.origin.is_round_robin = true;
        }
        Ok(())
    }

    /// The places of the two players of each match. The first player's matches come first.
    fn pairings(&self) -> impl Iterator<Item = [usize; 2]> {
        let players = self.entries.len();
        (0..players).flat_map(move |first| (first + 1..players).map(move |second| [first, second]))
    }

    /// Namesakes get the letters of their places.
    fn names(&self, matches: &[Resolved]) -> Vec<String> {
        let own_name = |(place, entry): (usize, &Draft)| {
            let [first, second] = &matches[place.saturating_sub(1)].run.players;
            let shared = first.name.strip_suffix(" A").filter(|&name| second.name.strip_suffix(" B") == Some(name));
            let found = shared.unwrap_or(if place == 0 { &first.name } else { &second.name });
            entry.engine.name.clone().unwrap_or_else(|| found.to_owned())
        };
        let mut names: Vec<String> = self.entries.iter().enumerate().map(own_name).collect();
        // A name with a letter may be one that another player has already.
        while let Some(shared) = (1..names.len()).find(|&place| names[..place].contains(&names[place])) {
            let shared = names[shared].clone();
            for (name, letter) in names.iter_mut().zip('A'..).filter(|(name, _)| **name == shared) {
                *name = format!("{shared} {letter}");
            }
        }
        names
    }
}

/// The usual limit and the usual evaluator depend on the opponent, and one rating cannot stand for two ways to play.
fn require_alike(player: &Player, limit: Limit, (engine, earlier_limit): &(Engine, Limit)) -> Result<(), SpecError> {
    let name = &player.name;
    ensure(
        limit == *earlier_limit,
        format!(
            "{name} would play one match at {} and another at {}; give a limit, such as --tc 8+0.08",
            earlier_limit.label(),
            limit.label()
        ),
    )?;
    ensure(
        player.uci().is_some() || player.engine == *engine,
        format!("{name} would not have the same evaluator in every match; give it eval=moe or eval=classical"),
    )
}
