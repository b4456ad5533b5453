//! Ctrl-C and SIGTERM: the first asks for a clean stop, the second for a quick one.

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use crate::output::UNHEARD;

#[derive(Clone, Default)]
pub(crate) struct Signals {
    pub first: CancellationToken,
    pub second: CancellationToken,
}

impl Signals {
    /// From now on these signals no longer end the process by themselves. A closed standard error counts as the first.
    pub(crate) fn listen() -> Result<Self> {
        let signals = Self { first: UNHEARD.child_token(), second: CancellationToken::new() };
        let (tokens, mut source) = ([signals.first.clone(), signals.second.clone()], Source::new()?);
        tokio::spawn(async move {
            for token in tokens {
                source.next().await;
                token.cancel();
            }
            // Whatever still holds things up, the database is safe against a sudden end.
            source.next().await;
            std::process::exit(1);
        });
        Ok(signals)
    }
}

#[cfg(unix)]
struct Source([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Source {
    fn new() -> Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Source(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Source {
    fn new() -> Result<Self> {
        Ok(Self(tokio::signal::windows::ctrl_c()?))
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
