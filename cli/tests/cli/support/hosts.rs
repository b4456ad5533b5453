//! Two network namespaces joined by a link, apart from this machine's own network.

use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

pub(crate) struct TwoHosts([String; 2]);

impl TwoHosts {
    pub(crate) const FIRST_ADDRESS: &str = "192.0.2.1";
    /// The name of the link, on both hosts.
    pub(crate) const LINK: &str = "wire";

    /// `None` where this account may not make namespaces.
    pub(crate) fn create() -> Option<Self> {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let number = MADE.fetch_add(1, Ordering::Relaxed);
        let hosts = Self(["a", "b"].map(|side| format!("opposition-{}-{number}{side}", std::process::id())));
        let ([a, b], link) = (&hosts.0, Self::LINK);
        let steps = [
            format!("netns add {a}"),
            format!("netns add {b}"),
            format!("-n {a} link add {link} type veth peer name {link} netns {b}"),
            format!("-n {a} address add {}/24 dev {link}", Self::FIRST_ADDRESS),
            format!("-n {b} address add 192.0.2.2/24 dev {link}"),
            format!("-n {a} link set lo up"),
            format!("-n {a} link set {link} up"),
            format!("-n {b} link set {link} up"),
        ];
        steps.iter().all(|step| ip(step)).then_some(hosts)
    }

    /// The words that run a command on host 0 or 1.
    pub(crate) fn prefix(&self, host: usize) -> Vec<String> {
        ["ip", "netns", "exec", &self.0[host]].map(str::to_owned).into()
    }
}

impl Drop for TwoHosts {
    fn drop(&mut self) {
        for name in &self.0 {
            ip(&format!("netns delete {name}"));
        }
    }
}

fn ip(arguments: &str) -> bool {
    Command::new("ip").args(arguments.split(' ')).output().is_ok_and(|output| output.status.success())
}
