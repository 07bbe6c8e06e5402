//! Bakes, and questions to their timelines.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use menagerie_model::{Invalid, Universe};
use menagerie_timeline::{Arguments, Query as Member, TimeRange};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Routes, TheShow};
use crate::api::body::Parsed;
use crate::api::error::Result;
use crate::api::wire::large_json;
use crate::api::{List, Status};
use crate::show::{BakeReport, BakeRequest, BakeSubject, Fault, SetReport, Show, TimelineSummary};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(bake_sequence))
        .routes(routes!(bake_set))
        .routes(routes!(bake_animation))
        .routes(routes!(bake_playlist))
        .routes(routes!(list_timelines))
        .routes(routes!(get_timeline, delete_timeline))
        .routes(routes!(get_member))
        .routes(routes!(get_named_member))
        .routes(routes!(get_baked_universe))
}

macro_rules! bake {
    ($summary:literal, $name:ident, $path:literal, $method:ident -> $report:ty, $subject:expr) => {
        #[doc = $summary]
        #[utoipa::path(post, path = $path, tag = "timeline", request_body = Option<BakeRequest>, responses((status = 200, body = $report)))]
        async fn $name(State(show): TheShow, Path(id): Path<String>, Parsed(request): Parsed<BakeRequest>) -> Result<Response> {
            let subject: fn(String, &BakeRequest) -> BakeSubject = $subject;
            large_json(show.timelines.$method(subject(id, &request), request).await?).await
        }
    };
}

fn sequences(id: String, request: &BakeRequest) -> BakeSubject {
    BakeSubject::sequences(&id, request.with.as_deref())
}

bake!("Bake a sequence", bake_sequence, "/sequence/{id}/bake", bake -> BakeReport, sequences);
bake!("Bake a sequence in several scenarios", bake_set, "/sequence/{id}/bake_set", bake_set -> SetReport, sequences);
bake!("Bake an animation", bake_animation, "/animation/{id}/bake", bake -> BakeReport, |id, _| BakeSubject::Animation(id));
bake!("Bake a playlist", bake_playlist, "/playlist/{id}/bake", bake -> BakeReport, |id, _| BakeSubject::Playlist(id));

/// List the timelines that are kept, oldest first
#[utoipa::path(get, path = "/timeline", tag = "timeline", responses((status = 200, body = List<TimelineSummary>)))]
async fn list_timelines(State(show): TheShow) -> Json<List<TimelineSummary>> {
    Json(List::from_iter(show.timelines.list()))
}

/// Get what its bake answered
#[utoipa::path(get, path = "/timeline/{id}", tag = "timeline", responses((status = 200, body = BakeReport)))]
async fn get_timeline(State(show): TheShow, Path(id): Path<String>) -> Result<Response> {
    large_json(show.timelines.bake_report(&id)?).await
}

/// Delete a timeline
#[utoipa::path(delete, path = "/timeline/{id}", tag = "timeline", responses((status = 200, body = Status)))]
async fn delete_timeline(State(show): TheShow, Path(id): Path<String>) -> Result<Json<Status>> {
    show.timelines.delete(&id)?;
    Ok(Json(Status::ok("deleted the timeline")))
}

async fn answer(show: &Show, id: &str, member: String, given: Arguments) -> Result<Response> {
    let member: Member = serde_json::from_value(member.into())
        .map_err(|cause| Fault::NotFound.because(format!("a timeline has no such member: {cause}")))?;
    large_json(show.timelines.study(id, move |timeline| timeline.member(member, &given)).await?).await
}

/// Ask a timeline for one of its members
#[utoipa::path(
    get, path = "/timeline/{id}/{member}", tag = "timeline",
    params(("id" = String, Path), ("member" = inline(Member), Path), Arguments), responses((status = 200, body = Object)),
)]
async fn get_member(
    State(show): TheShow,
    Path((id, member)): Path<(String, String)>,
    Query(given): Query<Arguments>,
) -> Result<Response> {
    answer(&show, &id, member, given).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Moment {
    /// Seconds from the start.
    t: Option<f64>,
}

/// Ask about one signal, step, prop or vehicle
#[utoipa::path(
    get, path = "/timeline/{id}/{member}/{name}", tag = "timeline",
    params(("id" = String, Path), ("member" = inline(Member), Path), ("name" = String, Path), Moment),
    responses((status = 200, body = Object)),
)]
async fn get_named_member(
    State(show): TheShow,
    Path((id, member, name)): Path<(String, String, String)>,
    Query(Moment { t }): Query<Moment>,
) -> Result<Response> {
    answer(&show, &id, member, Arguments { name: Some(name), t, ..Arguments::default() }).await
}

#[derive(Serialize, ToSchema)]
struct BakedFrames {
    /// The base64 of 512 slots, for each tick.
    frames: Vec<String>,
}

/// Get what a universe carries, from `start` to `end`
#[utoipa::path(
    get, path = "/timeline/{id}/universe/{universe}", tag = "timeline",
    params(("id" = String, Path), ("universe" = u16, Path), TimeRange),
    responses((status = 200, body = BakedFrames)),
)]
async fn get_baked_universe(
    State(show): TheShow,
    Path((id, number)): Path<(String, String)>,
    Query(given): Query<TimeRange>,
) -> Result<Response> {
    let universe: Universe = number.parse().map_err(Invalid::new)?;
    large_json(BakedFrames {
        frames: show.timelines.study(&id, move |timeline| timeline.frames(universe, &given)).await?,
    })
    .await
}
