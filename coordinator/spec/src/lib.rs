//! What users write, turned into the checked definition of a run.
