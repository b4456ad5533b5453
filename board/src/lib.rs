//! The board page and its server.
