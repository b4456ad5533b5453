//! Trains and teaches the move predictor.
