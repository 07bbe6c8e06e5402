//! Dates, weekdays and times of day as people write them in a schedule.

use jiff::SignedDuration;
use jiff::civil::{Date, Weekday};

use crate::Invalid;
use crate::json::excerpt;

#[derive(Clone, Copy, Debug)]
pub enum Day {
    Once(Date),
    /// A month and a day.
    Yearly(i8, i8),
}

impl Day {
    pub fn read(text: &str) -> Result<Self, Invalid> {
        const LEAP_YEAR: i16 = 2000;

        let day = || match text.trim().split('-').collect::<Vec<_>>()[..] {
            [year, month, day] if year.len() == 4 => {
                Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok().map(Self::Once)
            }
            [month, day] => {
                let date = Date::new(LEAP_YEAR, month.parse().ok()?, day.parse().ok()?).ok()?;
                Some(Self::Yearly(date.month(), date.day()))
            }
            _ => None,
        };
        day().ok_or_else(|| {
            Invalid::new(format!(
                "{:?} is not a date like 2027-10-31, or 10-31 for every year",
                excerpt(text)
            ))
        })
    }
}

/// From one day to another, both included.
#[derive(Clone, Copy, Debug)]
pub enum Season {
    Once(Date, Date),
    /// It may run over New Year.
    Yearly((i8, i8), (i8, i8)),
}

impl Season {
    pub fn new(from: Option<Day>, until: Option<Day>) -> Result<Self, Invalid> {
        let is_yearly = matches!(from.or(until), Some(Day::Yearly(..)));
        let [first, last] = if is_yearly {
            [Day::Yearly(1, 1), Day::Yearly(12, 31)]
        } else {
            [Date::MIN, Date::MAX].map(Day::Once)
        };
        match (from.unwrap_or(first), until.unwrap_or(last)) {
            (Day::Once(from), Day::Once(until)) if from <= until => Ok(Self::Once(from, until)),
            (Day::Once(_), Day::Once(_)) => Err(Invalid::field("until", "is before from")),
            (Day::Yearly(month, day), Day::Yearly(last_month, last_day)) => {
                Ok(Self::Yearly((month, day), (last_month, last_day)))
            }
            _ => Err(Invalid::new("give a year in both from and until, or in neither")),
        }
    }

    pub fn contains(self, date: Date) -> bool {
        let day = (date.month(), date.day());
        match self {
            Self::Once(from, until) => (from..=until).contains(&date),
            Self::Yearly(from, until) if from <= until => (from..=until).contains(&day),
            Self::Yearly(from, until) => from <= day || day <= until,
        }
    }
}

pub fn weekday(text: &str) -> Result<Weekday, Invalid> {
    const NAMES: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

    let given = text.trim().to_lowercase();
    let mut days = NAMES.iter().zip(Weekday::Monday.cycle_forward());
    let found = days.find(|(name, _)| given.len() >= 3 && name.starts_with(&given));
    found.map(|(_, day)| day).ok_or_else(|| {
        Invalid::new(format!("{:?} is not one of mon, tue, wed, thu, fri, sat and sun", excerpt(text)))
    })
}

/// Since midnight, by the clock on the wall. It may be 24:00.
pub fn time_of_day(text: &str) -> Result<SignedDuration, Invalid> {
    let parts: Option<Vec<u8>> = text.trim().split(':').map(|part| part.parse().ok()).collect();
    let [hours, minutes, seconds] = match parts.as_deref() {
        Some([24, 0] | [24, 0, 0]) => [24, 0, 0],
        Some(&[hours @ 0..24, minutes @ 0..60]) => [hours, minutes, 0],
        Some(&[hours @ 0..24, minutes @ 0..60, seconds @ 0..60]) => [hours, minutes, seconds],
        _ => {
            return Err(Invalid::new(format!(
                "{:?} is not a time like 18:30, on the 24-hour clock",
                excerpt(text)
            )));
        }
    }
    .map(i64::from);
    Ok(SignedDuration::from_secs(3600 * hours + 60 * minutes + seconds))
}
