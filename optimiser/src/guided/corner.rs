//! A corner of the frame: for each parameter, one bit that says on which side of the centre it lies.

use serde::{Deserialize, Serialize};

use crate::random::Random;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Corner(Vec<u64>);

impl Corner {
    pub(crate) fn random(parameters: usize, random: &mut Random) -> Self {
        Self((0..parameters.div_ceil(64)).map(|_| random.bits()).collect())
    }

    /// The corner that lies above the centre wherever `direction` is positive.
    pub(crate) fn towards(direction: &[f64]) -> Self {
        let word = |steps: &[f64]| steps.iter().rev().fold(0, |bits, &step| bits << 1 | u64::from(step > 0.0));
        Self(direction.chunks(64).map(word).collect())
    }

    pub(crate) fn is_above(&self, parameter: usize) -> bool {
        self.0[parameter / 64] >> (parameter % 64) & 1 == 1
    }

    pub(crate) fn sign(&self, parameter: usize) -> f64 {
        if self.is_above(parameter) { 1.0 } else { -1.0 }
    }

    pub(crate) fn opposite(&self) -> Self {
        Self(self.0.iter().map(|word| !word).collect())
    }

    /// DE/rand/1/bin, rounded to the nearest corner, and then opposed in a random quarter of its coordinates.
    ///
    /// Without that partial opposition the same directions are played again and again, and the model credits their
    /// effect to every parameter in them.
    pub(crate) fn trial(&self, [base, plus, minus]: [&Self; 3], random: &mut Random) -> Self {
        let word = |i: usize| {
            // With F above a half, the difference decides wherever there is one.
            let differing = plus.0[i] ^ minus.0[i];
            let mutant = differing & plus.0[i] | !differing & base.0[i];
            let inherited = random.bits() & random.bits() & random.bits();
            let opposed = random.bits() & random.bits();
            (inherited & self.0[i] | !inherited & mutant) ^ opposed
        };
        Self((0..self.0.len()).map(word).collect())
    }
}
