//! The study of the optimisers, and the simulated fleet.
