//! How databases are reached, migrated and kept.
