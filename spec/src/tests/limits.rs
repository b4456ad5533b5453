//! At which limits a run plays, and for how long.

use opposition_model::{FreshMatch, Git, MatchupId, Tune};
use opposition_play::preflight;
use opposition_play::uci::Launch;

use super::*;
use crate::resolve::engines::{Built, Conditions, Engines, Examination, Subject};

/// Stands in for a deterministic UCI engine that takes a second for a game, and needs 2,000 nodes to play sensibly.
struct Toy;

impl Engines for Toy {
    fn pin(&self, _: &str, _: &str) -> Result<String, SpecError> {
        Ok("1".repeat(40))
    }

    fn build(&self, _: &Git, _: Option<&Path>) -> Result<Built, SpecError> {
        Ok(Built { program: "toy".into(), bench: Some(100), bench_in_message: Some(100), ..Built::default() })
    }

    fn identify(&self, _: &Launch) -> Result<Declarations, SpecError> {
        Ok(Declarations { identity: Identity::of_builtin_engine(), ..Declarations::default() })
    }

    fn examine(&self, subjects: &[Subject], conditions: &Conditions) -> Result<Examination, SpecError> {
        let findings = preflight::Findings { deterministic: true, seconds_per_game: 1.0, ..Default::default() };
        let sensible_limits =
            conditions.cheaper_limits.iter().filter(|limit| limit.nodes.is_none_or(|nodes| nodes >= 2000)).count();
        Ok(Examination { findings: vec![findings; subjects.len()], warning: None, sensible_limits })
    }
}

/// At 5,000 nodes, unless the settings name a limit.
fn try_toy(settings: &str) -> Result<Resolved, SpecError> {
    let has_limit = settings.lines().any(|line| line.starts_with("play.") || line.starts_with("for "));
    try_toy_as_given(&format!("{settings}\n{}", if has_limit { "" } else { "play.nodes = 5000" }))
}

fn try_toy_as_given(settings: &str) -> Result<Resolved, SpecError> {
    let knight = "parameters.knight = { start = 320, min = 100, max = 900 }";
    let text = format!("{settings}\nengine.git = 'toy'\n{knight}");
    crate::resolve::resolve(&draft_of(&text)?, &Toy)
}

pub(super) fn toy(settings: &str) -> Run {
    try_toy(settings).unwrap().run
}

/// The limit and the games of each.
fn verifications_of(run: &Run) -> Vec<String> {
    let words = |fresh: &FreshMatch| format!("{}: {}", run.label(fresh.matchup), 2 * fresh.most_pairs);
    run.fresh_matches().iter().map(words).collect()
}

#[test]
fn a_uci_engines_tune_by_nodes_or_depth_is_checked_at_eight_times_the_limit_for_a_tenth_of_its_cost() {
    for (settings, expected) in [
        ("games = 7000", vec!["N=5000: 1000", "N=40000: 100"]),
        ("games = 7000\nplay.depth = 6", vec!["D=6: 1000", "D=10: 100"]),
        ("games = 100\nverify = 100", vec!["N=5000: 100", "N=40000: 20"]),
        ("verify_at = 'none'", vec!["N=5000: 1000"]),
        ("verify = 0", vec!["N=5000: 0"]),
        ("play.tc = '8+0.08'", vec!["8+0.08: 1000"]),
        ("verify = 50\nverify_at = ['N=160000']", vec!["N=5000: 50", "N=160000: 50"]),
        ("verify = 50\nverify_at = ['1+0.01', 'none']", vec!["N=5000: 50", "1+0.01: 50"]),
    ] {
        assert_eq!(verifications_of(&toy(settings)), expected, "{settings}");
    }
    assert_eq!(spec("").fresh_matches().len(), 1, "the built-in engine is played by nodes");
}

