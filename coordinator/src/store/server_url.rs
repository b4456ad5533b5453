//! Reads the URL of a PostgreSQL server, so that no mistake in it leads to a connection in the clear.
//!
//! The URL may hold a password, so no message repeats it.

use std::net::IpAddr;

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use super::{Result, StoreError};

const MODE_KEYS: [&str; 2] = ["sslmode", "ssl-mode"];
const ROOT_KEYS: [&str; 3] = ["sslrootcert", "ssl-root-cert", "ssl-ca"];
/// The rest of those that sqlx reads, besides `options[NAME]`. It passes over any other.
const OTHER_KEYS: [&str; 13] = [
    "sslcert",
    "ssl-cert",
    "sslkey",
    "ssl-key",
    "statement-cache-capacity",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
];

/// What to do when TLS cannot be set up.
pub(super) const TLS_REMEDY: &str = "add ?sslrootcert=FILE to the URL for a private certificate, which must name the \
    host; or else ?sslmode=require to check no certificate, or ?sslmode=disable to connect in the clear";

pub(super) fn read(url: &str) -> Result<PgConnectOptions> {
    read_with(url, |name| std::env::var(name).ok())
}

/// `variable` gives the value of one of libpq's, which stand in for keys that the URL lacks.
fn read_with(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<PgConnectOptions> {
    let malformed = || {
        StoreError::Invalid("the database URL is malformed; write postgres://USER:PASSWORD@HOST:PORT/NAME".to_owned())
    };
    // Whatever follows a `#` would be dropped.
    if !["postgres://", "postgresql://"].iter().any(|scheme| url.starts_with(scheme)) || url.contains('#') {
        return Err(malformed());
    }
    let parsed = url.parse().map_err(|_| malformed())?;
    let options = PgConnectOptions::from_url(&parsed).map_err(|_| malformed())?;
    let pairs: Vec<_> = parsed.query_pairs().collect();
    if let Some((key, _)) = pairs.iter().find(|(key, _)| !is_known(key)) {
        return Err(unknown_key(key, parsed.query().unwrap_or_default()));
    }
    let setting = |keys: &[&str], name: &str| {
        let in_url = pairs.iter().rfind(|(key, _)| keys.contains(&key.as_ref()));
        in_url.map(|(_, value)| value.to_string()).or_else(|| variable(name))
    };

    let asked = setting(&MODE_KEYS, "PGSSLMODE").and_then(|mode| mode.parse().ok());
    let has_root = setting(&ROOT_KEYS, "PGSSLROOTCERT").is_some();
    let host = setting(&["hostaddr"], "PGHOSTADDR").unwrap_or_else(|| options.get_host().to_owned());
    let mode = match asked {
        // sqlx trusts every public root besides the given one, so without the name this would let anyone in.
        Some(PgSslMode::VerifyCa) => PgSslMode::VerifyFull,
        // libpq checks the certificate here too, and sqlx would not.
        Some(PgSslMode::Require) if has_root => PgSslMode::VerifyFull,
        Some(mode) => mode,
        None if options.get_socket().is_some() || is_this_machine(&host) => PgSslMode::Prefer,
        None => PgSslMode::VerifyFull,
    };
    Ok(options.ssl_mode(mode).application_name("opposition").extra_float_digits(None).disable_statement_logging())
}

fn is_known(key: &str) -> bool {
    let is_option = key.starts_with("options[") && key.ends_with(']');
    is_option || MODE_KEYS.iter().chain(&ROOT_KEYS).chain(&OTHER_KEYS).any(|known| *known == key)
}

fn unknown_key(key: &str, query: &str) -> StoreError {
    // A password with an unescaped `?` or `&` falls apart into such keys.
    let may_be_of_password = query.contains('@') || query.contains("password=");
    let key = if may_be_of_password { String::new() } else { format!(" `{}`", opposition_core::text::excerpt(key)) };
    StoreError::Invalid(format!(
        "the database URL has an unknown key{key}; it takes libpq's sslmode, sslrootcert, sslcert, sslkey, host, \
         hostaddr, port, dbname, user, password and options, as in ?sslmode=verify-full"
    ))
}

fn is_this_machine(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.starts_with('/')
        || host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mode(url: &str, variables: &[(&str, &str)]) -> String {
        let variable = |name: &str| variables.iter().find(|(set, _)| *set == name).map(|(_, value)| value.to_string());
        format!("{:?}", read_with(&format!("postgres://{url}"), variable).unwrap().get_ssl_mode())
    }

    #[test]
    fn another_host_must_prove_its_name_unless_the_url_says_otherwise() {
        for (url, expected) in [
            ("db.test/runs", "VerifyFull"),
            ("localhost.test/runs", "VerifyFull"),
            ("localhost/runs?host=db.test", "VerifyFull"),
            ("localhost/runs?hostaddr=192.0.2.1", "VerifyFull"),
            ("db.test/runs?sslmode=verify-ca", "VerifyFull"),
            ("db.test/runs?sslmode=require&sslrootcert=ca.pem", "VerifyFull"),
            ("db.test/runs?sslmode=require", "Require"),
            ("db.test/runs?sslmode=disable", "Disable"),
            ("localhost/runs", "Prefer"),
            ("127.0.0.1:5433/runs", "Prefer"),
            ("[::1]/runs", "Prefer"),
            ("/runs?host=/run/postgresql", "Prefer"),
        ] {
            assert_eq!(mode(url, &[]), expected, "{url}");
        }
        assert_eq!(mode("db.test/runs", &[("PGSSLMODE", "disable")]), "Disable");
        assert_eq!(mode("db.test/runs", &[("PGSSLMODE", "disabled")]), "VerifyFull");
        assert_eq!(mode("localhost/runs", &[("PGHOSTADDR", "192.0.2.1")]), "VerifyFull");
    }

    #[test]
    fn an_unknown_key_is_refused_and_named_unless_it_may_be_part_of_a_password() {
        let refusal = |url: &str| read_with(url, |_| None).unwrap_err().to_string();
        assert!(refusal("postgres://db.test/runs?ssl=true").contains("unknown key `ssl`"));
        assert!(refusal("postgres://db.test/runs?user=ann&ssl_mode=verify-full").contains("unknown key `ssl_mode`"));
        for url in ["ann:12?hidden@db.test/runs", "db.test/runs?password=a&hidden", "ann:12#hidden@db.test/runs"] {
            assert!(!refusal(&format!("postgres://{url}")).contains("hidden"), "{url}");
        }
    }
}
