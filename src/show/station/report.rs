//! What a server says of its station, and of the others.

use std::sync::Arc;

use menagerie_model::json::excerpt;
use menagerie_model::{Id, Share};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Duty, FORGOTTEN_AFTER, Station, StationConfig};
use crate::runtime::GateState;
use crate::show::{Fault, Result, Stations};
use crate::store::Handover;

#[derive(Serialize, ToSchema)]
#[schema(as = Station)]
pub struct StationReport {
    pub name: Id,
    /// The address of the server that last ran it.
    pub url: String,
    #[serde(flatten)]
    pub share: Share,
    pub stopped: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct StationStatus {
    pub name: Id,
    pub duty: Duty,
    #[serde(flatten)]
    pub share: Share,
    /// The address of the server that runs it, if that is this one or can be heard.
    pub running_at: Option<String>,
    /// The addresses of the other servers that stand by.
    pub standbys: Vec<String>,
    pub problems: Vec<String>,
}

impl Stations {
    /// Lists the stations by name.
    pub fn list(&self) -> Vec<StationReport> {
        let report = |Handover { station, url, share, latch, .. }| StationReport {
            name: station,
            url,
            share,
            stopped: latch.stopped,
        };
        let mut all: Vec<_> = self.roster.read().iter().cloned().map(report).collect();
        all.sort_by(|one, other| one.name.cmp(&other.name));
        all
    }

    /// Forgets a station that is gone for good. One that runs again is listed again.
    pub async fn delete(&self, name: &str) -> Result<String> {
        let listed =
            self.list().into_iter().map(|station| station.name).find(|it| it.key() == Id::key_of(name));
        let name = listed
            .ok_or_else(|| Fault::NotFound.because(format!("no station is named {:?}", excerpt(name))))?;
        let is_in_use = |own: &Arc<Station>| {
            own.config.name == name || own.reports.lock().running().any(|it| *it == name)
        };
        if self.station.as_ref().is_some_and(is_in_use) {
            return Err(
                Fault::Conflict.because(format!("station {:?} has a server; end that first", name.as_str()))
            );
        }
        self.database.delete_station(&name).await?;
        self.roster.write().retain(|last| last.station != name);
        Ok(format!("station {:?} is forgotten", name.as_str()))
    }

    pub(in crate::show) fn status(&self) -> Option<StationStatus> {
        let station = self.station.as_ref()?;
        let StationConfig { name, share, .. } = station.config.clone();
        let mut problems: Vec<_> = station.problem.lock().iter().cloned().collect();
        problems.extend(self.rivals(station).into_iter().map(|(rival, shared)| {
            format!("station {:?} has {shared} too; give it to only one of them", rival.station.as_str())
        }));
        problems.extend(self.unconfirmed(station));
        let is_heard =
            station.is_sending() || station.heard_at.lock().is_some_and(|at| at.elapsed() < FORGOTTEN_AFTER);
        Some(StationStatus {
            duty: match station.gate.state() {
                GateState::Closed => Duty::Standby,
                GateState::Paused => Duty::Listening,
                GateState::Open => Duty::Running,
            },
            running_at: self.running_at(station).filter(|_| is_heard),
            standbys: station.standbys(),
            name,
            share,
            problems,
        })
    }

    /// Warns a server that has no station, if others have one.
    pub(in crate::show) fn warning_of_stations(&self) -> Option<String> {
        let name = self.roster.read().first().filter(|_| self.station.is_none())?.station.clone();
        Some(format!(
            "this server has no station, and so also sends what station {:?} does, if that still runs",
            name.as_str()
        ))
    }

    /// The CID of the other server of our station that last ran it.
    pub(in crate::show) fn partner(&self) -> Option<Uuid> {
        let station = self.station.as_ref().filter(|station| !station.is_sending())?;
        self.last_handover(station).map(|last| last.cid).filter(|cid| *cid != station.cid)
    }
}