#[test]
fn the_usual_check_shrinks_with_a_tuning_that_is_finished_early_and_a_named_one_does_not() {
    let games_after = |settings: &str, tuned: u64| 2 * toy(settings).fresh_matches_after(tuned)[1].most_pairs;
    let sizes = [50, 50_000, 100_000, 200_000].map(|tuned| games_after("games = 100000\nverify = 20", tuned));
    assert_eq!(sizes, [20, 624, 1250, 1250]);
    assert_eq!(games_after("games = 100000\nverify = 500\nverify_at = ['N=40000']", 50), 500);
}

const OFF_ITS_DEFAULT: &str = "play.tc = '1+0.01'\nparameters.queen = { start = 5, min = 1, max = 9 }";

#[test]
fn a_tune_that_starts_elsewhere_meets_the_engines_defaults_too() {
    let run = toy(&format!("verify = 50\n{OFF_ITS_DEFAULT}"));
    assert_eq!(verifications_of(&run), ["1+0.01: 50", "1+0.01: 50"]);
    let queen = opposition_core::Preset::Eval.parameters().into_iter().find(|row| row.name == "queen").unwrap().start;
    assert_eq!([0, 1].map(|id| run.defaults_in(MatchupId(id))), [None, Some(&[queen.into(), 320.0][..])]);
    assert_eq!(verifications_of(&toy(&format!("verify = 0\n{OFF_ITS_DEFAULT}"))), ["1+0.01: 0"]);

    let mut again = Draft::rerun(1, &run);
    again.set_limit("2+0.02".parse().unwrap());
    assert_eq!(verifications_of(&crate::resolve::resolve(&again, &Toy).unwrap().run), ["2+0.02: 50", "2+0.02: 50"]);
}

#[test]
fn a_tune_that_continues_another_meets_the_defaults_unless_it_starts_from_them() {
    let (earlier, run) = (toy(""), toy("from = 1\nverify = 50\nplay.tc = '1+0.01'"));
    let starting_at = |knight: f64| verifications_of(&run.clone().continuing(&earlier, [knight]).unwrap());
    assert_eq!([starting_at(320.0), starting_at(400.0)], [["1+0.01: 50", "1+0.01: 0"], ["1+0.01: 50", "1+0.01: 50"]]);
}

#[test]
fn only_the_timed_games_of_a_run_are_taken_for_not_deterministic() {
    let run = toy("verify_at = ['1+0.01']");
    assert_eq!([0, 1, 2].map(|limit| run.is_deterministic_at(MatchupId(limit))), [true, false, true]);
}

#[test]
fn a_uci_engines_tune_needs_a_limit_and_the_built_in_engines_runs_have_their_own() {
    assert!(try_toy_as_given("").err().unwrap().to_string().contains("--for 8+0.08"));
    assert_eq!(try_toy("").unwrap().warnings, [""; 0]);
    for text in ["", "[opponent]"] {
        assert_eq!(resolve_fully(text).unwrap().warnings, [""; 0], "{text}");
    }
}

#[test]
fn a_timed_run_from_a_page_is_meant_for_this_machines_speed_unless_it_says_otherwise() {
    let speed = |text: &str| resolve_pasted(text).unwrap().run.rules.reference_nps;
    for text in ["play.tc = '8+0.08'", "for = '8+0.08'", "verify_at = ['1+0.01']", "opponent.tc = 'MT=50'"] {
        assert!(speed(text) > Some(0), "{text}");
    }
    assert_eq!(speed("play.nodes = 100"), None);
    assert_eq!(speed("play.tc = '8+0.08'\nplay.reference_nps = 0"), None);
}

#[test]
fn a_tune_for_a_target_leaves_out_the_rungs_that_are_too_short() {
    let labels = |run: Run| run.matchups().map(|matchup| matchup.label()).collect::<Vec<_>>();
    assert_eq!(labels(toy("for = '40+0.4'")), ["40+0.4", "10+0.1", "2.5+0.025"]);
    assert_eq!(labels(toy("for = '8+0.08'")), ["8+0.08", "2+0.02"]);
    assert_eq!(labels(toy("for = 'N=20000'")), ["N=20000", "N=5000"]);
    assert_eq!(labels(toy("for = 'N=20000'\noptimiser = 'spsa'")), ["N=20000"]);
    assert_eq!(labels(spec("for = 'N=2400'")), ["N=2400", "N=600", "N=150"]);
    assert!(try_toy("for = '8+0.08'\nplay.nodes = 5").is_err());
}

