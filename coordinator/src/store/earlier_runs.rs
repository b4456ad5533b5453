//! Finds the runs whose openings a new one should avoid.
