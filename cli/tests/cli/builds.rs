//! The two sides of a test are built alike, and their benches are read rightly.
