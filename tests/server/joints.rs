//! Tracks follow their joints through every change of a figure.

use std::fs;

use menagerie_harness::*;
use nix::sys::signal::SIGKILL;

use crate::bake_command::offline;
use crate::command_line::printed;

/// Inputs in a row. `+name` is a 16-bit one, and `new=old` has a `was`.
fn inputs(names: &str) -> Value {
    let mut slot = 0;
    let input = |text: &str| {
        let (name, was) = text.split_once('=').map_or((text, None), |(name, was)| (name, Some(was)));
        let width = 1 + usize::from(name.starts_with('+'));
        slot += width;
        json!({"name": name.trim_start_matches('+'), "was": was, "slot": slot - width, "width": width})
    };
    names.split_whitespace().map(input).collect()
}

pub fn owl(names: &str) -> Value {
    creature("owl", 1, json!({"inputs": inputs(names)}))
}

pub fn rewire(server: &Server, names: &str) -> Value {
    server.post("/creature", owl(names)).ok()
}

fn nod(frames: &[&[u8]]) -> Value {
    animation("nod", &[("owl", frames.iter().map(base64).collect())])
}

fn frames_at(server: &Server, route: &str) -> Vec<Vec<u8>> {
    let track = &server.get(route).ok()["tracks"][0];
    assert!(track["frame_joints"].is_null());
    frames_of(track)
}

fn frames(server: &Server) -> Vec<Vec<u8>> {
    frames_at(server, "/animation/nod")
}

/// The neck is at 10, and the jaw at 20.
fn stage() -> Server {
    let server = Server::with([owl("neck jaw")]);
    server.post("/animation", nod(&[&[10, 20]])).ok();
    server
}

fn play(server: &Server, title: &str) {
    server.post("/animation/play", json!({"animation_id": title, "loop": true})).ok();
}

#[test]
fn a_running_animation_and_every_version_follow_each_kind_of_edit() {
    let server = Server::with([owl("neck jaw")]);
    for neck in [9, 10] {
        server.post("/animation", nod(&[&[neck, 20]])).ok();
    }
    play(&server, "nod");
    for (names, frame) in [
        ("jaw neck", &[20, 10][..]),
        ("tilt jaw neck", &[128, 20, 10]),
        ("tilt +jaw neck", &[128, 20, 20, 10]),
        ("tilt +jaw head", &[128, 20, 20, 10]),
        ("skull=head beak=jaw", &[10, 20]),
        ("beak=skull skull=beak", &[10, 20]),
        // A controller sends its file again on every connection.
        ("beak=skull skull=beak", &[10, 20]),
        ("skull beak", &[20, 10]),
    ] {
        rewire(&server, names);
        assert_eq!(frames(&server), [frame], "{names}");
        server.wire(1).shows(1, frame);
    }
    assert_eq!(frames_at(&server, "/animation/nod/version/1"), [[20, 9]]);
    let server = server.end(SIGKILL).start();
    assert_eq!(frames(&server), [[20, 10]]);
    server.send("POST", "/animation/nod/version/1/restore", "").ok();
    assert_eq!(frames(&server), [[20, 9]]);
    let stored = server.get("/creature/owl/export").text();
    assert!(!stored.contains("was") && !stored.contains("menagerie:joints"), "{stored}");
}

#[test]
fn a_lacking_joint_is_left_to_lower_holders_until_it_is_edited() {
    let server = stage();
    rewire(&server, "neck tilt jaw");
    server.post("/animation", animation("sway", &[("owl", vec![base64([1, 2, 3])])])).ok();
    server.post("/creature", merged(owl("neck tilt jaw"), json!({"idle_animation_ids": ["sway"]}))).ok();
    server.wire(1).shows(1, &[1, 2, 3]);
    for (saved, sent) in
        [([10, 128, 20], [10, 2, 20]), ([11, 128, 20], [11, 2, 20]), ([11, 99, 20], [11, 99, 20])]
    {
        assert_eq!(frames_of(&server.post("/animation", nod(&[&saved])).ok()["tracks"][0]), [saved]);
        play(&server, "nod");
        server.wire(1).shows(1, &sent);
    }
}

