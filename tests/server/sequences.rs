//! Sequences that run live, and their agreement with their bakes.

use menagerie_harness::*;
use nix::sys::signal::SIGTERM;

use crate::timelines::{Baked, greet, pause, visit, with_greet};

#[track_caller]
fn set(server: &Server, signal: &str, value: bool) {
    server.send("PUT", &format!("/signal/{signal}"), json!({"value": value}).to_string()).ok();
}

fn level(server: &Server, signal: &str) -> Value {
    let all = server.get("/signal").ok();
    all["items"].as_array().unwrap().iter().find(|item| item["name"] == signal).unwrap()["value"].clone()
}

#[track_caller]
fn start(server: &Server, sequence: &str) {
    server.post(&format!("/sequence/{sequence}/start"), json!({})).ok();
}

/// Waits until its status has this `state` or `step`, and gives that status.
#[track_caller]
fn reaches(server: &Server, sequence: &str, key: &str, value: &str) -> Value {
    let mut status = Value::Null;
    eventually(&format!("the {key} of {sequence} is {value}"), || {
        status = server.get(&format!("/sequence/{sequence}/status")).ok();
        status[key] == value
    });
    status
}

/// Its channel `fog`, slot 102, follows the signal of that name.
fn fogger() -> Value {
    fixture(
        json!({"channels": [{"offset": 0, "name": "red"}, {"offset": 1, "name": "fog", "signal": "fog", "on": 180}]}),
    )
}

/// It turns the fog on, and waits for a guest.
fn haze() -> Value {
    let step = json!({"name": "hold", "do": [{"set": {"fog": true}}, {"play": {"animation": "wave", "loop": true}}], "until": {"signal": "guest"}});
    json!({"name": "haze", "steps": [step]})
}

