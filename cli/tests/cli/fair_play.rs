//! Both sides play under the same conditions.
