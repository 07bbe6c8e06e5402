//! When a day's hours open and close: by the clock on the wall, or by the sun.

use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::sun::{Crossing, Location, SunEvent};
use crate::json::excerpt;
use crate::{Invalid, limits};

const DAY: SignedDuration = SignedDuration::from_hours(24);
const NOON: SignedDuration = SignedDuration::from_hours(12);

/// After an opening at sunrise, a closing before this is taken to be on the next day.
const END_OF_THE_SMALL_HOURS: SignedDuration = SignedDuration::from_hours(4);

#[derive(Clone, Copy)]
enum Time {
    /// Since midnight.
    Clock(SignedDuration),
    /// With an offset.
    Sun(Location, SunEvent, SignedDuration),
}

/// It may be 24:00.
fn clock_time(text: &str) -> Option<SignedDuration> {
    let parts: Vec<u8> = text.trim().split(':').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let [hours, minutes, seconds] = match parts[..] {
        [24, 0] | [24, 0, 0] => [24, 0, 0],
        [hours @ 0..24, minutes @ 0..60] => [hours, minutes, 0],
        [hours @ 0..24, minutes @ 0..60, seconds @ 0..60] => [hours, minutes, seconds],
        _ => return None,
    }
    .map(i64::from);
    Some(SignedDuration::from_secs(3600 * hours + 60 * minutes + seconds))
}

impl Time {
    fn read(text: &str, location: Option<Location>) -> Result<Self, Invalid> {
        let wrong = |cause: &str| Invalid::new(format!("{:?} {cause}", excerpt(text)));
        let given = text.trim().to_lowercase();
        let mut names = SunEvent::NAMES.into_iter();
        let Some((event, rest)) = names.find_map(|(name, event)| Some((event, given.strip_prefix(name)?)))
        else {
            let cause = "is not a time like 18:30, on the 24-hour clock, nor sunset, sunrise, dusk or dawn";
            return clock_time(text).map(Self::Clock).ok_or_else(|| wrong(cause));
        };
        let offset = match rest.trim().split_at_checked(1) {
            None if rest.is_empty() => Some(SignedDuration::ZERO),
            Some(("+", time)) => clock_time(time),
            Some(("-", time)) => clock_time(time).map(|time| -time),
            _ => None,
        };
        let most = limits::SUN_OFFSET_HOURS;
        let offset = offset.filter(|offset| offset.abs() <= SignedDuration::from_hours(most));
        let offset = offset.ok_or_else(|| {
            wrong(&format!("is not like sunset-00:30, with an offset of up to {most} hours"))
        })?;
        let location = location
            .ok_or_else(|| wrong("needs the schedule's location, as [latitude, longitude] in degrees"))?;
        Ok(Self::Sun(location, event, offset))
    }

    /// A time that the clocks skip is taken as that much later, and one that they repeat as its first.
    fn on(self, date: Date, zone: &TimeZone) -> Option<Crossing> {
        let instant = |time| zone.to_timestamp(date.at(0, 0, 0, 0).checked_add(time).ok()?).ok();
        match self {
            Self::Clock(time) => instant(time).map(Crossing::At),
            Self::Sun(location, event, offset) => Some(match location.crossing(event, instant(NOON)?)? {
                Crossing::At(time) => Crossing::At(time.checked_add(offset).ok()?),
                Crossing::Already(time) => Crossing::Already(time.checked_add(offset).ok()?),
                Crossing::Never(time) => Crossing::Never(time.checked_add(offset).ok()?),
            }),
        }
    }
}

pub struct Times {
    open: Time,
    close: Time,
}

impl Times {
    pub fn read(open: &str, close: &str, location: Option<Location>) -> Result<Self, Invalid> {
        let time = |field, text| Time::read(text, location).map_err(|cause| Invalid::field(field, cause));
        let (open, close) = (time("open", open)?, time("close", close)?);
        if matches!(open, Time::Clock(DAY)) {
            return Err(Invalid::field("open", "a day starts at 00:00"));
        }
        Ok(Self { open, close })
    }

    /// This goes by the words, and never by the day's own sunset: a sunset after the closing time must keep the show
    /// closed, and not open it for nearly 24 hours.
    fn closes_next_day(&self) -> bool {
        match (self.open, self.close) {
            (Time::Clock(open), Time::Clock(close)) => close <= open,
            (Time::Sun(_, open, _), Time::Clock(close)) => {
                close < if open.is_in_the_evening() { NOON } else { END_OF_THE_SMALL_HOURS }
            }
            (Time::Clock(open), Time::Sun(_, close, _)) => open >= NOON && !close.is_in_the_evening(),
            (Time::Sun(_, open, early), Time::Sun(_, close, late)) if open == close => late <= early,
            (Time::Sun(_, open, _), Time::Sun(_, close, _)) => {
                open.is_in_the_evening() && !close.is_in_the_evening()
            }
        }
    }

    /// Gives `None` if the sun does not let it open on this date.
    pub fn span(&self, date: Date, zone: &TimeZone) -> Option<Range<Timestamp>> {
        let last_date = if self.closes_next_day() { date.tomorrow().ok()? } else { date };
        let (Crossing::At(open) | Crossing::Already(open)) = self.open.on(date, zone)? else { return None };
        let (Crossing::At(close) | Crossing::Already(close) | Crossing::Never(close)) =
            self.close.on(last_date, zone)?;
        match (self.open, self.close) {
            _ if open < close => Some(open..close),
            // An opening that the clocks skipped may have been put after its own closing.
            (Time::Clock(from), Time::Clock(to)) => {
                Some(open..open.checked_add(if to > from { to - from } else { to + DAY - from }).ok()?)
            }
            _ => None,
        }
    }
}
