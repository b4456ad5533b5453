//! `bench games`: a tune's games once more, with no coordinator, database or gRPC around them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use opposition_coordinator::offline::OfflineRun;
use opposition_model::{MatchupId, Pair};
use opposition_play::{LocalFiles, PairPlayer};

/// How long `threads` take to play the pairs of `run`, a tune of the built-in engine in which they had these `scores`.
pub fn time(mut run: OfflineRun, scores: &[u8], threads: usize) -> Result<Duration> {
    let pairs = same_pairs(&mut run, scores)?;
    let matchup = run.run().matchup(MatchupId::FIRST);
    let next = AtomicUsize::new(0);
    let play = || {
        let mut player = PairPlayer::new(&matchup, &LocalFiles::default())?;
        while let Some((pair, score)) = pairs.get(next.fetch_add(1, Ordering::Relaxed)) {
            ensure!(player.play(pair)?.score() == *score, "the bare loop did not play the tune's games");
        }
        Ok(())
    };
    let started = Instant::now();
    std::thread::scope(|scope| {
        let players: Vec<_> = (0..threads).map(|_| scope.spawn(play)).collect();
        players.into_iter().try_for_each(|player| player.join().expect("playing does not panic"))
    })?;
    Ok(started.elapsed())
}

/// The tune's pairs with their scores, found again by telling its plan the same results.
fn same_pairs(run: &mut OfflineRun, scores: &[u8]) -> Result<Vec<(Pair, u8)>> {
    let mut pairs = Vec::new();
    run.play_out(|pair| -> Result<u8> {
        let score = *scores.get(pairs.len()).context("fewer pairs were played than asked")?;
        pairs.push((pair.clone(), score));
        Ok(score)
    })?;
    ensure!(pairs.len() == scores.len(), "more pairs were played than asked");
    Ok(pairs)
}
