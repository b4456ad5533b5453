//! Pins what plans ask, and that stored ones carry on as they would have.

use std::collections::{HashSet, VecDeque};

use opposition_model::{Artefact, Opening};
use prost::Message;

use super::*;
use crate::scheduler::tests::{spec, tune_spec, with_book};

/// Plays a plan with made-up results that depend on all that was asked.
struct Rehearsal {
    run: Run,
    plan: Plan,
    openings: Openings,
    in_flight: VecDeque<Pair>,
    scores: BTreeMap<u64, PairScore>,
    /// A line for each told pair and each milestone.
    record: String,
}

impl Rehearsal {
    fn new(run: Run, books: BookTexts) -> Self {
        let (plan, openings) = (Plan::new(&run), Openings::new(&run, books));
        Self { run, plan, openings, in_flight: VecDeque::new(), scores: BTreeMap::new(), record: String::new() }
    }

    fn ask(&mut self) {
        let jobs: Vec<Job> = self.plan.ask(&self.run).collect();
        self.in_flight.extend(jobs.into_iter().map(|job| job.into_pair(&self.run, &self.openings)));
    }

    fn play_until(&mut self, told: u64) {
        while self.plan.told() < told && !self.plan.is_finished() {
            self.ask();
            let pair = self.in_flight.pop_front().unwrap();
            let hash = hash_of(&pair);
            let kind: &str = self.plan.purpose(pair.number).unwrap().kind.into();
            let score = hash.as_bytes()[0] % 5;
            self.scores.insert(pair.number, score.into());
            self.record += &format!("{} {kind} {hash}\n", pair.number);
            self.record += &match self.plan.tell(&self.run, score) {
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

    fn take(&mut self, input: Input) -> JournalEntry {
        self.ask();
        let mut journal = Journal::new([]);
        let entry = self.plan.enter(&mut journal, input).unwrap();
        assert!(self.plan.take_due_input(&self.run, &mut journal));
        self.in_flight.truncate((self.plan.asked() - self.plan.told()) as usize);
        entry
    }

    fn digest(&self) -> String {
        format!("{} {:.12}", self.plan.told(), Artefact::of(self.record.as_bytes()).sha256)
    }
}

fn book_of(positions: u64) -> String {
    (0..positions).map(|index| opposition_core::openings::generate(9, index).fen() + "\n").collect()
}

/// Of all that a worker gets of the pair, with a list of values for each player even if that is empty.
fn hash_of(pair: &Pair) -> String {
    let mut message = opposition_proto::Pair::from(pair);
    message.first_values.get_or_insert_default();
    message.second_values.get_or_insert_default();
    Artefact::of(&message.encode_to_vec()).sha256
}

fn on_a_book(run: Run, positions: u64, reserved: u64) -> (Run, BookTexts) {
    let book = book_of(positions);
    (with_book(run, &book, reserved), BookTexts { book, ..BookTexts::default() })
}

/// Recovery asks a stored run's pairs again. So a change to a digest needs a new `OPTIMISER_VERSION`, or is a bug.
#[test]
fn pair_numbers_openings_values_and_milestones_never_change() {
    let without_book = |spec| (spec, BookTexts::default());
    let runs = [
        (without_book(tune_spec("games = 5400\nverify = 40\nseed = 3")), None),
        (on_a_book(tune_spec("games = 4000\nverify = 40\noptimiser = 'classic'"), 300, 70), None),
        (without_book(tune_spec("games = 4000\nverify = 40\noptimiser = 'spsa'")), Some((2090, 11_000))),
        (on_a_book(spec("games = 200\nseed = 2\n[opponent]"), 300, 300), Some((50, 150))),
        (without_book(spec("games = 20000\nsprt = [0, 40]\n[opponent]")), None),
    ];
    let digests = runs.map(|((spec, books), extension)| {
        let mut rehearsal = Rehearsal::new(spec, books);
        if let Some((told, pairs)) = extension {
            rehearsal.play_until(told);
            rehearsal.take(Input::Extend { pairs });
        }
        rehearsal.play_until(u64::MAX);
        rehearsal.digest()
    });
    assert_eq!(
        digests,
        ["2832 71bd1751e533", "2104 a8e1da1e2a53", "11182 28919ad4dd7f", "150 ecf7822465f7", "251 4ef429278866",]
    );
}

#[test]
fn a_checkpoint_catches_up_with_the_scores_and_the_journal() {
    let mut rehearsal = Rehearsal::new(tune_spec("games = 400\nverify = 40"), BookTexts::default());
    let mut checkpoints = vec![rehearsal.plan.clone()];
    rehearsal.play_until(120);
    checkpoints.push(rehearsal.plan.clone());
    rehearsal.play_until(190);
    let extension = rehearsal.take(Input::Extend { pairs: 1000 });
    checkpoints.push(rehearsal.plan.clone());
    rehearsal.play_until(333);
    let finish = rehearsal.take(Input::Finish);
    checkpoints.push(rehearsal.plan.clone());
    rehearsal.play_until(u64::MAX);
    assert!(rehearsal.plan.spent() < 400 && rehearsal.plan.is_finished());

    for mut plan in checkpoints {
        plan.catch_up(&rehearsal.run, vec![extension, finish], &rehearsal.scores);
        assert_eq!(plan.to_json(), rehearsal.plan.to_json());
    }
}

#[test]
fn an_input_that_would_change_nothing_is_not_entered() {
    let mut rehearsal = Rehearsal::new(tune_spec("games = 100"), BookTexts::default());
    let (extension, journal) = (Input::Extend { pairs: 75 }, &mut Journal::new([]));
    assert_eq!(rehearsal.plan.enter(journal, Input::Extend { pairs: 50 }), None);
    rehearsal.play_until(u64::MAX);
    assert_eq!(rehearsal.plan.enter(journal, Input::Finish), None, "the tuning is over");
    for input in [extension, Input::Finish] {
        assert_eq!(rehearsal.plan.enter(journal, input).map(|entry| entry.input), Some(input));
        assert_eq!(rehearsal.plan.enter(journal, input), None);
    }
}

#[test]
fn a_plan_of_a_later_format_is_refused() {
    let run = tune_spec("");
    let json = Plan::new(&run).to_json();
    assert_eq!(Plan::from_json(&json).unwrap().to_json(), json);
    let error = Plan::from_json(&json.replacen("\"format\":2", "\"format\":3", 1)).unwrap_err();
    assert!(error.to_string().contains("upgrade"));
}

#[test]
fn no_fresh_game_gets_an_opening_that_an_earlier_tune_has_played() {
    let (spec, mut books) = on_a_book(tune_spec("games = 100\nverify = 60"), 60, 30);
    let tuned_on: Vec<String> = books.book.lines().skip(20).map(str::to_owned).collect();
    let (run, list) = spec.avoiding(&books.book, &tuned_on, &[]).unwrap();
    assert_eq!(run.fresh_matches()[0].most_pairs, 20, "only so many are left");

    let unused: HashSet<String> = books.book.lines().take(20).map(str::to_owned).collect();
    books.avoided = list;
    assert!(books.fit(&run));
    let openings = Openings::new(&run, books);
    let fresh = (0..20).map(|nth| match openings.allot(OpeningPlace::Fresh(nth)) {
        Opening::Fen(fen) => fen,
        Opening::Generated { .. } => unreachable!(),
    });
    assert_eq!(fresh.collect::<HashSet<_>>(), unused);
}
