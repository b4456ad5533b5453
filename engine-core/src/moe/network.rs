//! A loaded network, shared by every thread that uses it.

use std::{
    fmt,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock, Mutex, PoisonError, Weak},
};

use super::{Backend, Moe, Verdict, WdlModel, tables::Tables, weights::Weights};
use crate::{Board, Params};

/// The largest [`Shape`](super::model::Shape) is smaller.
const MAX_FILE_BYTES: u64 = 8 << 20;

#[cfg(not(feature = "without-network"))]
static BUILT_IN_FILE: Option<&[u8]> = Some(include_bytes!("../../networks/evaluator.safetensors"));
#[cfg(feature = "without-network")]
static BUILT_IN_FILE: Option<&[u8]> = None;

/// Why a network file was refused, and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct NetworkError {
    path: PathBuf,
    problem: String,
}

/// What a search asks about a position. A glance that leaves a doubt is followed by an evaluation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Question {
    Glance,
    Evaluate,
}

type Trace = Vec<(Question, Board)>;

struct Loaded {
    weights: Weights,
    tables: Tables,
}

/// A handle to a network. Clones are cheap, and a process holds the tables of equal networks once.
#[derive(Clone)]
pub struct Network {
    loaded: Arc<Loaded>,
    backend: Backend,
    /// Collects every position that is evaluated, for the benchmark.
    trace: Option<Arc<Mutex<Trace>>>,
}

impl Network {
    /// The network that is compiled in, unless the feature `without-network` has left it out.
    pub fn built_in() -> Option<Network> {
        static BUILT_IN: LazyLock<Option<Network>> = LazyLock::new(|| {
            let weights = Weights::from_bytes(BUILT_IN_FILE?).expect("the built-in network is valid");
            Some(Network::new(weights))
        });
        BUILT_IN.clone()
    }

    /// Reads a file that `train eval` has made.
    pub fn load(path: &Path) -> Result<Network, NetworkError> {
        let refuse = |problem| NetworkError { path: path.into(), problem };
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|cause| refuse(format!("{cause}; check the path")))? as u64 > MAX_FILE_BYTES {
            return Err(refuse(format!(
                "over {} MiB, so not an evaluator's network; check the path",
                MAX_FILE_BYTES >> 20
            )));
        }
        Weights::from_bytes(&bytes).map(Network::new).map_err(refuse)
    }

    pub fn new(weights: Weights) -> Network {
        static IN_USE: Mutex<Vec<Weak<Loaded>>> = Mutex::new(Vec::new());
        let mut in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        in_use.retain(|loaded| loaded.strong_count() > 0);
        let known = in_use.iter().filter_map(Weak::upgrade).find(|loaded| loaded.weights == weights);
        let loaded = known.unwrap_or_else(|| {
            let loaded = Arc::new(Loaded { tables: Tables::new(&weights), weights });
            in_use.push(Arc::downgrade(&loaded));
            loaded
        });
        // Programs report a bad choice when they start. Since all back ends agree, a library's user loses nothing here.
        Network { loaded, backend: Backend::chosen().unwrap_or_else(|_| Backend::fastest()), trace: None }
    }

    pub fn weights(&self) -> &Weights {
        &self.loaded.weights
    }

    /// What this network's scores mean.
    pub fn wdl(&self) -> WdlModel {
        self.weights().wdl()
    }

    #[must_use]
    pub fn with_backend(&self, backend: Backend) -> Network {
        Network { backend, ..self.clone() }
    }

    #[inline]
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The score of one position, with the experts that gave it.
    pub fn explain(&self, params: &Params, board: &Board) -> Verdict {
        self.explainer(params)(board)
    }

    /// As [`explain`](Network::explain), for many positions: it keeps its accumulators from one to the next.
    pub fn explainer(&self, params: &Params) -> impl FnMut(&Board) -> Verdict + use<> {
        let mut moe = Moe::new(self, params);
        move |board| moe.explain(board)
    }

    #[inline(always)]
    pub(super) fn tables(&self) -> &Tables {
        &self.loaded.tables
    }

    /// The positions that `work` has evaluated with the network that it was handed, in order.
    pub(super) fn trace(&self, work: impl FnOnce(Network)) -> Trace {
        let trace = Arc::new(Mutex::new(Vec::new()));
        work(Network { trace: Some(trace.clone()), ..self.clone() });
        std::mem::take(&mut trace.lock().unwrap_or_else(PoisonError::into_inner))
    }

    #[inline(always)]
    pub(super) fn note(&self, question: Question, board: &Board) {
        #[cold]
        fn push(trace: &Mutex<Trace>, question: Question, board: &Board) {
            trace.lock().unwrap_or_else(PoisonError::into_inner).push((question, *board));
        }
        if let Some(trace) = &self.trace {
            push(trace, question, board);
        }
    }
}

impl PartialEq for Network {
    fn eq(&self, other: &Network) -> bool {
        Arc::ptr_eq(&self.loaded, &other.loaded)
    }
}

impl Eq for Network {}

/// Shows a hash of the weights, which is the same on every machine.
impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mix = |hash: u64, weight: &f32| crate::random::SplitMix(hash ^ u64::from(weight.to_bits())).next();
        write!(f, "Network({:016x})", self.weights().all().iter().fold(0, mix))
    }
}
