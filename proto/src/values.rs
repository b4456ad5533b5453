//! The tuned values that a pair is played with.

use crate::{Pair, Values};

impl Pair {
    #[must_use]
    pub fn with_values(self, first: &[f64], second: &[f64]) -> Self {
        Self { first_values: Some(pack(first)), second_values: Some(pack(second)), ..self }
    }

    /// The first player's values, and the second's.
    pub fn values(&self) -> [Vec<f64>; 2] {
        [&self.first_values, &self.second_values].map(|values| values.as_ref().map(unpack).unwrap_or_default())
    }
}

fn pack(values: &[f64]) -> Values {
    if values.iter().all(|&value| f64::from(value as i32) == value) {
        Values { whole: values.iter().map(|&value| value as i32).collect(), real: Vec::new() }
    } else {
        Values { whole: Vec::new(), real: values.to_vec() }
    }
}

fn unpack(values: &Values) -> Vec<f64> {
    values.whole.iter().map(|&value| f64::from(value)).chain(values.real.iter().copied()).collect()
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;

    #[test]
    fn values_arrive_unchanged_and_small_whole_ones_take_a_byte() {
        for values in [vec![], vec![3.0, -2_147_483_648.0], vec![1.0, 0.1], vec![2_147_483_648.0]] {
            let bytes = Pair::default().with_values(&values, &[7.0]).encode_to_vec();
            assert_eq!(Pair::decode(&*bytes).unwrap().values(), [values, vec![7.0]]);
        }
        assert!(Pair::default().with_values(&[-25.0; 200], &[25.0; 200]).encoded_len() < 420);
    }
}
