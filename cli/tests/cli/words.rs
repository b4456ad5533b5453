//! Every word that users write takes effect or is refused.
