//! The bytes in which the database holds pairs, results and offers.
//!
//! A result takes two columns, so that its moves can be dropped or kept apart from its details.

use opposition_model::{self as model, Offer};
use prost::Message;

pub use crate::convert::read_pair;
use crate::convert::{bare_result, details_of, details_with_limits};
use crate::{JoinRequest, Malformed, Pair, PairDetails, PairResult};

/// Also its form in a [`Batch`](crate::Batch). It leaves out the pair's matchup.
pub fn pair_bytes(pair: &model::Pair) -> Vec<u8> {
    Pair::from(pair).encode_to_vec()
}

/// The games of a result, with any moves.
pub fn result_bytes(result: &model::PairResult) -> Vec<u8> {
    bare_result(result).encode_to_vec()
}

/// All the rest of it, if there is any. With a fault this is the whole result; see [`read_faulty_result`].
pub fn details_bytes(result: &model::PairResult) -> Option<Vec<u8>> {
    let faulty_pair = result.has_fault().then(|| result_bytes(result));
    Some(PairDetails { faulty_pair, ..details_of(result)? }.encode_to_vec())
}

/// Of its details only the played limits, which is all that its PGN needs.
pub fn limits_bytes(result: &model::PairResult) -> Option<Vec<u8>> {
    Some(details_with_limits(result.played_limits?).encode_to_vec())
}

/// `details` come from [`details_bytes`] or [`limits_bytes`].
pub fn read_result(result: &[u8], details: Option<&[u8]>) -> Result<model::PairResult, Malformed> {
    let details = details.map(PairDetails::decode).transpose()?;
    let with_all_moves = details.as_ref().and_then(|details| details.faulty_pair.as_deref());
    let result = PairResult::decode(with_all_moves.unwrap_or(result))?;
    PairResult { details, ..result }.try_into()
}

/// A result that has a fault, from its [`details_bytes`] alone.
pub fn read_faulty_result(details: &[u8]) -> Result<model::PairResult, Malformed> {
    read_result(&[], Some(details))
}

pub fn offer_bytes(offer: &Offer) -> Vec<u8> {
    JoinRequest::from(offer).encode_to_vec()
}

pub fn read_offer(bytes: &[u8]) -> Result<Offer, Malformed> {
    JoinRequest::decode(bytes)?.try_into()
}
