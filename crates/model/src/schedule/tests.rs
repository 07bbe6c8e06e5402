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
    for (changes, words) in [
        (json!({}), "hours: give at least one"),
        (json!({"time_zone": "../../etc/passwd", "cron": cron("0 0 * * *")["cron"]}), "time_zone: "),
        (hours("open", json!("6pm")), "hours[0]: open: \"6pm\" is not a time"),
        (hours("close", json!("24:30")), "hours[0]: close: "),
        (hours("days", json!(["mon", "t"])), "hours[0]: days[1]: "),
        (hours("until", json!("2027-02-30")), "hours[0]: until: \"2027-02-30\" is not a date"),
        (hours("until", json!("2027-04-30")), "is before from"),
        (hours("until", json!("10-31")), "in both from and until"),
        (cron("61 * * * *"), "cron[0]: at: "),
        (cron("0 0 30 2 *"), "cron[0]: at: "),
    ] {
        let error = read(changes).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
