use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::*;

fn read(mut changes: Value) -> Result<Schedule, Invalid> {
    let object = changes.as_object_mut().unwrap();
    object.entry("name").or_insert(json!("season"));
    object.entry("time_zone").or_insert(json!("Europe/London"));
    Schedule::read(changes.to_string().as_bytes())
}

fn calendar(changes: Value) -> Calendar {
    Calendar::new(&read(changes).unwrap()).unwrap()
}

fn at(time: &str) -> Timestamp {
    format!("{time}Z").parse().unwrap()
}

fn spans(calendar: &Calendar, from: &str, days: usize) -> Vec<String> {
    let show = |time: Timestamp| time.strftime("%m-%d %H:%M").to_string();
    calendar.spans(at(from), days).map(|span| format!("{} to {}", show(span.start), show(span.end))).collect()
}

#[test]
fn hours_past_midnight_belong_to_the_day_on_which_they_open() {
    let hours = json!([{"days": ["Fri", "saturday"], "from": "2027-01-01", "until": "2027-01-08", "open": "22:00", "close": "1:30"}]);
    let calendar = calendar(json!({"hours": hours, "except": ["01-02"]}));
    assert_eq!(
        spans(&calendar, "2026-12-20T00:00", 60),
        ["01-01 22:00 to 01-02 01:30", "01-08 22:00 to 01-09 01:30"]
    );
    let open = ["01-01T21:59:59", "01-01T22:00", "01-02T01:29:59", "01-02T01:30", "01-09T01:00"]
        .map(|time| calendar.is_open(at(&format!("2027-{time}"))));
    assert_eq!(open, [false, true, true, false, true]);
}

#[test]
fn a_yearly_season_runs_over_new_year_and_whole_days_join() {
    let calendar =
        calendar(json!({"hours": [{"from": "12-31", "until": "01-01", "open": "00:00", "close": "24:00"}]}));
    assert_eq!(
        spans(&calendar, "2030-12-01T00:00", 60),
        ["12-31 00:00 to 01-01 00:00", "01-01 00:00 to 01-02 00:00"]
    );
}

// London's clocks go from 01:00 to 02:00 on 28 March 2027, and from 02:00 back to 01:00 on 31 October.

#[test]
fn a_change_of_the_clocks_neither_skips_an_opening_nor_repeats_one() {
    let open =
        |open, close, day| spans(&calendar(json!({"hours": [{"open": open, "close": close}]})), day, 0);
    assert_eq!(open("10:00", "18:00", "2027-03-28T00:00"), ["03-28 09:00 to 03-28 17:00"]);
    assert_eq!(open("01:30", "02:15", "2027-03-28T00:00"), ["03-28 01:30 to 03-28 02:15"]);
    assert_eq!(open("01:10", "01:40", "2027-10-31T00:00"), ["10-31 00:10 to 10-31 00:40"]);
    assert_eq!(open("22:00", "03:00", "2027-10-31T00:00")[0], "10-30 21:00 to 10-31 03:00");
}

#[test]
fn a_change_of_the_clocks_fires_a_fixed_time_once_and_keeps_an_interval() {
    let cron = json!([{"at": "30 1 * * *", "trigger": "bell"}, {"at": "*/15 * * * *", "trigger": "tick"}]);
    let (calendar, minute) = (calendar(json!({"cron": cron})), SignedDuration::from_mins(1));
    for night in ["2027-03-27T22:00:00.5", "2027-10-30T22:00:00.5"] {
        // As the show looks: again and again, a little way ahead.
        let looks = (0..8 * 60).map(|minutes| at(night) + minute * minutes);
        let due = |entry, now| calendar.firings(entry, now).take_while(|time| *time <= now + minute).count();
        assert_eq!(
            [0, 1].map(|entry| looks.clone().map(|now| due(entry, now)).sum::<usize>()),
            [1, 32],
            "{night}"
        );
    }
}

