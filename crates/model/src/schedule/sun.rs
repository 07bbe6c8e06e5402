//! When the sun rises and sets, by the Astronomical Almanac's low-precision formulas for its place.

use jiff::Timestamp;
use libm::{asin, atan2, cos, sin};

use crate::Invalid;

const DAY_SECONDS: f64 = 86_400.0;

/// Noon in Greenwich on 1 January 2000, in seconds since 1970. The formulas count days from it.
const EPOCH: f64 = 946_728_000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SunEvent {
    Dawn,
    Sunrise,
    Sunset,
    Dusk,
}

impl SunEvent {
    pub const NAMES: [(&str, Self); 4] =
        [("dawn", Self::Dawn), ("sunrise", Self::Sunrise), ("sunset", Self::Sunset), ("dusk", Self::Dusk)];

    pub fn is_in_the_evening(self) -> bool {
        matches!(self, Self::Sunset | Self::Dusk)
    }

    /// The height of the sun's centre, in degrees.
    fn altitude(self) -> f64 {
        match self {
            // Its upper edge is seen on the horizon, lifted by the air.
            Self::Sunrise | Self::Sunset => -0.833,
            // This is the end of civil twilight.
            Self::Dawn | Self::Dusk => -6.0,
        }
    }
}

/// When an event falls on one day. Near a pole the sun may stay on one side of the event's height.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Crossing {
    At(Timestamp),
    /// It is dark all day before a dusk, or light all night before a dawn. This is the sun's turning point.
    Already(Timestamp),
    /// It does not get dark enough for a dusk, or light enough for a dawn. This is when it comes closest.
    Never(Timestamp),
}

/// In degrees north and east.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    latitude: f64,
    longitude: f64,
}

/// The sun at its highest or lowest.
struct Transit {
    /// Since [`EPOCH`].
    days: f64,
    /// In radians.
    declination: f64,
}

impl Location {
    pub fn new([latitude, longitude]: [f64; 2]) -> Result<Self, Invalid> {
        Invalid::check_range("the latitude in location", latitude, -90.0..=90.0)?;
        Invalid::check_range("the longitude in location", longitude, -180.0..=180.0)?;
        Ok(Self { latitude, longitude })
    }

    /// A whole number of days gives a noon, and a half a midnight.
    fn transit(self, local_days: f64) -> Transit {
        let days = local_days - self.longitude / 360.0;
        let (mean, anomaly) = (280.460 + 0.985_647_4 * days, (357.528 + 0.985_600_3 * days).to_radians());
        let ecliptic = (mean + 1.915 * sin(anomaly) + 0.020 * sin(2.0 * anomaly)).to_radians();
        let tilt = (23.439 - 0.000_000_4 * days).to_radians();
        let right_ascension = atan2(cos(tilt) * sin(ecliptic), cos(ecliptic)).to_degrees();
        let lateness = (right_ascension - mean + 180.0).rem_euclid(360.0) - 180.0;
        Transit { days: days + lateness / 360.0, declination: asin(sin(tilt) * sin(ecliptic)) }
    }

    /// The event before or after the sun's noon that is nearest to `midday`. Gives `None` at the calendar's end.
    pub fn crossing(self, event: SunEvent, midday: Timestamp) -> Option<Crossing> {
        let day = ((midday.as_second() as f64 - EPOCH) / DAY_SECONDS + self.longitude / 360.0).round();
        let is_evening = event.is_in_the_evening();
        let (noon, midnight) = (self.transit(day), self.transit(day + if is_evening { 0.5 } else { -0.5 }));
        // A share of 0 is at noon, and one of 1 at midnight.
        let is_light = |share: f64| {
            let declination = noon.declination + share * (midnight.declination - noon.declination);
            let (latitude, hour_angle) = (self.latitude.to_radians(), share * std::f64::consts::PI);
            sin(latitude) * sin(declination) + cos(latitude) * cos(declination) * cos(hour_angle)
                > sin(event.altitude().to_radians())
        };
        let time = |days: f64| Timestamp::from_second((EPOCH + days * DAY_SECONDS).round() as i64).ok();
        let missed = |is_already: bool, turn: &Transit| {
            time(turn.days).map(if is_already { Crossing::Already } else { Crossing::Never })
        };
        if !is_light(0.0) {
            return missed(is_evening, &noon);
        }
        if is_light(1.0) {
            return missed(!is_evening, &midnight);
        }
        // Sixteen halvings of half a day leave under a second.
        let (mut light, mut dark) = (0.0, 1.0);
        for _ in 0..16 {
            let middle = f64::midpoint(light, dark);
            *(if is_light(middle) { &mut light } else { &mut dark }) = middle;
        }
        time(noon.days + light * (midnight.days - noon.days)).map(Crossing::At)
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::Date;
    use jiff::tz::TimeZone;
    use serde_json::Value;

    use super::*;

    #[test]
    fn the_sun_rises_and_sets_when_an_ephemeris_says() {
        let vectors: Value =
            serde_json::from_str(include_str!("../../../../tests/vectors/sun.json")).unwrap();
        let (mut crossed, mut missed) = (0, 0);
        for case in vectors["cases"].as_array().unwrap() {
            let location = Location::new(serde_json::from_value(case["location"].clone()).unwrap()).unwrap();
            let date: Date = case["date"].as_str().unwrap().parse().unwrap();
            let zone = TimeZone::get(case["time_zone"].as_str().unwrap()).unwrap();
            for (name, event) in SunEvent::NAMES {
                let ours =
                    location.crossing(event, zone.to_timestamp(date.at(12, 0, 0, 0)).unwrap()).unwrap();
                match (case[name].as_str().unwrap(), event.is_in_the_evening(), ours) {
                    ("below", true, Crossing::Already(_))
                    | ("below", false, Crossing::Never(_))
                    | ("above", true, Crossing::Never(_))
                    | ("above", false, Crossing::Already(_)) => missed += 1,
                    (theirs, _, Crossing::At(time)) if theirs.len() > 5 => {
                        // Near a pole the sun meets the horizon at a very small angle.
                        let allowed = if location.latitude.abs() < 66.0 { 20 } else { 60 };
                        let error = time.duration_since(theirs.parse().unwrap()).as_secs();
                        assert!(error.abs() <= allowed, "{name} is {error} s late in {case}");
                        crossed += 1;
                    }
                    _ => panic!("{name} is {ours:?} in {case}"),
                }
            }
        }
        assert!(crossed > 200 && missed > 30, "{crossed} {missed}");
    }
}
