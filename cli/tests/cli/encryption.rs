//! A fleet is encrypted with nothing to set up.
