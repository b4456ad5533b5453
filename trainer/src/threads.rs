//! Shares jobs out among threads. Results come back in the order of the jobs, so timing never changes a network.

use std::thread::{self, Builder};
use std::{io, panic};

use opposition_core::Searcher;

use crate::Error;

/// Does each job on a thread of its own, the first on this one.
pub(crate) fn in_parallel<J: Send, R: Send>(jobs: impl IntoIterator<Item = J>, work: impl Fn(J) -> R + Sync) -> Vec<R> {
    let mut jobs = jobs.into_iter();
    let first_job = jobs.next();
    let done = fan_out(Builder::new, jobs, &work, || first_job.map(&work));
    let (others, first) = done.expect("the system refused a thread");
    first.into_iter().chain(others).collect()
}

/// Does each job on a thread whose stack is deep enough for a search. This thread does `meanwhile`.
pub(crate) fn search_in_parallel<J: Send, R: Send, M>(
    jobs: impl IntoIterator<Item = J>,
    work: impl Fn(J) -> R + Sync,
    meanwhile: impl FnOnce() -> M,
) -> Result<(Vec<R>, M), Error> {
    fan_out(|| Builder::new().stack_size(Searcher::STACK_BYTES), jobs, &work, meanwhile)
        .map_err(|cause| Error::Failed(format!("cannot start a thread: {cause}; ask for fewer")))
}

fn fan_out<J: Send, R: Send, M>(
    builder: fn() -> Builder,
    jobs: impl IntoIterator<Item = J>,
    work: &(impl Fn(J) -> R + Sync),
    meanwhile: impl FnOnce() -> M,
) -> io::Result<(Vec<R>, M)> {
    thread::scope(move |scope| {
        let started = jobs.into_iter().map(|job| builder().spawn_scoped(scope, move || work(job)));
        let threads: Vec<_> = started.collect::<io::Result<_>>()?;
        let own_result = meanwhile();
        let joined = threads.into_iter().map(|thread| thread.join().unwrap_or_else(|why| panic::resume_unwind(why)));
        Ok((joined.collect(), own_result))
    })
}
