//! Where a repository's host shows what a match tests.

use opposition_model::Run;

/// They all compare two commits at `/OWNER/NAME/compare/BASE...COMMIT`.
const KNOWN_HOSTS: [&str; 3] = ["github.com", "gitlab.com", "codeberg.org"];

/// `None` unless the players are two commits of one repository at a known host.
pub(super) fn diff_address(run: &Run) -> Option<String> {
    let (tested, base) = run.players[0].git().zip(run.players[1].git())?;
    let page = page_of(&tested.url).filter(|_| tested.url == base.url && tested.commit != base.commit)?;
    Some(format!("{page}/compare/{}...{}", base.commit, tested.commit))
}

fn page_of(url: &str) -> Option<String> {
    let rest = ["https://", "ssh://git@", "git@"].iter().find_map(|start| url.strip_prefix(start))?;
    let (host, path) = rest.split_once(['/', ':'])?;
    let path = path.trim_end_matches('/').trim_end_matches(".git");
    KNOWN_HOSTS.contains(&host).then(|| format!("https://{host}/{path}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_host_has_a_page_however_it_is_cloned() {
        for url in ["https://github.com/ann/pawn/", "git@github.com:ann/pawn.git", "ssh://git@github.com/ann/pawn"] {
            assert_eq!(page_of(url).as_deref(), Some("https://github.com/ann/pawn"));
        }
        for url in ["/srv/pawn", "https://github.com.example.org/ann/pawn", "javascript:github.com/"] {
            assert_eq!(page_of(url), None);
        }
    }
}
