//! A position to search, with its window.

use crate::Board;

/// Reductions are reckoned in this many parts of a ply.
pub(crate) const PLY: i32 = 256;

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub board: &'a Board,
    pub alpha: i32,
    pub beta: i32,
    pub depth: i32,
    pub ply: usize,
    /// Whether an exact score and a variation are wanted.
    pub is_pv: bool,
    /// Whether a cutoff is expected.
    pub is_cut: bool,
}

impl Node<'_> {
    /// The child that only tests whether a move scores more than `bar`.
    #[inline]
    pub(crate) fn null_window<'b>(&self, board: &'b Board, bar: i32, depth: i32, is_cut: bool) -> Node<'b> {
        Node { board, alpha: -bar - 1, beta: -bar, depth, ply: self.ply + 1, is_pv: false, is_cut }
    }
}
