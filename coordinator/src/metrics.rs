//! The figures that `/metrics` shows.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub(crate) struct Metrics {
    registry: Registry,
    pub is_leader: Gauge,
    pub workers: Gauge,
    pub queued_pairs: Gauge,
    pub open_pairs: Gauge,
    pub pairs: Counter,
    pub leases: Counter,
    pub database_errors: Counter,
    pub commit_seconds: Histogram,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let mut registry = Registry::with_prefix("opposition");
        let mut gauge = |name, help| {
            let gauge = Gauge::default();
            registry.register(name, help, gauge.clone());
            gauge
        };
        let is_leader = gauge("leader", "1 while this coordinator schedules, 0 while it stands by");
        let workers = gauge("workers", "Workers that are connected");
        let queued_pairs = gauge("queued_pairs", "Pairs that wait for a worker");
        let open_pairs =
            gauge("open_pairs", "Pairs that wait or are being played: the threads that could be kept busy");
        let mut counter = |name, help| {
            let counter = Counter::default();
            registry.register(name, help, counter.clone());
            counter
        };
        let pairs = counter("pairs", "Pairs counted");
        let leases = counter("leases", "Leases granted");
        let database_errors = counter("database_errors", "Times that scheduling began again after a database error");
        let commit_seconds = Histogram::new(exponential_buckets(0.001, 2.0, 14));
        registry.register("commit_seconds", "Time to commit one step of the scheduler", commit_seconds.clone());
        Self { registry, is_leader, workers, queued_pairs, open_pairs, pairs, leases, database_errors, commit_seconds }
    }

    pub(crate) fn render(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}
