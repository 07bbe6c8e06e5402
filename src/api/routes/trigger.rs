//! Triggers, and their firings.

use axum::Json;
use axum::extract::{Path, Query, State};
use menagerie_model::Trigger;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{Routes, TheShow};
use crate::api::body::Parsed;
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

document_routes! {
    Trigger, "trigger", "/trigger", "/trigger/{id}";
    list {
        /// List the triggers by name
        list_triggers
    }
    put {
        /// Create or replace a trigger
        put_trigger
    }
    get {
        /// Get a trigger
        get_trigger
    }
    delete {
        /// Delete a trigger
        delete_trigger
    }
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
    Ok(Json(show.triggers.fire(&id, Cause::Request, &request).await?))
}

/// Get whether a trigger is busy or cooling down
#[utoipa::path(get, path = "/trigger/{id}/status", tag = "trigger", responses((status = 200, body = TriggerStatus)))]
async fn trigger_status(State(show): TheShow, Path(id): Path<String>) -> Result<Json<TriggerStatus>> {
    Ok(Json(show.triggers.status(&id)?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// Only this one's.
    trigger: Option<String>,
}

/// List the last firings, refused ones too, the newest first
#[utoipa::path(get, path = "/firing", tag = "trigger", params(Filter), responses((status = 200, body = List<Firing>)))]
async fn list_firings(State(show): TheShow, Query(filter): Query<Filter>) -> Result<Json<List<Firing>>> {
    Ok(Json(List::from_iter(show.triggers.firings(filter.trigger.as_deref())?)))
}
