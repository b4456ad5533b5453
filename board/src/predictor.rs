//! The predictor as an opponent and as a pupil. What a person has taught it stays in their browser, as a patch.

use std::borrow::Cow;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use opposition_core::policy::{Network, Prediction, Predictor, Teacher, pick_like_a_person};
use opposition_site::Refusal;
use serde::Deserialize;
use serde_json::json;

use crate::game::{describe_move, read_fen, read_move};
use crate::host::Host;
use crate::request::{Answer, Body};

const MOVES_SHOWN: usize = 5;
const MAX_LESSONS: usize = 50;
const MAX_PATCH: usize = 100_000;

type Patch = Vec<(u32, i16)>;

fn taught<'a>(host: &'a Host, patch: &Patch) -> Result<Cow<'a, Network>, Refusal> {
    let network = match patch.len() {
        0 => Some(Cow::Borrowed(host.network())),
        1..=MAX_PATCH => host.network().patched(patch).map(Cow::Owned),
        _ => None,
    };
    network.ok_or_else(|| Refusal::bad_request("these lessons do not fit the network; choose Forget"))
}

#[derive(Deserialize)]
pub(crate) struct PredictRequest {
    fen: String,
    #[serde(default)]
    patch: Patch,
    /// With a seed, the choice varies as people's does. Without one it is the highest output.
    seed: Option<u64>,
}

pub(crate) async fn predict(State(host): State<Arc<Host>>, Body(request): Body<PredictRequest>) -> Answer {
    let board = read_fen(&request.fen)?;
    host.compute(move |host| {
        let predictions = Predictor::new(&*taught(host, &request.patch)?).predict(&board);
        let choice = match request.seed {
            Some(seed) => pick_like_a_person(&predictions, seed),
            None => predictions.first().map(|best| best.mv),
        };
        let describe =
            |p: &Prediction| json!({ "move": describe_move(&board, p.mv), "output": p.output, "probability": p.probability });
        let candidates: Vec<_> = predictions.iter().take(MOVES_SHOWN).map(describe).collect();
        Ok(Json(json!({ "choice": choice.map(|mv| describe_move(&board, mv)), "candidates": candidates })))
    })
    .await
}

#[derive(Deserialize)]
pub(crate) struct TeachRequest {
    fen: String,
    uci: String,
    patch: Patch,
    /// The positions of earlier lessons.
    earlier: Vec<String>,
}

pub(crate) async fn teach(State(host): State<Arc<Host>>, Body(request): Body<TeachRequest>) -> Answer {
    if request.earlier.len() >= MAX_LESSONS {
        let advice = "download the network, and carry on with `opposition play --net FILE`";
        return Err(Refusal::bad_request(format!("the board keeps {MAX_LESSONS} lessons; {advice}")));
    }
    let board = read_fen(&request.fen)?;
    let wanted = read_move(&board, &request.uci)?;
    host.compute(move |host| {
        let mut teacher = Teacher::new(taught(host, &request.patch)?.into_owned());
        for fen in &request.earlier {
            teacher.protect(&read_fen(fen)?);
        }
        let correction = teacher.teach(&board, wanted);
        if !correction.learnt {
            return Err(Refusal::bad_request("no correction was found that makes it play that move"));
        }
        let changes: Vec<_> = correction.changes.iter().map(|c| format!("{} of {}", c.part, c.neuron)).collect();
        let patch = teacher.network().patch_from(host.network());
        Ok(Json(json!({ "changes": changes, "disturbed": correction.disturbed, "patch": patch })))
    })
    .await
}

#[derive(Deserialize)]
pub(crate) struct DownloadRequest {
    patch: Patch,
}

pub(crate) async fn download(State(host): State<Arc<Host>>, Body(request): Body<DownloadRequest>) -> Answer<Vec<u8>> {
    host.compute(move |host| Ok(taught(host, &request.patch)?.to_bytes())).await
}
