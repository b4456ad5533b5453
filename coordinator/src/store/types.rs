//! How our numbers travel to and from PostgreSQL, which has no unsigned type.

use opposition_model::MatchupId;
use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::{PgArgumentBuffer, PgHasArrayType, PgTypeInfo, PgValueRef};
use sqlx::{Decode, Encode, Postgres, Type};

use crate::scheduler::{LeaseId, RunId, WorkerId};

/// A count, or the number of a pair, as a `bigint`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Count(pub u64);

impl From<Count> for u64 {
    fn from(count: Count) -> Self {
        count.0
    }
}

/// Stores the 64 bits of each type as a `bigint`. Random ids use all of them, and so may look negative there.
macro_rules! stored_as_bigint {
    ($($name:ident),*) => {$(
        impl Type<Postgres> for $name {
            fn type_info() -> PgTypeInfo {
                <i64 as Type<Postgres>>::type_info()
            }
        }

        impl PgHasArrayType for $name {
            fn array_type_info() -> PgTypeInfo {
                i64::array_type_info()
            }
        }

        impl Encode<'_, Postgres> for $name {
            fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
                <i64 as Encode<Postgres>>::encode(self.0.cast_signed(), buffer)
            }
        }

        impl Decode<'_, Postgres> for $name {
            fn decode(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
                Ok(Self(<i64 as Decode<Postgres>>::decode(value)?.cast_unsigned()))
            }
        }
    )*};
}

stored_as_bigint!(Count, RunId, WorkerId, LeaseId);

/// The column `limit_index`. A run has only a few matchups.
pub(super) fn limit_index(matchup: MatchupId) -> i16 {
    matchup.0 as i16
}

pub(super) fn matchup_id(limit_index: i16) -> MatchupId {
    MatchupId(limit_index as usize)
}

/// The values of one column, for a statement that takes many rows through `unnest`.
pub(super) fn column<'a, R: 'a, T>(rows: impl IntoIterator<Item = &'a R>, value: impl Fn(&'a R) -> T) -> Vec<T> {
    rows.into_iter().map(value).collect()
}

/// An array of counts as the store holds it. Missing cells are zero.
pub(super) fn counts<const N: usize>(stored: &[Count]) -> [u64; N] {
    std::array::from_fn(|index| stored.get(index).map_or(0, |count| count.0))
}
