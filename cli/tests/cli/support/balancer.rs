//! A balancer as Kubernetes has one: a new connection goes to the coordinator that is ready, and an old one stays.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::Coordinator;

#[derive(Clone)]
pub(crate) struct Balancer {
    pub address: String,
    /// The gRPC and the HTTP address of each coordinator.
    targets: Arc<Mutex<Vec<(String, String)>>>,
    connections: Arc<Mutex<Vec<TcpStream>>>,
}

impl Balancer {
    pub(crate) fn start(coordinators: &[Coordinator]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let balancer = Self { address, targets: Arc::default(), connections: Arc::default() };
        balancer.serve(coordinators);
        let carrier = balancer.clone();
        std::thread::spawn(move || listener.incoming().flatten().for_each(|near| carrier.carry(&near)));
        balancer
    }

    pub(crate) fn serve(&self, coordinators: &[Coordinator]) {
        let addresses = |coordinator: &Coordinator| (coordinator.address.clone(), coordinator.http.clone());
        *self.targets.lock().unwrap() = coordinators.iter().map(addresses).collect();
    }

    pub(crate) fn cut_connections(&self) {
        for connection in self.connections.lock().unwrap().drain(..) {
            let _ = connection.shutdown(Shutdown::Both);
        }
    }

    fn carry(&self, near: &TcpStream) {
        let targets = self.targets.lock().unwrap().clone();
        let Some((target, _)) = targets.iter().find(|(_, http)| is_ready(http)) else { return };
        let Ok(far) = TcpStream::connect(target) else { return };
        for (from, to) in [(near, &far), (&far, near)] {
            let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
            let _ = to.set_nodelay(true);
            std::thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
        }
        self.connections.lock().unwrap().push(far);
    }
}

/// A coordinator that is dead or frozen is not.
pub(crate) fn is_ready(http: &str) -> bool {
    let probe = || {
        let mut stream = TcpStream::connect(http)?;
        stream.set_read_timeout(Some(Duration::from_secs(2)))?;
        stream.write_all(format!("GET /readyz HTTP/1.1\r\nHost: {http}\r\n\r\n").as_bytes())?;
        let mut start = [0; 12];
        stream.read_exact(&mut start).map(|()| start.ends_with(b"200"))
    };
    probe().unwrap_or(false)
}
