//! A schedule's local times as instants.

use std::ops::Range;

use croner::Cron;
use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use super::dates::{Day, Season, weekday};
use super::sun::Location;
use super::times::Times;
use super::{CronEntry, Hours, Schedule};
use crate::Invalid;
use crate::json::excerpt;

pub struct Calendar {
    pub zone: TimeZone,
    rules: Vec<Rule>,
    except: Vec<Season>,
    /// One for each of the schedule's entries.
    crons: Vec<Cron>,
}

struct Rule {
    /// `None` for every day.
    days: Option<Vec<Weekday>>,
    season: Season,
    times: Times,
}

/// The error names the item.
fn each<T, U>(field: &str, all: &[T], read: impl Fn(&T) -> Result<U, Invalid>) -> Result<Vec<U>, Invalid> {
    let read = |(index, item)| read(item).map_err(|cause| Invalid::field(format!("{field}[{index}]"), cause));
    all.iter().enumerate().map(read).collect()
}

impl Rule {
    fn new(hours: &Hours, location: Option<Location>) -> Result<Self, Invalid> {
        let day = |field, text: &Option<String>| {
            text.as_deref().map(Day::read).transpose().map_err(|cause| Invalid::field(field, cause))
        };
        Ok(Self {
            days: hours.days.as_ref().map(|days| each("days", days, |day| weekday(day))).transpose()?,
            season: Season::new(day("from", &hours.from)?, day("until", &hours.until)?)?,
            times: Times::read(&hours.open, &hours.close, location)?,
        })
    }

    fn opens_on(&self, date: Date) -> bool {
        self.season.contains(date) && self.days.as_ref().is_none_or(|days| days.contains(&date.weekday()))
    }
}

fn cron(entry: &CronEntry) -> Result<Cron, Invalid> {
    Invalid::check_name("trigger", &entry.trigger)?;
    Invalid::check_name("at", &entry.at)?;
    let wrong = |cause: &dyn std::fmt::Display| {
        Invalid::field(
            "at",
            format!("{:?} is not a cron pattern like \"*/15 10-17 * * *\": {cause}", entry.at),
        )
    };
    let cron: Cron = entry.at.trim().parse().map_err(|cause| wrong(&cause))?;
    // Otherwise every look at the clock would search to the end of the calendar.
    let first = cron.find_next_occurrence(&Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC), true);
    first.map(|_| cron).map_err(|_| wrong(&"no date matches it"))
}

impl Calendar {
    pub fn new(schedule: &Schedule) -> Result<Self, Invalid> {
        let zone = TimeZone::get(schedule.time_zone.trim()).ok().filter(|zone| !zone.is_unknown());
        let zone = zone.ok_or_else(|| {
            let name = excerpt(&schedule.time_zone);
            Invalid::field(
                "time_zone",
                format!("{name:?} is not a name like Europe/London or America/Chicago"),
            )
        })?;
        let location = schedule.location.map(Location::new).transpose()?;
        let only = |text: &String| Day::read(text).and_then(|day| Season::new(Some(day), Some(day)));
        Ok(Self {
            zone,
            rules: each("hours", &schedule.hours, |hours| Rule::new(hours, location))?,
            except: each("except", &schedule.except, only)?,
            crons: each("cron", &schedule.cron, cron)?,
        })
    }

    pub fn is_open(&self, now: Timestamp) -> bool {
        // A time before dawn may fall on the day before its own.
        self.spans(now, 1).any(|span| span.contains(&now))
    }

    /// Those that have not ended by `now`, and open no later than this many days after its date.
    pub fn spans(&self, now: Timestamp, days: usize) -> impl Iterator<Item = Range<Timestamp>> {
        // A span may begin after midnight, and last for over a day.
        const DAYS_BACK: u8 = 2;

        let first = self.zone.to_datetime(now).date().saturating_sub(i64::from(DAYS_BACK).days());
        let dates = first.series(1.day()).take(usize::from(DAYS_BACK) + 1 + days);
        dates
            .filter(|date| !self.except.iter().any(|season| season.contains(*date)))
            .flat_map(move |date| {
                self.rules
                    .iter()
                    .filter(move |rule| rule.opens_on(date))
                    .filter_map(move |rule| rule.times.span(date, &self.zone))
            })
            .filter(move |span| span.end > now)
    }

    /// The times after `start` at which one of the schedule's cron entries is due.
    pub fn firings(&self, entry: usize, start: Timestamp) -> impl Iterator<Item = Timestamp> {
        let whole_second = Timestamp::from_second(start.as_second()).unwrap_or(start);
        let times = self.crons[entry].iter_after(whole_second.to_zoned_datetime(self.zone.clone()));
        times.map(|time| time.timestamp()).filter(move |time| *time > start)
    }
}
