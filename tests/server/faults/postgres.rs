//! A real PostgreSQL that stops, freezes and crashes. `storage` only cuts the way to it.

use std::time::Instant;

use menagerie_harness::*;
use nix::sys::signal::{SIGCONT, SIGINT, SIGKILL, SIGQUIT, SIGSTOP, SIGTERM};

use super::short_or_long;
use super::witness::Witness;
use crate::isolated::Cluster;

fn goes_on_without_it(server: &Server, mark: u8) {
    let started = Instant::now();
    std::thread::scope(|scope| {
        // More than it has connections.
        for _ in 0..8 {
            scope.spawn(|| {
                server.post("/creature", creature("rat", 5, json!({}))).refused(
                    503,
                    "database_unavailable",
                    "database",
                )
            });
        }
        assert_eq!(server.status()["database"]["available"], false);
        let _owl = server.console().hold("owl", &[mark]);
        server.wire(1).shows(1, &[mark]);
        server.post("/stop", json!({"creature_id": "owl"})).ok();
        server.post("/stop/reset", json!({"creature_id": "owl"})).ok();
    });
    assert!(started.elapsed() < PATIENCE, "the refusals took {:?}", started.elapsed());
}

fn recovers(server: &Server, title: &str) {
    let clip = animation(title, &[("owl", ramp(0..50))]);
    eventually("writes succeed again", || server.post("/animation", clip.clone()).code == 200);
    assert_eq!(server.status()["database"]["available"], true);
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn stopped_frozen_or_crashed_it_never_touches_the_show() {
    let mut cluster = Cluster::new();
    let server = cluster.setup().start();
    server.post("/creature", creature("owl", 1, json!({}))).ok();
    let (witness, rounds) = (Witness::of(&server), short_or_long(1, 3));
    for round in 0..rounds {
        cluster.stop(SIGINT);
        goes_on_without_it(&server, 1);
        cluster.start();
        recovers(&server, &format!("stopped {round}"));

        cluster.signal_all(SIGSTOP);
        goes_on_without_it(&server, 2);
        cluster.signal_all(SIGCONT);
        recovers(&server, &format!("frozen {round}"));

        cluster.stop(SIGQUIT);
        cluster.start();
        recovers(&server, &format!("crashed {round}"));
    }
    witness.noticed_nothing();

    cluster.signal_all(SIGSTOP);
    let setup = server.end(SIGTERM);
    cluster.signal_all(SIGCONT);
    let server = setup.start();
    assert_eq!(server.get("/animation").ok()["count"], 1 + 3 * rounds);
    server.get("/creature/rat").refused(404, "not_found", "rat");
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn away_at_start_up_the_poses_are_held_and_the_show_goes_on_when_it_returns() {
    let mut cluster = Cluster::new();
    let server = cluster.setup().start();
    server.post("/creature", creature("owl", 1, json!({}))).ok();
    server.post("/robot", gimbal(json!({}))).ok();
    server.post("/fixture", fixture(json!({"type": "fogger"}))).ok();
    server.post("/fixture/lamp/pattern/glow/trigger", json!({})).ok();
    server.play(animation("pose", &[("owl", ramp([250]))]), json!({}));
    let piston = json!({"inputs": [{"name": "neck", "slot": 0, "safe": 90}]});
    server.post("/creature", creature("bat", 3, piston)).ok();
    server.play(animation("hang", &[("bat", ramp([40]))]), json!({"loop": true}));
    server.wire(1).shows(101, &[200, 90]);
    server.await_saved("running.json", |text| text.contains("loop"));
    let setup = server.end(SIGKILL);
    cluster.stop(SIGINT);

    // A shutdown while it waits loses nothing, not even that the run before had crashed.
    let server = setup.start().end(SIGTERM).start();
    assert!(server.greeting().contains("waits for its library"), "{}", server.greeting());
    assert_eq!(server.status()["database"]["available"], false);
    for answer in [server.get("/creature"), server.post("/animation/play", json!({"animation_id": "pose"}))] {
        answer.refused(503, "database_unavailable", "waits for its library");
    }
    let wire = server.wire(1);
    assert!(wire.take(100).iter().all(|it| it.slots[1..4] == [250, 128, 40] && it.slots[101..103] == [0, 0]));

    cluster.start();
    let last = std::cell::Cell::new(250);
    wire.until(|packet| {
        assert!(last.replace(packet.slots[1]).abs_diff(packet.slots[1]) < 25 && packet.slots[101] == 0);
        packet.slots[1..4] == [128, 128, 40]
    });
    assert_eq!(server.get("/playback").ok()["count"], 1);
    server.post("/robot/gimbal/move_j", json!({"angles": [5, 0]})).refused(
        409,
        "stopped",
        "not shut down properly",
    );
    recovers(&server, "late");
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn a_stop_that_is_made_while_the_server_waits_holds_when_the_library_comes() {
    let mut cluster = Cluster::new();
    let server = cluster.setup().start();
    server.post("/creature", creature("owl", 1, json!({}))).ok();
    server.play(animation("pose", &[("owl", ramp([250]))]), json!({"loop": true}));
    let setup = server.end(SIGTERM);
    cluster.stop(SIGINT);
    let server = setup.start();
    server.post("/stop", json!({"creature_id": "owl"})).ok();
    let wire = server.wire(1);
    cluster.start();
    eventually("it has the library", || server.get("/creature/owl").code == 200);
    assert!(wire.take(250).iter().all(|packet| packet.slots[1] == 250));
    server.post("/stop/reset", json!({})).ok();
    server.wire(1).take(100);
    assert_eq!(server.get("/playback").ok()["count"], 0);
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn poses_that_may_have_a_valve_open_are_not_held() {
    let mut cluster = Cluster::new();
    let setup = cluster.setup();
    std::fs::create_dir_all(setup.path("data")).unwrap();
    std::fs::write(setup.path("data/poses.json"), r#"[{"universe": 1, "slots": [255], "figures": []}]"#)
        .unwrap();
    cluster.stop(SIGINT);
    let server = setup.start();
    eventually("it has ticked for a while", || server.metric("ticks_total") > 25.0);
    assert_eq!(server.metric("sacn_packets_total"), 0.0);
}

#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn a_wrong_name_ends_the_start_since_waiting_would_not_mend_it() {
    let cluster = Cluster::new();
    let url = cluster.url_at("127.0.0.1") + "_misspelt";
    let ended = Setup::new(&format!("database_url = '{url}'")).command().output().unwrap();
    assert!(!ended.status.success() && String::from_utf8_lossy(&ended.stderr).contains("does not exist"));
}
