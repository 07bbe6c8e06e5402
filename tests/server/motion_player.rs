//! The motion player, set up from a Motorcortex `config.json`.

use std::fs;

use menagerie_harness::*;

const SOURCE: &str = "root/MotionPlayer/output";

fn player(links: Value, files: &[(&str, &str)]) -> Server {
    let setup = Setup::new("").with(&["--motion-config", "cell/config.json"]);
    fs::create_dir_all(setup.path("cell/motionfiles")).unwrap();
    let block = json!({"Enable": true, "Path": "motionfiles", "Linking": "player.link.json"});
    fs::write(setup.path("cell/config.json"), json!({"Name": "cell", "MotionPlayer": block}).to_string())
        .unwrap();
    let linking =
        json!({"Version": "1.0.0", "Groups": [{"Name": "player", "SystemMode": "All", "Links": links}]});
    fs::write(setup.path("cell/player.link.json"), linking.to_string()).unwrap();
    files.iter().for_each(|(name, text)| fs::write(setup.path("cell/motionfiles").join(name), text).unwrap());
    setup.start()
}

fn write(server: &Server, parameters: Value) -> Value {
    server.patch("/motion-player", parameters).ok()
}

fn await_parameter(server: &Server, name: &str, value: i64) -> Value {
    eventually(name, || server.get("/motion-player").ok()[name] == value);
    server.get("/motion-player").ok()
}

#[apply(stall_aware)]
#[test]
fn a_file_drives_an_arm_and_a_creature_through_gain_and_offset() {
    let links = json!([
        {"Source": {"Path": SOURCE, "Length": 2}, "Destination": {"Path": "root/MachineControl/hostInJointPosition1"}, "Gain": 10},
        {"Source": {"Path": SOURCE, "Index": 2}, "Destination": {"Path": "root/Creatures/owl", "Index": 1}, "Offset": 100},
    ]);
    let files = [
        ("00_a.csv", "loop = 0\n# Time\n0 1 0 5\n0.2 2 -1E0 9\n"),
        ("1_far.csv", "0 0 0 0\n0.5 0 11 0"),
        ("2_bad.csv", "0 1\n0 1"),
    ];
    let server = player(links, &files);
    server.patch("/motion-player", json!({"command": 1})).refused(400, "invalid", "only robot");
    server.post("/creature", creature("owl", 1, json!({}))).ok();
    let (receiver, wire) = (server.receiver(gimbal(json!({}))), server.wire(1));

    assert_eq!(write(&server, json!({"command": 1}))["activeProfileTimestamp"], 0.0);
    receiver.until(|joints| joints == [10.0, 0.0]);
    wire.shows(1, &[128, 109]);
    receiver.until(|joints| joints == [20.0, -10.0]);
    let expected = json!({"profileID": 0, "command": 1, "timeScaleFactor": 1.0, "state": 3, "error": 0,
        "activeProfileID": 0, "activeProfileTimestamp": 0.2, "activeProfileEndTime": 0.2, "fractionComplete": 1.0,
        "numberOfProfiles": 2, "output": [2.0, -1.0, 9.0]});
    assert_eq!(await_parameter(&server, "state", 3), expected);

    server.patch("/motion-player", json!({"profileID": 1, "command": 1})).refused(
        422,
        "joint_limit",
        "at 0.50 s joint tilt",
    );
    let skipped = &server.get("/motion-player/profile").ok()["skipped"][0];
    assert_eq!((&skipped["file"], &skipped["line"]), (&json!("2_bad.csv"), &json!(2)));
}

#[apply(stall_aware)]
#[test]
fn a_reload_leaves_the_file_playing_and_the_next_id_waits_for_its_end() {
    let server = player(json!([]), &[("0_a.csv", "loop = 1\n0 1\n600 2")]);
    let missing = write(&server, json!({"profileID": 7, "command": 1}));
    assert_eq!([&missing["state"], &missing["error"]], [0, 2]);
    write(&server, json!({"profileID": 0, "command": 1}));

    fs::write(server.setup.path("cell/motionfiles/07_b.csv"), "0 5\n1 6").unwrap();
    let reloaded = write(&server, json!({"command": 4}));
    assert_eq!([&reloaded["state"], &reloaded["numberOfProfiles"]], [1, 2]);
    let queued = write(&server, json!({"profileID": 7, "command": 2}));
    assert_eq!([&queued["state"], &queued["activeProfileID"]], [2, 0]);
    write(&server, json!({"timeScaleFactor": 1000, "command": 1}));
    let switched = await_parameter(&server, "activeProfileID", 7);
    assert_eq!((&switched["state"], &switched["output"]), (&json!(0), &json!([5.0])));

    server.patch("/motion-player", json!({"timeScaleFactor": -1})).refused(400, "invalid", "timeScaleFactor");
    server.post("/stop", json!({})).ok();
    server.patch("/motion-player", json!({"command": 1})).refused(409, "stopped", "stopped");
}

#[test]
fn its_stop_acts_whatever_else_is_wrong_with_the_request() {
    let server = player(json!([]), &[("0_a.csv", "loop = 1\n0 1\n600 2")]);
    for (route, rest, words) in [
        ("/motion-player", json!({"profile": 0}), "is it `profileID`?"),
        ("/motion-player", json!({"timeScaleFactor": -1}), "out of range"),
        ("/motion-player", json!({"profileID": "a"}), "invalid type"),
        ("/motion-player?now=1", json!({}), "`now`"),
    ] {
        assert_eq!(write(&server, json!({"command": 1}))["state"], 1);
        server.patch(route, merged(json!({"command": 2}), rest.clone())).refused(400, "invalid", words);
        let answer = server.patch(route, merged(json!({"command": 3}), rest)).ok();
        assert!(answer["state"] == 0 && answer["message"].as_str().unwrap().contains(words), "{answer}");
    }
}

#[test]
fn it_is_off_until_it_is_enabled() {
    Server::start().get("/motion-player").refused(404, "not_found", "--motion-config");
}

#[apply(stall_aware)]
#[test]
fn the_demos_arm_takes_part_in_its_loop_and_plays_its_motion_file() {
    let server = Setup::new("").with(&["--demo"]).start();
    eventually("the arm moves", || server.runtime_of("arm")["moving"] == true);
    assert_eq!(write(&server, json!({"command": 1}))["state"], 1);
    assert_eq!(server.runtime_of("arm")["holder"], "motion_player");
}

#[test]
fn a_link_follows_renames_and_is_a_problem_once_it_leads_nowhere() {
    let links = json!([{"Source": {"Path": SOURCE}, "Destination": {"Path": "root/Creatures/owl"}}]);
    let server = player(links, &[("0_a.csv", "loop = 0\n0 7\n0.1 7\n")]);
    for name in ["owl", "hoot", "barn owl"] {
        server.post("/creature", creature("owl", 1, json!({"name": name}))).ok();
    }
    let only_problem = |server: &Server| {
        let list = server.get("/problem").ok();
        assert_eq!(list["count"], 1, "{list}");
        ["severity", "name"].map(|key| list["items"][0][key].clone())
    };
    assert_eq!(only_problem(&server), ["warning", "barn owl"]);
    let server = server.end(nix::sys::signal::SIGKILL).start();
    write(&server, json!({"command": 1}));
    server.wire(1).shows(1, &[7]);

    server.delete("/creature/owl-id").ok();
    assert_eq!(only_problem(&server), ["error", "owl"]);
}
