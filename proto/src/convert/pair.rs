//! The pairs that a worker is asked to play.

use opposition_model::{self as model, MatchupId, Opening};
use prost::Message;

use super::Malformed;
use crate::{Batch, GeneratedOpening, Pair, Values, pair};

impl From<&model::Pair> for Pair {
    fn from(asked: &model::Pair) -> Self {
        let opening = match asked.opening {
            Opening::Fen(ref fen) => pair::Opening::Fen(fen.clone()),
            Opening::Generated { seed, index } => pair::Opening::Generated(GeneratedOpening { seed, index }),
        };
        let [first_values, second_values] = asked.values.each_ref().map(|values| pack(values));
        Self { number: asked.number, opening: Some(opening), first_values, second_values, keep_moves: asked.keep_moves }
    }
}

/// An encoded pair does not name its matchup.
pub fn read_pair(bytes: &[u8], matchup: MatchupId) -> Result<model::Pair, Malformed> {
    let Pair { number, opening, first_values, second_values, keep_moves } = Pair::decode(bytes)?;
    let opening = match opening {
        Some(pair::Opening::Fen(fen)) => Opening::Fen(fen),
        Some(pair::Opening::Generated(GeneratedOpening { seed, index })) => Opening::Generated { seed, index },
        None => return Err(Malformed(format!("pair {number} has no opening"))),
    };
    let values = [first_values, second_values].map(|values| values.map(unpack).unwrap_or_default());
    Ok(model::Pair { number, matchup, opening, values, keep_moves })
}

impl Batch {
    pub fn matchup_id(&self) -> MatchupId {
        MatchupId(self.matchup as usize)
    }

    pub fn read_pairs(&self) -> Result<Vec<model::Pair>, Malformed> {
        self.pairs.iter().map(|bytes| read_pair(bytes, self.matchup_id())).collect()
    }
}

fn pack(values: &[f64]) -> Option<Values> {
    if values.is_empty() {
        None
    } else if values.iter().all(|&value| f64::from(value as i32) == value) {
        Some(Values { whole: values.iter().map(|&value| value as i32).collect(), real: Vec::new() })
    } else {
        Some(Values { whole: Vec::new(), real: values.to_vec() })
    }
}

fn unpack(values: Values) -> Vec<f64> {
    values.whole.into_iter().map(f64::from).chain(values.real).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pair_with(values: [Vec<f64>; 2]) -> model::Pair {
        model::Pair { values, ..model::Pair::new(3, Opening::Generated { seed: 1, index: 2 }) }
    }

    #[test]
    fn values_arrive_unchanged_and_small_whole_ones_take_a_byte() {
        for values in [vec![], vec![3.0, -2_147_483_648.0], vec![1.0, 0.1], vec![2_147_483_648.0]] {
            let pair = pair_with([values, vec![7.0]]);
            assert_eq!(read_pair(&Pair::from(&pair).encode_to_vec(), pair.matchup), Ok(pair));
        }
        assert!(Pair::from(&pair_with([vec![-25.0; 200], vec![25.0; 200]])).encoded_len() < 430);
    }
}
