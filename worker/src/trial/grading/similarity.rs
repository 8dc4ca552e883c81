//! This module asks an embeddings model how similar an agent's patch is to the scenario's design.

use canarygrid_gateway::Meter;
use canarygrid_wire::Usage;
use serde::Deserialize;
use serde_json::json;

use super::grader::GraderClient;
use crate::attempt_error::AttemptError;
use crate::trial::prepare::PreparedTrial;

/// A text is embedded in pieces, because small models take 256 tokens and some servers refuse more.
const PIECE_BYTES: usize = 500;
const MAX_PIECES: usize = 64;
/// The budget is charged for an estimate of the tokens, which assumes this ratio.
const BYTES_PER_TOKEN: u64 = 4;

/// The response of an OpenAI-compatible embeddings endpoint.
#[derive(Deserialize)]
struct EmbeddingsResponse {
    data: Vec<PieceEmbedding>,
}

/// The embedding of one piece of the text.
#[derive(Deserialize)]
struct PieceEmbedding {
    embedding: Vec<f64>,
}

/// Returns the cosine similarity of the scenario's design and the lines that `diff` adds.
pub(super) async fn measure_similarity(
    trial: &PreparedTrial<'_>,
    diff: &str,
) -> Result<f64, AttemptError> {
    let planned = trial.plan.graders.embeddings.as_ref();
    let grader = GraderClient::new(planned, "embeddings", &trial.context.capabilities)?;

    let added_lines: Vec<&str> = diff.lines().filter_map(|line| line.strip_prefix('+')).collect();
    if added_lines.is_empty() {
        return Ok(0.0);
    }

    let design = trial.scenario.definition.design.as_deref().unwrap_or_default();
    let design_embedding = embed(&grader, &trial.meter, design).await?;
    let patch_embedding = embed(&grader, &trial.meter, &added_lines.join("\n")).await?;

    let similarity = cosine_similarity(&design_embedding, &patch_embedding);
    if !similarity.is_finite() {
        return Err(grader.build_error("it gave no usable embedding"));
    }
    Ok(similarity)
}

/// Returns the sum of the embeddings of the text's pieces.
async fn embed(
    grader: &GraderClient<'_>,
    meter: &Meter,
    text: &str,
) -> Result<Vec<f64>, AttemptError> {
    let pieces = split_into_pieces(text);
    let request = json!({"model": grader.model, "input": pieces});
    let body = grader.send("/embeddings", &request).await?;

    let tokens = pieces.concat().len() as u64 / BYTES_PER_TOKEN;
    meter.charge(grader.model, Usage { uncached_input: tokens, ..Usage::default() });

    let response: EmbeddingsResponse =
        serde_json::from_str(&body).map_err(|error| grader.build_error(error))?;
    let embeddings = response.data.into_iter().map(|piece| piece.embedding);
    Ok(embeddings.reduce(add_vectors).unwrap_or_default())
}

/// Splits a text between characters. What does not fit in [`MAX_PIECES`] pieces is left out.
fn split_into_pieces(text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut rest = text;
    while !rest.is_empty() && pieces.len() < MAX_PIECES {
        let (piece, after) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
        pieces.push(piece);
        rest = after;
    }
    pieces
}

fn add_vectors(left: Vec<f64>, right: Vec<f64>) -> Vec<f64> {
    left.iter().zip(right).map(|(left, right)| left + right).collect()
}

fn cosine_similarity(left: &[f64], right: &[f64]) -> f64 {
    dot_product(left, right) / (dot_product(left, left) * dot_product(right, right)).sqrt()
}

fn dot_product(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
