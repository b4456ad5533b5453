//! What `apply` writes into an engine's source.