#[test]
fn a_tune_for_a_target_says_why_it_has_no_cheaper_rung() {
    let warning = |settings: &str| try_toy(settings).unwrap().warnings.concat();
    assert!(warning("for = '2+0.02'").starts_with("every game is played at 2+0.02, since a limit 4 times cheaper"));
    assert!(warning("for = 'N=4000'").starts_with("every game is played at N=4000"));
    assert_eq!(warning("for = '8+0.08'"), "");
}

#[test]
fn a_budget_in_hours_pays_for_the_tuning_and_all_its_checks() {
    for settings in
        ["hours = 2", "hours = 0.2", "hours = 2\nfor = 'N=20000'\nverify_at = ['N=80000']", "hours = 2\nsprt = [0, 5]"]
    {
        let hours: f64 = settings.lines().next().unwrap()["hours = ".len()..].parse().unwrap();
        let share = try_toy(settings).unwrap().core_seconds.unwrap() / (3600.0 * hours);
        assert!((0.9..1.1).contains(&share), "{settings}: {share}");
    }
    let with_defaults = try_toy("hours = 2\nparameters.queen = { start = 5, min = 1, max = 9 }").unwrap();
    assert!((0.9..1.05).contains(&(with_defaults.core_seconds.unwrap() / 7200.0)));
    // 2 × (0.9 × 40 + 65 × 0.4) = 124 s a game, of which a fifth verifies and 4% are progress matches.
    assert_eq!(toy("hours = 100\nfor = '40+0.4'").games, 2250);
    for (settings, expected) in
        [("hours = 0.001", "too few"), ("hours = 1\ngames = 100", "not both"), ("hours = -1", "above 0")]
    {
        assert!(try_toy(settings).err().unwrap().to_string().contains(expected), "{settings}");
    }
}

pub(super) fn with_book(openings: u64, settings: &str) -> Resolved {
    let folder = tempfile::tempdir().unwrap();
    let book: String = (0..openings).map(|index| opposition_core::openings::generate(1, index).fen() + "\n").collect();
    std::fs::write(folder.path().join("book.epd"), book).unwrap();
    resolve_fully(&format!("play.book = {:?}\n{settings}", folder.path().join("book.epd"))).unwrap()
}

#[test]
fn no_match_without_a_clock_goes_round_its_book_and_any_other_run_that_does_says_so() {
    let cut = with_book(5, "games = 1000\nplay.nodes = 50\n[opponent]");
    assert!(cut.run.games == 10 && cut.warnings.len() == 1 && cut.warnings[0].contains("only 5 openings"));
    assert_eq!(cut.run.playable_budget(1000), 10);

    let timed = with_book(5, "games = 1000\nplay.tc = '1+0'\n[opponent]");
    assert!(timed.run.games == 1000 && timed.warnings[0].contains("may come round again"));

    let tune = with_book(10, "games = 8000\nplay.nodes = 50\nverify_at = ['N=400']");
    assert!(tune.warnings.iter().any(|warning| warning.contains("only 5 openings for tuning")));
    let run = tune.run;
    assert_eq!(verifications_of(&run), ["N=50: 10", "N=400: 10"]);
    assert_eq!(run.tune().unwrap().progress_pairs, 5);
}

#[test]
fn a_further_verification_changes_no_tuning_game() {
    let [plain, further] = ["", "verify_at = ['N=400']"]
        .map(|settings| with_book(200, &format!("games = 100\nverify = 40\nplay.nodes = 50\n{settings}")).run);
    let tuning = |run: &Run| Tune { further_verifications: Vec::new(), ..run.tune().unwrap().clone() };
    assert_eq!((plain.book(), tuning(&plain), plain.games), (further.book(), tuning(&further), further.games));
}
