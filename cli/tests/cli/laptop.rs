//! A laptop plays its queue.
