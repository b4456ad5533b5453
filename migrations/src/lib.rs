//! The database schema and its public views.