#[test]
fn a_removed_joint_comes_back_with_its_curves_and_limits() {
    let mut limited = owl("neck +jaw");
    limited["inputs"][1]["max"] = json!(9000);
    let server = Server::with([limited]);
    server.post("/animation", nod(&[&[1, 20, 7], &[2, 21, 8]])).ok();

    let warnings = rewire(&server, "neck")["runtime"]["warnings"].to_string();
    assert!(warnings.contains("owl no longer has jaw"), "{warnings}");
    assert_eq!(frames(&server), [[1], [2]]);
    server.post("/animation", nod(&[&[3], &[4], &[5]])).ok();
    assert_eq!(rewire(&server, "neck tail")["runtime"]["warnings"], json!([]));
    server.post("/animation", nod(&[&[3, 6], &[4, 6], &[5, 6]])).ok();

    assert_eq!(rewire(&server, "+jaw neck tail")["inputs"][0]["max"], 9000);
    assert_eq!(frames(&server), [[20, 7, 3, 6], [21, 8, 4, 6], [21, 8, 5, 6]]);

    // A save of what 8 bits show of a curve keeps all 16.
    rewire(&server, "jaw neck tail");
    server.post("/animation", server.get("/animation/nod").ok()).ok();
    rewire(&server, "+jaw neck tail");
    assert_eq!(frames(&server)[0], [20, 7, 3, 6]);
}

