//! A robot's planned moves, and their queue.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use menagerie_model::{MoveKind, Profile};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Routes, TheShow};
use crate::api::Status;
use crate::api::body::Parsed;
use crate::api::error::Result;
use crate::api::wire::large_json;
use crate::show::{MoveAnswer, MoveRequest, Precondition, QueueReport, Revision, Saved};

type Queue = Result<Json<QueueReport>>;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(move_j))
        .routes(routes!(move_l))
        .routes(routes!(move_c))
        .routes(routes!(move_s))
        .routes(routes!(move_p))
        .routes(routes!(get_profile, set_profile))
        .routes(routes!(get_queue))
        .routes(routes!(wait_command))
        .routes(routes!(wait_motion))
        .routes(routes!(stop_queue))
        .routes(routes!(pause_queue))
        .routes(routes!(resume_queue))
        .routes(routes!(get_execution_speed, set_execution_speed))
}

macro_rules! planned_move {
    ($summary:literal, $name:ident, $path:literal, $kind:expr) => {
        #[doc = $summary]
        #[utoipa::path(post, path = $path, tag = "move", request_body = MoveRequest, responses((status = 200, body = MoveAnswer)))]
        async fn $name(State(show): TheShow, precondition: Precondition, Path(id): Path<String>, Parsed(request): Parsed<MoveRequest>) -> Result<(Option<Revision>, Response)> {
            let answer = show.moves.make(&id, $kind, request, &precondition).await?;
            Ok((answer.revision(), large_json(answer).await?))
        }
    };
}

planned_move!(
    "Move straight in joint space, to angles or a pose",
    move_j,
    "/robot/{id}/move_j",
    MoveKind::Joint
);
planned_move!("Move the tool along a line", move_l, "/robot/{id}/move_l", MoveKind::Line);
planned_move!("Move the tool along an arc", move_c, "/robot/{id}/move_c", MoveKind::Arc);
planned_move!("Move the tool along a spline", move_s, "/robot/{id}/move_s", MoveKind::Spline);
planned_move!(
    "Move the tool along blended lines, at one speed",
    move_p,
    "/robot/{id}/move_p",
    MoveKind::Process
);

#[derive(Serialize, Deserialize, ToSchema)]
struct ProfileChoice {
    profile: Profile,
}

/// Get the profile that times its moves
#[utoipa::path(get, path = "/robot/{id}/profile", tag = "move", responses((status = 200, body = ProfileChoice)))]
async fn get_profile(State(show): TheShow, Path(id): Path<String>) -> Result<Json<ProfileChoice>> {
    Ok(Json(ProfileChoice { profile: show.moves.profile(&id)? }))
}

/// Choose the profile for the moves that follow
#[utoipa::path(
    put, path = "/robot/{id}/profile", tag = "move", request_body = ProfileChoice,
    responses((status = 200, body = ProfileChoice)),
)]
async fn set_profile(
    State(show): TheShow,
    precondition: Precondition,
    Path(id): Path<String>,
    Parsed(choice): Parsed<ProfileChoice>,
) -> Result<Saved<ProfileChoice>> {
    let Saved { revision, .. } = show.moves.set_profile(&id, choice.profile, &precondition).await?;
    Ok(Saved { value: choice, revision })
}

/// Get the moves that are running and waiting
#[utoipa::path(get, path = "/robot/{id}/queue", tag = "move", responses((status = 200, body = QueueReport)))]
async fn get_queue(State(show): TheShow, Path(id): Path<String>) -> Queue {
    Ok(Json(show.robots.queue(&id).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct WaitForMove {
    index: u64,
    /// Seconds.
    timeout: Option<f64>,
}

/// Wait until one move is over
///
/// It is an error if the move was cancelled or failed.
#[utoipa::path(
    post, path = "/robot/{id}/wait_command", tag = "move", request_body = WaitForMove,
    responses((status = 200, body = Status)),
)]
async fn wait_command(
    State(show): TheShow,
    Path(id): Path<String>,
    Parsed(wait): Parsed<WaitForMove>,
) -> Result<Json<Status>> {
    show.robots.wait_for_move(&id, wait.index, wait.timeout).await?;
    Ok(Json(Status::ok(format!("move {} is completed", wait.index))))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct WaitForRest {
    /// Seconds.
    timeout: Option<f64>,
}

/// Wait until the queue is empty and the arm at rest
#[utoipa::path(
    post, path = "/robot/{id}/wait_motion", tag = "move", request_body = Option<WaitForRest>,
    responses((status = 200, body = QueueReport)),
)]
async fn wait_motion(
    State(show): TheShow,
    Path(id): Path<String>,
    Parsed(wait): Parsed<WaitForRest>,
) -> Queue {
    Ok(Json(show.robots.wait_for_rest(&id, wait.timeout).await?))
}

/// Cancel every move, and brake along the path
///
/// It latches nothing, and leaves playbacks alone. `POST /stop` with a `robot_id` does both.
#[utoipa::path(post, path = "/robot/{id}/stop", tag = "move", responses((status = 200, body = QueueReport)))]
async fn stop_queue(State(show): TheShow, Path(id): Path<String>) -> Queue {
    Ok(Json(show.robots.stop_queue(&id).await?))
}

/// Brake along the path, and keep the queue
#[utoipa::path(post, path = "/robot/{id}/pause", tag = "move", responses((status = 200, body = QueueReport)))]
async fn pause_queue(State(show): TheShow, Path(id): Path<String>) -> Queue {
    Ok(Json(show.robots.pace_queue(&id, Some(true), None).await?))
}

/// Go on after a pause
#[utoipa::path(post, path = "/robot/{id}/resume", tag = "move", responses((status = 200, body = QueueReport)))]
async fn resume_queue(State(show): TheShow, Path(id): Path<String>) -> Queue {
    Ok(Json(show.robots.pace_queue(&id, Some(false), None).await?))
}

/// Get the execution speed, and whether a pause has taken hold
#[utoipa::path(get, path = "/robot/{id}/execution_speed", tag = "move", responses((status = 200, body = QueueReport)))]
async fn get_execution_speed(State(show): TheShow, Path(id): Path<String>) -> Queue {
    Ok(Json(show.robots.queue(&id).await?))
}

#[derive(Deserialize, ToSchema)]
struct ExecutionSpeed {
    /// From 0.1 to 1.
    speed: f64,
}

/// Run the queue at a share of its planned speed, from now on
#[utoipa::path(
    put, path = "/robot/{id}/execution_speed", tag = "move", request_body = ExecutionSpeed,
    responses((status = 200, body = QueueReport)),
)]
async fn set_execution_speed(
    State(show): TheShow,
    Path(id): Path<String>,
    Parsed(wanted): Parsed<ExecutionSpeed>,
) -> Queue {
    Ok(Json(show.robots.pace_queue(&id, None, Some(wanted.speed)).await?))
}
