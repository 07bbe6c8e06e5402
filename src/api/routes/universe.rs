//! Live universes.

use axum::Json;
use axum::extract::{Path, State};
use menagerie_model::{Invalid, Universe};

use super::{Routes, TheShow};
use crate::api::error::Result;
use crate::api::{List, Status};
use crate::show::{UniverseReport, UniverseSummary};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_universes)).routes(routes!(get_universe, terminate_universe))
}

pub(super) fn parse(universe: &str) -> Result<Universe, Invalid> {
    universe.parse().map_err(|cause| Invalid::field("universe", cause))
}

/// List the live universes
#[utoipa::path(get, path = "/universe", tag = "universe", responses((status = 200, body = List<UniverseSummary>)))]
async fn list_universes(State(show): TheShow) -> Result<Json<List<UniverseSummary>>> {
    Ok(Json(List::from_iter(show.universes.list().await?)))
}

/// Get a universe's slots, and who holds each figure
#[utoipa::path(
    get, path = "/universe/{universe}", tag = "universe", params(("universe" = u16, Path)),
    responses((status = 200, body = UniverseReport)),
)]
async fn get_universe(State(show): TheShow, Path(universe): Path<String>) -> Result<Json<UniverseReport>> {
    Ok(Json(show.universes.get(parse(&universe)?).await?))
}

/// Terminate a universe
///
/// It is live again as soon as a figure is stored or driven there.
#[utoipa::path(
    delete, path = "/universe/{universe}", tag = "universe", params(("universe" = u16, Path)),
    responses((status = 200, body = Status)),
)]
async fn terminate_universe(State(show): TheShow, Path(universe): Path<String>) -> Result<Json<Status>> {
    let universe = parse(&universe)?;
    show.universes.terminate(universe).await?;
    Ok(Json(Status::ok(format!("terminated universe {universe}"))))
}
