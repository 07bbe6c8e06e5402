//! Creatures.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use utoipa_axum::routes;

use super::{Routes, TheShow};
use crate::api::body::Upload;
use crate::api::error::Result;
use crate::api::wire::large_json;
use crate::api::{List, Status};
use crate::model::Creature;
use crate::show::{CreatureReport, off_thread};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_creatures, put_creature))
        .routes(routes!(get_creature, delete_creature))
        .routes(routes!(export_creature))
}

/// List the creatures by name
#[utoipa::path(get, path = "/creature", tag = "creature", responses((status = 200, body = List<CreatureReport>)))]
async fn list_creatures(State(show): TheShow) -> Result<Response> {
    large_json(off_thread(move || List::from_iter(show.creatures())).await?).await
}

/// Create or replace a creature
///
/// Of Menagerie's own keys, one that is left out keeps its stored value, and null clears it.
#[utoipa::path(
    post, path = "/creature", tag = "creature", request_body = Creature,
    responses((status = 200, body = CreatureReport)),
)]
async fn put_creature(State(show): TheShow, upload: Upload<Creature>) -> Result<Json<CreatureReport>> {
    Ok(Json(show.put_creature(upload.document).await?))
}

/// Get a creature
#[utoipa::path(get, path = "/creature/{id}", tag = "creature", responses((status = 200, body = CreatureReport)))]
async fn get_creature(State(show): TheShow, Path(id): Path<String>) -> Result<Json<CreatureReport>> {
    Ok(Json(show.creature(&id)?))
}

/// Delete a creature
///
/// Its slots keep their values.
#[utoipa::path(delete, path = "/creature/{id}", tag = "creature", responses((status = 200, body = Status)))]
async fn delete_creature(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Status>> {
    Ok(Json(Status::ok(format!("deleted creature {}", show.delete_creature(&id).await?))))
}

/// Get a creature as it is stored, with every key
#[utoipa::path(get, path = "/creature/{id}/export", tag = "creature", responses((status = 200, body = Creature)))]
async fn export_creature(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Creature>> {
    Ok(Json(show.export_creature(&id)?))
}
