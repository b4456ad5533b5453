use std::ops::{Add, AddAssign, Mul, Sub};

/// A middlegame and an endgame score in one integer, so that one instruction adds both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tapered(i64);

impl Tapered {
    pub(crate) const ZERO: Tapered = Tapered(0);

    pub(crate) const fn new(middlegame: i32, endgame: i32) -> Tapered {
        Tapered(((endgame as i64) << 32) + middlegame as i64)
    }

    pub(crate) const fn middlegame(self) -> i32 {
        self.0 as i32
    }

    pub(crate) const fn endgame(self) -> i32 {
        // Rounding returns what a negative middlegame score borrowed.
        ((self.0 + (1 << 31)) >> 32) as i32
    }
}

impl Add for Tapered {
    type Output = Tapered;

    fn add(self, other: Tapered) -> Tapered {
        Tapered(self.0 + other.0)
    }
}

impl AddAssign for Tapered {
    fn add_assign(&mut self, other: Tapered) {
        self.0 += other.0;
    }
}

impl Sub for Tapered {
    type Output = Tapered;

    fn sub(self, other: Tapered) -> Tapered {
        Tapered(self.0 - other.0)
    }
}

impl Mul<u32> for Tapered {
    type Output = Tapered;

    fn mul(self, count: u32) -> Tapered {
        Tapered(self.0 * i64::from(count))
    }
}
