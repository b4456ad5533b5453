//! Settings for one side, fixed games and round robins.
