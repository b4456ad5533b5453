//! Leases game pairs, plays them and reports the results.
