use opposition_core::{Board, Evaluator, Params, Preset, openings};

use crate::support::*;

fn evaluate(params: &Params, board: &Board) -> i32 {
    Evaluator::Classical.evaluate(params, board)
}

/// The same position with the colours exchanged.
fn mirrored(position: &Board) -> Board {
    let fen = position.fen();
    let fields: Vec<&str> = fen.split(' ').collect();
    let swap_case = |text: &str| -> String {
        text.chars()
            .map(|c| if c.is_ascii_uppercase() { c.to_ascii_lowercase() } else { c.to_ascii_uppercase() })
            .collect()
    };
    let ranks: Vec<String> = fields[0].split('/').rev().map(swap_case).collect();
    board(&format!("{} {} {} -", ranks.join("/"), if fields[1] == "w" { "b" } else { "w" }, swap_case(fields[2])))
}

#[test]
fn both_colours_are_judged_alike() {
    let params = Params::default();
    for board in random_positions(20) {
        assert_eq!(evaluate(&params, &board), evaluate(&params, &mirrored(&board)), "{board:?}");
    }
}

#[test]
fn every_parameter_of_the_eval_preset_matters() {
    let mut boards = random_positions(40);
    boards.extend((0..100).map(|index| openings::generate(0, index)));
    let defaults = Params::default();
    let scores: Vec<i32> = boards.iter().map(|board| evaluate(&defaults, board)).collect();
    for parameter in Preset::Eval.parameters() {
        let mut params = Params::default();
        params.set(parameter.name, parameter.max).unwrap();
        assert!(boards.iter().zip(&scores).any(|(board, &score)| evaluate(&params, board) != score), "{parameter:?}");
    }
}

#[test]
fn presets_hold_every_parameter_that_a_tune_can_measure() {
    let in_presets: Vec<_> = Preset::ALL.into_iter().flat_map(Preset::parameters).map(|row| row.name).collect();
    let names = Params::tunables().iter().map(|tunable| tunable.name);
    let left_out: Vec<_> = names.filter(|name| !in_presets.contains(name)).collect();
    assert_eq!(left_out, ["pawn", "moe_mop_up"]);
}

#[test]
fn a_retired_parameter_is_accepted_and_changes_nothing() {
    let mut params = Params::default();
    for name in ["history_threats", "Quiescence_Trusts_Table", "table_keeps_evaluations"] {
        assert_eq!(params.set(name, 0), Ok(()));
        assert_eq!(Params::index_of(name), None);
    }
    assert_eq!(params, Params::default());
}

#[test]
fn presets_lie_within_what_the_engine_accepts() {
    assert!((190..=230).contains(&Preset::Eval.parameters().len()));
    for preset in Preset::ALL {
        assert_eq!(preset.name().parse(), Ok(preset));
        for parameter in preset.parameters() {
            assert!(parameter.min < parameter.max && (parameter.min..=parameter.max).contains(&parameter.start));
            for value in [parameter.min, parameter.max] {
                Params::default().set(parameter.name, value).unwrap();
            }
        }
    }
    for (index, tunable) in Params::tunables().iter().enumerate() {
        assert_eq!(Params::index_of(&tunable.name.to_uppercase()), Some(index));
        assert!(Params::default().set_at(index, tunable.default).is_ok());
        assert!(Params::default().set_at(index, tunable.max + 1).is_err());
    }
}

#[test]
fn the_material_preset_gives_nothing_away() {
    let parameters = Preset::Material.parameters();
    assert_eq!(parameters.iter().map(|p| p.name).collect::<Vec<_>>(), ["knight", "bishop", "rook", "queen"]);
    assert!(parameters.iter().all(|p| (p.min, p.start, p.max) == (100, 600, 1100)));
}
