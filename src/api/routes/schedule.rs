//! Schedules, and what they will do next.

use axum::Json;
use axum::extract::{Path, Query, State};
use menagerie_model::Schedule;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{Routes, TheShow};
use crate::api::error::Result;
use crate::api::{List, Status};
use crate::show::Outlook;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_schedules, put_schedule))
        .routes(routes!(get_schedule, delete_schedule))
        .routes(routes!(list_upcoming))
}

document_routes! {
    Schedule, "schedule", "/schedule", "/schedule/{id}";
    list {
        /// List the schedules by name
        list_schedules
    }
    put {
        /// Create or replace a schedule
        put_schedule
    }
    get {
        /// Get a schedule
        get_schedule
    }
    delete {
        /// Delete a schedule
        delete_schedule
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Reach {
    /// How many events, up to 1000. The default is 20.
    count: Option<usize>,
}

/// Get whether the show is open, and its next openings, closings and firings
#[utoipa::path(get, path = "/upcoming", tag = "schedule", params(Reach), responses((status = 200, body = Outlook)))]
async fn list_upcoming(State(show): TheShow, Query(reach): Query<Reach>) -> Result<Json<Outlook>> {
    Ok(Json(show.day.outlook(reach.count.unwrap_or(20)).await?))
}
