use opposition_core::{Ending, Game, Tablebases, syzygy::Wdl};

use crate::{
    support::*,
    uci::{Engine, field},
};

#[test]
fn folders_without_whole_tables_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let complaint = || Tablebases::open(folder.path().to_str().unwrap()).err().unwrap().to_string();
    assert!(complaint().starts_with("no Syzygy files"));
    for bytes in [&[0x71, 0xE8, 0x23, 0x5D, 0][..], &[0; 80]] {
        std::fs::write(folder.path().join("KQvK.rtbw"), bytes).unwrap();
        assert!(complaint().contains("KQvK.rtbw: not a whole Syzygy file"));
    }
}

#[test]
#[ignore = "needs the Syzygy tables for three and four pieces in OPPOSITION_TEST_SYZYGY"]
fn real_tables_judge_positions_and_guide_the_search() {
    let path = std::env::var("OPPOSITION_TEST_SYZYGY").expect("set OPPOSITION_TEST_SYZYGY");
    drop(Tablebases::open(&format!("{path}/")).unwrap());
    let tables = Tablebases::open(&path).unwrap();
    assert!(Tablebases::open(&format!("{path}/")).err().unwrap().to_string().contains("in use"));
    for (fen, wdl) in [
        ("4k3/8/4K3/4P3/8/8/8/8 w - -", Some(Wdl::Win)),
        ("4k3/8/4K3/4P3/8/8/8/8 b - -", Some(Wdl::Loss)),
        ("4k3/8/4K3/4P3/8/8/8/8 w - - 5 9", None),
        ("k7/8/K7/P7/8/8/8/8 w - - 5 9", Some(Wdl::Draw)),
        ("4k3/8/8/8/8/8/8/4K2R w K -", None),
        (START, None),
    ] {
        assert_eq!(tables.probe(&board(fen)), wdl, "{fen}");
    }

    let mut engine = Engine::start();
    engine.ask(&format!("setoption name SyzygyPath value {path}\nisready"), "readyok");
    let (info, _) = engine.search("position fen 8/8/4k3/3p4/8/2N5/8/KB2r3 w - -\ngo depth 6");
    assert_ne!(field(&info, "tbhits"), "0");

    // Bishop and knight, and queen against rook, are far beyond a search of one ply.
    for fen in ["8/8/8/4k3/8/8/8/KBN5 w - -", "8/8/3r4/4k3/8/8/8/KQ6 w - -"] {
        let (mut game, mut command) = (Game::new(board(fen)), format!("position fen {fen} moves"));
        while game.ending().is_none() {
            let depth = if game.moves().len() % 2 == 0 { 1 } else { 6 };
            let best = engine.search(&format!("{command}\ngo depth {depth}")).1;
            game.play(game.board().parse_uci(&best).unwrap());
            command += &format!(" {best}");
        }
        assert_eq!(game.ending(), Some(Ending::Checkmate), "{command}");
    }
}
