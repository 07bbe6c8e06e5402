//! A station: some universes and robots of a show that has several servers. One server runs it, and any others with
//! the same name stand by.

mod beacon;
mod handover;
mod judge;
mod keeper;
mod ownership;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use utoipa::ToSchema;
use uuid::Uuid;

pub use judge::Duty;

use super::library::edits::Shelved;
use super::{Error, Fault, Result, Show};
use crate::engine::{Cue, Pose};
use crate::model::{Id, Mechanism, Robot, Share, Universe};
use crate::output::sacn::{Flow, Gate, Licence, SideChannel};
use crate::store::Handover;
use beacon::Beacon;

/// A server that has not been heard for this long is taken to be gone.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub struct StationConfig {
    pub name: Id,
    /// Where clients reach this server.
    pub url: String,
    pub share: Share,
}

pub struct Station {
    config: StationConfig,
    cid: Uuid,
    gate: Arc<Gate>,
    channel: Mutex<Option<Arc<SideChannel>>>,
    /// What we leave for a successor. `None` while we stand by.
    ours: watch::Sender<Option<Handover>>,
    /// What the server that runs the station has last said, since we last ran it.
    theirs: watch::Sender<Option<Handover>>,
    /// While we stand by: what receivers hold, as far as we know.
    poses: Mutex<BTreeMap<Universe, Pose>>,
    /// By CID, with their addresses.
    standbys: Mutex<BTreeMap<Uuid, (String, Instant)>>,
    /// Why nobody sends, or why we cannot hear.
    problem: Mutex<Option<String>>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Station)]
pub struct StationReport {
    pub name: Id,
    /// Of the server that last ran it.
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
    /// The address of the server that runs it, or last did.
    pub running_at: Option<String>,
    /// The addresses of the other servers that stand by.
    pub standbys: Vec<String>,
    pub problems: Vec<String>,
}

impl Station {
    /// It stands by at first.
    pub fn new(config: StationConfig, cid: Uuid, priority: u8, poses: Vec<Pose>) -> Self {
        Self {
            config,
            cid,
            gate: Arc::new(Gate::new(Flow::Closed, priority)),
            channel: Mutex::default(),
            ours: watch::Sender::new(None),
            theirs: watch::Sender::new(None),
            poses: Mutex::new(poses.into_iter().map(|pose| (pose.universe, pose)).collect()),
            standbys: Mutex::default(),
            problem: Mutex::default(),
        }
    }

    pub fn licence(&self) -> Licence {
        Licence { universes: self.config.share.universes.0.clone(), gate: self.gate.clone() }
    }

    fn tell(&self, beacon: Beacon) {
        self.channel.lock().iter().zip([beacon]).for_each(|(channel, beacon)| channel.send(&beacon.encode()));
    }
}

impl Share {
    /// Leaves only our own figures in a cue, and its sound only if any of them perform.
    pub fn trim(&self, cue: &mut Cue) {
        let had_figures = cue.figures().next().is_some();
        cue.parts.retain(|part| self.has_universe(part.universe));
        cue.arms.retain(|part| self.has_robot(&part.mechanism));
        if had_figures && cue.figures().next().is_none() {
            cue.sound = None;
        }
    }
}

impl Show {
    /// `None` for a server that runs the whole show.
    pub(super) fn share(&self) -> Option<&Share> {
        self.config.station.as_ref().map(|station| &station.share)
    }

    pub(super) fn is_standby(&self) -> bool {
        self.station.as_ref().is_some_and(|station| station.gate.flow() == Flow::Closed)
    }

    /// A station's server listens before it sends, so what it starts with has to wait for that.
    pub(super) async fn await_first_duty(&self) {
        if let Some(station) = &self.station {
            let _ = tokio::time::timeout(FORGOTTEN_AFTER, station.ours.subscribe().wait_for(Option::is_some))
                .await;
        }
    }

    pub(super) fn runs_robot(&self, robot: &Mechanism) -> bool {
        !self.is_standby() && self.share().is_none_or(|share| share.has_robot(robot))
    }

    pub(super) fn check_on_duty(&self) -> Result<()> {
        let Some(station) = self.station.as_ref().filter(|_| self.is_standby()) else { return Ok(()) };
        let name = station.config.name.as_str();
        Err(Fault::Elsewhere.because(
            match self.running_at(station).filter(|url| *url != station.config.url) {
                Some(url) => format!("this server stands by for station {name:?}; send the request to {url}"),
                None => format!("this server does not run station {name:?} yet; `menagerie status` says why"),
            },
        ))
    }

