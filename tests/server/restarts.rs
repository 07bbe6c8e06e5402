//! What goes on after a restart or a crash.

use menagerie_harness::*;
use nix::sys::signal::{SIGKILL, SIGTERM};

#[test]
fn playlists_loops_and_endless_sequences_come_back_until_they_are_ended() {
    let server = Server::with([creature("owl", 1, json!({})), creature("bat", 3, json!({}))]);
    server.post("/animation", animation("song", &[("owl", ramp([200; 5]))])).ok();
    server.post("/playlist", json!({"name": "list", "items": [{"animation_id": "song"}]})).ok();
    server.post("/playlist/start", json!({"playlist_id": "list"})).ok();
    server.play(
        animation("flap", &[("bat", ramp([40; 5]))]),
        json!({"loop": true, "universe": 2, "speed": 0.5}),
    );
    for (name, repeat) in [("once", false), ("always", true)] {
        let steps = json!([{"name": "wait", "until": {"elapsed": 3600}}]);
        server.post("/sequence", json!({"id": name, "name": name, "repeat": repeat, "steps": steps})).ok();
        server.post(&format!("/sequence/{name}/start"), json!({})).ok();
    }
    server.await_saved("running.json", |text| text.contains("always"));

    let mut server = server;
    for signal in [SIGKILL, SIGTERM] {
        server = server.end(signal).start();
        server.wire(1).shows(1, &[200, 128, 128]);
        server.wire(2).shows(3, &[40]);
        let playing = server.get("/playback").ok();
        assert_eq!((&playing["count"], &playing["items"][1]["speed"]), (&json!(2), &json!(0.5)));
        let states = ["once", "always"]
            .map(|name| server.get(&format!("/sequence/{name}/status")).ok()["state"].clone());
        assert_eq!(states, ["idle", "running"]);
    }
    server.post("/stop", json!({})).ok();
    server.post("/stop/reset", json!({})).ok();
    server.await_saved("running.json", |text| text.contains("[]"));
    assert_eq!(server.end(SIGKILL).start().get("/playback").ok()["count"], 0);
}

#[apply(stall_aware)]
#[test]
fn arms_wait_for_a_reset_after_a_crash_and_so_does_their_show() {
    let server = Server::start();
    server.post("/robot", gimbal(json!({}))).ok();
    let step = |angle: i32| json!({"name": angle.to_string(), "do": [{"move_j": {"robot": "gimbal", "angles": [angle, 0]}}]});
    server
        .post(
            "/sequence",
            json!({"id": "scan", "name": "scan", "repeat": true, "steps": [step(10), step(-10)]}),
        )
        .ok();
    server.post("/sequence/scan/start", json!({})).ok();
    let is_running = |server: &Server| server.get("/sequence/scan/status").ok()["state"] == "running";
    let server = server.end(SIGTERM).start();
    assert!(is_running(&server));
    server.await_saved("running.json", |text| text.contains("true"));

    let server = server.end(SIGKILL).start();
    server.post("/robot/gimbal/move_j", json!({"angles": [5, 0]})).refused(
        409,
        "stopped",
        "not shut down properly",
    );
    let server = server.end(SIGTERM).start();
    assert!(!is_running(&server));
    server.post("/robot/gimbal/reset", json!({})).ok();
    eventually("it has resumed", || is_running(&server));
}

#[test]
fn a_pose_that_lasts_is_saved_and_a_busy_show_writes_nothing() {
    let server = Server::with([creature("owl", 1, json!({})), creature("bat", 3, json!({}))]);
    server.play(animation("hover", &[("bat", ramp([128]))]), json!({"loop": true}));
    server.await_saved("poses.json", |text| text.contains("[128,128"));
    server.play(animation("pose", &[("owl", ramp([250]))]), json!({}));
    server.await_saved("poses.json", |text| text.contains("[250,128"));
    let written = || {
        ["running.json", "poses.json"]
            .map(|file| server.setup.path(&format!("data/{file}")).metadata().unwrap().modified().unwrap())
    };
    let before = written();
    (0..20).for_each(|_| drop(server.post("/animation/play", json!({"animation_id": "pose"})).ok()));
    assert_eq!(written(), before);

    let wire = server.wire(1);
    let setup = server.end(SIGKILL);
    while !wire.is_silent() {}
    let _server = setup.start();
    assert_eq!(wire.next().slots[1], 250);
}

#[test]
fn a_triggers_loop_comes_back_and_its_other_actions_do_not() {
    let server = Server::with([creature("owl", 1, json!({})), creature("bat", 3, json!({}))]);
    server.post("/animation", animation("hum", &[("owl", ramp([7]))])).ok();
    server.post("/animation", animation("boo", &[("bat", ramp([9; 5000]))])).ok();
    let orders = json!([{"play": {"animation": "hum", "loop": true, "universe": 2}}, {"play": "boo"}]);
    server.post("/trigger", json!({"name": "dusk", "do": orders})).ok();
    server.fire("dusk");
    server.post("/animation", animation("hum", &[("owl", ramp([8, 8]))])).ok();
    eventually("the loop has taken up the edit", || {
        server.get("/playback").text().contains(r#""duration_ms":40,"#)
    });
    let playing = server.end(SIGTERM).start().get("/playback").ok();
    assert_eq!([&playing["count"], &playing["items"][0]["universe"]], [1, 2]);
}

#[test]
fn the_first_packet_after_kill_9_follows_the_last_one_before_it() {
    let mut server = Server::with([creature("owl", 1, json!({}))]);
    for level in [240, 20] {
        let wire = server.wire(1);
        server.play(animation("pose", &[("owl", ramp([level]))]), json!({}));
        wire.shows(1, &[level]);
        wire.take(2);
        let setup = server.end(SIGKILL);
        while !wire.is_silent() {}
        server = setup.start();
        assert_eq!(wire.next().slots[1], level);
    }
}
