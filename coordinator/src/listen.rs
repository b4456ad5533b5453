//! Listening sockets, which tell callers that speak TLS from those that do not.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

pub(crate) use opposition_proto::tls_provider;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_stream::wrappers::ReceiverStream;
use tokio_stream::{Stream, StreamExt};

/// The usual 128 drops connections when a whole fleet reconnects.
const BACKLOG: u32 = 4096;
const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
/// The first byte that a TLS client sends. No HTTP request begins with it.
const TLS_HANDSHAKE: u8 = 22;

/// Where to listen, and whether the user has asked for no encryption there.
#[derive(Clone, Copy, Debug)]
pub struct ListenAddress {
    pub socket: SocketAddr,
    /// It was written with `http://`.
    pub is_plain: bool,
}

impl From<SocketAddr> for ListenAddress {
    fn from(socket: SocketAddr) -> Self {
        Self { socket, is_plain: false }
    }
}

impl ListenAddress {
    pub fn is_loopback(self) -> bool {
        self.socket.ip().to_canonical().is_loopback()
    }
}

pub(crate) struct Listener {
    socket: TcpListener,
    /// With the port that it got.
    pub address: ListenAddress,
}

impl Listener {
    pub(crate) fn bind(address: ListenAddress) -> io::Result<Self> {
        let socket = if address.socket.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // A restarted coordinator must get its port back at once. On Windows the option means something else.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address.socket)?;
        let socket = socket.listen(BACKLOG)?;
        Ok(Self { address: ListenAddress { socket: socket.local_addr()?, ..address }, socket })
    }

    /// The plain connections, the encrypted ones, and the task that brings both. Without `tls`, all count as plain.
    pub(crate) fn split(
        self,
        tls: Option<TlsAcceptor>,
    ) -> (Connections<TcpStream>, Connections<TlsStream<TcpStream>>, impl Future<Output = ()> + use<>) {
        let (to_plain, plain) = Connections::channel(self.address.socket);
        let (to_encrypted, encrypted) = Connections::channel(self.address.socket);
        let task = async move {
            // Each caller is greeted in a task of its own, so that a silent one holds up nobody.
            let mut greetings = JoinSet::new();
            loop {
                let (connection, peer) = self.accept().await;
                let (tls, to_plain, to_encrypted) = (tls.clone(), to_plain.clone(), to_encrypted.clone());
                greetings.spawn(tokio::time::timeout(HANDSHAKE_TIME, async move {
                    match tls {
                        Some(tls) if speaks_tls(&connection).await => {
                            to_encrypted.send((tls.accept(connection).await.ok()?, peer)).await.ok()
                        }
                        _ => to_plain.send((connection, peer)).await.ok(),
                    }
                }));
                while greetings.try_join_next().is_some() {}
            }
        };
        (plain, encrypted, task)
    }

    /// The next connection, however long that takes.
    async fn accept(&self) -> (TcpStream, SocketAddr) {
        loop {
            match self.socket.accept().await {
                Ok((connection, peer)) => {
                    // This fails only for a connection that is closed already.
                    let _ = connection.set_nodelay(true);
                    return (connection, peer);
                }
                Err(error) => {
                    // Most likely out of file descriptors, and trying again at once would spin.
                    tracing::warn!("cannot accept a connection: {error}");
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            }
        }
    }
}

async fn speaks_tls(connection: &TcpStream) -> bool {
    let mut first = [0];
    connection.peek(&mut first).await.is_ok() && first == [TLS_HANDSHAKE]
}

/// A listener's connections of one kind, each with its peer.
pub(crate) struct Connections<Io> {
    waiting: mpsc::Receiver<(Io, SocketAddr)>,
    address: SocketAddr,
}

impl<Io> Connections<Io> {
    fn channel(address: SocketAddr) -> (mpsc::Sender<(Io, SocketAddr)>, Self) {
        let (sender, waiting) = mpsc::channel(BACKLOG as usize);
        (sender, Self { waiting, address })
    }

    pub(crate) fn into_stream(self) -> impl Stream<Item = io::Result<Io>> {
        ReceiverStream::new(self.waiting).map(|(connection, _)| Ok(connection))
    }
}

impl<Io: AsyncRead + AsyncWrite + Unpin + Send + 'static> axum::serve::Listener for Connections<Io> {
    type Io = Io;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Io, SocketAddr) {
        match self.waiting.recv().await {
            Some(connection) => connection,
            // The coordinator is shutting down.
            None => std::future::pending().await,
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}
