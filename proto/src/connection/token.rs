//! A token that names its coordinator's certificate: `SECRET_sha256_FINGERPRINT`.

use super::Fingerprint;

const PREFIX: &str = "opp_";
const SEPARATOR: &str = "_sha256_";

/// Makes a token of a random `secret` that begins with `opp_`.
pub fn token_for(secret: &str, certificate: Fingerprint) -> String {
    format!("{secret}{SEPARATOR}{certificate}")
}

/// The token has been cut short or altered.
#[derive(Debug, PartialEq)]
pub(super) struct Damaged;

/// `None` for a secret that the user has made up.
pub(super) fn certificate_named_by(token: &str) -> Result<Option<Fingerprint>, Damaged> {
    let named = token.strip_prefix(PREFIX).and_then(|rest| rest.split_once(SEPARATOR));
    named.map(|(_, fingerprint)| fingerprint.parse().map_err(|_| Damaged)).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_names_its_certificate_and_one_with_a_part_of_the_name_is_damaged() {
        for seed in 0..50u8 {
            let certificate = Fingerprint::of(&[seed]);
            let token = token_for(&format!("opp_{}", Fingerprint::of(&[seed, 0])), certificate);
            assert_eq!(certificate_named_by(&token), Ok(Some(certificate)));
            for lost in 1..=64 {
                assert_eq!(certificate_named_by(&token[..token.len() - lost]), Err(Damaged));
            }
        }
    }

    #[test]
    fn other_secrets_name_no_certificate() {
        for secret in ["opp_0123abcd", "my_sha256_secret", "two words"] {
            assert_eq!(certificate_named_by(secret), Ok(None));
        }
    }
}
