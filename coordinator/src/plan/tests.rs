//! Pins what the first release asked, and that its stored plans carry on as they would have.

use std::collections::{HashSet, VecDeque};

use opposition_proto::pair::Opening as PairOpening;
use opposition_proto::{Artefact, Pair};
use opposition_spec::{Book, Spec};
use prost::Message;

use super::*;
use crate::scheduler::tests::{spec, tune_spec};

/// Plays a plan with made-up results that depend on all that was asked.
struct Rehearsal {
    definition: Definition,
    plan: Plan,
    openings: Openings,
    in_flight: VecDeque<Pair>,
    /// A line for each told pair and each milestone.
    record: String,
}

impl Rehearsal {
    fn new(spec: Spec, books: BookTexts) -> Self {
        let definition = Definition::new(spec).unwrap();
        let (plan, openings) = (Plan::new(&definition), Openings::new(&definition, books));
        Self { definition, plan, openings, in_flight: VecDeque::new(), record: String::new() }
    }

    fn ask(&mut self) {
        let jobs: Vec<Job> = self.plan.ask(&self.definition).collect();
        self.in_flight.extend(jobs.iter().map(|job| job.to_pair(&self.definition, &self.openings)));
    }

    fn play_until(&mut self, told: u64) {
        while self.plan.told() < told && !self.plan.is_finished() {
            self.ask();
            let pair = self.in_flight.pop_front().unwrap();
            let hash = Artefact::of(&pair.encode_to_vec()).sha256;
            self.record +=
                &format!("{} {} {hash}\n", pair.number, self.plan.purpose(pair.number).unwrap().phase.name());
            self.record += &match self.plan.tell(&self.definition, hash.as_bytes()[0] % 5) {
                Some(Milestone::Generation(snapshot)) => {
                    format!("generation {} {}\n", snapshot.generation, snapshot.games)
                }
                Some(Milestone::ProgressMatch { after_games, results }) => {
                    format!("match {after_games} {:?}\n", results.0)
                }
                None => String::new(),
            };
            self.in_flight.truncate((self.plan.asked() - self.plan.told()) as usize);
        }
    }

    fn extend(&mut self, pairs: u64) {
        self.ask();
        self.plan.extend(&self.definition, pairs);
        self.in_flight.truncate((self.plan.asked() - self.plan.told()) as usize);
    }

    fn digest(&self) -> String {
        format!("{} {:.12}", self.plan.told(), Artefact::of(self.record.as_bytes()).sha256)
    }
}

fn book_of(positions: u64) -> String {
    (0..positions).map(|index| opposition_core::openings::generate(9, index).fen() + "\n").collect()
}

fn with_book(mut spec: Spec, positions: u64, reserved: u64) -> (Spec, BookTexts) {
    let book = book_of(positions);
    spec.book = Some(Book { file: Artefact::of(book.as_bytes()), positions, reserved });
    (spec, BookTexts { book, ..BookTexts::default() })
}

/// The expected digests come from the first release's plan, driven in the same way.
#[test]
fn pair_numbers_openings_values_and_milestones_are_the_first_releases() {
    let without_book = |spec| (spec, BookTexts::default());
    let runs = [
        (without_book(tune_spec("games = 5400\nverify = 40\nseed = 3\noptimiser_revision = 1")), None),
        (
            with_book(tune_spec("games = 4000\nverify = 40\noptimiser = 'classic'\noptimiser_revision = 1"), 300, 70),
            None,
        ),
        (without_book(tune_spec("games = 4000\nverify = 40\noptimiser = 'spsa'")), Some((2090, 11_000))),
        (with_book(spec("games = 200\nseed = 2\n[opponent]"), 300, 300), Some((50, 150))),
        (without_book(spec("games = 20000\nsprt = [0, 40]\n[opponent]")), None),
    ];
    let digests = runs.map(|((spec, books), extension)| {
        let mut rehearsal = Rehearsal::new(spec, books);
        if let Some((told, pairs)) = extension {
            rehearsal.play_until(told);
            rehearsal.extend(pairs);
        }
        rehearsal.play_until(u64::MAX);
        rehearsal.digest()
    });
    assert_eq!(
        digests,
        ["2832 14c2fd603c49", "2104 af653e366ade", "11182 28919ad4dd7f", "150 ecf7822465f7", "251 4ef429278866",]
    );
}

/// The first release stored this plan after 304 pairs, in the middle of a progress match.
#[test]
fn a_plan_of_the_first_release_is_the_plan_that_this_build_has_at_that_point() {
    let mut rehearsal =
        Rehearsal::new(tune_spec("games = 4000\nverify = 40\noptimiser = 'spsa'"), BookTexts::default());
    rehearsal.play_until(304);
    let stored = Plan::from_json(include_str!("first-release.json"), &rehearsal.definition).unwrap();
    assert_eq!(stored.purpose(304).unwrap().phase, Phase::Progress);
    assert_eq!(stored.to_json(), rehearsal.plan.to_json());
}

#[test]
fn a_plan_of_a_later_format_is_refused() {
    let definition = Definition::new(tune_spec("")).unwrap();
    let json = Plan::new(&definition).to_json();
    assert_eq!(Plan::from_json(&json, &definition).unwrap().to_json(), json);
    let error = Plan::from_json(&json.replacen("\"format\":2", "\"format\":3", 1), &definition).unwrap_err();
    assert!(error.to_string().contains("upgrade"));
}

#[test]
fn no_fresh_game_gets_an_opening_that_an_earlier_tune_has_played() {
    let (spec, mut books) = with_book(tune_spec("games = 100\nverify = 60"), 60, 30);
    let tuned_on: Vec<String> = books.book.lines().skip(20).map(str::to_owned).collect();
    let (definition, list) = Definition::new(spec).unwrap().avoiding(&books.book, &tuned_on, &[]).unwrap();
    assert_eq!(definition.tests()[0].most_pairs, 20, "only so many are left");

    let unused: HashSet<String> = books.book.lines().take(20).map(str::to_owned).collect();
    books.tuned_on_before = list;
    assert!(books.fit(&definition));
    let openings = Openings::new(&definition, books);
    let fresh = (0..20).map(|nth| match openings.allot(Opening::Fresh(nth)) {
        PairOpening::Fen(fen) => fen,
        PairOpening::Generated(_) => unreachable!(),
    });
    assert_eq!(fresh.collect::<HashSet<_>>(), unused);
}
