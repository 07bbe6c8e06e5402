//! The server as a whole, and the stop.

use axum::Json;
use axum::extract::State;
use utoipa_axum::routes;

use super::{Routes, TheShow};
use crate::api::Status;
use crate::api::error::Result;
use crate::show::Status as ServerStatus;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(health)).routes(routes!(status)).routes(routes!(stop)).routes(routes!(reset))
}

/// Check that the server answers
#[utoipa::path(get, path = "/health", tag = "server", security(()), responses((status = 200, body = Status)))]
async fn health() -> Json<Status> {
    Json(Status::ok("the server is running"))
}

/// Describe the output, the database and what is running
#[utoipa::path(get, path = "/status", tag = "server", responses((status = 200, body = ServerStatus)))]
async fn status(State(show): TheShow) -> Json<ServerStatus> {
    Json(show.status().await)
}

/// Latch the stop
///
/// Ends every playback and freezes every figure, while packets keep flowing. It survives a restart.
/// It is a show control, not a safety-rated function.
#[utoipa::path(post, path = "/stop", tag = "stop", responses((status = 200, body = Status)))]
async fn stop(State(show): TheShow) -> Result<Json<Status>> {
    show.stop().await?;
    Ok(Json(Status::ok("stopped: every figure is frozen until a reset")))
}

/// Reset the stop
#[utoipa::path(post, path = "/stop/reset", tag = "stop", responses((status = 200, body = Status)))]
async fn reset(State(show): TheShow) -> Result<Json<Status>> {
    show.reset().await?;
    Ok(Json(Status::ok("reset: figures may move again")))
}
