//! Chess rules, notation, search and evaluation.
