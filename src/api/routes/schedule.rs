//! Schedules, and what they will do next.

use axum::Json;
use axum::extract::{Path, State};
use menagerie_model::Schedule;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{Routes, TheShow};
use crate::api::body::{Parameters, Upload};
use crate::api::error::Result;
use crate::api::{List, Status};
use crate::show::Outlook;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_schedules, put_schedule))
        .routes(routes!(get_schedule, delete_schedule))
        .routes(routes!(list_upcoming))
}

/// List the schedules by name
#[utoipa::path(get, path = "/schedule", tag = "schedule", responses((status = 200, body = List<Schedule>)))]
async fn list_schedules(State(show): TheShow) -> Json<List<Schedule>> {
    Json(List::from_iter(show.documents()))
}

/// Create or replace a schedule
#[utoipa::path(post, path = "/schedule", tag = "schedule", request_body = Schedule, responses((status = 200, body = Schedule)))]
async fn put_schedule(State(show): TheShow, upload: Upload<Schedule>) -> Result<Json<Schedule>> {
    Ok(Json(show.keep(upload.document).await?))
}

/// Get a schedule
#[utoipa::path(get, path = "/schedule/{id}", tag = "schedule", responses((status = 200, body = Schedule)))]
async fn get_schedule(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Schedule>> {
    Ok(Json(show.export(&id)?))
}

/// Delete a schedule
#[utoipa::path(delete, path = "/schedule/{id}", tag = "schedule", responses((status = 200, body = Status)))]
async fn delete_schedule(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Status>> {
    Ok(Json(Status::ok(format!("deleted schedule {}", show.delete::<Schedule>(&id).await?))))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Reach {
    /// How many events, up to 1000. The default is 20.
    count: Option<usize>,
}

/// Get whether the show is open, and its next openings, closings and firings
#[utoipa::path(get, path = "/upcoming", tag = "schedule", params(Reach), responses((status = 200, body = Outlook)))]
async fn list_upcoming(State(show): TheShow, Parameters(reach): Parameters<Reach>) -> Result<Json<Outlook>> {
    Ok(Json(show.outlook(reach.count.unwrap_or(20)).await?))
}
