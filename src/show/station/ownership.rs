//! What is this server's to do, and where a request for anything else belongs.

use std::sync::Arc;

use menagerie_engine::Cue;
use menagerie_model::{Fixture, Id, Invalid, Mechanism, Robot, Universe};

use crate::show::library::Entry;
use crate::show::{Error, Fault, Result, Stations};
use crate::store::Handover;

impl Stations {
    pub(in crate::show) fn runs_robot(&self, robot: &Mechanism) -> bool {
        !self.is_off_duty() && self.share().is_none_or(|share| share.has_robot(robot))
    }

    /// Has a robot that is being saved stay with the station that lists its earlier name, unless one lists the present.
    pub(in crate::show) fn keep_listed(&self, robot: &mut Robot, stored_name: Option<&str>) {
        let roster = self.roster.read();
        let is_listed = |name: &str| {
            roster.iter().map(|other| &other.share).chain(self.share()).any(|share| share.lists(name))
        };
        let earlier = robot.listed_as.take().or(stored_name.map(String::from));
        robot.listed_as = earlier.filter(|earlier| is_listed(earlier) && !is_listed(&robot.name));
    }

    pub(in crate::show) fn check_on_duty(&self) -> Result<()> {
        let Some(station) = self.station.as_ref().filter(|_| self.is_off_duty()) else { return Ok(()) };
        let name = station.config.name.as_str();
        Err(Fault::Elsewhere.because(
            match self.running_at(station).filter(|url| *url != station.config.url) {
                Some(url) => format!("this server stands by for station {name:?}; send the request to {url}"),
                None => {
                    format!("this server is not running station {name:?} now; `menagerie status` says why")
                }
            },
        ))
    }

    /// Whether it is our station's, even if we only stand by.
    pub(in crate::show) fn check_share_has(&self, universe: Universe) -> Result<()> {
        if self.share().is_none_or(|share| share.has_universe(universe)) {
            return Ok(());
        }
        Err(self.elsewhere(format!("universe {universe}"), "station_universes", |other| {
            other.share.has_universe(universe)
        }))
    }

    pub(in crate::show) fn check_universe(&self, universe: Universe) -> Result<()> {
        self.check_share_has(universe).and_then(|()| self.check_on_duty())
    }

    pub(in crate::show) fn check_share_has_robot(&self, robot: &Mechanism) -> Result<()> {
        if self.share().is_none_or(|share| share.has_robot(robot)) {
            return Ok(());
        }
        Err(self.elsewhere(robot.name.clone(), "station_robots", |other| other.share.has_robot(robot)))
    }

    /// Refuses a document that names another station than ours.
    pub(in crate::show) fn check_station(&self, subject: &str, station: Option<&str>) -> Result<()> {
        let Some(named) = station.filter(|_| !self.config.is_station(station)) else {
            return self.check_on_duty();
        };
        Err(self.elsewhere(subject.into(), "station", |other| other.station.key() == Id::key_of(named)))
    }

    /// Finds a robot for a request that only the server which runs it can answer.
    pub(in crate::show) fn own_robot(&self, reference: &str) -> Result<Arc<Entry<Robot>>> {
        let robot = self.library.find::<Robot>(reference)?;
        self.check_share_has_robot(&robot.derived).and_then(|()| self.check_on_duty()).map(|()| robot)
    }

    pub(in crate::show) fn check_fixture(&self, fixture: &Fixture) -> Result<()> {
        let unassigned = || format!("{} has none; set one with PUT /fixture/{{id}}/universe", fixture.name);
        let universe = fixture.assigned_universe.get();
        self.check_universe(universe.ok_or_else(|| Invalid::field("assigned_universe", unassigned()))?)
    }

    /// Trims a cue to our figures. The error says where it plays, if none of them was ours.
    pub(in crate::show) fn keep_own_part(&self, cue: &mut Cue) -> Result<()> {
        let Some(share) = self.share() else { return Ok(()) };
        let parts = cue.parts.iter().map(|part| self.check_share_has(part.universe));
        let checks = parts.chain(cue.robots().map(|robot| self.check_share_has_robot(robot)));
        let any_is_ours = checks.reduce(|first, other| first.or_else(|error| other.or(Err(error))));
        cue.trim_to(share);
        any_is_ours.unwrap_or(Ok(()))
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
}
