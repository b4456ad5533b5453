//! Has the pairs of a quarantined worker played again, in every match and verification that counted them.