#[test]
fn a_sequence_is_stored_listed_and_deleted() {
    let server = with_greet().end(SIGTERM).start();
    assert_eq!(server.get("/sequence/greet").ok(), greet());
    assert_eq!(server.get("/sequence").ok()["count"], 1);
    assert_eq!((level(&server, "guest"), level(&server, "fog")), (json!(false), json!(false)));
    let unknown = server.send("PUT", "/signal/gust", r#"{"value": true}"#);
    assert!(unknown.code >= 400 && unknown.text().contains("fog, guest"), "{}", unknown.text());
    server.delete("/sequence/greet").ok();
    server.post("/sequence/greet/start", json!({})).refused(404, "not_found", "greet");
    assert_eq!(server.get("/signal").ok()["count"], 0);
}

#[apply(stall_aware)]
#[test]
fn greet_runs_live_says_where_it_is_and_agrees_with_its_rehearsal() {
    let server = with_greet();
    let mut console = server.console();
    start(&server, "greet");
    assert_eq!(console.hears("sequence-status", "wait")["state"], "running");
    assert_eq!(server.post("/sequence/greet/start", json!({})).code, 409);
    set(&server, "guest", true);
    assert_eq!(console.hears("signal", "guest"), json!({"name": "guest", "value": true}));
    assert_eq!(console.hears("sequence-status", "wave")["step"], "wave");
    assert_eq!(console.hears("sequence-status", "settle")["step"], "settle");
    assert_eq!(console.hears("sequence-status", "finished")["id"], "greet");
    assert_eq!((level(&server, "guest"), level(&server, "fog")), (json!(true), json!(false)));

    let trace = server.get("/sequence/greet/trace").text();
    assert_eq!(trace.lines().filter(|row| row.contains("fog")).count(), 3, "{trace}");
    let tolerance = 0.001 + 0.02 * server.metric("ticks_missed_total");
    let options = json!({"live": "greet", "align_on": "guest", "tolerance": tolerance});
    let diff = server.post(&visit(&server).route("/diff"), options).ok();
    assert_eq!((&diff["ok"], diff["signals"].as_array().unwrap().len()), (&json!(true), 2), "{diff}");
}

#[apply(stall_aware)]
#[test]
fn a_bake_is_what_sacn_carries() {
    let server = with_greet();
    server.post("/fixture", fogger()).ok();
    server.post("/animation", animation("count", &[("owl", ramp(1..=30))])).ok();
    let steps = json!([
        {"name": "count", "do": [{"play": "count"}, {"set": {"fog": true}}]},
        {"name": "gape", "do": [{"set": {"fog": false}}, {"ramp": {"figure": "owl", "targets": {"neck": 90, "jaw": 250}, "duration": 0.5}}]},
        {"name": "glow", "do": [{"pattern": {"fixture": "lamp", "pattern": "glow"}}], "until": {"elapsed": 0.1}}]);
    let baked = Baked::new(&server, json!({"name": "show", "steps": steps}), json!({})).frames("1");
    assert_eq!((baked.len(), baked[0][101], baked[60][100]), (61, 180, 200));

    let wire = server.wire(1);
    start(&server, "show");
    let first = wire.until(|packet| packet.slots[1] != 128);
    let live: Vec<_> =
        [first].into_iter().chain(wire.take(60)).map(|packet| packet.slots[1..].to_vec()).collect();
    if server.metric("ticks_missed_total") == 0.0 {
        assert_eq!(live, baked);
    }
    // On a busy machine a missed tick skips a frame, to keep to real time. The rest still come in order.
    let places: Vec<_> = live.iter().map(|frame| baked.iter().position(|other| other == frame)).collect();
    assert!(places[0] == Some(0) && places.is_sorted(), "{places:?}");
}

#[apply(stall_aware)]
#[test]
fn a_bake_is_what_a_udp_link_carries() {
    let server = Server::start();
    let receiver = server.receiver(gimbal(json!({})));
    let go = |name, angles: [i32; 2]| json!({"name": name, "do": [{"move_j": {"robot": "gimbal", "angles": angles, "speed": 1, "accel": 1}}]});
    let steps = json!([go("out", [30, -10]), go("across", [-5, 20])]);
    let baked = Baked::new(&server, json!({"name": "look", "steps": steps}), json!({}));
    let rows: Vec<_> =
        baked.record("trajectory")["positions"].as_array().unwrap().iter().map(numbers).collect();
    assert!(rows.len() > 40 && rows[0] == [0.0, 0.0] && rows[rows.len() - 1] == [-5.0, 20.0], "{rows:?}");

    start(&server, "look");
    let sent = receiver.until(|joints| joints == [-5.0, 20.0]);
    assert_eq!(sent[sent.len() - (rows.len() - 1)..], rows[1..]);
}

#[test]
fn a_pulse_shorter_than_a_tick_is_seen() {
    let server = Server::start();
    let steps = json!([{"name": "up", "until": {"rising": "button"}}, {"name": "down", "until": {"falling": "button"}}]);
    server
        .post(
            "/sequence",
            json!({"name": "count", "signals": {"button": false}, "repeat": 5, "steps": steps}),
        )
        .ok();
    start(&server, "count");
    reaches(&server, "count", "step", "up");
    [true, false].repeat(5).into_iter().for_each(|value| set(&server, "button", value));
    reaches(&server, "count", "state", "finished");
    assert_eq!(level(&server, "button"), false);
}

#[test]
fn a_signal_drives_a_fixture_channel_without_any_sequence() {
    let server = Server::start();
    server.post("/fixture", fogger()).ok();
    let wire = server.wire(1);
    for (value, slots) in [(true, [0, 180]), (false, [0, 0])] {
        set(&server, "fog", value);
        wire.shows(101, &slots);
        assert_eq!(level(&server, "fog"), value);
    }
}

#[test]
fn stopping_a_sequence_or_the_show_ends_what_it_started() {
    let server = with_greet();
    server.post("/fixture", fogger()).ok();
    server.post("/sequence", haze()).ok();
    let wire = server.wire(1);
    for route in ["/sequence/haze/stop", "/stop"] {
        start(&server, "haze");
        wire.shows(102, &[180]);
        server.post(route, json!({})).ok();
        wire.shows(102, &[0]);
        reaches(&server, "haze", "state", "stopped");
        assert_eq!(
            (level(&server, "fog"), &server.get("/playback").ok()["count"]),
            (json!(false), &json!(0))
        );
    }
    assert_eq!(server.post("/sequence/haze/start", json!({})).code, 409);
}

#[test]
fn sequences_started_together_hand_over_by_a_signal() {
    let server = with_greet();
    server.post("/sequence", haze()).ok();
    let steps = json!([pause("walk", 0.1), {"name": "knock", "do": [{"set": {"guest": true}}]}]);
    server.post("/sequence", json!({"name": "door", "steps": steps})).ok();
    server.post("/sequence/haze/start", json!({"with": ["door"]})).ok();
    for name in ["door", "haze"] {
        assert_eq!(reaches(&server, name, "state", "finished")["error"], Value::Null);
    }
}

#[apply(stall_aware)]
#[test]
fn a_move_is_refused_before_the_start_and_a_failure_names_its_step() {
    let server = Server::start();
    server.post("/robot", gimbal(json!({}))).ok();
    let turn =
        |name| json!({"name": name, "do": [{"move_j": {"robot": "gimbal", "angles": [60, 0], "rel": true}}]});
    server.post("/sequence", json!({"name": "far", "steps": [turn("once"), turn("twice")]})).ok();
    server.post("/sequence/far/start", json!({})).refused(422, "joint_limit", "step \"twice\"");
    assert_eq!(server.runtime_of("gimbal")["joints"], json!([0.0, 0.0]));

    let hasty = merged(turn("once"), json!({"until": "immediately"}));
    let back =
        json!({"name": "back", "do": [{"ramp": {"figure": "gimbal", "targets": {"pan": 0}, "duration": 1}}]});
    server.post("/sequence", json!({"name": "clash", "steps": [hasty, back]})).ok();
    start(&server, "clash");
    let status = reaches(&server, "clash", "state", "failed");
    assert!(status["step"] == "back" && status["error"].to_string().contains("still driving"), "{status}");
}

#[test]
fn stopping_a_sequence_ends_fog_that_it_ramped_up() {
    let server = Server::start();
    let channels = json!([{"offset": 0, "name": "pump", "safe": 0}]);
    let fogger = json!({"name": "fogger", "type": "generic", "assigned_universe": 1, "channel_offset": 1, "channels": channels});
    server.post("/fixture", fogger).ok();
    let ramp = json!({"ramp": {"figure": "fogger", "targets": {"pump": 255}, "duration": 0.1}});
    let steps = json!([{"name": "fog", "do": [ramp], "until": {"elapsed": 600}}]);
    server.post("/sequence", json!({"name": "mist", "steps": steps})).ok();
    let wire = server.wire(1);
    server.post("/sequence/mist/start", json!({})).ok();
    wire.shows(1, &[255]);
    server.post("/sequence/mist/stop", json!({})).ok();
    wire.shows(1, &[0]);
}
