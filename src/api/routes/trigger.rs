//! Triggers, and their firings.

use axum::Json;
use axum::extract::{Path, State};
use menagerie_model::Trigger;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{Routes, TheShow};
use crate::api::body::{Parameters, Parsed, Upload};
use crate::api::error::Result;
use crate::api::{List, Status};
use crate::show::{Cause, FireRequest, Firing, TriggerStatus};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_triggers, put_trigger))
        .routes(routes!(get_trigger, delete_trigger))
        .routes(routes!(fire_trigger))
        .routes(routes!(trigger_status))
        .routes(routes!(list_firings))
}

/// List the triggers by name
#[utoipa::path(get, path = "/trigger", tag = "trigger", responses((status = 200, body = List<Trigger>)))]
async fn list_triggers(State(show): TheShow) -> Json<List<Trigger>> {
    Json(List::from_iter(show.documents()))
}

/// Create or replace a trigger
#[utoipa::path(post, path = "/trigger", tag = "trigger", request_body = Trigger, responses((status = 200, body = Trigger)))]
async fn put_trigger(State(show): TheShow, upload: Upload<Trigger>) -> Result<Json<Trigger>> {
    Ok(Json(show.keep(upload.document).await?))
}

/// Get a trigger
#[utoipa::path(get, path = "/trigger/{id}", tag = "trigger", responses((status = 200, body = Trigger)))]
async fn get_trigger(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Trigger>> {
    Ok(Json(show.export(&id)?))
}

/// Delete a trigger
#[utoipa::path(delete, path = "/trigger/{id}", tag = "trigger", responses((status = 200, body = Status)))]
async fn delete_trigger(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Status>> {
    Ok(Json(Status::ok(format!("deleted trigger {}", show.delete::<Trigger>(&id).await?))))
}

/// Fire a trigger
///
/// A firing that is refused is no error: the answer says why it did not run.
#[utoipa::path(
    post, path = "/trigger/{id}/fire", tag = "trigger", request_body = Option<FireRequest>,
    responses((status = 200, body = Firing)),
)]
async fn fire_trigger(
    State(show): TheShow,
    Path(id): Path<String>,
    Parsed(request): Parsed<FireRequest>,
) -> Result<Json<Firing>> {
    Ok(Json(show.fire(&id, Cause::Request, &request).await?))
}

/// Get whether a trigger is busy or cooling down
#[utoipa::path(get, path = "/trigger/{id}/status", tag = "trigger", responses((status = 200, body = TriggerStatus)))]
async fn trigger_status(State(show): TheShow, Path(id): Path<String>) -> Result<Json<TriggerStatus>> {
    Ok(Json(show.trigger_status(&id)?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// Only this one's.
    trigger: Option<String>,
}

/// List the last firings, refused ones too, the newest first
#[utoipa::path(get, path = "/firing", tag = "trigger", params(Filter), responses((status = 200, body = List<Firing>)))]
async fn list_firings(
    State(show): TheShow,
    Parameters(filter): Parameters<Filter>,
) -> Result<Json<List<Firing>>> {
    Ok(Json(List::from_iter(show.firings(filter.trigger.as_deref())?)))
}
