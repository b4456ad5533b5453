//! The mixture-of-experts evaluator.
