//! Which server runs what.

use axum::Json;
use axum::extract::State;

use super::{Routes, TheShow};
use crate::api::List;
use crate::show::StationReport;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_stations))
}

/// List the stations that share this library, and the server that last ran each
#[utoipa::path(get, path = "/station", tag = "server", responses((status = 200, body = List<StationReport>)))]
async fn list_stations(State(show): TheShow) -> Json<List<StationReport>> {
    Json(show.stations.list().into_iter().collect())
}
