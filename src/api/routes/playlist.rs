//! Playlists.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use menagerie_model::{Playlist, Universe};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Routes, TheShow, universe};
use crate::api::body::{Parsed, Upload};
use crate::api::error::Result;
use crate::api::wire::large_json;
use crate::api::{List, Status};
use crate::show::PlaylistStatus;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_playlists, put_playlist))
        .routes(routes!(get_playlist, delete_playlist))
        .routes(routes!(get_playlist_by_id))
        .routes(routes!(start_playlist))
        .routes(routes!(stop_playlist))
        .routes(routes!(list_playlist_statuses))
        .routes(routes!(get_playlist_status))
}

/// List the playlists by name
#[utoipa::path(get, path = "/playlist", tag = "playlist", responses((status = 200, body = List<Playlist>)))]
async fn list_playlists(State(show): TheShow) -> Result<Response> {
    large_json(List::from_iter(show.playlists())).await
}

/// Create or replace a playlist
#[utoipa::path(
    post, path = "/playlist", tag = "playlist", request_body = Playlist, responses((status = 200, body = Playlist)),
)]
async fn put_playlist(State(show): TheShow, upload: Upload<Playlist>) -> Result<Json<Playlist>> {
    Ok(Json(show.put_playlist(upload.document).await?))
}

/// Get a playlist
#[utoipa::path(get, path = "/playlist/{id}", tag = "playlist", responses((status = 200, body = Playlist)))]
async fn get_playlist(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Playlist>> {
    Ok(Json(show.export(&id)?))
}

/// Get a playlist, as Creature Console does
#[utoipa::path(get, path = "/playlist/id/{id}", tag = "playlist", responses((status = 200, body = Playlist)))]
async fn get_playlist_by_id(show: TheShow, Path(id): Path<String>) -> Result<Json<Playlist>> {
    get_playlist(show, Path(id)).await
}

/// Delete a playlist
///
/// If it is running, it ends after its present clip.
#[utoipa::path(delete, path = "/playlist/{id}", tag = "playlist", responses((status = 200, body = Status)))]
async fn delete_playlist(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Status>> {
    Ok(Json(Status::ok(format!("deleted playlist {}", show.delete::<Playlist>(&id).await?))))
}

#[derive(Deserialize, ToSchema)]
struct PlaylistStart {
    playlist_id: String,
    /// When left out, each creature performs on its home, and the playlist is that of the first.
    universe: Option<Universe>,
}

/// Start a playlist, in the place of any on that universe
#[utoipa::path(
    post, path = "/playlist/start", tag = "playlist", request_body = PlaylistStart,
    responses((status = 200, body = Status)),
)]
async fn start_playlist(
    State(show): TheShow,
    Parsed(request): Parsed<PlaylistStart>,
) -> Result<Json<Status>> {
    let (_, troubles) = show.start_playlist(&request.playlist_id, request.universe).await?;
    Ok(Json(Status::ok([vec![format!("started {}", request.playlist_id)], troubles].concat().join("; "))))
}

#[derive(Deserialize, ToSchema)]
struct PlaylistStop {
    universe: Universe,
    /// Lets the present clip finish. By default it is cut.
    finish: Option<bool>,
}

/// Stop a universe's playlist
#[utoipa::path(
    post, path = "/playlist/stop", tag = "playlist", request_body = PlaylistStop, responses((status = 200, body = Status)),
)]
async fn stop_playlist(State(show): TheShow, Parsed(request): Parsed<PlaylistStop>) -> Result<Json<Status>> {
    let let_finish = request.finish.unwrap_or(false);
    show.stop_playlist(request.universe, let_finish).await?;
    let outcome = if let_finish { "ends after the present clip" } else { "is stopped" };
    Ok(Json(Status::ok(format!("the playlist of universe {} {outcome}", request.universe))))
}

/// List the playlists that are running
#[utoipa::path(get, path = "/playlist/status", tag = "playlist", responses((status = 200, body = List<PlaylistStatus>)))]
async fn list_playlist_statuses(State(show): TheShow) -> Result<Json<List<PlaylistStatus>>> {
    Ok(Json(List::from_iter(show.playlist_statuses().await?)))
}

/// Get a universe's playlist, also if it has none
#[utoipa::path(
    get, path = "/playlist/status/{universe}", tag = "playlist", params(("universe" = u16, Path)),
    responses((status = 200, body = PlaylistStatus)),
)]
async fn get_playlist_status(
    State(show): TheShow,
    Path(universe): Path<String>,
) -> Result<Json<PlaylistStatus>> {
    Ok(Json(show.playlist_status(universe::parse(&universe)?).await?))
}
