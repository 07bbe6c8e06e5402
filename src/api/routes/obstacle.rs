//! Obstacles.

use axum::Json;
use axum::extract::{Path, State};
use menagerie_model::Obstacle;

use super::{Routes, TheShow};
use crate::api::body::Upload;
use crate::api::error::Result;
use crate::api::{List, Status};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_obstacles, put_obstacle)).routes(routes!(get_obstacle, delete_obstacle))
}

/// List the obstacles by name
#[utoipa::path(get, path = "/obstacle", tag = "obstacle", responses((status = 200, body = List<Obstacle>)))]
async fn list_obstacles(State(show): TheShow) -> Json<List<Obstacle>> {
    Json(List::from_iter(show.documents()))
}

/// Create or replace an obstacle
#[utoipa::path(post, path = "/obstacle", tag = "obstacle", request_body = Obstacle, responses((status = 200, body = Obstacle)))]
async fn put_obstacle(State(show): TheShow, upload: Upload<Obstacle>) -> Result<Json<Obstacle>> {
    Ok(Json(show.keep(upload.document).await?))
}

/// Get an obstacle
#[utoipa::path(get, path = "/obstacle/{id}", tag = "obstacle", responses((status = 200, body = Obstacle)))]
async fn get_obstacle(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Obstacle>> {
    Ok(Json(show.export(&id)?))
}

/// Delete an obstacle
#[utoipa::path(delete, path = "/obstacle/{id}", tag = "obstacle", responses((status = 200, body = Status)))]
async fn delete_obstacle(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Status>> {
    Ok(Json(Status::ok(format!("deleted obstacle {}", show.delete::<Obstacle>(&id).await?))))
}
