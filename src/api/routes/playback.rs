//! Animations that are running.

use axum::Json;
use axum::extract::{Path, State};

use super::{Routes, TheShow};
use crate::api::body::Parsed;
use crate::api::error::Result;
use crate::api::{List, Status};
use crate::show::{PlaybackChange, PlaybackReport};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_playbacks)).routes(routes!(change_playback, end_playback))
}

/// List what is playing: idles, playlists' clips, then plays from the oldest
#[utoipa::path(get, path = "/playback", tag = "playback", responses((status = 200, body = List<PlaybackReport>)))]
async fn list_playbacks(State(show): TheShow) -> Result<Json<List<PlaybackReport>>> {
    Ok(Json(List::from_iter(show.playbacks.list().await?)))
}

/// Pause, resume, seek or change the speed
#[utoipa::path(
    patch, path = "/playback/{session_id}", tag = "playback", request_body = PlaybackChange,
    responses((status = 200, body = PlaybackReport)),
)]
async fn change_playback(
    State(show): TheShow,
    Path(session_id): Path<String>,
    Parsed(change): Parsed<PlaybackChange>,
) -> Result<Json<PlaybackReport>> {
    Ok(Json(show.playbacks.change(&session_id, &change).await?))
}

/// End a playback where it is
///
/// A playlist or an idle goes on with its next clip.
#[utoipa::path(delete, path = "/playback/{session_id}", tag = "playback", responses((status = 200, body = Status)))]
async fn end_playback(State(show): TheShow, Path(session_id): Path<String>) -> Result<Json<Status>> {
    show.playbacks.end(&session_id).await?;
    Ok(Json(Status::ok("ended the playback")))
}
