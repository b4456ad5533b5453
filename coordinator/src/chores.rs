//! What a coordinator does now and then, without being asked.

use std::time::Duration;

use crate::app::App;
use crate::leader::Leadership;

const TOKEN_REFRESH: Duration = Duration::from_secs(1);
const BACKLOG_POLL: Duration = Duration::from_secs(2);
/// A database that has vanished sends no error, and must not hold up a chore for good.
const CHORE_TIMEOUT: Duration = Duration::from_secs(20);

/// Other processes make and revoke tokens on a server too.
pub(crate) async fn refresh_tokens(app: App) {
    loop {
        tokio::time::sleep(TOKEN_REFRESH).await;
        // While the database is away, the tokens stay as they were.
        let _ = tokio::time::timeout(CHORE_TIMEOUT, app.reload_tokens()).await;
    }
}

/// Keeps the database small while no command writes a self-play run's games to files.
pub(crate) async fn pause_uncollected(app: App, most_games: u64) {
    loop {
        tokio::time::sleep(BACKLOG_POLL).await;
        if is_leading(&app) {
            // While the database is away, no games are added either.
            let _ = tokio::time::timeout(CHORE_TIMEOUT, app.pause_uncollected(most_games)).await;
        }
    }
}

fn is_leading(app: &App) -> bool {
    *app.leader().leadership.borrow() == Leadership::Leading
}
