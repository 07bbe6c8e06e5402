//! Panics at the fail points of a debug build.

use menagerie_harness::*;

use super::witness::Witness;
use super::{exit_code, plant_panic, setup, with_fail_points};
use crate::isolated::ip;
use crate::links::rig::Rig;
use crate::links::simulators::Ur;

fn with_gimbal() -> Server {
    let server = with_fail_points(setup("")).start();
    server.post("/robot", gimbal(json!({}))).ok();
    server
}

fn turn(server: &Server, angle: i32, wait: bool) -> Answer {
    server.post("/robot/gimbal/move_j", json!({"angles": [angle, 0], "wait": wait}))
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated"]
fn in_an_edit_it_costs_that_request() {
    let server = with_gimbal();
    let witness = Witness::of(&server);
    plant_panic(&server, "edit");
    server.post("/creature", creature("owl", 1, json!({}))).refused(500, "internal", "panicked");
    server.get("/creature/owl").refused(404, "not_found", "owl");
    server.post("/creature", creature("owl", 1, json!({}))).ok();
    server.wire(1).shows(1, &[128]);
    eventually("the log says where", || server.log().contains("panicked at src/"));
    witness.noticed_nothing();
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated"]
fn in_a_planner_it_costs_that_move() {
    let server = with_gimbal();
    let witness = Witness::of(&server);
    let under_way = turn(&server, 60, false).ok();
    plant_panic(&server, "planner");
    turn(&server, -60, true).refused(500, "internal", "panicked");
    server.post("/robot/gimbal/wait_command", under_way).ok();
    assert_near(&server.runtime_of("gimbal")["joints"], &[60.0, 0.0], 1e-6);
    turn(&server, 50, true).ok();
    assert_near(&server.runtime_of("gimbal")["joints"], &[50.0, 0.0], 1e-6);
    witness.noticed_nothing();
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated"]
fn in_a_sequences_planner_it_fails_that_run() {
    let server = with_gimbal();
    let steps = json!([
        {"name": "wait", "until": {"signal": "go"}},
        {"name": "turn", "do": [{"move_j": {"robot": "gimbal", "angles": [10, 0]}}]},
    ]);
    server.post("/sequence", json!({"name": "cue", "signals": {"go": false}, "steps": steps})).ok();
    let status = || server.get("/sequence/cue/status").ok();
    server.post("/sequence/cue/start", json!({})).ok();
    // To a pose that the sequence has not foreseen.
    turn(&server, 5, true).ok();
    plant_panic(&server, "planner");
    server.send("PUT", "/signal/go", r#"{"value": true}"#).ok();
    eventually("the run has failed", || status()["state"] == "failed");
    assert!(status()["error"].as_str().unwrap().contains("panicked"), "{}", status());

    server.post("/sequence/cue/start", json!({})).ok();
    server.send("PUT", "/signal/go", r#"{"value": true}"#).ok();
    eventually("the next run has finished", || status()["state"] == "finished");
    assert_near(&server.runtime_of("gimbal")["joints"], &[10.0, 0.0], 1e-6);
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated"]
fn in_the_frame_thread_it_ends_the_process_and_arms_then_need_a_reset() {
    let mut server = with_gimbal();
    eventually("it is known to be running", || server.setup.path("data/running.json").exists());
    plant_panic(&server, "frames");
    assert_eq!(exit_code(&mut server), Some(1));
    assert!(server.log().contains("the frame thread has died"), "{}", server.log());

    let server = server.setup.start();
    turn(&server, 5, true).refused(409, "stopped", "not shut down properly");
    server.post("/robot/gimbal/reset", json!({})).ok();
    turn(&server, 5, true).ok();
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated"]
fn in_the_reclaimer_it_ends_the_process() {
    let mut server = with_gimbal();
    turn(&server, 60, false).ok();
    plant_panic(&server, "reclaimer");
    assert_eq!(exit_code(&mut server), Some(1));
}

#[test]
#[ignore = "needs scripts/isolated"]
fn in_the_network_monitor_it_costs_one_look() {
    let server = with_fail_points(setup("")).with(&["--sacn-interface", "awaited"]).start();
    plant_panic(&server, "network");
    eventually("it has panicked", || server.log().contains("panicked"));
    assert_eq!(server.metric(r#"output_connected{output="sacn"}"#), 0.0);
    ip("link add awaited type veth peer name awaited-far");
    ip("address add 10.77.99.1/24 dev awaited");
    ip("link set awaited up");
    ip("link set awaited-far up");
    let healthy = json!({"name": "sacn", "connected": true, "rate": 50, "problems": []});
    eventually("it finds the interface", || server.status()["outputs"][0] == healthy);
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated"]
fn in_a_link_it_stops_that_arm_until_a_reset() {
    let rig = Rig::on(with_fail_points(setup("")).start(), Ur::start());
    rig.home_if_need_be();
    rig.swing();
    plant_panic(&rig.server, "link");
    rig.latches("link");
    rig.reset();
    rig.moves_without_a_step();
}
