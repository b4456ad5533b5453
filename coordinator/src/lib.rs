//! Specs, runs, leases and the store behind the gRPC services.
