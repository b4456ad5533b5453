//! Optimisers and match statistics, free of I/O, clocks and chess.
