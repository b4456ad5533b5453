//! Repositories as they really are.
