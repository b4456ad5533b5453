//! Which two commits a test plays.
