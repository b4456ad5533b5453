//! No run waits for ever.
