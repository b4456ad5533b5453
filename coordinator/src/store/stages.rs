//! Moves a test from stage to stage, in the transaction that changes one of them.
