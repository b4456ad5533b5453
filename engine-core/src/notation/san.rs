//! Standard algebraic notation.

use crate::{Bitboard, Board, Move, Piece, Square, attacks};

impl Board {
    /// Writes a legal move such as `Nbd7`, `exd8=Q+` or `O-O`.
    pub fn san(&self, mv: Move) -> String {
        let mut text = String::new();
        let piece = self.mover(mv);
        if mv.is_castling() {
            text.push_str(if mv.to() > mv.from() { "O-O" } else { "O-O-O" });
        } else {
            if piece != Piece::Pawn {
                text.push(piece.letter());
                self.disambiguate(mv, &mut text);
            } else if mv.is_capture() {
                text.push(mv.from().file_letter());
            }
            if mv.is_capture() {
                text.push('x');
            }
            text.extend([mv.to().file_letter(), mv.to().rank_digit()]);
            if let Some(promoted) = mv.promotion() {
                text.extend(['=', promoted.letter()]);
            }
        }
        let next = self.play(mv);
        if next.in_check() {
            text.push(if next.count_legal_moves() == 0 { '#' } else { '+' });
        }
        text
    }

    fn disambiguate(&self, mv: Move, text: &mut String) {
        let from = mv.from();
        let mut rivals = Bitboard::EMPTY;
        for other in self.pieces(self.side_to_move(), self.mover(mv)) ^ from.bitboard() {
            if self.find_move(other, mv.to(), None).is_some() {
                rivals |= other.bitboard();
            }
        }
        let shares_file = (rivals & Bitboard::file(from.file())).any();
        let shares_rank = (rivals & Bitboard::rank(from.rank())).any();
        if rivals.any() && (shares_rank || !shares_file) {
            text.push(from.file_letter());
        }
        if shares_file {
            text.push(from.rank_digit());
        }
    }

    /// Reads a legal, unambiguous move. Common deviations are accepted: `0-0`, `e8Q`, `Ng1-f3`, `g1f3`, `e4!?`.
    pub fn parse_san(&self, text: &str) -> Option<Move> {
        let text = text.trim_end_matches(['+', '#', '!', '?']);
        match text.strip_suffix("e.p.").unwrap_or(text).as_bytes() {
            b"O-O" | b"0-0" | b"o-o" => self.castling_move(true),
            b"O-O-O" | b"0-0-0" | b"o-o-o" => self.castling_move(false),
            text => self.ordinary_move(text),
        }
    }

    fn castling_move(&self, kingside: bool) -> Option<Move> {
        let us = self.side_to_move();
        let king = self.king(us);
        let rook = (self.castling_rooks() & self.by_colour(us)).into_iter().find(|&rook| (rook > king) == kingside)?;
        self.find_move(king, rook, None)
    }

    fn ordinary_move(&self, text: &[u8]) -> Option<Move> {
        let (text, promotion) = match text {
            [rest @ .., b'=', letter] | [rest @ .., letter @ b'A'..=b'z'] => {
                (rest, Some(Piece::from_letter((*letter).into())?))
            }
            _ => (text, None),
        };
        let [origin @ .., file @ b'a'..=b'h', rank @ b'1'..=b'8'] = text else { return None };
        let to = Square::new(file - b'a', rank - b'1');
        let origin = if let [rest @ .., b'x' | b'-' | b':'] = origin { rest } else { origin };
        let (piece, origin) = match origin {
            [letter @ b'A'..=b'Z', rest @ ..] => (Some(Piece::from_letter((*letter).into())?), rest),
            _ => (None, origin),
        };
        let is_pawn = matches!(piece, None | Some(Piece::Pawn));
        let candidates = match *origin {
            [] if is_pawn => Bitboard::file(to.file()),
            [] => Bitboard::ALL,
            [file @ b'a'..=b'h'] => Bitboard::file(file - b'a'),
            [rank @ b'1'..=b'8'] => Bitboard::rank(rank - b'1'),
            [file @ b'a'..=b'h', rank @ b'1'..=b'8'] => {
                let from = Square::new(file - b'a', rank - b'1');
                if piece.is_none() {
                    return self.find_coordinate_move(from, to, promotion);
                }
                from.bitboard()
            }
            _ => return None,
        };

        let (us, piece) = (self.side_to_move(), piece.unwrap_or(Piece::Pawn));
        let in_reach = if is_pawn { Bitboard::ALL } else { attacks::of(us, piece, to, self.occupied()) };
        let mut moves = (candidates & in_reach & self.pieces(us, piece))
            .into_iter()
            .filter_map(|from| self.find_move(from, to, promotion).filter(|mv| !mv.is_castling()));
        moves.next().filter(|_| moves.next().is_none())
    }
}
