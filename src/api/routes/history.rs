//! What has happened.

use axum::Json;
use axum::extract::{Query, State};

use super::{Routes, TheShow};
use crate::api::List;
use crate::api::error::Result;
use crate::show::{HistoryEntry, HistoryQuery, Night};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_history)).routes(routes!(get_night))
}

/// List this server's firings, refusals, plays, stops, openings, restarts and problems, the newest first
#[utoipa::path(
    get, path = "/history", tag = "history", params(HistoryQuery),
    responses((status = 200, body = List<HistoryEntry>)),
)]
async fn list_history(
    State(show): TheShow,
    Query(query): Query<HistoryQuery>,
) -> Result<Json<List<HistoryEntry>>> {
    Ok(Json(List::from_iter(show.history.list(&query).await?)))
}

/// Sum up the present or latest night: its firings by the hour, and what went wrong
#[utoipa::path(get, path = "/history/night", tag = "history", responses((status = 200, body = Night)))]
async fn get_night(State(show): TheShow) -> Result<Json<Night>> {
    Ok(Json(show.day.night(&show.history).await?))
}
