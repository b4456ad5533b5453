//! Properties of the readers of an engine's output.

use opposition_model::Score;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{Handshake, OptionKind, SearchReport};

const WORDS: &str = "info bestmove id option name type spin string check combo button float default min max var \
                     <empty> depth nodes multipv score cp mate lowerbound pv 1 0 -7 0.5 -2147483648 \
                     99999999999999999999 e2e4 é \u{a0} \u{1b}[0m \0";

fn spaced(random: &mut Pcg64, text: &str) -> String {
    text.split(' ').flat_map(|word| [word, [" ", "  ", "\t"].choose(random).unwrap()]).collect()
}

#[test]
fn the_fields_of_an_info_line_may_come_in_any_order_and_spacing() {
    let mut random = Pcg64::seed_from_u64(1);
    for _ in 0..2_000 {
        let (score, depth, nodes): (i32, u32, u64) = random.random();
        let others = ["seldepth 7", "time 3", "wdl 1 2 997", "multipv 1", "pv e2e4 e7e5"].map(str::to_owned);
        let mut fields = vec![format!("score cp {score}"), format!("depth {depth}"), format!("nodes {nodes}")];
        fields.extend(others);
        fields.shuffle(&mut random);
        let line = spaced(&mut random, &format!("info {}", fields.join(" ")));
        let mut report = SearchReport::default();
        assert!(!report.read_line(&line));
        assert_eq!(
            (report.score, report.depth, report.nodes),
            (Some(Score::Centipawns(score)), depth, nodes),
            "{line}"
        );
    }
}

#[test]
fn the_choices_of_a_combo_may_have_any_spacing() {
    let mut random = Pcg64::seed_from_u64(2);
    for _ in 0..100 {
        let line = spaced(&mut random, "option name Style type combo default Solid var Solid var Wild");
        let mut handshake = Handshake::default();
        handshake.read_line(&line);
        let choices = vec!["Solid".into(), "Wild".into()];
        assert_eq!(
            handshake.identity.options[0].kind,
            OptionKind::Combo { default: "Solid".into(), choices },
            "{line}"
        );
    }
}

#[test]
fn nonsense_ends_no_search_and_declares_no_nameless_option() {
    let mut random = Pcg64::seed_from_u64(3);
    let words: Vec<_> = WORDS.split(' ').collect();
    let mut handshake = Handshake::default();
    let mut report = SearchReport::default();
    for _ in 0..50_000 {
        let start = *["info", "id name", "option name", "bestmove", "bestmoves"].choose(&mut random).unwrap();
        let rest: Vec<_> = (0..random.random_range(0..12)).map(|_| *words.choose(&mut random).unwrap()).collect();
        let line = format!("{start} {}", rest.join(" "));
        assert_eq!(report.read_line(&line), start == "bestmove", "{line}");
        handshake.read_line(&line);
        assert!(!handshake.identity.name.contains(char::is_control), "{line}");
    }
    let identity = handshake.identity;
    assert!(identity.options.len() > 100 && identity.options.iter().all(|option| !option.name.is_empty()));
}