#[test]
fn mistakes_are_named() {
    let hours = |key: &str, value: Value| {
        let mut hours = json!({"from": "2027-05-01", "open": "10:00", "close": "18:00"});
        hours[key] = value;
        json!({"hours": [hours]})
    };
    let cron = |at: &str| json!({"cron": [{"at": at, "trigger": "bell"}]});
    let start = |start: Value| json!({"hours": [{"open": "10:00", "close": "18:00"}], "start": start});
    for (changes, words) in [
        (json!({}), "hours: give at least one"),
        (json!({"time_zone": "../../etc/passwd", "cron": cron("0 0 * * *")["cron"]}), "time_zone: "),
        (hours("open", json!("6pm")), "hours[0]: open: \"6pm\" is not a time"),
        (hours("close", json!("24:30")), "hours[0]: close: "),
        (hours("days", json!(["mon", "t"])), "hours[0]: days[1]: "),
        (hours("until", json!("2027-02-30")), "hours[0]: until: \"2027-02-30\" is not a date"),
        (hours("until", json!("2027-04-30")), "is before from"),
        (hours("until", json!("10-31")), "in both from and until"),
        (hours("open", json!("sunset")), "hours[0]: open: \"sunset\" needs the schedule's location"),
        (hours("open", json!("sunset-30")), "is not like sunset-00:30"),
        (hours("open", json!("dusk+06:01")), "up to 6 hours"),
        (hours("open", json!("dusk−00:10")), "is not like sunset-00:30"),
        (hours("until", json!("5th sat of feb 2028")), "is not a date"),
        (hours("until", json!("last sat of smarch")), "is not a date"),
        (json!({"location": [91, 0], "cron": cron("0 0 * * *")["cron"]}), "the latitude in location"),
        (start(json!({"do": []})), "the number of actions in start.do"),
        (start(json!({"do": [{"play": 7}]})), "start.do[0]"),
        (start(json!({"do": [{"play": "a"}], "playlist": "b"})), "start: name a playlist"),
        (cron("61 * * * *"), "cron[0]: at: "),
        (cron("0 0 30 2 *"), "cron[0]: at: "),
    ] {
        let error = read(changes).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

/// The dates within these years on which such hours open.
fn dates(from: &str, until: &str, years: std::ops::RangeInclusive<i16>) -> Vec<String> {
    let calendar =
        calendar(json!({"hours": [{"from": from, "until": until, "open": "12:00", "close": "13:00"}]}));
    let spans = calendar.spans(at(&format!("{}-01-01T00:00", years.start())), 365 * years.count() - 1);
    spans.map(|span| span.start.strftime("%F").to_string()).collect()
}

#[test]
fn a_date_may_be_a_weekday_of_a_month() {
    let only = |day, years| dates(day, day, years);
    assert_eq!(only("last sat of oct", 2026..=2028), ["2026-10-31", "2027-10-30", "2028-10-28"]);
    assert_eq!(only("The 4th Thursday in November", 2026..=2027), ["2026-11-26", "2027-11-25"]);
    assert_eq!(only("second mon of oct 2027", 2026..=2028), ["2027-10-11"]);
    assert_eq!(
        only("fifth fri", 2027..=2027),
        ["01-29", "04-30", "07-30", "10-29", "12-31"].map(|it| format!("2027-{it}"))
    );
    assert_eq!(dates("last fri of oct", "10-31", 2027..=2027), ["2027-10-29", "2027-10-30", "2027-10-31"]);
    assert_eq!(
        dates("last fri of dec", "first sat of jan", 2027..=2027),
        ["2027-01-01", "2027-01-02", "2027-12-31"]
    );
}

#[test]
fn a_last_weekend_whose_sunday_is_in_the_next_month_lasts_three_days() {
    let expected = ["2026-10-30", "2026-10-31", "2026-11-01", "2027-10-29", "2027-10-30", "2027-10-31"];
    assert_eq!(dates("last fri of oct", "last sun of oct", 2026..=2027), expected);
    assert_eq!(dates("last sat of oct", "10-29", 2026..=2027), [""; 0]);
}

/// The spans, in UTC, that open on this date.
fn by_the_sun(location: [f64; 2], date: &str, open: &str, close: &str) -> Vec<String> {
    let hours = json!([{"from": date, "until": date, "open": open, "close": close}]);
    let calendar = calendar(json!({"time_zone": "UTC", "location": location, "hours": hours}));
    spans(&calendar, "2027-01-01T00:00", 365)
}

// The times in these two tests are PyEphem's, as in `tests/vectors/sun.json`.

#[test]
fn hours_follow_the_sun_and_a_sunset_after_closing_time_keeps_the_show_closed() {
    let london = |date, open, close| by_the_sun([51.5, -0.13], date, open, close);
    assert_eq!(london("10-31", "Sunset - 00:30", "22:00"), ["10-31 16:05 to 10-31 22:00"]);
    assert_eq!(london("10-31", "dusk", "01:00"), ["10-31 17:10 to 11-01 01:00"]);
    assert_eq!(london("10-31", "20:00", "sunrise+01:00"), ["10-31 20:00 to 11-01 07:53"]);
    assert_eq!(london("06-21", "sunset", "20:00"), [""; 0]);
    assert_eq!(london("12-21", "17:00", "sunset"), [""; 0]);
    assert_eq!(london("12-21", "sunrise", "07:00"), [""; 0]);
    assert_eq!(london("12-21", "sunset+01:00", "dusk"), [""; 0]);
}

#[test]
fn in_polar_night_sunset_is_at_noon_and_under_the_midnight_sun_it_never_comes() {
    let svalbard = |date, open, close| by_the_sun([78.22, 15.65], date, open, close);
    assert_eq!(svalbard("12-21", "sunset", "22:00"), ["12-21 10:55 to 12-21 22:00"]);
    assert_eq!(svalbard("12-21", "dusk", "dawn"), ["12-21 10:55 to 12-22 10:55"]);
    assert_eq!(svalbard("12-21", "sunrise", "22:00"), [""; 0]);
    assert_eq!(svalbard("06-21", "sunset-00:30", "02:00"), [""; 0]);
    assert_eq!(svalbard("06-21", "sunrise", "sunset"), ["06-20 22:59 to 06-21 22:59"]);

    let hours = json!([{"open": "sunrise", "close": "sunset"}]);
    let summer = calendar(json!({"time_zone": "UTC", "location": [78.22, 15.65], "hours": hours}));
    assert!(
        (0..1800).all(|second| summer.is_open(at("2027-06-20T22:45") + SignedDuration::from_secs(second)))
    );
}

#[test]
fn a_location_that_was_a_users_own_key_opens_as_a_note() {
    let hours = json!([{"open": "10:00", "close": "18:00"}]);
    let row = json!({"id": "a", "name": "a", "time_zone": "UTC", "hours": hours, "location": "Back yard"});
    let schedule: Schedule = crate::upgrade::read_row(&row.to_string()).unwrap();
    assert_eq!((schedule.location, &json!(schedule)["x-location"]), (None, &json!("Back yard")));
}
