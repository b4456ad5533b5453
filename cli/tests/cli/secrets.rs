//! Secrets stay where they were put.
