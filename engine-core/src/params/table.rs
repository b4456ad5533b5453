//! One row for each tunable: `name: default in accepted range, preset and its tuning interval`.
//!
//! The evaluator reads its tables as runs of consecutive rows, so their order matters.

use super::{Params, Preset, Tunable};

macro_rules! tunables {
    (@tuned) => { None };
    (@tuned $preset:ident $low:literal $high:literal) => { Some((Preset::$preset, $low, $high)) };
    ($($name:ident: $default:literal in $min:literal..=$max:literal
        $(, $preset:ident $low:literal..=$high:literal)?;)*) => {
        /// The row number of each tunable.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy)]
        pub(crate) enum Id {
            $($name,)*
        }

        pub(super) const COUNT: usize = [$(Id::$name,)*].len();

        pub(super) static TUNABLES: [Tunable; COUNT] = [$(Tunable {
            name: stringify!($name),
            default: $default,
            min: $min,
            max: $max,
            tuned: tunables!(@tuned $($preset $low $high)?),
        },)*];

        // Rows that belong to a table are read by position instead.
        #[allow(dead_code)]
        impl Params {
            $(#[inline]
            pub(crate) fn $name(&self) -> i32 {
                self.0[Id::$name as usize]
            })*
        }
    };
}

tunables! {
    // Material, in centipawns. The pawn sets the scale, so no preset tunes it.
    pawn: 100 in 0..=3000;
    knight: 320 in 0..=3000, Eval 220..=420;
    bishop: 330 in 0..=3000, Eval 230..=430;
    rook: 500 in 0..=3000, Eval 350..=650;
    queen: 900 in 0..=3000, Eval 650..=1150;

    // A piece-square table is the sum of a term for the rank, counted from the piece's own side, and one for the
    // file. `_mg` holds with all pieces on the board, `_eg` with none, and positions in between get a blend.
    pawn_rank2_mg: 0 in -500..=500, Eval -25..=25;
    pawn_rank2_eg: 0 in -500..=500, Eval -25..=25;
    pawn_rank3_mg: 0 in -500..=500, Eval -25..=25;
    pawn_rank3_eg: 0 in -500..=500, Eval -25..=25;
    pawn_rank4_mg: 4 in -500..=500, Eval -21..=29;
    pawn_rank4_eg: 3 in -500..=500, Eval -22..=28;
    pawn_rank5_mg: 10 in -500..=500, Eval -15..=35;
    pawn_rank5_eg: 12 in -500..=500, Eval -13..=37;
    pawn_rank6_mg: 25 in -500..=500, Eval 0..=50;
    pawn_rank6_eg: 30 in -500..=500, Eval 5..=55;
    pawn_rank7_mg: 50 in -500..=500, Eval 25..=75;
    pawn_rank7_eg: 50 in -500..=500, Eval 25..=75;
    pawn_file_ah_mg: -5 in -500..=500, Eval -25..=15;
    pawn_file_ah_eg: 0 in -500..=500, Eval -20..=20;
    pawn_file_bg_mg: 0 in -500..=500, Eval -20..=20;
    pawn_file_bg_eg: 0 in -500..=500, Eval -20..=20;
    pawn_file_cf_mg: 0 in -500..=500, Eval -20..=20;
    pawn_file_cf_eg: 0 in -500..=500, Eval -20..=20;
    pawn_file_de_mg: 8 in -500..=500, Eval -12..=28;
    pawn_file_de_eg: 0 in -500..=500, Eval -20..=20;

    knight_rank1_mg: -20 in -500..=500, Eval -45..=5;
    knight_rank1_eg: -20 in -500..=500, Eval -45..=5;
    knight_rank2_mg: -8 in -500..=500, Eval -33..=17;
    knight_rank2_eg: -10 in -500..=500, Eval -35..=15;
    knight_rank3_mg: 4 in -500..=500, Eval -21..=29;
    knight_rank3_eg: 0 in -500..=500, Eval -25..=25;
    knight_rank4_mg: 10 in -500..=500, Eval -15..=35;
    knight_rank4_eg: 10 in -500..=500, Eval -15..=35;
    knight_rank5_mg: 16 in -500..=500, Eval -9..=41;
    knight_rank5_eg: 10 in -500..=500, Eval -15..=35;
    knight_rank6_mg: 18 in -500..=500, Eval -7..=43;
    knight_rank6_eg: 2 in -500..=500, Eval -23..=27;
    knight_rank7_mg: 4 in -500..=500, Eval -21..=29;
    knight_rank7_eg: -8 in -500..=500, Eval -33..=17;
    knight_rank8_mg: -25 in -500..=500, Eval -50..=0;
    knight_rank8_eg: -20 in -500..=500, Eval -45..=5;
    knight_file_ah_mg: -25 in -500..=500, Eval -45..=-5;
    knight_file_ah_eg: -22 in -500..=500, Eval -42..=-2;
    knight_file_bg_mg: -8 in -500..=500, Eval -28..=12;
    knight_file_bg_eg: -8 in -500..=500, Eval -28..=12;
    knight_file_cf_mg: 4 in -500..=500, Eval -16..=24;
    knight_file_cf_eg: 4 in -500..=500, Eval -16..=24;
    knight_file_de_mg: 10 in -500..=500, Eval -10..=30;
    knight_file_de_eg: 10 in -500..=500, Eval -10..=30;

    bishop_rank1_mg: -10 in -500..=500, Eval -35..=15;
    bishop_rank1_eg: -10 in -500..=500, Eval -35..=15;
    bishop_rank2_mg: 3 in -500..=500, Eval -22..=28;
    bishop_rank2_eg: -4 in -500..=500, Eval -29..=21;
    bishop_rank3_mg: 6 in -500..=500, Eval -19..=31;
    bishop_rank3_eg: 2 in -500..=500, Eval -23..=27;
    bishop_rank4_mg: 6 in -500..=500, Eval -19..=31;
    bishop_rank4_eg: 5 in -500..=500, Eval -20..=30;
    bishop_rank5_mg: 6 in -500..=500, Eval -19..=31;
    bishop_rank5_eg: 5 in -500..=500, Eval -20..=30;
    bishop_rank6_mg: 6 in -500..=500, Eval -19..=31;
    bishop_rank6_eg: 2 in -500..=500, Eval -23..=27;
    bishop_rank7_mg: -4 in -500..=500, Eval -29..=21;
    bishop_rank7_eg: -2 in -500..=500, Eval -27..=23;
    bishop_rank8_mg: -12 in -500..=500, Eval -37..=13;
    bishop_rank8_eg: -8 in -500..=500, Eval -33..=17;
    bishop_file_ah_mg: -8 in -500..=500, Eval -28..=12;
    bishop_file_ah_eg: -8 in -500..=500, Eval -28..=12;
    bishop_file_bg_mg: 3 in -500..=500, Eval -17..=23;
    bishop_file_bg_eg: -2 in -500..=500, Eval -22..=18;
    bishop_file_cf_mg: 2 in -500..=500, Eval -18..=22;
    bishop_file_cf_eg: 2 in -500..=500, Eval -18..=22;
    bishop_file_de_mg: 3 in -500..=500, Eval -17..=23;
    bishop_file_de_eg: 5 in -500..=500, Eval -15..=25;

    rook_rank1_mg: 0 in -500..=500, Eval -25..=25;
    rook_rank1_eg: -4 in -500..=500, Eval -29..=21;
    rook_rank2_mg: -8 in -500..=500, Eval -33..=17;
    rook_rank2_eg: -4 in -500..=500, Eval -29..=21;
    rook_rank3_mg: -6 in -500..=500, Eval -31..=19;
    rook_rank3_eg: -2 in -500..=500, Eval -27..=23;
    rook_rank4_mg: -6 in -500..=500, Eval -31..=19;
    rook_rank4_eg: 2 in -500..=500, Eval -23..=27;
    rook_rank5_mg: 0 in -500..=500, Eval -25..=25;
    rook_rank5_eg: 6 in -500..=500, Eval -19..=31;
    rook_rank6_mg: 6 in -500..=500, Eval -19..=31;
    rook_rank6_eg: 6 in -500..=500, Eval -19..=31;
    rook_rank7_mg: 16 in -500..=500, Eval -9..=41;
    rook_rank7_eg: 12 in -500..=500, Eval -13..=37;
    rook_rank8_mg: 8 in -500..=500, Eval -17..=33;
    rook_rank8_eg: 8 in -500..=500, Eval -17..=33;
    rook_file_ah_mg: -5 in -500..=500, Eval -25..=15;
    rook_file_ah_eg: 0 in -500..=500, Eval -20..=20;
    rook_file_bg_mg: -3 in -500..=500, Eval -23..=17;
    rook_file_bg_eg: 0 in -500..=500, Eval -20..=20;
    rook_file_cf_mg: 2 in -500..=500, Eval -18..=22;
    rook_file_cf_eg: 0 in -500..=500, Eval -20..=20;
    rook_file_de_mg: 7 in -500..=500, Eval -13..=27;
    rook_file_de_eg: 0 in -500..=500, Eval -20..=20;

    queen_rank1_mg: 0 in -500..=500, Eval -25..=25;
    queen_rank1_eg: -20 in -500..=500, Eval -45..=5;
    queen_rank2_mg: 2 in -500..=500, Eval -23..=27;
    queen_rank2_eg: -14 in -500..=500, Eval -39..=11;
    queen_rank3_mg: 0 in -500..=500, Eval -25..=25;
    queen_rank3_eg: 0 in -500..=500, Eval -25..=25;
    queen_rank4_mg: 0 in -500..=500, Eval -25..=25;
    queen_rank4_eg: 10 in -500..=500, Eval -15..=35;
    queen_rank5_mg: 0 in -500..=500, Eval -25..=25;
    queen_rank5_eg: 14 in -500..=500, Eval -11..=39;
    queen_rank6_mg: 0 in -500..=500, Eval -25..=25;
    queen_rank6_eg: 14 in -500..=500, Eval -11..=39;
    queen_rank7_mg: -4 in -500..=500, Eval -29..=21;
    queen_rank7_eg: 10 in -500..=500, Eval -15..=35;
    queen_rank8_mg: -4 in -500..=500, Eval -29..=21;
    queen_rank8_eg: 4 in -500..=500, Eval -21..=29;
    queen_file_ah_mg: -5 in -500..=500, Eval -25..=15;
    queen_file_ah_eg: -10 in -500..=500, Eval -30..=10;
    queen_file_bg_mg: -2 in -500..=500, Eval -22..=18;
    queen_file_bg_eg: -2 in -500..=500, Eval -22..=18;
    queen_file_cf_mg: 0 in -500..=500, Eval -20..=20;
    queen_file_cf_eg: 5 in -500..=500, Eval -15..=25;
    queen_file_de_mg: 2 in -500..=500, Eval -18..=22;
    queen_file_de_eg: 10 in -500..=500, Eval -10..=30;

    king_rank1_mg: 10 in -500..=500, Eval -15..=35;
    king_rank1_eg: -30 in -500..=500, Eval -55..=-5;
    king_rank2_mg: -5 in -500..=500, Eval -30..=20;
    king_rank2_eg: -8 in -500..=500, Eval -33..=17;
    king_rank3_mg: -30 in -500..=500, Eval -55..=-5;
    king_rank3_eg: 6 in -500..=500, Eval -19..=31;
    king_rank4_mg: -45 in -500..=500, Eval -70..=-20;
    king_rank4_eg: 16 in -500..=500, Eval -9..=41;
    king_rank5_mg: -55 in -500..=500, Eval -80..=-30;
    king_rank5_eg: 22 in -500..=500, Eval -3..=47;
    king_rank6_mg: -60 in -500..=500, Eval -85..=-35;
    king_rank6_eg: 22 in -500..=500, Eval -3..=47;
    king_rank7_mg: -60 in -500..=500, Eval -85..=-35;
    king_rank7_eg: 8 in -500..=500, Eval -17..=33;
    king_rank8_mg: -60 in -500..=500, Eval -85..=-35;
    king_rank8_eg: -20 in -500..=500, Eval -45..=5;
    king_file_ah_mg: 10 in -500..=500, Eval -10..=30;
    king_file_ah_eg: -25 in -500..=500, Eval -45..=-5;
    king_file_bg_mg: 20 in -500..=500, Eval 0..=40;
    king_file_bg_eg: -4 in -500..=500, Eval -24..=16;
    king_file_cf_mg: 0 in -500..=500, Eval -20..=20;
    king_file_cf_eg: 8 in -500..=500, Eval -12..=28;
    king_file_de_mg: -12 in -500..=500, Eval -32..=8;
    king_file_de_eg: 14 in -500..=500, Eval -6..=34;

    // Mobility, for each square that is neither held by a friendly pawn or king nor attacked by an enemy pawn.
    knight_mobility_mg: 5 in -50..=50, Eval -1..=11;
    knight_mobility_eg: 5 in -50..=50, Eval -1..=11;
    bishop_mobility_mg: 5 in -50..=50, Eval -1..=11;
    bishop_mobility_eg: 5 in -50..=50, Eval -1..=11;
    rook_mobility_mg: 3 in -50..=50, Eval -3..=9;
    rook_mobility_eg: 4 in -50..=50, Eval -2..=10;
    queen_mobility_mg: 1 in -50..=50, Eval -5..=7;
    queen_mobility_eg: 3 in -50..=50, Eval -3..=9;

    // Pawn structure, for each such pawn.
    doubled_pawn_mg: -10 in -500..=500, Eval -25..=5;
    doubled_pawn_eg: -20 in -500..=500, Eval -35..=-5;
    isolated_pawn_mg: -10 in -500..=500, Eval -25..=5;
    isolated_pawn_eg: -10 in -500..=500, Eval -25..=5;
    backward_pawn_mg: -6 in -500..=500, Eval -21..=9;
    backward_pawn_eg: -8 in -500..=500, Eval -23..=7;
    supported_pawn_mg: 10 in -500..=500, Eval -5..=25;
    supported_pawn_eg: 8 in -500..=500, Eval -7..=23;
    phalanx_pawn_mg: 6 in -500..=500, Eval -9..=21;
    phalanx_pawn_eg: 5 in -500..=500, Eval -10..=20;
    passed_rank2_mg: 0 in -500..=500, Eval -20..=20;
    passed_rank2_eg: 10 in -500..=500, Eval -10..=30;
    passed_rank3_mg: 0 in -500..=500, Eval -28..=28;
    passed_rank3_eg: 15 in -500..=500, Eval -13..=43;
    passed_rank4_mg: 5 in -500..=500, Eval -31..=41;
    passed_rank4_eg: 30 in -500..=500, Eval -6..=66;
    passed_rank5_mg: 20 in -500..=500, Eval -24..=64;
    passed_rank5_eg: 55 in -500..=500, Eval 11..=99;
    passed_rank6_mg: 40 in -500..=500, Eval -12..=92;
    passed_rank6_eg: 95 in -500..=500, Eval 43..=147;
    passed_rank7_mg: 60 in -500..=500, Eval 0..=120;
    passed_rank7_eg: 130 in -500..=500, Eval 70..=190;

    // For each rank that a passed pawn stands beyond its third: if blocked, and for each step between a king and it.
    passed_blocked_mg: -3 in -100..=100, Eval -15..=9;
    passed_blocked_eg: -12 in -100..=100, Eval -24..=0;
    passed_own_king: -3 in -50..=50, Eval -8..=2;
    passed_enemy_king: 6 in -50..=50, Eval 0..=12;

    // Pieces.
    bishop_pair_mg: 30 in -500..=500, Eval 0..=60;
    bishop_pair_eg: 50 in -500..=500, Eval 20..=80;
    rook_open_file_mg: 25 in -500..=500, Eval 5..=45;
    rook_open_file_eg: 10 in -500..=500, Eval -10..=30;
    rook_half_open_file_mg: 10 in -500..=500, Eval -5..=25;
    rook_half_open_file_eg: 8 in -500..=500, Eval -7..=23;
    knight_outpost_mg: 20 in -500..=500, Eval 0..=40;
    knight_outpost_eg: 12 in -500..=500, Eval -8..=32;

    // Threats, for each enemy piece under attack.
    threat_by_pawn_mg: 50 in -500..=500, Eval 20..=80;
    threat_by_pawn_eg: 35 in -500..=500, Eval 5..=65;
    threat_by_minor_mg: 35 in -500..=500, Eval 5..=65;
    threat_by_minor_eg: 25 in -500..=500, Eval -5..=55;
    threat_by_rook_mg: 40 in -500..=500, Eval 10..=70;
    threat_by_rook_eg: 20 in -500..=500, Eval -10..=50;
    threat_undefended_mg: 15 in -500..=500, Eval -5..=35;
    threat_undefended_eg: 15 in -500..=500, Eval -5..=35;

    // King safety. Danger adds up for each attack on a square near the king and each kind of safe check, and costs
    // its square divided by 512 in the middlegame.
    knight_danger: 20 in 0..=200, Eval 5..=35;
    bishop_danger: 16 in 0..=200, Eval 1..=31;
    rook_danger: 18 in 0..=200, Eval 3..=33;
    queen_danger: 22 in 0..=200, Eval 7..=37;
    knight_check_danger: 70 in 0..=300, Eval 35..=105;
    bishop_check_danger: 35 in 0..=300, Eval 0..=70;
    rook_check_danger: 70 in 0..=300, Eval 35..=105;
    queen_check_danger: 45 in 0..=300, Eval 10..=80;

    // For each pawn one and two ranks in front of the king, and each file by the king without a friendly pawn.
    shield_near: 14 in -500..=500, Eval -1..=29;
    shield_far: 8 in -500..=500, Eval -7..=23;
    king_open_file: -15 in -500..=500, Eval -35..=5;

    // For a king on a wing of its back rank with no rook shut in, and for still having the right to castle.
    castled: 25 in -500..=500, Eval 0..=50;
    castling_right: 15 in -500..=500, Eval -5..=35;

    // Against a bare king, for each step that it stands nearer a corner or the other king.
    mop_up: 10 in 0..=100, Eval 0..=20;

    // For the side to move.
    tempo: 15 in -200..=200, Eval 0..=30;

    // The network's router, in hundredths: the temperature of its softmax, and a bias on each expert's logit.
    moe_temperature: 100 in 1..=10000, Moe 40..=300;
    moe_bias_tactical: 0 in -10000..=10000, Moe -150..=150;
    moe_bias_strategic: 0 in -10000..=10000, Moe -150..=150;
    moe_bias_major: 0 in -10000..=10000, Moe -150..=150;
    moe_bias_minor: 0 in -10000..=10000, Moe -150..=150;

    // In thousandths: the scale of each expert's score, and of their blend with all pieces on the board and with none.
    moe_scale_tactical: 1000 in 0..=4000, Moe 700..=1400;
    moe_scale_strategic: 1000 in 0..=4000, Moe 700..=1400;
    moe_scale_major: 1000 in 0..=4000, Moe 700..=1400;
    moe_scale_minor: 1000 in 0..=4000, Moe 700..=1400;
    moe_scale_full_board: 900 in 0..=4000, Moe 600..=1800;
    moe_scale_bare_board: 1080 in 0..=4000, Moe 600..=1800;

    // In 1/256: what the network's score loses by the fiftieth move beside the search's own fading, and what a lead
    // loses if it is certain to be drawn.
    moe_fifty_move_fade: -3 in -256..=256, Moe -100..=200;
    moe_draw_aversion: 32 in -256..=256, Moe -100..=200;

    // In centipawns: for each pawn's worth of a lead in material beyond two; and for each step that a bare king is
    // driven, where 0 leaves such endings to the network.
    moe_material_lead: 14 in -100..=200, Moe -20..=100;
    moe_mop_up: 15 in 0..=100;

    // History: a cutoff at depth d moves a score by `slope * d - offset`, at most `max`; likewise for failures.
    history_bonus_slope: 245 in 0..=2000, Search 80..=400;
    history_bonus_offset: 74 in 0..=2000, Search 0..=200;
    history_bonus_max: 2446 in 0..=8000, Search 800..=3200;
    history_penalty_slope: 348 in 0..=2000, Search 80..=400;
    history_penalty_offset: 61 in 0..=2000, Search 0..=200;
    history_penalty_max: 1429 in 0..=8000, Search 600..=3000;
    // The plies that a cutoff counts deeper if the evaluation was below beta, and again if the cutoff is wide.
    history_surprise: 1 in 0..=4, Search 0..=3;
    // A cutoff is wide if it beats beta by this much.
    history_wide_cutoff: 50 in 0..=3000, Search 10..=150;
    // The sixteenths of a bonus for a move that left no good reply.
    history_refutation: 10 in 0..=32, Search 0..=20;
    // The bonus for a reduced move that beats alpha.
    history_re_search: 890 in 0..=8000, Search 0..=2400;
    // The bonus for each centipawn that a move adds to the evaluation.
    history_evaluation: 2 in 0..=64, Search 0..=12;
    // The centipawns that having the move is worth in that reckoning.
    history_tempo: 24 in -200..=200, Search 0..=80;

    // Move ordering: the weight of each continuation history, in sixteenths.
    history_continuation: 14 in 0..=64, Search 4..=28;
    // The weight of the capture history, in 1/1024.
    history_noisy: 89 in 0..=1024, Search 20..=260;
    // What a killer move gets beside its history.
    killer_bonus: 8000 in 0..=20000, Search 0..=16000;
    // What a quiet move gets for leaving a cheaper piece's attack, and loses for entering one.
    threat_bonus: 7000 in 0..=30000, Search 0..=16000;
    // What a quiet move gets if it gives check from a square that is not attacked.
    check_bonus: 6872 in 0..=20000, Search 0..=16000;
    // A capture whose static exchange wins less than this is tried last.
    exchange_good: -85 in -1000..=1000, Search -150..=50;
    // It needs less by this share of its history, in 1/1024.
    exchange_good_history: 26 in 0..=256, Search 0..=50;

    // Reverse futility pruning: up to this depth, stop if the evaluation beats beta by the margin for each ply.
    rfp_depth: 9 in 0..=32, Search 4..=12;
    rfp_margin: 75 in 0..=1000, Search 30..=150;
    // The sixteenths of the evaluation's correction that are added to the margin.
    rfp_unrest: 13 in 0..=64, Search 0..=32;
    // The margin grows by the first if a piece is attacked by a cheaper one, and otherwise shrinks by the second.
    rfp_threatened: 47 in 0..=1000, Search 0..=120;
    rfp_unthreatened: 10 in 0..=1000, Search 0..=50;

    // Razoring: up to this depth, quiescence decides if the evaluation is below alpha by the margin for each ply.
    razor_depth: 2 in 0..=32, Search 1..=4;
    razor_margin: 234 in 0..=3000, Search 120..=450;

    // Null move pruning: from this depth, if the evaluation beats beta by the margin, less a part for each ply.
    null_depth: 3 in 1..=128, Search 1..=5;
    null_margin: 51 in 0..=3000, Search 0..=200;
    null_margin_per_ply: 9 in 0..=1000, Search 0..=24;
    // Its reduction is in 1/256 ply: a base, a part for each ply of depth, and one for each pawn above beta.
    null_base: 1000 in 0..=2048, Search 512..=1280;
    null_per_depth: 82 in 0..=256, Search 30..=110;
    null_per_pawn: 109 in 0..=1024, Search 40..=260;
    // The most centipawns above beta that count.
    null_surplus_max: 601 in 0..=3000, Search 200..=1000;

    // ProbCut: from this depth, a capture that beats beta by the margin in a shallow search ends the node.
    probcut_depth: 6 in 5..=1000, Search 5..=8;
    probcut_margin: 208 in 1..=3000, Search 100..=350;

    // Internal iterative reductions: from this depth, a PV or cut node with no move from the table loses a ply.
    unguided_depth: 3 in 2..=1000, Search 2..=8;

    // Late move pruning: quiet moves are skipped after `(base + scale * depth * depth) / 16` moves, or twice as many
    // if the position is improving.
    lmp_base: 54 in 0..=4096, Search 30..=130;
    lmp_scale: 8 in 0..=4096, Search 6..=36;

    // Futility pruning: up to this depth, quiet moves are skipped if the evaluation is this far below alpha.
    futility_depth: 8 in 0..=32, Search 2..=10;
    futility_base: 63 in 0..=3000, Search 10..=150;
    futility_margin: 60 in 0..=1000, Search 25..=120;
    // Up to this depth, a capture is skipped if its victim leaves the score below alpha by the margin for each ply.
    futility_noisy_depth: 4 in 0..=32, Search 1..=8;
    futility_noisy_margin: 110 in 0..=1000, Search 50..=220;

    // History pruning: up to this depth, quiet moves are skipped once their history is below minus the margin for
    // each ply.
    history_pruning_depth: 4 in 0..=32, Search 1..=8;
    history_pruning_margin: 2875 in 0..=20000, Search 1000..=6000;

    // SEE pruning: up to this depth, a move is skipped if its static exchange loses more than a margin. That is
    // multiplied by the depth for captures, and by its square for quiet moves.
    exchange_depth: 7 in 0..=32, Search 4..=12;
    exchange_noisy_margin: 92 in 0..=1000, Search 40..=160;
    exchange_quiet_margin: 26 in 0..=1000, Search 8..=60;
    // A capture may lose more by this share of its history, in 1/1024.
    exchange_noisy_history: 18 in 0..=256, Search 0..=50;

    // Late move reductions, from this depth. In 1/256 ply, they are `base + scale * log2(depth) * log2(move number)`.
    lmr_depth: 3 in 2..=128, Search 2..=5;
    lmr_base: 255 in -1024..=1024, Search 50..=350;
    lmr_scale: 65 in 0..=256, Search 30..=85;
    // Less at a PV node.
    lmr_pv: 230 in 0..=1024, Search 50..=450;
    // Less where a principal variation has been.
    lmr_was_pv: 160 in 0..=1024, Search 0..=400;
    // Less for a move that gives check.
    lmr_check: 240 in 0..=1024, Search 50..=450;
    // Less for a capture or a promotion.
    lmr_noisy: 422 in 0..=20000, Search 100..=800;
    // Less for a move with a good history, and more for one with a bad history.
    lmr_history: 245 in 0..=2048, Search 80..=600;
    // Less for each pawn of the evaluation's correction.
    lmr_unrest: 248 in 0..=2048, Search 0..=600;
    // More at a cut node.
    lmr_cut_node: 360 in 0..=1024, Search 0..=512;
    // More if the position is not improving.
    lmr_not_improving: 190 in 0..=1024, Search 0..=350;
    // More for a quiet move if the table's move is a capture or a promotion.
    lmr_after_noisy: 183 in 0..=1024, Search 0..=400;
    // More if the replies to the moves before it have often cut off.
    lmr_easy_replies: 271 in 0..=1024, Search 0..=450;
    // The sixteenths of a reduction that futility and SEE pruning take off a quiet move's depth.
    lmr_in_margins: 12 in 0..=32, Search 0..=20;
    // The re-search is a ply deeper if the reduced search beat the best move by more than this.
    lmr_deeper_margin: 75 in 0..=1000, Search 20..=150;
    // The re-search is a ply shallower if the reduced search beat the best move by less than this.
    lmr_shallower_margin: 8 in 0..=1000, Search 0..=30;

    // Hindsight: a move that was reduced by this many plies gets one back if it has raised the evaluation.
    hindsight_deeper_plies: 3 in 1..=1000, Search 1..=5;
    // A move that was reduced by this many plies loses one more if it has lowered the evaluation by the margin.
    hindsight_shallower_plies: 1 in 1..=1000, Search 1..=4;
    hindsight_margin: 70 in 0..=3000, Search 10..=180;

    // Singular extensions: from this depth, with an entry that is at most so many plies shallower.
    singular_depth: 5 in 3..=128, Search 4..=9;
    singular_entry_depth: 3 in 0..=16, Search 1..=5;
    // The table's move is extended if all others fall short of it by this margin, in 1/16 for each ply.
    singular_margin: 22 in 1..=256, Search 10..=64;
    // It is extended twice if they fall short by this much more.
    singular_double_margin: 24 in 0..=3000, Search 10..=100;
    // A quiet one is extended three times if they fall short by this much.
    singular_triple_margin: 104 in 0..=3000, Search 40..=200;
    // Negative extensions: the plies that it loses if it is not singular, but scored beta.
    singular_rival_plies: 2 in 0..=3, Search 0..=3;
    // The plies that it loses at any other cut node.
    singular_cut_plies: 1 in 0..=3, Search 0..=3;

    // Quiescence skips a capture whose static exchange wins less than this.
    quiescence_exchange: 38 in -1000..=1000, Search -60..=100;
    // It also skips one whose exchange leaves the score this far below alpha.
    quiescence_futility: 357 in 0..=3000, Search 120..=480;
    // The most moves that it tries in a position.
    quiescence_moves: 3 in 1..=256, Search 1..=6;

    // Correction history: how fast it learns.
    correction_rate: 39 in 0..=256, Search 8..=96;
    // The centipawns that a full entry adds, by what it is kept for: pawns, a side's other pieces, the last two moves.
    correction_pawns: 65 in 0..=1000, Search 30..=200;
    correction_pieces: 86 in 0..=1000, Search 20..=160;
    correction_moves: 89 in 0..=1000, Search 20..=160;

    // Lazy evaluation: in quiescence, a network's glance stands if it is this far outside the window.
    glance_margin: 15 in -1000..=3000, Search -30..=80;
    // The margin grows by this share of the score, in 1/256.
    glance_share: 5 in 0..=256, Search 0..=32;

    // Aspiration windows: from this depth, the root starts with a window this far to each side of the last score.
    aspiration_depth: 3 in 2..=128, Search 2..=7;
    aspiration_window: 8 in 1..=3000, Search 8..=50;
    // The sixteenths by which the window widens after each miss.
    aspiration_growth: 10 in 1..=256, Search 4..=24;
    // The most plies that the root's search is shortened by, one for each time that it has failed high.
    aspiration_shortening: 2 in 0..=8, Search 0..=4;

    // Time management, in thousandths.
    // A move aims at these shares of the clock and of the increment.
    time_share: 40 in 1..=500, Search 20..=70;
    time_increment_share: 700 in 0..=1000, Search 400..=1000;
    // The hard limit, as a share of that aim.
    time_hard_factor: 4000 in 1000..=20000, Search 2000..=6000;
    // The share of the aim to use if all nodes went to the best move.
    time_when_sure: 650 in 100..=2000, Search 300..=1000;
    // The share to add if none did.
    time_for_doubt: 1100 in 0..=5000, Search 400..=2000;
    // The share to add for each centipawn that the score has just fallen.
    time_for_fall: 6 in 0..=100, Search 0..=15;
}
