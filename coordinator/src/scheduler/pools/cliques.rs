//! Finds large sets of which every two members fit together.

/// Bit n stands for the nth member.
pub(super) type Set = u128;

pub(super) fn places(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(place)
    })
}

/// Grows a set from `first`, always by the member that leaves the most others to choose from. `fits` has for each member
/// those that it fits with.
pub(super) fn around(first: usize, fits: &[Set], most: u32) -> Set {
    let (mut chosen, mut left): (Set, Set) = (1 << first, fits[first]);
    while chosen.count_ones() < most
        && let Some(next) = places(left).min_by_key(|&place| (left & fits[place]).count_zeros())
    {
        chosen |= 1 << next;
        left &= fits[next];
    }
    chosen
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64;

    use super::*;

    #[test]
    fn all_in_a_set_fit_together_and_no_other_could_join_it() {
        let mut random = Pcg64::seed_from_u64(1);
        for count in [1, 2, 8, 16, 128] {
            let mut fits: Vec<Set> = vec![0; count];
            for (one, other) in (0..count).flat_map(|one| (0..one).map(move |other| (one, other))) {
                if random.random_bool(0.77) {
                    fits[one] |= 1 << other;
                    fits[other] |= 1 << one;
                }
            }
            for first in 0..count {
                let set = around(first, &fits, 6);
                let fits_the_rest = |place: usize| set & !(1 << place) & !fits[place] == 0;
                assert!(places(set).any(|place| place == first) && places(set).all(fits_the_rest));
                assert!(set.count_ones() == 6 || (0..count).filter(|&place| fits_the_rest(place)).eq(places(set)));
            }
        }
    }
}
