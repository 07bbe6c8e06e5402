//! Sequences in the live show, and their signals.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use menagerie_formats::trace;
use menagerie_model::Sequence;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Routes, TheShow};
use crate::api::body::{Parsed, Unparsed, Upload};
use crate::api::error::Result;
use crate::api::wire::{CSV, file};
use crate::api::{List, Status};
use crate::show::{SequenceStatus, SequenceVerdict, SignalReport, StartRequest};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_sequences, put_sequence))
        .routes(routes!(get_sequence, delete_sequence))
        .routes(routes!(validate_sequence))
        .routes(routes!(start_sequence))
        .routes(routes!(stop_sequence))
        .routes(routes!(sequence_status))
        .routes(routes!(live_trace))
        .routes(routes!(list_signals))
        .routes(routes!(set_signal))
}

/// List the sequences by name
#[utoipa::path(get, path = "/sequence", tag = "sequence", responses((status = 200, body = List<Sequence>)))]
async fn list_sequences(State(show): TheShow) -> Json<List<Sequence>> {
    Json(List::from_iter(show.documents()))
}

/// Create or replace a sequence
///
/// One that is running goes on as it started.
#[utoipa::path(post, path = "/sequence", tag = "sequence", request_body = Sequence, responses((status = 200, body = Sequence)))]
async fn put_sequence(State(show): TheShow, upload: Upload<Sequence>) -> Result<Json<Sequence>> {
    Ok(Json(show.keep(upload.document).await?))
}

/// Check a sequence against the library, without storing it
#[utoipa::path(
    post, path = "/sequence/validate", tag = "sequence", request_body = Sequence,
    responses((status = 200, body = SequenceVerdict)),
)]
async fn validate_sequence(State(show): TheShow, Unparsed(json): Unparsed) -> Result<Json<SequenceVerdict>> {
    Ok(Json(show.validate_sequence(&json).await?))
}

/// Get a sequence
#[utoipa::path(get, path = "/sequence/{id}", tag = "sequence", responses((status = 200, body = Sequence)))]
async fn get_sequence(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Sequence>> {
    Ok(Json(show.export(&id)?))
}

/// Stop a sequence and delete it
#[utoipa::path(delete, path = "/sequence/{id}", tag = "sequence", responses((status = 200, body = Status)))]
async fn delete_sequence(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Status>> {
    Ok(Json(Status::ok(format!("deleted sequence {}", show.delete::<Sequence>(&id).await?))))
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
    Ok(Json(show.start_sequence(&id, request).await?))
}

/// Stop a sequence, and what it has started
#[utoipa::path(post, path = "/sequence/{id}/stop", tag = "sequence", responses((status = 200, body = Status)))]
async fn stop_sequence(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Status>> {
    Ok(Json(Status::ok(format!("stopped sequence {}", show.stop_sequence(&id).await?))))
}

/// Get the step that a sequence is in, or how its latest run ended
#[utoipa::path(get, path = "/sequence/{id}/status", tag = "sequence", responses((status = 200, body = SequenceStatus)))]
async fn sequence_status(State(show): TheShow, Path(id): Path<String>) -> Result<Json<SequenceStatus>> {
    Ok(Json(show.sequence_status(&id).await?))
}

/// Get the signals of its latest run, as CSV
#[utoipa::path(get, path = "/sequence/{id}/trace", tag = "sequence", responses((status = 200, body = String, content_type = "text/csv")))]
async fn live_trace(State(show): TheShow, Path(id): Path<String>) -> Result<Response> {
    Ok(file(CSV, trace::write(&show.live_trace(&id)?)))
}

/// List the signals, sensors and movers with their levels
#[utoipa::path(get, path = "/signal", tag = "sequence", responses((status = 200, body = List<SignalReport>)))]
async fn list_signals(State(show): TheShow) -> Result<Json<List<SignalReport>>> {
    Ok(Json(List::from_iter(show.signals().await?)))
}

#[derive(Deserialize, ToSchema)]
struct SignalLevel {
    value: bool,
}

/// Set a signal
///
/// Each change lasts at least a tick, so a shorter pulse is still seen.
#[utoipa::path(put, path = "/signal/{name}", tag = "sequence", request_body = SignalLevel, responses((status = 200, body = SignalReport)))]
async fn set_signal(
    State(show): TheShow,
    Path(name): Path<String>,
    Parsed(level): Parsed<SignalLevel>,
) -> Result<Json<SignalReport>> {
    Ok(Json(show.set_signal(&name, level.value).await?))
}
