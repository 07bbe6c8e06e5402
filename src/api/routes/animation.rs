//! Animations.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Routes, TheShow};
use crate::api::body::{Parsed, Upload};
use crate::api::error::Result;
use crate::api::wire::large_json;
use crate::api::{List, Status};
use crate::model::{Animation, Id, Metadata, Named, Synopsis};
use crate::show::PlayRequest;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_animations, put_animation))
        .routes(routes!(get_animation, delete_animation))
        .routes(routes!(play_animation))
}

#[derive(Serialize, ToSchema)]
struct ListedAnimation {
    #[serde(flatten)]
    metadata: Metadata,
    /// Present only where the animation's id is not `animation_id`, as in some old files.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Id>,
}

impl From<Synopsis> for ListedAnimation {
    fn from(mut synopsis: Synopsis) -> Self {
        synopsis.metadata.extra.shift_remove("id");
        Self { id: synopsis.alias().map(|_| synopsis.id.clone()), metadata: synopsis.metadata }
    }
}

/// List every animation's metadata, by title
#[utoipa::path(get, path = "/animation", tag = "animation", responses((status = 200, body = List<ListedAnimation>)))]
async fn list_animations(State(show): TheShow) -> Result<Response> {
    large_json(show.animations().into_iter().map(ListedAnimation::from).collect::<List<_>>()).await
}

/// Create or replace an animation
#[utoipa::path(
    post, path = "/animation", tag = "animation", request_body = Animation,
    responses((status = 200, body = Animation)),
)]
async fn put_animation(State(show): TheShow, upload: Upload<Animation>) -> Result<Response> {
    let Upload { document, turn: _turn } = upload;
    large_json(show.put_animation(document).await?).await
}

/// Get an animation with its frames
#[utoipa::path(get, path = "/animation/{id}", tag = "animation", responses((status = 200, body = Animation)))]
async fn get_animation(State(show): TheShow, Path(id): Path<String>) -> Result<Response> {
    large_json(show.animation(&id).await?).await
}

/// Delete an animation
#[utoipa::path(delete, path = "/animation/{id}", tag = "animation", responses((status = 200, body = Status)))]
async fn delete_animation(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Status>> {
    Ok(Json(Status::ok(format!("deleted animation {}", show.delete_animation(&id).await?))))
}

/// Play an animation
///
/// Answers with a `session_id` once the first frame has been sent.
#[utoipa::path(
    post, path = "/animation/play", tag = "animation", request_body = PlayRequest,
    responses((status = 200, body = Status)),
)]
async fn play_animation(State(show): TheShow, Parsed(request): Parsed<PlayRequest>) -> Result<Json<Status>> {
    let session_id = Some(show.play(&request).await?);
    Ok(Json(Status { session_id, ..Status::ok(format!("playing {}", request.animation_id)) }))
}