    /// Whether it is our station's, even if we only stand by.
    pub(super) fn check_share_has(&self, universe: Universe) -> Result<()> {
        if self.share().is_none_or(|share| share.has_universe(universe)) {
            return Ok(());
        }
        Err(self.elsewhere(format!("universe {universe}"), "station_universes", |other| {
            other.share.has_universe(universe)
        }))
    }

    pub(super) fn check_universe(&self, universe: Universe) -> Result<()> {
        self.check_share_has(universe).and_then(|()| self.check_on_duty())
    }

    pub(super) fn check_share_has_robot(&self, robot: &Mechanism) -> Result<()> {
        if self.share().is_none_or(|share| share.has_robot(robot)) {
            return Ok(());
        }
        Err(self.elsewhere(robot.name.clone(), "station_robots", |other| other.share.has_robot(robot)))
    }

    /// For a document that may name the station that it is for.
    pub(super) fn check_station(&self, subject: &str, station: Option<&str>) -> Result<()> {
        let Some(named) = station.filter(|_| !self.config.is_station(station)) else {
            return self.check_on_duty();
        };
        Err(self.elsewhere(subject.into(), "station", |other| other.station.key() == Id::key_of(named)))
    }

    /// For a request that only the server which runs it can answer.
    pub(super) fn own_robot(&self, reference: &str) -> Result<Arc<Shelved<Robot>>> {
        let robot = self.find::<Robot>(reference)?;
        self.check_share_has_robot(&robot.derived).and_then(|()| self.check_on_duty()).map(|()| robot)
    }

    /// Refuses a cue that has figures, but none of ours.
    pub(super) fn keep_own_part(&self, cue: &mut Cue) -> Result<()> {
        let Some(share) = self.share() else { return Ok(()) };
        let parts = cue.parts.iter().map(|part| self.check_share_has(part.universe));
        let checks = parts.chain(cue.robots().map(|robot| self.check_share_has_robot(robot)));
        checks.reduce(|first, other| first.or_else(|error| other.or(Err(error)))).unwrap_or(Ok(()))?;
        share.trim(cue);
        Ok(())
    }

    fn elsewhere(&self, subject: String, setting: &str, has_it: impl Fn(&Handover) -> bool) -> Error {
        let is_ours = |name: &Id| self.config.station.as_ref().is_some_and(|ours| ours.name == *name);
        let roster = self.roster.read();
        Fault::Elsewhere.because(
            match roster.iter().find(|other| !is_ours(&other.station) && has_it(other)) {
                Some(Handover { station, url, .. }) => {
                    format!("{subject} belongs to station {:?}; send the request to {url}", station.as_str())
                }
                None => format!("{subject} belongs to no station that has run; see the setting {setting}"),
            },
        )
    }

    fn running_at(&self, station: &Station) -> Option<String> {
        let latest = station.ours.borrow().clone().or_else(|| self.last_handover(station));
        latest.map(|handover| handover.url)
    }

    /// From the wire or the database, whichever is newer.
    fn last_handover(&self, station: &Station) -> Option<Handover> {
        let stored = self.roster.read().iter().find(|other| other.station == station.config.name).cloned();
        stored.into_iter().chain(station.theirs.borrow().clone()).max_by_key(|handover| handover.serial)
    }

    /// By name.
    pub fn stations(&self) -> Vec<StationReport> {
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

    pub(super) fn station_status(&self) -> Option<StationStatus> {
        let station = self.station.as_ref()?;
        let StationConfig { name, share, .. } = station.config.clone();
        let mut problems: Vec<_> = station.problem.lock().iter().cloned().collect();
        problems.extend(self.roster.read().iter().filter(|other| other.station != name).filter_map(
            |other| {
                Some(format!(
                    "station {:?} had {} too when it last ran",
                    other.station.as_str(),
                    share.overlap_with(&other.share)?
                ))
            },
        ));
        let standbys = station.standbys.lock().values().cloned().collect::<Vec<_>>().into_iter();
        Some(StationStatus {
            duty: match station.gate.flow() {
                Flow::Closed => Duty::Standby,
                Flow::Paused => Duty::Listening,
                Flow::Open => Duty::Running,
            },
            running_at: self.running_at(station),
            standbys: standbys
                .filter(|(_, heard_at)| heard_at.elapsed() < FORGOTTEN_AFTER)
                .map(|(url, _)| url)
                .collect(),
            name,
            share,
            problems,
        })
    }
}
