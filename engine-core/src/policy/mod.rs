//! The move predictor.
