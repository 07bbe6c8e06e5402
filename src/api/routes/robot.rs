//! Robots.

use axum::Json;
use axum::extract::{Path, State};
use menagerie_model::{OffsetChange, Robot, ToolPose};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Routes, TheShow};
use crate::api::body::{Parsed, Upload};
use crate::api::error::Result;
use crate::api::{List, Status};
use crate::show::{Geometry, OffsetReport, Placement, Precondition, RobotReport, Saved, StopRequest};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_robots, put_robot))
        .routes(routes!(get_robot, delete_robot))
        .routes(routes!(get_geometry))
        .routes(routes!(forward_kinematics))
        .routes(routes!(inverse_kinematics))
        .routes(routes!(get_path_offset, change_path_offset))
        .routes(routes!(home_robot))
        .routes(routes!(reset_robot))
}

document_routes! {
    Robot, "robot", "/robot", "/robot/{id}";
    delete {
        /// Delete a robot, and close its link
        delete_robot
    }
}

/// List the robots by name
#[utoipa::path(get, path = "/robot", tag = "robot", responses((status = 200, body = List<RobotReport>)))]
async fn list_robots(State(show): TheShow) -> Result<Json<List<RobotReport>>> {
    Ok(Json(List::from_iter(show.robots.list().await?)))
}

/// Create or replace a robot
///
/// A change ends whatever is moving it.
#[utoipa::path(post, path = "/robot", tag = "robot", request_body = Robot, responses((status = 200, body = RobotReport)))]
async fn put_robot(
    State(show): TheShow,
    precondition: Precondition,
    upload: Upload<Robot>,
) -> Result<Saved<RobotReport>> {
    Ok(show.editor.put_robot(upload.document, &precondition).await?)
}

/// Get a robot
#[utoipa::path(get, path = "/robot/{id}", tag = "robot", responses((status = 200, body = RobotReport)))]
async fn get_robot(State(show): TheShow, Path(id): Path<String>) -> Result<Json<RobotReport>> {
    Ok(Json(show.robots.get(&id).await?))
}

#[derive(Serialize, Deserialize, ToSchema)]
struct Angles {
    /// Degrees, or millimetres on a sliding joint.
    angles: Vec<f64>,
}

/// Get its joints' frames and its capsules, to draw it
#[utoipa::path(get, path = "/robot/{id}/geometry", tag = "robot", responses((status = 200, body = Geometry)))]
async fn get_geometry(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Geometry>> {
    Ok(Json(show.robots.geometry(&id)?))
}

/// Find the tool's pose in the world at these joint positions
#[utoipa::path(
    post, path = "/robot/{id}/fk", tag = "robot", request_body = Angles, responses((status = 200, body = Placement)),
)]
async fn forward_kinematics(
    State(show): TheShow,
    Path(id): Path<String>,
    Parsed(request): Parsed<Angles>,
) -> Result<Json<Placement>> {
    Ok(Json(show.robots.forward_kinematics(&id, &request.angles)?))
}

#[derive(Deserialize, ToSchema)]
struct Goal {
    pose: ToolPose,
    /// By default, where the robot is.
    seed: Option<Vec<f64>>,
}

/// Find the joint positions for a pose, within the limits and nearest to a seed
#[utoipa::path(post, path = "/robot/{id}/ik", tag = "robot", request_body = Goal, responses((status = 200, body = Angles)))]
async fn inverse_kinematics(
    State(show): TheShow,
    Path(id): Path<String>,
    Parsed(goal): Parsed<Goal>,
) -> Result<Json<Angles>> {
    Ok(Json(Angles { angles: show.moves.inverse_kinematics(&id, goal.pose, goal.seed.as_deref()).await? }))
}

/// Get the path offset that is applied now
#[utoipa::path(get, path = "/robot/{id}/path_offset", tag = "robot", responses((status = 200, body = OffsetReport)))]
async fn get_path_offset(State(show): TheShow, Path(id): Path<String>) -> Result<Json<OffsetReport>> {
    Ok(Json(show.robots.path_offset(&id).await?))
}

/// Change the path offset
///
/// Disabling it ends whatever moves the robot, which brakes and stays where it is.
#[utoipa::path(
    put, path = "/robot/{id}/path_offset", tag = "robot", request_body = OffsetChange,
    responses((status = 200, body = OffsetReport)),
)]
async fn change_path_offset(
    State(show): TheShow,
    Path(id): Path<String>,
    Parsed(change): Parsed<OffsetChange>,
) -> Result<Json<OffsetReport>> {
    Ok(Json(show.robots.change_path_offset(&id, change).await?))
}

/// Home a robot
///
/// It ends whatever is moving the robot, and answers once that is home.
#[utoipa::path(post, path = "/robot/{id}/home", tag = "robot", responses((status = 200, body = Status)))]
async fn home_robot(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Status>> {
    Ok(Json(Status::ok(show.robots.home(&id).await?)))
}

/// Clear a robot's latch
///
/// It is refused while the cause stands.
#[utoipa::path(post, path = "/robot/{id}/reset", tag = "robot", responses((status = 200, body = Status)))]
async fn reset_robot(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Status>> {
    Ok(Json(Status::ok(
        show.stop_control.reset(&StopRequest { robot_id: Some(id), creature_id: None }).await?,
    )))
}
