//! Planned moves, obstacles, path offsets and overlays.

use menagerie_harness::*;
use nix::sys::signal::SIGTERM;

const STANDBY: [f64; 6] = [90.0, -90.0, 180.0, 0.0, 0.0, 180.0];

fn with_arm() -> Server {
    let server = Server::start();
    server.post("/robot", json!({"name": "arm", "model": "parol6", "link": {"kind": "sim"}})).ok();
    server
}

fn turn(degrees: i32, more: Value) -> Value {
    merged(json!({"angles": [degrees, 0, 0, 0, 0, 0], "rel": true}), more)
}

#[apply(stall_aware)]
#[test]
fn the_manuals_examples_run_one_after_another() {
    let server = Server::start();
    // They are for an arm with a gripper.
    server
        .post(
            "/robot",
            json!({"name": "arm", "model": "parol6", "tool": [0, 0, -103, 0, 0, 0], "link": {"kind": "sim"}}),
        )
        .ok();
    let waypoints = [[0, 263, 242, 90, 0, 90], [50, 250, 200, 90, 0, 90]];
    for (kind, arguments) in [
        ("move_j", json!({"angles": STANDBY, "speed": 0.5})),
        ("move_j", json!({"pose": [100, 340, 334, 90, 0, 90], "speed": 0.5})),
        ("move_l", json!({"pose": [-50, 340, 334, 90, 0, 90], "speed": 1})),
        ("move_l", json!({"pose": [0, 0, -20, 0, 0, 0], "frame": "TRF", "rel": true, "speed": 0.2})),
        ("move_j", json!({"pose": [0, 237, 242, 90, 0, 90], "speed": 1})),
        ("move_c", json!({"via": [0, 250, 250, 90, 0, 90], "end": waypoints[0], "speed": 0.5})),
        ("move_s", json!({"waypoints": waypoints, "speed": 0.5})),
        ("move_p", json!({"waypoints": waypoints, "speed": 0.8})),
    ] {
        server.arm(kind, arguments).ok();
    }
    assert_near(&server.runtime_of("arm")["pose"], &[50.0, 250.0, 200.0, 90.0, 0.0, 90.0], 0.001);
    let angles =
        &server.arm("ik", json!({"pose": [0, 339.77, 334, 90, 0, 90], "seed": STANDBY})).ok()["angles"];
    assert_near(angles, &STANDBY, 0.001);
}

#[apply(stall_aware)]
#[test]
fn a_dry_run_is_what_the_link_carries_and_can_be_kept_as_a_track() {
    let server = Server::start();
    let receiver = server.receiver(gimbal(json!({"name": "arm"})));
    server.put("/robot/arm/profile", json!({"profile": "RUCKIG"})).ok();
    let wanted = json!({"angles": [60, -20], "speed": 1, "accel": 1});
    let plan =
        server.arm("move_j", merged(wanted.clone(), json!({"dry_run": true, "save_as": "reach"}))).ok();
    assert_near(&json!([plan["duration"], plan["times"][47], plan["times"][48]]), &[0.95, 0.94, 0.95], 1e-9);
    assert_eq!(server.runtime_of("arm")["joints"], json!([0.0, 0.0]));

    assert_eq!(server.arm("move_j", wanted).ok(), json!({"index": 1}));
    for _ in 0..2 {
        let sent = receiver.until(|joints| joints == [60.0, -20.0]);
        plan["joints"]
            .as_array()
            .unwrap()
            .iter()
            .zip(&sent[sent.len() - 49..])
            .for_each(|(planned, sent)| assert_near(planned, sent, 1e-6));
        server.arm("home", json!({})).ok();
        receiver.until(|joints| joints == [0.0, 0.0]);
        server.post("/animation/play", json!({"animation_id": "reach"})).ok();
    }
    let server = server.end(SIGTERM).start();
    assert_eq!(server.get("/robot/arm/profile").ok(), json!({"profile": "RUCKIG"}));
    server.arm("move_l", json!({"pose": [0, 0, 0, 0, 0, 0]})).refused(400, "invalid", "no geometry");
}

#[apply(stall_aware)]
#[test]
fn the_queue_waits_pauses_and_stops_and_says_so() {
    let server = with_arm();
    let mut console = server.console();
    let slowly = json!({"wait": false, "speed": 0.01});
    assert_eq!(
        [turn(-90, slowly.clone()), turn(90, slowly)]
            .map(|wanted| server.arm("move_j", wanted).ok()["index"].clone()),
        [1, 2]
    );
    server.arm("move_j", turn(90, json!({}))).refused(422, "joint_limit", "J1");
    server.arm("move_j", turn(5, json!({"timeout": 0.05}))).refused(409, "timeout", "move 3");
    assert_eq!(console.hears("robot-move", "started")["index"], 1);

    server.arm("pause", json!({})).ok();
    eventually("it has paused", || server.get("/robot/arm/execution_speed").ok()["paused"] == true);
    server.put("/robot/arm/execution_speed", json!({"speed": 0.05})).refused(400, "invalid", "0.1 to 1");
    let queue = server.put("/robot/arm/execution_speed", json!({"speed": 0.5})).ok();
    assert_eq!(
        [&queue["running"], &queue["queued"], &queue["speed"]],
        [&json!(1), &json!([2, 3]), &json!(0.5)]
    );
    server.arm("resume", json!({})).ok();
    server.arm("wait_motion", json!({"timeout": 0.05})).refused(409, "timeout", "rest");

    server.arm("stop", json!({})).ok();
    server.arm("wait_command", json!({"index": 2})).refused(409, "cancelled", "move 2");
    server.arm("wait_command", json!({"index": 9})).refused(404, "not_found", "no move 9");
    console.hears("robot-move", "cancelled");
    server.arm("move_j", json!({"angles": STANDBY, "wait": false})).ok();
    server.arm("wait_motion", json!({})).ok();
    server.arm("wait_command", json!({"index": 4})).ok();
    server.post("/stop", json!({})).ok();
    server.arm("move_j", turn(5, json!({}))).refused(409, "stopped", "arm");
    server.arm("move_j", turn(5, json!({"sped": 1}))).refused(400, "invalid", "sped");
}

