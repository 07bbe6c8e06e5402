//! What the schedules, taken together, want now and next.

use std::ops::Range;
use std::sync::Arc;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use menagerie_model::{CronEntry, Opener, Schedule};
use serde::Serialize;
use utoipa::ToSchema;

use crate::show::Config;
use crate::show::Date;
use crate::show::library::Entry;
use crate::show::library::Library;

const DAYS_AHEAD: usize = 370;

/// The limit on one cron entry's times, so that an entry that is mostly outside opening hours cannot take long.
const MOST_LOOKED_AT: usize = 20_000;

/// The schedules that are enabled, by name.
pub struct Schedules(Vec<Arc<Entry<Schedule>>>);

pub enum Wanted {
    /// The show is open. The schedule is the one that chooses the show, unless none has hours.
    Open(Option<Arc<Entry<Schedule>>>),
    Closed,
}

#[derive(Serialize, ToSchema)]
pub struct Outlook {
    /// The time by the server's clock.
    pub now: Date,
    pub open: bool,
    /// False if no schedule has hours, and so it is always open.
    pub has_hours: bool,
    /// The soonest first.
    pub events: Vec<Upcoming>,
}

pub fn local_time(time: Timestamp, zone: &TimeZone) -> String {
    time.display_with_offset(zone.to_offset(time)).to_string()
}

#[derive(Serialize, ToSchema)]
pub struct Upcoming {
    pub time: Date,
    /// The time in the schedule's time zone, with its offset.
    pub local_time: String,
    pub event: Occasion,
    /// Its name.
    pub schedule: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<Opener>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    Open,
    Close,
    Fire,
}

impl Upcoming {
    fn new(time: Timestamp, event: Occasion, schedule: &Entry<Schedule>) -> Self {
        Self {
            time: time.into(),
            local_time: local_time(time, &schedule.derived.zone),
            event,
            schedule: schedule.name.clone(),
            start: schedule.start.clone().filter(|_| event == Occasion::Open),
            trigger: None,
        }
    }
}

/// Spans that touch or overlap make one, which may be opened by one schedule and closed by another.
struct Stretch<'a> {
    opening: (Timestamp, &'a Entry<Schedule>),
    closing: (Timestamp, &'a Entry<Schedule>),
}

impl Schedules {
    pub fn of(library: &Library, config: &Config) -> Self {
        let is_kept = |schedule: &Arc<Entry<Schedule>>| {
            schedule.is_enabled() && config.is_station(schedule.station.as_deref())
        };
        Self(library.schedules.by_name().into_iter().filter(is_kept).collect())
    }

    fn has_hours(&self) -> bool {
        self.first_with_hours().is_some()
    }

    pub fn first_with_hours(&self) -> Option<&Schedule> {
        self.0.iter().map(|entry| &entry.document).find(|schedule| !schedule.hours.is_empty())
    }

    /// Of several that are open, the first that starts something chooses.
    pub fn wanted(&self, now: Timestamp) -> Wanted {
        let open = self.0.iter().filter(|schedule| schedule.derived.is_open(now));
        match open.min_by_key(|schedule| schedule.start.is_none()) {
            None if self.has_hours() => Wanted::Closed,
            chooser => Wanted::Open(chooser.cloned()),
        }
    }

    /// The entries that are to fire within any of these stretches, once each.
    pub fn due(&self, stretches: &[[Timestamp; 2]]) -> Vec<&CronEntry> {
        let mut due = Vec::new();
        for schedule in &self.0 {
            for (index, entry) in schedule.cron.iter().enumerate() {
                let within = |&[from, to]: &[Timestamp; 2]| {
                    schedule.derived.firings(index, from).take_while(move |time| *time <= to)
                };
                let is_armed = |time| entry.when_closed || matches!(self.wanted(time), Wanted::Open(_));
                due.extend(stretches.iter().flat_map(within).any(is_armed).then_some(entry));
            }
        }
        due
    }

    fn stretches(&self, now: Timestamp, days: usize) -> Vec<Stretch<'_>> {
        let spans = self.0.iter().flat_map(|schedule| {
            let spans = schedule.derived.spans(now, days);
            spans.map(|span| Stretch { opening: (span.start, schedule), closing: (span.end, schedule) })
        });
        let mut stretches: Vec<_> = spans.collect();
        stretches.sort_by_key(|stretch| (stretch.opening.0, stretch.opening.1.start.is_none()));
        stretches.dedup_by(|later, earlier| {
            let joins = later.opening.0 <= earlier.closing.0;
            if joins && later.closing.0 > earlier.closing.0 {
                earlier.closing = later.closing;
            }
            joins
        });
        stretches
    }

    /// The hours that have begun last, within `days`, with the time zone of the schedule that opened them.
    pub fn latest_hours(&self, now: Timestamp, days: usize) -> Option<(Range<Timestamp>, TimeZone)> {
        let start = now.checked_sub(SignedDuration::from_hours(24 * days as i64)).ok()?;
        let Stretch { opening: (open, by), closing: (close, _) } =
            self.stretches(start, days + 2).into_iter().rfind(|stretch| stretch.opening.0 <= now)?;
        Some((open..close, by.derived.zone.clone()))
    }

    pub fn outlook(&self, now: Timestamp, count: usize) -> Outlook {
        let horizon = now.checked_add(SignedDuration::from_hours(24 * DAYS_AHEAD as i64)).unwrap_or(now);
        let (stretches, has_hours) = (self.stretches(now, DAYS_AHEAD + 2), self.has_hours());
        // The first instant from this one on at which it is open.
        let next_open =
            |time: Timestamp| match stretches.get(stretches.partition_point(|it| it.closing.0 <= time)) {
                Some(stretch) => Some(stretch.opening.0.max(time)),
                None => (!has_hours).then_some(time),
            };
        let edges =
            stretches.iter().flat_map(|it| [(Occasion::Open, it.opening), (Occasion::Close, it.closing)]);
        let edges = edges.filter(|(_, (time, _))| now < *time && *time <= horizon).take(count);
        let mut events: Vec<_> =
            edges.map(|(event, (time, by))| (time, Upcoming::new(time, event, by))).collect();
        for schedule in &self.0 {
            for (index, entry) in schedule.cron.iter().enumerate() {
                let after = |time: Timestamp| schedule.derived.firings(index, time).next();
                let step = |time: &Timestamp| match next_open(*time) {
                    _ if entry.when_closed => after(*time),
                    open => after(open?.checked_sub(SignedDuration::from_secs(1)).ok()?.max(*time)),
                };
                // What comes after the last of a full list cannot be in it.
                let last = events.get(count.saturating_sub(1)).map_or(horizon, |(time, _)| *time);
                let times = std::iter::successors(after(now), step)
                    .take(MOST_LOOKED_AT)
                    .take_while(|time| *time <= last);
                let fired =
                    times.filter(|time| entry.when_closed || next_open(*time) == Some(*time)).take(count);
                let trigger = || Some(entry.trigger.clone());
                events.extend(fired.map(|time| {
                    (time, Upcoming { trigger: trigger(), ..Upcoming::new(time, Occasion::Fire, schedule) })
                }));
                events.sort_by_key(|(time, _)| *time);
                events.truncate(count);
            }
        }
        let events = events.into_iter().map(|(_, event)| event).collect();
        Outlook { now: now.into(), open: next_open(now) == Some(now), has_hours, events }
    }
}
