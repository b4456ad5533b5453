//! The hash by which two plays of a pair are compared.

use opposition_core::Game;

/// FNV-1a over the moves. Workers compare it, so it must never change.
pub(super) struct Digest(pub u64);

impl Default for Digest {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Digest {
    pub(crate) fn add(&mut self, game: &Game) {
        // No move is 0, so that marks the end of a game.
        for byte in game.moves().iter().map(|played| played.to_bits()).chain([0]).flat_map(u16::to_le_bytes) {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        }
    }
}
