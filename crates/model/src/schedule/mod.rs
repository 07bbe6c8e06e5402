//! The schedule document: opening hours, and firings by the clock.

mod calendar;
mod dates;
mod opener;
mod sun;
#[cfg(test)]
mod tests;
mod times;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use calendar::Calendar;
pub use opener::Opener;
pub(crate) use sun::Location;

use super::document::named;
use super::json::Extra;
use super::keys::Notes;
use super::{Action, Document, Id, Invalid, Kind, Reference, Rename, limits};

/// A schedule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(remote = "Self")]
pub struct Schedule {
    /// Derived from the name when left out.
    #[schema(required = false)]
    pub id: Id,
    pub name: String,
    /// Such as `Europe/London`.
    pub time_zone: String,
    /// Degrees north and east, for hours that go by the sun.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<f64>>)]
    pub location: Option<[f64; 2]>,
    /// With false it is ignored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hours: Vec<Hours>,
    /// Dates on which it does not open: `2027-01-01`, `01-01` for every year, or `4th thu of nov`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
    /// What opening starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<Opener>,
    /// How long a scene may go on after closing. The default is five minutes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish_ms: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cron: Vec<CronEntry>,
    /// The only one that keeps it. By default all do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub station: Option<String>,
    /// Unknown keys that were stored before keys were checked.
    #[serde(flatten)]
    #[schema(ignore)]
    pub extra: Extra,
    #[serde(skip)]
    pub notes: Notes,
}

/// Its days and dates are those on which it opens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Hours {
    /// `mon` to `sun`. By default every day.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub days: Option<Vec<String>>,
    /// The first date: `2027-10-01`, `10-01` for every year, or `first fri of oct`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The last date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    /// `18:30` or `18:30:15`; or `sunset`, `sunrise`, `dusk` or `dawn`, with or without an offset as in `sunset-00:30`.
    pub open: String,
    /// If it is not after `open`, it is on the next day.
    pub close: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CronEntry {
    /// Minute, hour, day, month and weekday, with seconds before them if there are six.
    pub at: String,
    /// An id or a name.
    pub trigger: String,
    /// It fires outside opening hours too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub when_closed: bool,
}

impl Schedule {
    /// What opening does.
    pub fn opening_actions(&self) -> Vec<Action> {
        self.start.as_ref().map_or(Vec::new(), |start| start.to_actions().iter().cloned().collect())
    }

    pub fn is_enabled(&self) -> bool {
        self.enabled.unwrap_or(true)
    }
}

named!(Schedule);

impl Document for Schedule {
    type Derived = Calendar;

    const LIMIT: usize = limits::SCHEDULES;
    const MARKS: &[&str] = &["time_zone", "hours", "cron"];

    fn validate(&self) -> Result<(), Invalid> {
        Invalid::check_name("name", &self.name)?;
        Invalid::check_count("hours", self.hours.len(), limits::SCHEDULE_ENTRIES)?;
        Invalid::check_count("except", self.except.len(), limits::SCHEDULE_ENTRIES)?;
        Invalid::check_count("cron", self.cron.len(), limits::SCHEDULE_ENTRIES)?;
        Invalid::check_range("finish_ms", self.finish_ms.unwrap_or(0), 0..=limits::GAP_MS)?;
        if self.hours.is_empty() && (self.cron.is_empty() || self.start.is_some()) {
            return Err(Invalid::field(
                "hours",
                "give at least one, such as {\"open\": \"10:00\", \"close\": \"18:00\"}",
            ));
        }
        self.start.iter().try_for_each(Opener::validate)?;
        Calendar::new(self).map(drop)
    }

    fn derive(&self) -> Result<Calendar, Invalid> {
        Calendar::new(self)
    }

    fn follow(&mut self, rename: &Rename) {
        self.start.iter_mut().for_each(|start| start.follow(rename));
        self.cron.iter_mut().for_each(|entry| rename.apply(Kind::Trigger, &mut entry.trigger));
    }

    fn references(&self) -> impl Iterator<Item = Reference<'_>> {
        let starts = self.start.iter().flat_map(Opener::references);
        starts.chain(self.cron.iter().map(|entry| Reference::Document(Kind::Trigger, &entry.trigger)))
    }
}
