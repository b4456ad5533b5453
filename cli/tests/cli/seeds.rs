//! A new run is new evidence.
