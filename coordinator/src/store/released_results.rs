//! Judges the results that a release stored by the rules of this build.
