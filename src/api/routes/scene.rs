//! The stage's props, sensors and movers.

use axum::Json;
use axum::extract::{Path, State};
use menagerie_model::Scene;

use super::{Routes, TheShow};
use crate::api::body::Upload;
use crate::api::error::Result;
use crate::api::{List, Status};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_scenes, put_scene)).routes(routes!(get_scene, delete_scene))
}

/// List the scenes, which together make up the stage
#[utoipa::path(get, path = "/scene", tag = "sequence", responses((status = 200, body = List<Scene>)))]
async fn list_scenes(State(show): TheShow) -> Json<List<Scene>> {
    Json(List::from_iter(show.documents()))
}

/// Create or replace a set of props, sensors and movers
#[utoipa::path(post, path = "/scene", tag = "sequence", request_body = Scene, responses((status = 200, body = Scene)))]
async fn put_scene(State(show): TheShow, upload: Upload<Scene>) -> Result<Json<Scene>> {
    Ok(Json(show.put_scene(upload.document).await?))
}

/// Get a scene
#[utoipa::path(get, path = "/scene/{id}", tag = "sequence", responses((status = 200, body = Scene)))]
async fn get_scene(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Scene>> {
    Ok(Json(show.export(&id)?))
}

/// Delete a scene
#[utoipa::path(delete, path = "/scene/{id}", tag = "sequence", responses((status = 200, body = Status)))]
async fn delete_scene(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Status>> {
    Ok(Json(Status::ok(format!("deleted scene {}", show.delete::<Scene>(&id).await?))))
}