#[apply(stall_aware)]
#[test]
fn moves_tracks_and_motion_files_are_checked_against_obstacles() {
    let setup = Setup::new(
        "motion_player_enable = true\nmotion_player_path = '.'\nmotion_player_linking = 'link.json'",
    );
    let link =
        json!({"Source": {"Path": "root/MotionPlayer/output"}, "Destination": {"Path": "root/Robots/arm"}});
    std::fs::write(setup.path("link.json"), json!({"Groups": [{"Links": [link]}]}).to_string()).unwrap();
    std::fs::write(setup.path("0_swing.csv"), "0 90\n4 -90").unwrap();
    let server = setup.start();
    server.post("/robot", json!({"name": "arm", "model": "parol6", "link": {"kind": "sim"}})).ok();
    server
        .post(
            "/obstacle",
            json!({"name": "plate", "pose": [250, 0, 300, 0, 0, 0], "shape": {"box": [200, 1, 200]}}),
        )
        .ok();
    let server = server.end(SIGTERM).start();

    let beyond = [-90.0, -90.0, 180.0, 0.0, 0.0, 180.0];
    let play = |positions| {
        let track = json!({"robot_id": "arm", "times": [0, 4], "positions": positions});
        server.post("/animation", merged(animation("swing", &[]), json!({"joint_tracks": [track]}))).ok();
        server.post("/animation/play", json!({"animation_id": "swing"}))
    };
    server.arm("move_j", turn(-180, json!({"speed": 1}))).refused(422, "collision", "\"plate\"");
    play([STANDBY, beyond]).refused(422, "collision", "at 1.");
    play([beyond, beyond]).refused(422, "collision", "on the way to the first pose");
    server.patch("/motion-player", json!({"command": 1})).refused(422, "collision", "0_swing.csv");
    assert_near(&server.runtime_of("arm")["joints"], &STANDBY, 0.0);

    let plate = server.get("/obstacle").ok()["items"][0].clone();
    server.delete("/obstacle/plate").ok();
    server.arm("move_j", turn(-180, json!({"wait": false}))).ok();
    server.post("/obstacle", plate).ok();
    server.arm("wait_command", json!({"index": 1})).refused(422, "collision", "move 1 of arm failed");
}

#[apply(stall_aware)]
#[test]
fn an_offset_is_set_streamed_clipped_and_refused() {
    let server = with_arm();
    let (put, get) =
        (|change| server.put("/robot/arm/path_offset", change), || server.get("/robot/arm/path_offset").ok());
    put(json!({"offset": [0, 0, 101, 0, 0, 0]})).refused(400, "invalid", "max_offset");
    put(json!({"alpha": 0.27, "weave": {"shape": "sine", "frequency": 3, "amplitude": 6}})).refused(
        422,
        "joint_limit",
        "sideways",
    );
    put(json!({"enabled": true, "alpha": 0.01, "max_offset": [4, 1]})).ok();
    server.console().command("path-offset", json!({"robot_id": "arm", "offset": [0, 0, 9, 0, 0, 0]}));
    eventually("it is applied", || get()["offset"][2].as_f64() > Some(3.99));
    assert_eq!(get()["clipped"], true);
    assert_near(&json!([server.runtime_of("arm")["pose"][2]]), &[338.0], 0.01);

    put(json!({"alpha": 1, "max_offset": [99, 1], "offset": [0, 0, -50, 0, 0, 0]})).ok();
    eventually("it has braked", || get()["error_code"] == "joint_limit");
    assert_near(&json!([server.runtime_of("arm")["pose"][2]]), &[338.0], 0.01);
}

#[apply(stall_aware)]
#[test]
fn an_overlay_is_live_or_stored() {
    let server = Server::with([creature("owl", 1, json!({"overlay": {"offsets": {"jaw": -28}}}))]);
    server.post("/creature", creature("owl", 1, json!({}))).ok();
    let server = server.end(SIGTERM).start();
    let wire = server.wire(1);
    wire.shows(1, &[128, 100]);
    server.put("/creature/owl/overlay", json!({"offsets": {"tail": 1}})).refused(
        400,
        "invalid",
        "no input \"tail\"",
    );
    server.put("/creature/owl/overlay", json!({"offsets": {"neck": 22}, "alpha": 0.1})).ok();
    wire.shows(1, &[150, 128]);
    server.delete("/creature/owl/overlay").ok();
    wire.shows(1, &[128, 128]);
}
