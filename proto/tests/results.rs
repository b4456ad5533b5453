//! A pair's result on the wire and in the database.

use opposition_model::{Fault, Game, Limit, PairResult, PlayedMove, Score, Termination};
use opposition_proto::{self as wire, stored};
use prost::Message;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

const ENDINGS: [(u8, Termination); 6] = [
    (2, Termination::Checkmate),
    (0, Termination::ResignRule),
    (1, Termination::Repetition),
    (1, Termination::Tablebase),
    (0, Termination::Crash),
    (2, Termination::TimeLoss),
];

fn random_game(random: &mut Pcg64) -> Game {
    let &(score, termination) = ENDINGS.choose(random).unwrap();
    let mut game = Game::new(score, termination, random.random_range(0..6));
    for _ in 0..game.plies {
        let scores = [None, Some(Score::Centipawns(random.random())), Some(Score::MateIn(random.random()))];
        let (bits, depth, time_ms) = random.random();
        game.moves.push(PlayedMove { bits, score: *scores.choose(random).unwrap(), depth, time_ms });
    }
    if let Some(fault) = &mut game.fault {
        let [summary, standard_error, start_command, commands] = random.random::<[u8; 4]>().map(|n| n.to_string());
        **fault = Fault { summary, standard_error, start_command, commands };
    }
    game
}

fn random_result(random: &mut Pcg64) -> PairResult {
    let limits = ["40/8+0.08", "MT=20, N=5", "D=3"].map(|text| text.parse::<Limit>().unwrap());
    let played_limits = [(); 2].map(|()| *limits.choose(random).unwrap());
    PairResult {
        number: random.random(),
        opening: "7k/8/8/8/8/8/8/KR6 w - - 0 1".to_owned(),
        games: [random_game(random), random_game(random)],
        digest: random.random(),
        played_limits: random.random_bool(0.5).then_some(played_limits),
        warnings: vec!["a stray move".to_owned(); random.random_range(0..3)],
    }
}

#[test]
fn a_result_is_sent_and_stored_whole() {
    let mut random = Pcg64::seed_from_u64(1);
    for _ in 0..500 {
        let result = random_result(&mut random);
        let sent = wire::PairResult::from(&result).encode_to_vec();
        assert_eq!(wire::PairResult::decode(&*sent).unwrap().try_into(), Ok(result.clone()));

        let (games, details) = (stored::result_bytes(&result), stored::details_bytes(&result));
        assert_eq!(stored::read_result(&games, details.as_deref()), Ok(result.clone()));
        let for_pgn = stored::read_result(&games, stored::limits_bytes(&result).as_deref()).unwrap();
        assert!(for_pgn.ends_like(&result) && for_pgn.played_limits == result.played_limits);
        if result.has_fault() {
            assert_eq!(stored::read_faulty_result(&details.unwrap()), Ok(result));
        }
    }
}

#[test]
fn an_impossible_result_is_rejected() {
    let games = [Game::new(0, Termination::Crash, 0), Game::new(1, Termination::Stalemate, 0)];
    let sound = wire::PairResult::from(&PairResult { games, ..random_result(&mut Pcg64::seed_from_u64(2)) });
    assert!(PairResult::try_from(sound.clone()).is_ok());

    fn crashed(result: &mut wire::PairResult) -> &mut wire::GameResult {
        result.as_white.as_mut().unwrap()
    }
    fn details(result: &mut wire::PairResult) -> &mut wire::PairDetails {
        result.details.as_mut().unwrap()
    }
    let flaws: [fn(&mut wire::PairResult); 12] = [
        |result| result.as_black = None,
        |result| result.opening.push('\n'),
        |result| crashed(result).score = 1,
        |result| crashed(result).score = 256,
        |result| crashed(result).termination = 0,
        |result| crashed(result).plies = 20_001,
        |result| crashed(result).moves.push(wire::PlayedMove::default()),
        |result| crashed(result).fault = "x".repeat(201),
        |result| details(result).faults[0].game = 1,
        |result| details(result).faults[0].game = 2,
        |result| details(result).faults[0].commands = "x".repeat(1 << 20),
        |result| details(result).warnings = vec![String::new(); 17],
    ];
    for (index, flaw) in flaws.iter().enumerate() {
        let mut result = sound.clone();
        flaw(&mut result);
        assert!(PairResult::try_from(result).is_err(), "flaw {index}");
    }
}
