//! The motion player.

use axum::Json;
use axum::extract::State;

use super::{Routes, TheShow};
use crate::api::body::Parsed;
use crate::api::error::Result;
use crate::show::{PlayerReport, PlayerRequest, ProfileList};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_motion_player, change_motion_player)).routes(routes!(list_profiles))
}

/// Get the motion player's parameters
#[utoipa::path(get, path = "/motion-player", tag = "motion player", responses((status = 200, body = PlayerReport)))]
async fn get_motion_player(State(show): TheShow) -> Result<Json<PlayerReport>> {
    Ok(Json(show.motion_player()?.state().await?))
}

/// Write profileID, timeScaleFactor and command, in that order
#[utoipa::path(
    patch, path = "/motion-player", tag = "motion player", request_body = PlayerRequest,
    responses((status = 200, body = PlayerReport)),
)]
async fn change_motion_player(
    State(show): TheShow,
    Parsed(request): Parsed<PlayerRequest>,
) -> Result<Json<PlayerReport>> {
    Ok(Json(show.motion_player()?.change(&request).await?))
}

/// List the motion files that are loaded, and those that were skipped
#[utoipa::path(get, path = "/motion-player/profile", tag = "motion player", responses((status = 200, body = ProfileList)))]
async fn list_profiles(State(show): TheShow) -> Result<Json<ProfileList>> {
    Ok(Json(show.motion_player()?.profiles()))
}
