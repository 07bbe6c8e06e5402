//! Dates and weekdays as people write them in a schedule.

use std::ops::RangeInclusive;

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};

use crate::Invalid;
use crate::json::excerpt;

#[derive(Clone, Copy, Debug)]
pub enum Day {
    Once(Date),
    Recurring(Recurring),
}

/// A day of every year, or without a month, of every month.
#[derive(Clone, Copy, Debug)]
pub struct Recurring {
    month: Option<i8>,
    day: DayOfMonth,
}

#[derive(Clone, Copy, Debug)]
enum DayOfMonth {
    Number(i8),
    /// The last is -1.
    Nth(i8, Weekday),
}

impl DayOfMonth {
    /// Its number in the month of `date`. A fifth weekday may be past that month's end.
    fn number(self, date: Date) -> i8 {
        match self {
            Self::Number(number) => number,
            Self::Nth(-1, weekday) => date.days_in_month() - date.last_of_month().weekday().since(weekday),
            Self::Nth(nth, weekday) => 7 * nth - 6 + weekday.since(date.first_of_month().weekday()),
        }
    }

    /// The numbers that it has in one month or another.
    fn range(self) -> RangeInclusive<i8> {
        match self {
            Self::Number(number) => number..=number,
            Self::Nth(-1, _) => 22..=31,
            Self::Nth(nth, _) => 7 * nth - 6..=7 * nth,
        }
    }
}

impl Recurring {
    /// Its month and day, in the year or the month of `date`.
    fn beside(self, date: Date) -> (i8, i8) {
        let month = self.month.unwrap_or(date.month());
        (month, self.day.number(Date::new(date.year(), month, 1).unwrap_or(date)))
    }
}

/// The place in `names` of the one that begins with these three or more letters.
fn place_of(given: &str, names: &[&str]) -> Option<i8> {
    names.iter().position(|name| given.len() >= 3 && name.starts_with(given))?.try_into().ok()
}

impl Day {
    pub fn read(text: &str) -> Result<Self, Invalid> {
        Self::from_numbers(text).or_else(|| Self::from_words(&text.to_lowercase())).ok_or_else(|| {
            Invalid::new(format!(
                "{:?} is not a date like 2027-10-31, 10-31 for every year, or \"last sat of oct\"",
                excerpt(text)
            ))
        })
    }

    fn from_numbers(text: &str) -> Option<Self> {
        const LEAP_YEAR: i16 = 2000;

        match text.trim().split('-').collect::<Vec<_>>()[..] {
            [year, month, day] if year.len() == 4 => {
                Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok().map(Self::Once)
            }
            [month, day] => {
                let date = Date::new(LEAP_YEAR, month.parse().ok()?, day.parse().ok()?).ok()?;
                Some(Self::Recurring(Recurring {
                    month: Some(date.month()),
                    day: DayOfMonth::Number(date.day()),
                }))
            }
            _ => None,
        }
    }

    fn from_words(text: &str) -> Option<Self> {
        #[rustfmt::skip]
        const MONTHS: [&str; 12] = ["january", "february", "march", "april", "may", "june", "july", "august",
            "september", "october", "november", "december"];

        let mut words = text.split_whitespace().filter(|word| !["the", "of", "in"].contains(word));
        let nth = match words.next()? {
            "first" | "1st" => 1,
            "second" | "2nd" => 2,
            "third" | "3rd" => 3,
            "fourth" | "4th" => 4,
            "fifth" | "5th" => 5,
            "last" => -1,
            _ => return None,
        };
        let (weekday, month) = (weekday(words.next()?).ok()?, |name| Some(place_of(name, &MONTHS)? + 1));
        let recurring =
            |month| Some(Self::Recurring(Recurring { month, day: DayOfMonth::Nth(nth, weekday) }));
        match words.collect::<Vec<_>>()[..] {
            [] => recurring(None),
            [name] => recurring(Some(month(name)?)),
            [name, year] if year.len() == 4 => {
                let first = Date::new(year.parse().ok()?, month(name)?, 1).ok()?;
                first.nth_weekday_of_month(nth, weekday).ok().map(Self::Once)
            }
            _ => None,
        }
    }
}

/// From one day to another, both included.
#[derive(Clone, Copy, Debug)]
pub enum Season {
    Once(Date, Date),
    /// It may run over New Year, or the end of the month.
    Recurring(Recurring, Recurring),
}

impl Season {
    pub fn new(from: Option<Day>, until: Option<Day>) -> Result<Self, Invalid> {
        let [first, last] = match from.or(until) {
            Some(Day::Recurring(given)) => [(1, 1), (12, 31)].map(|(month, day)| {
                Day::Recurring(Recurring {
                    month: given.month.and(Some(month)),
                    day: DayOfMonth::Number(day),
                })
            }),
            Some(Day::Once(_)) | None => [Date::MIN, Date::MAX].map(Day::Once),
        };
        match (from.unwrap_or(first), until.unwrap_or(last)) {
            (Day::Once(from), Day::Once(until)) if from <= until => Ok(Self::Once(from, until)),
            (Day::Once(_), Day::Once(_)) => Err(Invalid::field("until", "is before from")),
            (Day::Recurring(from), Day::Recurring(until))
                if from.month.is_some() == until.month.is_some() =>
            {
                Ok(Self::Recurring(from, until))
            }
            (Day::Recurring(_), Day::Recurring(_)) => {
                Err(Invalid::new("give a month in both from and until, or in neither"))
            }
            _ => Err(Invalid::new("give a year in both from and until, or in neither")),
        }
    }

    pub fn contains(self, date: Date) -> bool {
        let (from, until) = match self {
            Self::Once(from, until) => return (from..=until).contains(&date),
            Self::Recurring(from, until) => (from, until),
        };
        let (day, first, last) = ((date.month(), date.day()), from.beside(date), until.beside(date));
        // Only an `until` that is earlier in every year runs over the end. Otherwise "last fri of oct" until
        // "last sun of oct" would last twelve months in some years.
        if (until.month, *until.day.range().end()) < (from.month, *from.day.range().start()) {
            return first <= day || day <= last;
        }
        // In those years such a weekend goes on to its own Sunday.
        let is_in_overrun = |start: Date| match (from.day, until.day) {
            (DayOfMonth::Nth(..), DayOfMonth::Nth(_, weekday)) => {
                from.beside(start) == (start.month(), start.day())
                    && until.beside(start) < from.beside(start)
                    && date.weekday().since(start.weekday()) <= weekday.since(start.weekday())
            }
            _ => false,
        };
        (first..=last).contains(&day) || date.series((-1).day()).take(7).any(is_in_overrun)
    }
}

pub fn weekday(text: &str) -> Result<Weekday, Invalid> {
    const NAMES: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

    let place = place_of(&text.trim().to_lowercase(), &NAMES);
    place.and_then(|place| Weekday::from_monday_zero_offset(place).ok()).ok_or_else(|| {
        Invalid::new(format!("{:?} is not one of mon, tue, wed, thu, fri, sat and sun", excerpt(text)))
    })
}
