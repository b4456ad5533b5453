//! The commands of the mixture-of-experts evaluator.

pub(crate) mod export;
pub(crate) mod inspect;
pub(crate) mod label;
pub(crate) mod train;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use opposition_core::moe::{Ablation, Network};

use crate::failure::bad_input;

/// For each search that scores a position.
const USUAL_NODES: u64 = 5000;

#[derive(Args)]
struct NetworkOption {
    /// A network that `train eval` has made [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    net: Option<PathBuf>,
}

impl NetworkOption {
    fn load(&self) -> Result<Network> {
        match &self.net {
            Some(path) => Network::load(path).map_err(bad_input),
            None => Network::built_in().ok_or_else(|| bad_input("this build has no network; give one with --net")),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// The router, and all experts but one
    Experts,
    /// The 3×3 convolutions
    Convolutions,
}

impl From<Part> for Ablation {
    fn from(part: Part) -> Self {
        match part {
            Part::Experts => Self::Experts,
            Part::Convolutions => Self::Convolutions,
        }
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
