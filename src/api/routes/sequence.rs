//! Sequences in the live show.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use menagerie_formats::trace;
use menagerie_model::{Action, Sequence, StartSequenceAction, StopSequenceAction};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Routes, TheShow};
use crate::api::body::{Parsed, Unparsed};
use crate::api::error::Result;
use crate::api::wire::{CSV, file};
use crate::api::{List, Status};
use crate::show::{SequenceStatus, SequenceVerdict};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_sequences, put_sequence))
        .routes(routes!(get_sequence, delete_sequence))
        .routes(routes!(validate_sequence))
        .routes(routes!(start_sequence))
        .routes(routes!(stop_sequence))
        .routes(routes!(sequence_status))
        .routes(routes!(live_trace))
}

document_routes! {
    Sequence, "sequence", "/sequence", "/sequence/{id}";
    list {
        /// List the sequences by name
        list_sequences
    }
    put {
        /// Create or replace a sequence
        ///
        /// One that is running goes on as it started.
        put_sequence
    }
    get {
        /// Get a sequence
        get_sequence
    }
    delete {
        /// Stop a sequence and delete it
        delete_sequence
    }
}

/// Check a sequence against the library, without storing it
#[utoipa::path(
    post, path = "/sequence/validate", tag = "sequence", request_body = Sequence,
    responses((status = 200, body = SequenceVerdict)),
)]
async fn validate_sequence(State(show): TheShow, Unparsed(json): Unparsed) -> Result<Json<SequenceVerdict>> {
    Ok(Json(show.sequences.validate(json).await?))
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct StartRequest {
    /// Other sequences that start in the same tick.
    with: Option<Vec<String>>,
    /// The seed for what is left to chance. By default it is each sequence's own, or else a fresh one.
    seed: Option<u64>,
}

/// Start a sequence in the live show
#[utoipa::path(
    post, path = "/sequence/{id}/start", tag = "sequence", request_body = Option<StartRequest>,
    responses((status = 200, body = SequenceStatus)),
)]
async fn start_sequence(
    State(show): TheShow,
    Path(id): Path<String>,
    Parsed(request): Parsed<StartRequest>,
) -> Result<Json<SequenceStatus>> {
    show.library.export::<Sequence>(&id)?;
    let start = StartSequenceAction { sequence: id.clone(), with: request.with, seed: request.seed };
    show.performer.perform(Action::StartSequence(start)).await?;
    Ok(Json(show.sequences.status(&id).await?))
}

/// Stop a sequence, and what it has started
#[utoipa::path(post, path = "/sequence/{id}/stop", tag = "sequence", responses((status = 200, body = Status)))]
async fn stop_sequence(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Status>> {
    let name = show.library.export::<Sequence>(&id)?.name;
    show.performer.perform(Action::StopSequence(StopSequenceAction { sequence: id })).await?;
    Ok(Json(Status::ok(format!("stopped sequence {name}"))))
}

/// Get the step that a sequence is in, or how its latest run ended
#[utoipa::path(get, path = "/sequence/{id}/status", tag = "sequence", responses((status = 200, body = SequenceStatus)))]
async fn sequence_status(State(show): TheShow, Path(id): Path<String>) -> Result<Json<SequenceStatus>> {
    Ok(Json(show.sequences.status(&id).await?))
}

/// Get the signals of its latest run, as CSV
#[utoipa::path(get, path = "/sequence/{id}/trace", tag = "sequence", responses((status = 200, body = String, content_type = "text/csv")))]
async fn live_trace(State(show): TheShow, Path(id): Path<String>) -> Result<Response> {
    Ok(file(CSV, trace::write(&show.sequences.live_run(&id)?.0.marked_trace())))
}
