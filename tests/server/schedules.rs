//! Opening hours and cron entries, on the real clock.

use jiff::{SignedDuration, Timestamp};
use menagerie_harness::*;
use nix::sys::signal::SIGKILL;

/// From and until so many hours from now.
fn hours(from: i64, until: i64) -> Value {
    let time = |hours| (Timestamp::now() + SignedDuration::from_hours(hours)).strftime("%H:%M").to_string();
    json!([{"open": time(from), "close": time(until)}])
}

/// The owl has a playlist and a trigger, and the bat idles.
fn attraction() -> Server {
    let idler = json!({"idle_animation_ids": ["doze"]});
    let server = Server::with([creature("owl", 1, json!({})), creature("bat", 3, idler)]);
    server.post("/animation", animation("doze", &[("bat", ramp([30; 5]))])).ok();
    server.post("/animation", animation("song", &[("owl", ramp(200..=230))])).ok();
    server.post("/playlist", json!({"name": "list", "items": [{"animation_id": "song"}]})).ok();
    server.post("/trigger", json!({"name": "door", "do": [{"set": {"bell": true}}]})).ok();
    server
}

#[apply(stall_aware)]
#[test]
fn opening_starts_the_show_and_closing_lets_it_finish_and_parks_everything() {
    let (server, start) = (attraction(), json!({"playlist": "list"}));
    server.post("/robot", gimbal(json!({}))).ok();
    server.post("/robot/gimbal/move_j", json!({"angles": [20, 0]})).ok();
    let (wire, mut console) = (server.wire(1), server.console());
    server.schedule(json!({"hours": hours(-1, 1), "start": start}));
    wire.shows(1, &[205, 128, 30]);
    assert_eq!(server.fire("door"), json!(null));

    server.schedule(json!({"hours": hours(2, 3), "start": start}));
    console.hears("opening", "false");
    assert_eq!((server.fire("door"), &server.status()["open"]), (json!("closed"), &json!(false)));
    // Only from its last frame does the way to rest pass through this.
    wire.until(|packet| packet.slots[1] == 230 && packet.slots[3] == 30);
    wire.until(|packet| packet.slots[1] > 222 && packet.slots[3] > 30);
    wire.shows(1, &[128; 4]);
    eventually("the arm is home", || numbers(&server.runtime_of("gimbal")["joints"]) == [0.0; 2]);
    assert_eq!(server.post("/trigger/door/fire", json!({"when_closed": true})).ok()["ran"], true);

    let server = server.end(SIGKILL).start();
    assert_eq!((server.playlists(), &server.get("/playback").ok()["count"]), (json!(0), &json!(0)));
    server.delete("/schedule/season").ok();
    server.wire(1).shows(1, &[128, 128, 30]);
}

#[test]
fn the_schedules_show_comes_back_after_a_crash_and_a_reset_but_not_after_it_was_ended() {
    let server = attraction();
    server.schedule(json!({"hours": hours(-1, 1), "start": {"playlist": "list"}}));
    eventually("it plays", || server.playlists() == 1);
    let server = server.end(SIGKILL).start();
    assert_eq!(server.playlists(), 1);
    server.post("/stop", json!({})).ok();
    let server = server.end(SIGKILL).start();
    assert_eq!(server.playlists(), 0);
    server.post("/stop/reset", json!({})).ok();
    eventually("it plays again", || server.playlists() == 1);

    server.post("/playlist/stop", json!({"universe": 1})).ok();
    server.schedule(json!({"name": "bells", "cron": [{"at": "* * * * * *", "trigger": "door"}]}));
    eventually("some seconds have passed", || server.firings("ran").as_array().unwrap().len() > 2);
    assert_eq!(server.playlists(), 0);
}

