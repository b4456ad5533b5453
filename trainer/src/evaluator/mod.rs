//! Labels positions and trains the evaluator.
