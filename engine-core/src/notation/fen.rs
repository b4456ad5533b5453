//! Forsyth-Edwards notation.

use crate::{Bitboard, Board, Colour, Piece, Square, text::excerpt};

/// Why a text is not a legal position.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FenError {
    #[error("found {0} fields; a FEN has 6, or 4 without the move counters")]
    FieldCount(usize),
    #[error("`{0}` is not a board; write 8 ranks of 8 squares with the letters PNBRQK, digits and `/`")]
    Placement(String),
    #[error("`{0}` is not a side to move; write `w` or `b`")]
    Side(String),
    #[error("the castling rights `{0}` do not fit the kings and rooks; correct them, or write `-`")]
    Castling(String),
    #[error("`{0}` is not an en-passant square for the side to move; correct it, or write `-`")]
    EnPassant(String),
    #[error("`{0}` is not a move counter; write a number from 0 to 65535")]
    Counter(String),
    #[error("{0} has {1} kings; give each side one")]
    Kings(Colour, u32),
    #[error("{0} has more than 16 pieces or more than 8 pawns; remove some")]
    TooManyPieces(Colour),
    #[error("a pawn stands on {0}; keep pawns off the first and last ranks")]
    PawnOnBackRank(Square),
    #[error("{0} is in check but not to move; change the side to move or the position")]
    WaitingSideInCheck(Colour),
}

impl Board {
    /// Reads a FEN of six fields, or of four without the counters. Castling rights may be standard, Shredder or X-FEN.
    pub fn from_fen(fen: &str) -> Result<Board, FenError> {
        let fields: Vec<&str> = fen.split_whitespace().take(7).collect();
        let (halfmove_clock, fullmove_number) = match fields[..] {
            [_, _, _, _] => (0, 1),
            [_, _, _, _, clock, number] => (counter(clock)?, counter(number)?.max(1)),
            _ => return Err(FenError::FieldCount(fen.split_whitespace().count())),
        };
        let side = match fields[1] {
            "w" => Colour::White,
            "b" => Colour::Black,
            other => return Err(FenError::Side(excerpt(other))),
        };
        let mut board = Board::empty(side, halfmove_clock, fullmove_number);
        place_pieces(&mut board, fields[0]).ok_or_else(|| FenError::Placement(excerpt(fields[0])))?;
        check_pieces(&board)?;
        grant_castling(&mut board, fields[2]).ok_or_else(|| FenError::Castling(excerpt(fields[2])))?;
        grant_en_passant(&mut board, fields[3]).ok_or_else(|| FenError::EnPassant(excerpt(fields[3])))?;
        board.find_checks_and_pins();
        Ok(board)
    }

    /// Writes all six fields, with X-FEN castling rights, and an en-passant square only where the capture is legal.
    pub fn fen(&self) -> String {
        let ranks: Vec<String> = (0..8).rev().map(|rank| rank_text(self, rank)).collect();
        format!(
            "{} {} {} {} {} {}",
            ranks.join("/"),
            if self.side_to_move() == Colour::White { 'w' } else { 'b' },
            castling_text(self),
            self.en_passant().map_or("-".into(), |square| square.to_string()),
            self.halfmove_clock(),
            self.fullmove_number()
        )
    }
}

fn counter(text: &str) -> Result<u16, FenError> {
    text.parse().map_err(|_| FenError::Counter(excerpt(text)))
}

fn colour_of(letter: char) -> Colour {
    if letter.is_ascii_uppercase() { Colour::White } else { Colour::Black }
}

fn in_case_of(colour: Colour, letter: char) -> char {
    if colour == Colour::White { letter.to_ascii_uppercase() } else { letter.to_ascii_lowercase() }
}

fn place_pieces(board: &mut Board, placement: &str) -> Option<()> {
    let mut rows = placement.split('/');
    for rank in (0..8).rev() {
        let mut file = 0;
        for letter in rows.next()?.chars() {
            if file >= 8 {
                return None;
            } else if let '1'..='8' = letter {
                file += letter as u8 - b'0';
            } else {
                board.toggle(colour_of(letter), Piece::from_letter(letter)?, Square::new(file, rank));
                file += 1;
            }
        }
        if file != 8 {
            return None;
        }
    }
    rows.next().is_none().then_some(())
}

