//! Labels positions and trains networks.
