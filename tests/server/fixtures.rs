//! Fixtures.

use menagerie_harness::*;
use nix::sys::signal::SIGTERM;

fn with_fixture(changes: Value) -> Server {
    let server = Server::with([creature("owl", 1, json!({}))]);
    server.post("/fixture", fixture(changes)).ok();
    server
}

#[test]
fn patterns_previews_and_live_values_reach_the_wire() {
    let server = with_fixture(json!({}));
    let wire = server.wire(1);
    server.send("POST", "/fixture/lamp/pattern/glow-id/trigger", "").ok();
    wire.shows(101, &[200, 90]);
    server.post("/fixture/lamp/pattern/preview", json!({"values": [{"channel": "fog", "value": 5}]})).ok();
    wire.shows(101, &[0, 5]);
    server
        .post(
            "/fixture/lamp/live",
            json!({"values": [{"channel": "red", "value": 9}], "timeout_ms": 600_000}),
        )
        .ok();
    assert!(
        server.post("/fixture/lamp/pattern/glow/trigger", json!({})).ok()["runtime"]["warnings"]
            .to_string()
            .contains("live values")
    );
    wire.shows(101, &[9, 0]);
    server.post("/fixture/lamp/pattern/stop", json!({})).ok();
    wire.shows(101, &[0, 0]);
}

#[test]
fn bad_requests_are_named() {
    let server = with_fixture(json!({"assigned_universe": null}));
    let live = |channel, timeout_ms| {
        server.post(
            "/fixture/lamp/live",
            json!({"values": [{"channel": channel, "value": 1}], "timeout_ms": timeout_ms}),
        )
    };
    live("red", 100).refused(400, "invalid", "assigned_universe");
    live("blue", 100).refused(400, "invalid", "it has red, fog");
    live("red", 600_001).refused(400, "invalid", "timeout_ms");
    server.post("/fixture/lamp/pattern/none/trigger", json!({})).refused(404, "not_found", "none");
    for (changes, words) in [
        (json!({"channel_offset": 512}), "channels[1].offset"),
        (json!({"channels": [{"offset": 0, "name": "red"}]}), "patterns[0].values[1].channel"),
        (json!({"bindings": [{"creature_id": "owl", "pattern_id": "none"}]}), "bindings[0].pattern_id"),
        (json!({"type": null}), "type"),
    ] {
        server.post("/fixture", fixture(changes)).refused(400, "invalid", words);
    }
}

#[test]
fn a_fixture_track_plays_on_the_fixtures_own_universe_and_is_skipped_without_one() {
    let server = with_fixture(json!({"assigned_universe": null}));
    let mut scene = animation("scene", &[("owl", ramp([7]))]);
    scene["tracks"]
        .as_array_mut()
        .unwrap()
        .push(json!({"creature_id": "", "fixture_id": "lamp-id", "frames": [base64([3, 4])]}));
    server.play(scene.clone(), json!({"universe": 1}));
    server.send("PUT", "/fixture/lamp/universe", r#"{"universe": 5}"#).ok();
    server.play(scene, json!({"universe": 1}));
    server.wire(5).shows(101, &[3, 4]);
    assert_eq!(server.wire(1).next().slots[101], 0);
}

#[test]
fn a_binding_lights_up_while_its_creature_is_streamed() {
    let server = with_fixture(
        json!({"bindings": [{"creature_id": "owl-id", "pattern_id": "glow-id", "on_reason": "streaming", "on_state": "running"}]}),
    );
    let (puppeteer, wire) = (server.console().hold("owl", &[1]), server.wire(1));
    wire.shows(101, &[200]);
    drop(puppeteer);
    wire.shows(101, &[0]);
}

#[test]
fn safe_values_survive_a_save_from_the_console_and_go_out_before_the_termination() {
    let server = with_fixture(
        json!({"channels": [{"offset": 0, "name": "red"}, {"offset": 1, "name": "fog", "safe": 0}]}),
    );
    let mut from_console = fixture(json!({}));
    from_console.as_object_mut().unwrap().remove("assigned_universe");
    server.post("/fixture", from_console).ok();
    server.post("/fixture/lamp/pattern/glow/trigger", json!({})).ok();
    let wire = server.wire(1);
    wire.shows(101, &[200, 90]);
    server.end(SIGTERM);
    assert!(!wire.shows(101, &[200, 0]).terminated);
}

#[test]
fn a_signals_fog_is_off_before_a_termination_and_stays_off_after_it() {
    let fogger = json!({"type": "fogger",
        "channels": [{"offset": 0, "name": "red"}, {"offset": 1, "name": "fog", "signal": "fog"}]});
    let server = with_fixture(fogger.clone());
    let wire = server.wire(1);
    server.send("PUT", "/signal/fog", r#"{"value": true}"#).ok();
    wire.shows(102, &[255]);
    server.send("DELETE", "/universe/1", "").ok();
    assert!(!wire.shows(102, &[0]).terminated);
    assert_eq!(wire.until(|packet| packet.terminated).slots[102], 0);
    server.post("/fixture", fixture(fogger)).ok();
    wire.until(|packet| !packet.terminated);
    assert!(wire.take(10).iter().all(|packet| packet.slots[102] == 0));
}

#[test]
fn a_binding_while_performing_passes_over_idle_and_outlasts_a_client_that_drops_the_key() {
    let server = Server::with([creature("owl", 1, json!({"idle_animation_ids": ["doze"]}))]);
    server.post("/animation", animation("doze", &[("owl", ramp([30; 5]))])).ok();
    server.post("/animation", animation("song", &[("owl", ramp([60; 5]))])).ok();
    server.post("/playlist", json!({"name": "list", "items": [{"animation_id": "song"}]})).ok();
    let bind = |changes: Value| {
        let binding = merged(json!({"creature_id": "owl", "pattern_id": "glow-id"}), changes);
        server.post("/fixture", fixture(json!({"bindings": [binding]}))).ok()["bindings"][0]["while_performing"].clone()
    };
    assert_eq!([bind(json!({"while_performing": true})), bind(json!({}))], [true, true]);
    let wire = server.wire(1);
    let shows = |owl: u8, lamp: u8| wire.until(|packet| (packet.slots[1], packet.slots[101]) == (owl, lamp));
    shows(30, 0);
    server.post("/playlist/start", json!({"playlist_id": "list", "universe": 1})).ok();
    shows(60, 200);
    server.post("/playlist/stop", json!({"universe": 1})).ok();
    shows(30, 0);
    let puppeteer = server.console().hold("owl", &[90, 90]);
    shows(90, 200);
    drop(puppeteer);
    shows(30, 0);
    assert_eq!(bind(json!({"while_performing": null})), json!(null));
}
