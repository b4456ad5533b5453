//! Plays pairs of games between engines, and builds and checks the engines.
