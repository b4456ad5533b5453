//! What makes a test pass.
