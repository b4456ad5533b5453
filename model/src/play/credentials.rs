//! Finds the password or token in a git URL, which a run never holds.

/// The URL without its password. Over HTTP the user's name goes too, since hosts take a token in its place.
///
/// ```
/// use opposition_model::without_credentials;
///
/// assert_eq!(without_credentials("https://ann:secret@example.org/e.git"), "https://example.org/e.git");
/// assert_eq!(without_credentials("ssh://git@example.org/e.git"), "ssh://git@example.org/e.git");
/// ```
pub fn without_credentials(url: &str) -> String {
    match Parts::of(url) {
        Some(parts) => format!("{}://{}{}", parts.scheme, parts.public_user(), parts.rest),
        None => url.to_owned(),
    }
}

/// If the URL has credentials, its start without them and with them: `https://host/` and `https://ann:secret@host/`.
pub fn host_and_credentials(url: &str) -> Option<(String, String)> {
    let parts = Parts::of(url).filter(|_| without_credentials(url) != url)?;
    let host = parts.rest.split('/').next().unwrap_or_default();
    let start = |user: &str| format!("{}://{user}{host}/", parts.scheme);
    Some((start(&parts.public_user()), start(&format!("{}@", parts.user))))
}

/// What git printed, without the credentials of any URL in it. Its configuration may add some that we never saw.
pub fn scrub_credentials(output: &str) -> String {
    output.split_inclusive(char::is_whitespace).map(scrub_word).collect()
}

fn scrub_word(word: &str) -> String {
    let Some((before, _)) = word.split_once("://") else { return word.to_owned() };
    let (punctuation, url) = word.split_at(before.trim_end_matches(is_in_scheme).len());
    punctuation.to_owned() + &without_credentials(url)
}

fn is_in_scheme(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '+'
}

/// `scheme://user@rest`, where `user` may hold a password after a colon.
struct Parts<'a> {
    scheme: &'a str,
    user: &'a str,
    rest: &'a str,
}

impl<'a> Parts<'a> {
    /// `None` for a path, for `git@host:path`, and for a URL without a user.
    fn of(url: &'a str) -> Option<Self> {
        let (scheme, after) = url.split_once("://").filter(|(scheme, _)| scheme.chars().all(is_in_scheme))?;
        let authority = after.split('/').next().unwrap_or_default();
        // What follows the colon of a host is a port. Anything else is the start of a password with a slash in it.
        let is_cut_short = authority.rsplit_once(':').is_some_and(|(_, port)| {
            !authority.contains(['@', '[']) && !port.bytes().all(|byte| byte.is_ascii_digit())
        });
        let at = if is_cut_short { after.rfind('@') } else { authority.rfind('@') }?;
        Some(Self { scheme, user: &after[..at], rest: &after[at + 1..] })
    }

    /// With its `@`. Ssh needs the name of the account, which is no secret.
    fn public_user(&self) -> String {
        let name = self.user.split(':').next().unwrap_or_default();
        if self.scheme.to_ascii_lowercase().contains("ssh") { format!("{name}@") } else { String::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_credentials_are_taken_off_a_url() {
        for (url, bare) in [
            ("https://ann:secret@host/e.git", "https://host/e.git"),
            ("HTTPS://secret@host:8443/e.git", "HTTPS://host:8443/e.git"),
            ("http://ann@corp.org:sec@ret@host/e@2.git", "http://host/e@2.git"),
            ("https://ann:sec/ret@host/e.git", "https://host/e.git"),
            ("https://:secret@[::1]:80/e", "https://[::1]:80/e"),
            ("git+ssh://ann:secret@host/e.git", "git+ssh://ann@host/e.git"),
        ] {
            assert_eq!(without_credentials(url), bare);
            assert_eq!(
                scrub_credentials(&format!("fatal: no '{url}': 403\nx@y")),
                format!("fatal: no '{bare}': 403\nx@y")
            );
        }
        for url in ["git@host:me/e.git", "/srv/a@b", "file:///srv/a@b", "https://host:80/e@2", "https://[::1]/e@2"] {
            assert_eq!(without_credentials(url), url);
        }
    }
}