#[test]
fn was_carries_limits_and_names_along_and_a_wrong_one_is_refused() {
    let uses = json!({"mouth_input": "jaw", "overlay": {"offsets": {"jaw": 5}}});
    let mut limited = merged(owl("neck jaw"), uses.clone());
    limited["inputs"][1]["max"] = json!(200);
    let server = Server::with([limited]);
    server.post("/creature", owl("beak=jwa neck")).refused(
        400,
        "invalid",
        "inputs[0].was: there is no stored joint",
    );
    server.post("/creature", owl("beak=jaw bill=jaw")).refused(400, "invalid", "inputs[1].was: two continue");

    let moved = server.post("/creature", merged(owl("beak=jaw neck"), uses)).ok();
    assert_eq!((&moved["inputs"][0]["max"], &moved["mouth_input"]), (&json!(200), &json!("beak")));
    assert_eq!(
        (&moved["overlay"]["offsets"], &moved["runtime"]["warnings"]),
        (&json!({"beak": 5.0}), &json!([]))
    );
    server.wire(1).shows(1, &[133, 128]);

    // Without `was` the limits stay behind, until the save that the warning asks for.
    let lost = server.post("/creature", merged(owl("neck bill"), json!({"overlay": null}))).ok();
    assert!(lost["runtime"]["warnings"][0].as_str().unwrap().contains(r#""was": "beak""#));
    assert_eq!(rewire(&server, "neck bill=beak")["inputs"][1]["max"], 200);
}

#[test]
fn a_track_from_before_its_creature_had_inputs_means_the_first_that_it_gets() {
    let server = Server::start();
    server.post("/animation", nod(&[&[10, 20, 30]])).ok();
    rewire(&server, "");
    rewire(&server, "+neck jaw");
    rewire(&server, "jaw +neck");
    assert_eq!(frames(&server), [[30, 10, 20]]);
    // Its motors are where they were, although it no longer says so.
    rewire(&server, "");
    play(&server, "nod");
    server.wire(1).shows(1, &[30, 10, 20]);
    rewire(&server, "+neck jaw");
    server.wire(1).shows(1, &[10, 20, 30]);
}

#[test]
fn a_creature_that_is_deleted_and_stored_again_finds_its_joints() {
    let server = Server::start();
    server.post("/animation", nod(&[&[10, 20]])).ok();
    rewire(&server, "neck jaw");
    rewire(&server, "jaw head=neck");
    server.delete("/creature/owl?force=true").ok();
    assert_eq!(frames(&server), [[20, 10]]);
    server.post("/animation", animation("yawn", &[("owl", vec![base64([21, 11])])])).ok();
    rewire(&server, "tilt head jaw");
    assert_eq!(frames(&server), [[128, 10, 20]]);
    assert_eq!(frames_at(&server, "/animation/yawn"), [[128, 11, 21]]);

    server.delete("/creature/owl?force=true").ok();
    rewire(&server, "head jaw");
    assert_eq!(frames(&server), [[10, 20]]);
}

#[test]
fn an_earlier_version_of_a_creature_undoes_a_swap_of_names() {
    let server = stage();
    rewire(&server, "jaw=neck neck=jaw");
    server.send("POST", "/creature/owl/version/1/restore", "").ok();
    assert_eq!(frames(&server), [[10, 20]]);
}

#[test]
fn frames_that_were_read_before_the_inputs_changed_fail_their_if_match() {
    let (server, nothing) = (stage(), &json!({}));
    let save = |tag: &str| server.tagged("POST", "/animation", &[("If-Match", tag)], &nod(&[&[10, 21]]));
    let tag = || server.tagged("GET", "/animation/nod", &[], nothing).1;
    let stale = tag();
    rewire(&server, "jaw neck");
    assert_eq!(save(&stale).0, 412);
    assert_eq!(save(&tag()), (200, tag()));
    assert_eq!(server.tagged("DELETE", "/animation/nod", &[("If-Match", &tag())], nothing).0, 200);
}

#[test]
fn a_backup_and_an_exported_folder_lose_nothing() {
    let server = stage();
    rewire(&server, "tilt head=neck");
    let restored = Server::start();
    restored.send("POST", "/restore", server.get("/backup").bytes).ok();

    printed(server.run(&["export", "show"]));
    let (imported, folder) = (Server::start(), server.setup.path("show"));
    printed(imported.run(&["import", folder.to_str().unwrap()]));
    for copy in [&restored, &imported] {
        assert_eq!(frames(copy), frames(&server));
        rewire(copy, "jaw head tilt");
        assert_eq!(frames(copy)[0][..2], [20, 10]);
    }

    // In a folder, only the creature's file has to change.
    fs::write(folder.join("creatures/owl.json"), owl("skull=head wing jaw tilt").to_string()).unwrap();
    for target in [&server, &Server::start()] {
        printed(target.run(&["import", folder.to_str().unwrap()]));
        assert_eq!(frames(target), [[10, 128, 20, 128]]);
    }
}

#[test]
fn a_fixtures_tracks_and_running_pattern_follow_its_channels() {
    let server = Server::start();
    server.post("/fixture", fixture(json!({}))).ok();
    let tracks = json!([{"fixture_id": "lamp", "frames": [base64([7, 8])]}]);
    server.post("/animation", merged(nod(&[]), json!({"tracks": tracks}))).ok();
    server.send("POST", "/fixture/lamp/pattern/glow-id/trigger", "").ok();
    server.wire(1).shows(101, &[200, 90]);

    let channels = json!([{"offset": 0, "name": "haze", "was": "fog"}, {"offset": 1, "name": "blue"}, {"offset": 2, "name": "red"}]);
    server.post("/fixture", fixture(json!({"channels": channels}))).ok();
    server.wire(1).shows(101, &[90, 0, 200]);
    assert_eq!(frames(&server), [[8, 0, 7]]);
}

#[test]
fn a_running_sequence_follows_too() {
    let server = stage();
    let steps = json!([
        {"name": "wait", "until": {"signal": "go"}},
        {"name": "nod", "do": [{"play": "nod"}]},
        {"name": "open", "do": [{"ramp": {"figure": "owl", "targets": {"jaw": 77}, "duration": 0.1}}]},
    ]);
    server.post("/sequence", json!({"name": "show", "signals": {"go": false}, "steps": steps})).ok();
    server.send("POST", "/sequence/show/start", "").ok();
    rewire(&server, "beak=jaw neck");
    server.set("go", true);
    server.wire(1).shows(1, &[77, 10]);
}

fn opener(targets: Value) -> Value {
    let ramp = json!({"ramp": {"figure": "owl", "targets": targets, "duration": 0.02}});
    json!({"name": "open", "steps": [{"name": "open", "do": [ramp]}]})
}

fn targets(server: &Server) -> Value {
    server.get("/sequence/open").ok()["steps"][0]["do"][0]["ramp"]["targets"].take()
}

/// Imports another server's `show` folder, and gives what was printed.
pub fn import_from(source: &Server, target: &Server) -> String {
    printed(target.run(&["import", source.setup.path("show").to_str().unwrap(), "--prune"]))
}

#[test]
fn a_stored_ramp_and_overlay_keep_their_joints_and_their_share_of_the_travel() {
    let server = stage();
    server.post("/sequence", opener(json!({"neck": 60, "jaw": 200}))).ok();
    let wave = json!({"input": "jaw", "shape": "sine", "frequency": 1, "amplitude": 2});
    let overlay = json!({"overlay": {"creature": "owl", "offsets": {"jaw": -3}, "waves": [wave]}});
    server.post("/trigger", json!({"name": "twitch", "do": [overlay]})).ok();

    rewire(&server, "neck +jaw");
    assert_eq!(targets(&server), json!({"neck": 60, "jaw": 51400}));
    rewire(&server, "jaw=neck +neck=jaw");
    let server = server.end(SIGKILL).start();
    server.send("POST", "/sequence/open/start", "").ok();
    server.wire(1).shows(1, &[60, 200, 200]);
    let overlay = &server.get("/trigger/twitch").ok()["do"][0]["overlay"];
    assert_eq!(overlay["offsets"], json!({"neck": -771.0}));
    assert_eq!(overlay["waves"][0], merged(wave, json!({"input": "neck", "amplitude": 514.0})));

    // The joint may be away meanwhile, and so may the creature.
    rewire(&server, "jaw");
    rewire(&server, "beak=neck jaw");
    assert_eq!(targets(&server), json!({"jaw": 60, "beak": 200}));
    server.delete("/creature/owl?force=true").ok();
    rewire(&server, "beak +head");
    assert_eq!(targets(&server), json!({"head": 15420, "beak": 200}));
}

#[test]
fn ramps_go_back_to_a_creature_from_the_trash_after_another_has_continued_it() {
    let server = stage();
    server.post("/sequence", opener(json!({"neck": 60, "jaw": 200}))).ok();
    server.delete("/creature/owl?force=true").ok();
    rewire(&server, "head +jaw +wing");
    assert_eq!(targets(&server), json!({"head": 60, "jaw": 51400}));
    server.post("/sequence", opener(json!({"head": 60, "jaw": 51400, "wing": 1000}))).ok();
    server.delete("/creature/owl?force=true").ok();

    server.send("POST", "/trash/owl-id/restore", "").ok();
    let wanted = json!({"neck": 60, "jaw": 200, "wing": 1000});
    assert_eq!((targets(&server), frames(&server)), (wanted.clone(), vec![vec![10, 20]]));
    assert_eq!(targets(&server.end(SIGKILL).start()), wanted);
}

#[test]
fn a_ramp_by_name_and_one_by_id_each_follow_from_the_last_creature_that_they_drove() {
    let server = stage();
    server.post("/sequence", opener(json!({"jaw": 200}))).ok();
    let ramp = json!({"ramp": {"figure": "owl-id", "targets": {"jaw": 100}, "duration": 1}});
    server.post("/trigger", json!({"name": "gape", "do": [ramp]})).ok();
    server.delete("/creature/owl?force=true").ok();
    server.post("/creature", merged(owl("neck +jaw"), json!({"id": "another-owl"}))).ok();
    server.delete("/creature/owl?force=true").ok();
    rewire(&server, "neck +jaw");
    assert_eq!(targets(&server), json!({"jaw": 51400}));
    assert_eq!(server.get("/trigger/gape").ok()["do"][0]["ramp"]["targets"], json!({"jaw": 25700}));
}

#[test]
fn a_joint_that_takes_a_removed_ones_name_gets_neither_its_curve_nor_its_ramp() {
    let server = Server::with([owl("jaw")]);
    server.post("/animation", nod(&[&[20]])).ok();
    server.post("/sequence", opener(json!({"jaw": 200}))).ok();
    rewire(&server, "jaw wing");
    rewire(&server, "jaw=wing");
    assert!(server.get("/problem").text().contains("there is no joint"));
    server.post("/animation", server.get("/animation/nod/export").ok()).ok();
    assert_eq!(frames(&server), [[128]]);
}

#[test]
fn a_creatures_own_keys_stay_with_their_inputs() {
    let mouth = |server: &Server| server.get("/creature/owl").ok()["mouth_slot"].take();
    let uses = json!({"mouth_slot": 1, "overlay": {"offsets": {"lip": 5}}, "gaze": {"pan": {"input": "neck"}},
        "motors": [{"id": "neck", "default_position": "max"}]});
    let server = Server::with([merged(owl("neck lip"), uses.clone())]);
    let file = merged(owl("+bill=lip head=neck"), uses);
    let moved = server.post("/creature", file.clone()).ok();
    assert_eq!((mouth(&server), &moved["gaze"]["pan"]["input"]), (json!(0), &json!("head")));
    server.wire(1).shows(1, &[133, 5, 255]);
    // A controller's file goes on using the former names.
    assert_eq!(server.post("/creature", file).ok()["overlay"]["offsets"], json!({"bill": 5.0}));
}

#[test]
fn a_pattern_keeps_its_channels_through_a_swap_of_names() {
    let server = Server::start();
    server.post("/fixture", fixture(json!({}))).ok();
    let channels =
        json!([{"offset": 0, "name": "fog", "was": "red"}, {"offset": 1, "name": "red", "was": "fog"}]);
    server.post("/fixture", fixture(json!({"channels": channels}))).ok();
    server.send("POST", "/fixture/lamp/pattern/glow-id/trigger", "").ok();
    server.wire(1).shows(101, &[200, 90]);
}

#[test]
fn an_export_tells_another_server_what_has_become_of_each_joint() {
    let (server, older, empty) = (stage(), stage(), Server::start());
    server.post("/sequence", opener(json!({"neck": 60}))).ok();
    rewire(&server, "neck");
    rewire(&server, "neck wing");
    rewire(&server, "tail wing head=neck");
    printed(server.run(&["export", "show", "--prune"]));
    for copy in [&older, &empty] {
        import_from(&server, copy);
        assert_eq!(frames(copy), [[128, 128, 10]]);
        assert_eq!(frames_at(copy, "/animation/nod/version/1"), [[128, 128, 10]]);
        copy.send("POST", "/sequence/open/start", "").ok();
        copy.wire(1).shows(1, &[128, 128, 60]);
        assert_eq!(copy.get("/creature/owl/export").ok(), server.get("/creature/owl/export").ok());
    }
    // The creature as it was has its jaw again, whether it comes from a version or from a file.
    older.send("POST", "/creature/owl/version/1/restore", "").ok();
    rewire(&empty, "neck jaw");
    assert_eq!([frames(&older), frames(&empty)], [[[10, 20]]; 2]);
    import_from(&server, &older);
    assert_eq!(frames(&older), [[128, 128, 10]]);
}

#[test]
fn an_export_tells_apart_joints_that_have_had_the_same_name() {
    let server = stage();
    rewire(&server, "jaw=neck neck=jaw");
    rewire(&server, "neck");
    for names in ["neck", "jaw=neck"] {
        rewire(&server, names);
        printed(server.run(&["export", "show"]));
        let empty = Server::start();
        import_from(&server, &empty);
        assert_eq!([frames(&server), frames(&empty)], [[[20]]; 2], "{names}");
        assert_eq!(empty.get("/creature/owl/export").ok(), server.get("/creature/owl/export").ok());
    }
}

#[test]
fn a_folder_in_which_only_the_creatures_file_has_changed_means_the_same_everywhere() {
    let versions = |server: &Server| server.get("/animation/nod/version").ok()["count"].take();
    for (names, frame) in [
        ("neck beak", &[10, 20][..]),
        ("beak=jaw tilt neck", &[20, 128, 10]),
        ("+jaw neck", &[20, 20, 10]),
        // The track has a removed joint's curve in this slot.
        ("neck jaw wing", &[10, 20, 128]),
    ] {
        let (server, empty) = (Server::with([owl("neck jaw tail")]), Server::start());
        server.post("/animation", nod(&[&[10, 20, 30]])).ok();
        rewire(&server, "neck jaw");
        printed(server.run(&["export", "show"]));
        fs::write(server.setup.path("show/creatures/owl.json"), owl(names).to_string()).unwrap();
        for target in [&server, &empty, &server, &empty] {
            import_from(&server, target);
            assert_eq!(frames(target), [frame], "{names}");
            assert_eq!(versions(target), 1, "{names}");
        }
    }
}

#[test]
fn a_track_that_is_saved_while_its_creature_is_in_the_trash_keeps_its_joints() {
    let barney = |names| merged(owl(names), json!({"name": "Barney"}));
    let clip = |title, frame: [u8; 2]| {
        merged(
            animation(title, &[]),
            json!({"tracks": [{"creature_id": "barney", "frames": [base64(frame)]}]}),
        )
    };
    let server = Server::with([barney("neck jaw"), creature("crow", 9, json!({"inputs": inputs("beak")}))]);
    server.post("/animation", clip("nod", [10, 20])).ok();
    server.post("/creature", barney("jaw neck")).ok();
    server.delete("/creature/barney?force=true").ok();

    assert_eq!(frames(&server), [[20, 10]]);
    server.post("/animation", clip("nod", [21, 10])).ok();
    server.post("/animation", clip("yawn", [21, 10])).ok();
    server.post("/batch/animation", json!([clip("peck", [21, 10])])).ok();
    server.send("POST", "/import?title=nod&creature=crow", "time,beak\n0,5\n0.02,5").ok();
    server.send("POST", "/trash/barney/restore", "").ok();
    for title in ["nod", "yawn", "peck"] {
        assert_eq!(frames_at(&server, &format!("/animation/{title}")), [[21, 10]], "{title}");
    }
}

#[test]
fn an_import_replaces_only_the_joints_that_its_file_drives() {
    let valve = json!({"inputs": [{"name": "valve", "slot": 0, "step": true}]});
    let server = Server::with([owl("neck jaw"), creature("crow", 5, valve)]);
    let speech = vec![base64([1, 20]), base64([1, 21]), base64([1, 22])];
    server.post("/animation", animation("nod", &[("owl", speech), ("crow", ramp([255]))])).ok();
    let tracks = || {
        Vec::from_iter(server.get("/animation/nod").ok()["tracks"].as_array().unwrap().iter().map(frames_of))
    };

    let report = server.send("POST", "/import?title=nod&creature=owl", "time,neck\n0,100\n0.04,140").ok();
    assert_eq!(report["animations"][0]["kept"], json!(["crow", "owl"]));
    assert_eq!(tracks()[0], [[100, 20], [120, 21], [140, 22], [140, 22]]);
    assert_eq!(tracks()[1], [[255]]);

    fs::write(server.setup.path("nod.csv"), "time,neck\n0,50\n0.04,60").unwrap();
    printed(server.run(&["import", "nod.csv", "--creature", "owl", "--replace"]));
    assert_eq!(tracks(), [[[50, 128], [60, 128]]]);
    assert_eq!(server.get("/animation/nod").ok()["metadata"]["milliseconds_per_frame"], 40);
}

#[test]
fn an_import_leaves_a_lacking_joint_lacking() {
    let server = Server::with([owl("neck")]);
    server.post("/animation", nod(&[&[10]])).ok();
    rewire(&server, "jaw neck");
    server.send("POST", "/import?title=nod&creature=owl", "time,neck\n0,5\n0.04,6").ok();
    assert_eq!(frames(&server), [[128, 5], [128, 6]]);
    assert_eq!(server.get("/animation/nod/export").ok()["tracks"][0]["frame_joints"], json!([null, "neck"]));
}

#[test]
fn a_folders_bake_finds_a_joint_by_its_former_name() {
    let server = stage();
    server
        .post("/sequence", json!({"name": "show", "steps": [{"name": "nod", "do": [{"play": "nod"}]}]}))
        .ok();
    printed(server.run(&["export", "show"]));
    let bake = |names: &str| {
        fs::write(server.setup.path("show/creatures/owl.json"), owl(names).to_string()).unwrap();
        printed(offline(&server.setup, &["bake", "show", "show", "--out", "baked"]));
        fs::read_to_string(server.setup.path("baked/baseline/trajectory-owl.csv")).unwrap()
    };
    assert_eq!(bake("neck beak=jaw"), bake("neck jaw").replace("jaw", "beak"));
}

#[test]
fn an_import_that_makes_a_track_longer_holds_no_valve_open() {
    let inputs = json!([{"name": "neck", "slot": 0}, {"name": "valve", "slot": 1, "step": true}]);
    let server = Server::with([creature("owl", 1, json!({"inputs": inputs}))]);
    server.post("/animation", nod(&[&[1, 255]])).ok();
    server.send("POST", "/import?title=nod&creature=owl", "time,neck\n0,5\n0.02,6").ok();
    assert_eq!(frames(&server), [[5, 255], [6, 0]]);
    // Nor is a pulse lost between two of the stored frames.
    server.send("POST", "/import?title=nod&creature=owl", "time,valve\n0,0\n0.01,255\n0.02,0").ok();
    assert_eq!(frames(&server), [[5, 0], [6, 255]]);
}
