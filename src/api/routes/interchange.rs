//! Other tools' files, in and out.

use axum::extract::{Path, Query, State};
use axum::response::Response;
use axum::{Extension, Json};
use menagerie_formats::interchange::Options;
use menagerie_formats::interchange::fseq::ExportOptions;

use super::{Routes, TheShow};
use crate::api::List;
use crate::api::body::ImportFile;
use crate::api::budget::Reserve;
use crate::api::error::Result;
use crate::api::wire::{CSV, file};
use crate::show::{ImportProgress, ImportReport, Precondition, Revision};

const BINARY: &str = "application/octet-stream";

/// A query in which keys may be repeated.
type Pairs = Query<Vec<(String, String)>>;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(import_animation, list_imports))
        .routes(routes!(animation_as_fseq))
        .routes(routes!(animation_as_csv))
        .routes(routes!(timeline_as_fseq))
}

/// Import an FSEQ, Blender Servo Animation, Bottango, CSV or trajectory file
///
/// The body is the file, which is recognised by its content.
#[utoipa::path(
    post, path = "/import", tag = "animation", params(Options),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = 200, body = ImportReport)),
)]
async fn import_animation(
    State(show): TheShow,
    precondition: Precondition,
    Query(pairs): Pairs,
    ImportFile(bytes): ImportFile,
) -> Result<(Option<Revision>, Json<ImportReport>)> {
    let report = show.interchange.import(bytes, Options::from_pairs(pairs)?, &precondition).await?;
    Ok((report.revision, Json(report)))
}

/// List the imports that are under way, with their progress
#[utoipa::path(get, path = "/import", tag = "animation", responses((status = 200, body = List<ImportProgress>)))]
async fn list_imports(State(show): TheShow) -> Json<List<ImportProgress>> {
    Json(List::from_iter(show.interchange.progress()))
}

/// Export an animation as FSEQ
#[utoipa::path(
    get, path = "/animation/{id}/export_fseq", tag = "animation", params(("id" = String, Path), ExportOptions),
    responses((status = 200, body = String, content_type = "application/octet-stream")),
)]
async fn animation_as_fseq(
    Extension(reservation): Reserve,
    State(show): TheShow,
    Path(id): Path<String>,
    Query(pairs): Pairs,
) -> Result<Response> {
    let options = ExportOptions::from_pairs(pairs)?;
    reservation.large_transfer().await?;
    Ok(file(BINARY, show.interchange.export_fseq(&id, options).await?))
}

/// Export an animation for a spreadsheet
#[utoipa::path(
    get, path = "/animation/{id}/export_csv", tag = "animation",
    responses((status = 200, body = String, content_type = "text/csv")),
)]
async fn animation_as_csv(
    Extension(reservation): Reserve,
    State(show): TheShow,
    Path(id): Path<String>,
) -> Result<Response> {
    reservation.large_transfer().await?;
    Ok(file(CSV, show.interchange.export_sheet(&id).await?))
}

/// Export every universe as FSEQ
#[utoipa::path(
    get, path = "/timeline/{id}/export_fseq", tag = "timeline", params(("id" = String, Path), ExportOptions),
    responses((status = 200, body = String, content_type = "application/octet-stream")),
)]
async fn timeline_as_fseq(
    Extension(reservation): Reserve,
    State(show): TheShow,
    Path(id): Path<String>,
    Query(pairs): Pairs,
) -> Result<Response> {
    let options = ExportOptions::from_pairs(pairs)?;
    reservation.large_transfer().await?;
    Ok(file(BINARY, show.timelines.study(&id, move |timeline| timeline.fseq(&options)).await?))
}