pub(crate) fn check_pieces(board: &Board) -> Result<(), FenError> {
    for colour in Colour::ALL {
        let kings = board.pieces(colour, Piece::King).count();
        if kings != 1 {
            return Err(FenError::Kings(colour, kings));
        }
        if board.by_colour(colour).count() > 16 || board.pieces(colour, Piece::Pawn).count() > 8 {
            return Err(FenError::TooManyPieces(colour));
        }
    }
    let stranded = board.by_piece(Piece::Pawn) & (Bitboard::rank(0) | Bitboard::rank(7));
    if stranded.any() {
        return Err(FenError::PawnOnBackRank(stranded.lowest()));
    }
    let us = board.side_to_move();
    if board.is_attacked(us, board.king(!us), board.occupied()) {
        return Err(FenError::WaitingSideInCheck(!us));
    }
    Ok(())
}

/// The rook that `K` or `Q` stands for.
fn outermost_rook(board: &Board, colour: Colour, kingside: bool) -> Option<Square> {
    let rooks = board.pieces(colour, Piece::Rook) & Bitboard::relative_rank(colour, 0);
    let on_wing = rooks.into_iter().filter(|&rook| (rook > board.king(colour)) == kingside);
    if kingside { on_wing.max() } else { on_wing.min() }
}

fn grant_castling(board: &mut Board, rights: &str) -> Option<()> {
    if rights == "-" {
        return Some(());
    }
    for letter in rights.chars() {
        let colour = colour_of(letter);
        let king = board.king(colour);
        let rook = match letter.to_ascii_lowercase() {
            'k' => outermost_rook(board, colour, true)?,
            'q' => outermost_rook(board, colour, false)?,
            file @ 'a'..='h' => Square::new(file as u8 - b'a', king.rank()),
            _ => return None,
        };
        let mut granted = (board.castling_rooks() & board.by_colour(colour)).into_iter();
        if king.relative_to(colour).rank() != 0
            || !board.pieces(colour, Piece::Rook).contains(rook)
            || granted.any(|other| (other > king) == (rook > king))
        {
            return None;
        }
        board.toggle_castling(rook);
    }
    Some(())
}

fn grant_en_passant(board: &mut Board, name: &str) -> Option<()> {
    if name == "-" {
        return Some(());
    }
    let us = board.side_to_move();
    let square = Square::parse(name).filter(|square| square.relative_to(us).rank() == 5)?;
    if board.pieces(!us, Piece::Pawn).contains(square.forward(!us)) && !board.occupied().contains(square) {
        board.offer_en_passant(square);
    }
    Some(())
}

fn rank_text(board: &Board, rank: u8) -> String {
    let mut text = String::new();
    let mut gap = 0;
    for square in Bitboard::rank(rank) {
        if let Some((colour, piece)) = board.colour_on(square).zip(board.piece_on(square)) {
            text.extend((gap > 0).then_some(char::from(b'0' + gap)));
            text.push(in_case_of(colour, piece.letter()));
            gap = 0;
        } else {
            gap += 1;
        }
    }
    text.extend((gap > 0).then_some(char::from(b'0' + gap)));
    text
}

fn castling_text(board: &Board) -> String {
    let mut text = String::new();
    for colour in Colour::ALL {
        for (kingside, usual) in [(true, 'k'), (false, 'q')] {
            let mut rooks = (board.castling_rooks() & board.by_colour(colour)).into_iter();
            if let Some(rook) = rooks.find(|&rook| (rook > board.king(colour)) == kingside) {
                let is_outermost = outermost_rook(board, colour, kingside) == Some(rook);
                text.push(in_case_of(colour, if is_outermost { usual } else { rook.file_letter() }));
            }
        }
    }
    if text.is_empty() { "-".into() } else { text }
}