#[apply(stall_aware)]
#[test]
fn a_sequence_whose_arm_was_taken_waits_for_a_reset() {
    let server = attraction();
    server.post("/robot", gimbal(json!({}))).ok();
    let steps = json!([{"name": "lean", "do": [{"ramp": {"figure": "gimbal", "targets": {"pan": 50}, "duration": 3600}}]}]);
    server.post("/sequence", json!({"name": "scan", "repeat": true, "steps": steps})).ok();
    let cron = json!([{"at": "* * * * * *", "trigger": "door"}]);
    server.schedule(json!({"hours": hours(-1, 1), "start": {"sequence": "scan"}, "cron": cron}));
    let state = || server.get("/sequence/scan/status").ok()["state"].clone();
    eventually("it runs", || state() == "running");
    server.post("/robot/gimbal/home", json!({})).ok();
    let seconds = || server.firings("ran").as_array().unwrap().len();
    let homed_at = seconds();
    eventually("some seconds have passed", || seconds() > homed_at + 2);
    assert_eq!(state(), "failed");
    server.post("/robot/gimbal/reset", json!({})).ok();
    eventually("it runs again", || state() == "running");
}

#[test]
fn cron_entries_keep_to_opening_hours_unless_they_say_otherwise() {
    let server = attraction();
    server.post("/trigger", json!({"name": "night", "do": [{"set": {"bell": false}}]})).ok();
    let cron = json!([{"at": "* * * * * *", "trigger": "door"}, {"at": "* * * * * *", "trigger": "night", "when_closed": true}]);
    server.schedule(json!({"hours": hours(2, 3), "cron": cron}));
    eventually("it has fired twice", || server.firings("name").as_array().unwrap().len() >= 2);
    assert!(!server.firings("name").to_string().contains("door"));
    assert_eq!((&server.firings("ran")[0], &server.firings("cause")[0]), (&json!(true), &json!("schedule")));
}

#[test]
fn it_lists_what_will_happen_next() {
    let (server, year) = (Server::start(), Timestamp::now().strftime("%Y").to_string());
    assert_eq!(server.get("/upcoming").ok()["has_hours"], false);
    // A month that is neither now nor a year away. Neither zone changes its clocks.
    let is_spring = Timestamp::now().strftime("%m").to_string().as_str() < "07";
    let (year, month) =
        if is_spring { (year, "09") } else { ((year.parse::<i32>().unwrap() + 1).to_string(), "03") };
    let day = format!("{month}-10");
    let hours = |open, close| json!([{"from": day, "until": day, "open": open, "close": close}]);
    let cron = json!([{"at": "0 */2 * * *", "trigger": "bell"}]);
    server.schedule(json!({"time_zone": "Asia/Tokyo", "hours": hours("21:00", "01:00"), "cron": cron}));
    server.schedule(json!({"name": "late", "hours": hours("15:00", "16:30")}));

    let upcoming = server.get("/upcoming?count=5").ok();
    let line =
        |event: &Value| ["event", "local_time", "schedule"].map(|key| event[key].as_str().unwrap()).join(" ");
    let lines: Vec<_> = upcoming["events"].as_array().unwrap().iter().map(line).collect();
    let expected = [
        format!("open {year}-{month}-10T21:00:00+09:00 season"),
        format!("fire {year}-{month}-10T22:00:00+09:00 season"),
        format!("fire {year}-{month}-11T00:00:00+09:00 season"),
        format!("close {year}-{month}-10T16:30:00+00:00 late"),
    ];
    assert_eq!((&upcoming["open"], &lines[..]), (&json!(false), &expected[..]));
    server.post("/schedule", json!({"name": "x", "time_zone": "Mars/Olympus", "cron": cron})).refused(
        400,
        "invalid",
        "time_zone",
    );
}

#[test]
fn an_openings_actions_keep_what_they_use_and_follow_its_rename() {
    let server = attraction();
    server.post("/fixture", fixture(json!({}))).ok();
    let start =
        json!({"do": [{"pattern": {"fixture": "lamp", "pattern": "Glow"}}, {"start_playlist": "list"}]});
    server.schedule(json!({"hours": hours(-1, 1), "start": start}));
    server.wire(1).shows(101, &[200, 90]);
    server.post("/fixture", fixture(json!({"patterns": []}))).refused(409, "in_use", "season");
    server.post("/fixture", fixture(json!({"name": "lantern"}))).ok();
    assert_eq!(server.get("/schedule/season").ok()["start"]["do"][0]["pattern"]["fixture"], "lantern");
    server.schedule(json!({"hours": hours(-1, 1), "start": {"playlist": "list"}}));
    server.wire(1).shows(101, &[0, 0]);
}
