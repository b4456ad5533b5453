//! The options of a test that hold for one of its sides.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use opposition_model::Limit;
use opposition_spec::SideSettings;

use super::split_option;

#[derive(Args)]
#[command(next_help_heading = "For one side, in every stage")]
pub(crate) struct SideOptions {
    /// The revision's network, in place of its own
    #[arg(long, value_name = "FILE")]
    net: Option<PathBuf>,
    /// The base's network
    #[arg(long, value_name = "FILE")]
    base_net: Option<PathBuf>,
    /// Set an option of the revision alone; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    dev_option: Vec<String>,
    /// The same for the base
    #[arg(long, value_name = "NAME=VALUE")]
    base_option: Vec<String>,
    /// The revision's limit, written as for --tc
    #[arg(long, value_name = "LIMIT")]
    dev_tc: Option<Limit>,
    /// The base's limit
    #[arg(long, value_name = "LIMIT")]
    base_tc: Option<Limit>,
}

impl SideOptions {
    /// The revision's, and the base's.
    pub(crate) fn into_settings(self) -> Result<[SideSettings; 2]> {
        let side = |network, options: &[String], limit| -> Result<SideSettings> {
            let options = options.iter().map(|option| split_option(option)).collect::<Result<_>>()?;
            Ok(SideSettings { network, options, limit })
        };
        Ok([side(self.net, &self.dev_option, self.dev_tc)?, side(self.base_net, &self.base_option, self.base_tc)?])
    }
}
