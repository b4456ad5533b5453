//! The gRPC protocol between coordinator, workers and commands.
