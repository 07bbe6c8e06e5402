//! Signals, and the switches among them.

use axum::extract::{Path, State};
use axum::{Extension, Json};
use menagerie_engine::LaneKind;
use menagerie_model::{Action, Switch};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Routes, TheShow};
use crate::api::access::{Role, not_for_operators};
use crate::api::body::Parsed;
use crate::api::error::Result;
use crate::api::{List, Status};
use crate::show::SignalReport;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_signals))
        .routes(routes!(set_signal))
        .routes(routes!(list_switches, put_switch))
        .routes(routes!(get_switch, delete_switch))
}

document_routes! {
    Switch, "switch", "/switch", "/switch/{id}";
    list {
        /// List the switches by name
        list_switches
    }
    put {
        /// Create or replace a switch
        ///
        /// One that has been set keeps its level.
        put_switch
    }
    get {
        /// Get a switch
        get_switch
    }
    delete {
        /// Delete a switch
        delete_switch
    }
}

/// List the signals, sensors and movers with their levels
#[utoipa::path(get, path = "/signal", tag = "sequence", responses((status = 200, body = List<SignalReport>)))]
async fn list_signals(State(show): TheShow) -> Result<Json<List<SignalReport>>> {
    Ok(Json(List::from_iter(show.signals.list().await?)))
}

#[derive(Deserialize, ToSchema)]
struct SignalLevel {
    value: bool,
}

/// Set a signal
///
/// Each change lasts at least a tick, so a shorter pulse is still seen. An operator may set only switches.
#[utoipa::path(put, path = "/signal/{name}", tag = "sequence", request_body = SignalLevel, responses((status = 200, body = SignalReport)))]
async fn set_signal(
    State(show): TheShow,
    Extension(role): Extension<Option<Role>>,
    Path(name): Path<String>,
    Parsed(level): Parsed<SignalLevel>,
) -> Result<Json<SignalReport>> {
    if role == Some(Role::Operator) && !show.signals.is_switch(&name) {
        return Err(not_for_operators());
    }
    let (name, _) = show.signals.settable(&name)?;
    show.performer.perform(Action::Set([(name.clone(), level.value)].into())).await?;
    Ok(Json(show.signals.report(name, LaneKind::Signal, level.value)))
}
