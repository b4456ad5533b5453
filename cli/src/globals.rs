//! The options that every command takes.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use opposition_proto::{Account, Address, Distrust, Trust};

use crate::failure::bad_input;

const MAX_TOKEN_FILE_BYTES: u64 = 4096;

#[derive(Args, Clone)]
#[command(next_help_heading = "Everywhere")]
pub(crate) struct Globals {
    /// Print one JSON object and nothing else
    #[arg(long, global = true)]
    pub json: bool,
    /// The folder of the embedded database and the caches
    #[arg(long, global = true, env = "OPPOSITION_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Use a PostgreSQL server instead of the embedded database
    #[cfg(feature = "coordinator")]
    #[arg(long, global = true, env = "OPPOSITION_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: Option<String>,
    /// Send the command to the coordinator at HOST:PORT; with TLS, unless it begins with http://
    #[arg(long, global = true, env = "OPPOSITION_COORDINATOR", value_name = "URL")]
    pub coordinator: Option<String>,
    /// The token to show a coordinator, or the one that a coordinator asks for
    #[arg(long, global = true, env = "OPPOSITION_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Read the token from a file
    #[arg(long, global = true, env = "OPPOSITION_TOKEN_FILE", value_name = "FILE")]
    pub token_file: Option<PathBuf>,
    /// Trust this PEM authority for a coordinator with --tls-cert, besides the system's
    #[arg(long, global = true, env = "OPPOSITION_TLS_CA", value_name = "FILE")]
    pub tls_ca: Option<PathBuf>,
    /// error, warn, info or debug
    #[arg(long, global = true, env = "OPPOSITION_LOG", value_name = "LEVEL")]
    pub log_level: Option<tracing::Level>,
    /// Write each log line as a JSON object
    #[arg(long, global = true, env = "OPPOSITION_LOG_JSON", value_parser = clap::builder::BoolishValueParser::new())]
    pub log_json: bool,
}

impl Globals {
    /// Scripts and containers unset a variable by making it empty.
    pub(crate) fn without_empty_urls(mut self) -> Self {
        self.coordinator.take_if(|url| url.is_empty());
        #[cfg(feature = "coordinator")]
        self.database_url.take_if(|url| url.is_empty());
        self
    }

    pub(crate) fn data_folder(&self) -> Result<PathBuf> {
        let usual = || dirs::data_local_dir().map(|folder| folder.join("opposition"));
        let folder = self.data_dir.clone().or_else(usual);
        folder.ok_or_else(|| bad_input("this account has no data folder; give --data-dir"))
    }

    #[cfg(feature = "coordinator")]
    pub(crate) fn server(&self) -> Option<opposition_coordinator::Database> {
        self.database_url.clone().map(|url| opposition_coordinator::Database::Server { url })
    }

    pub(crate) fn cache_folder(&self) -> Result<PathBuf> {
        Ok(self.data_folder()?.join("cache"))
    }

    /// No child process inherits a variable that holds it.
    pub(crate) fn token(&self) -> Result<Option<String>> {
        Ok(self.read_token()?.inspect(|token| opposition_play::secrets::keep(token)))
    }

    fn read_token(&self) -> Result<Option<String>> {
        let Some(file) = &self.token_file else {
            // A secret that was made from a file ends in a line break.
            return Ok(self.token.as_deref().map(str::trim).filter(|token| !token.is_empty()).map(str::to_owned));
        };
        match opposition_core::text::read(file, MAX_TOKEN_FILE_BYTES).map_err(bad_input)?.trim() {
            "" => Err(bad_input(format!("{}:1: the file is empty; write the token into it", file.display()))),
            token => Ok(Some(token.to_owned())),
        }
    }

    /// The coordinator that `--coordinator` names.
    pub(crate) fn remote(&self) -> Result<Option<Address>> {
        let Some(url) = &self.coordinator else { return Ok(None) };
        let authorities = self.tls_ca.as_deref().map(read_pem).transpose()?;
        let address = match self.token()? {
            Some(token) => {
                Address::with_trust(url, Some(&token), &Trust { authorities, data_folder: self.data_folder().ok() })
            }
            None => Address::of_own_account(url, &self.account()?.ok_or(Distrust::OtherAccount)?),
        };
        address.map(Some).map_err(bad_input)
    }

    /// An account that cannot write to its home has its key in the data folder. `None` if it cannot write there either.
    pub(crate) fn account(&self) -> Result<Option<Account>> {
        for folder in Account::usual_folder().into_iter().chain(self.data_folder().ok()) {
            match Account::open(&folder) {
                Ok(account) => return Ok(Some(account)),
                Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
                    return Err(bad_input(format!("{error}; delete the file, and a new key will be made")));
                }
                Err(_) => {}
            }
        }
        Ok(None)
    }
}

pub(crate) fn read_pem(file: &std::path::Path) -> Result<Vec<u8>> {
    const MAX_BYTES: u64 = 4 << 20;
    opposition_core::text::read(file, MAX_BYTES).map(String::into_bytes).map_err(bad_input)
}

/// The value of `--threads`, or every core.
pub(crate) fn threads_or_all(threads: Option<u16>) -> usize {
    threads.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from)
}

pub(crate) fn thread_count() -> clap::builder::RangedI64ValueParser<u16> {
    clap::value_parser!(u16).range(1..=4096)
}
