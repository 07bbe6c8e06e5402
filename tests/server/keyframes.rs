//! Tracks that are written as keys, and markers.

use std::fs;

use menagerie_harness::*;
use nix::sys::signal::SIGKILL;

use crate::bake_command::{failure, offline};
use crate::command_line::printed;
use crate::joints::{import_from, owl, rewire};
use crate::recording::take;

/// A line from one value to another in five frames.
fn line(from: u32, to: u32) -> Value {
    json!([{"at": 0, "value": from, "ease": "linear"}, {"at": 0.08, "value": to}])
}

fn nod(keys: Value) -> Value {
    json!({"metadata": {"title": "nod", "milliseconds_per_frame": 20}, "tracks": [{"creature_id": "owl", "keys": keys}]})
}

fn both() -> Value {
    json!({"neck": line(0, 40), "jaw": line(200, 100)})
}

fn stage() -> Server {
    let server = Server::with([owl("neck jaw")]);
    server.post("/animation", nod(both())).ok();
    server
}

fn stored(server: &Server) -> Value {
    server.get("/animation/nod").ok()
}

fn keys(animation: &Value) -> Value {
    animation["tracks"][0]["keys"].clone()
}

fn slot(animation: &Value, slot: usize) -> Vec<u8> {
    frames_of(&animation["tracks"][0]).iter().map(|frame| frame[slot]).collect()
}

#[test]
fn a_valve_is_off_until_its_first_key() {
    let inputs = json!([{"name": "valve", "slot": 0, "step": true}, {"name": "neck", "slot": 1}]);
    let server = Server::with([creature("owl", 1, json!({"inputs": inputs}))]);
    let puff = json!([{"at": 0.04, "value": 255, "ease": "step"}, {"at": 0.08, "value": 0}]);
    server.post("/animation", nod(json!({"valve": puff, "neck": puff}))).ok();
    assert_eq!([0, 1].map(|it| slot(&stored(&server), it)), [[0, 0, 255, 255, 0], [255, 255, 255, 255, 0]]);
}

/// Saves the stored animation with a change to its track.
fn edit(server: &Server, change: impl FnOnce(&mut Value)) -> Value {
    let mut animation = stored(server);
    change(&mut animation["tracks"][0]);
    let answer = server.post("/animation", animation).ok();
    assert_eq!(answer, stored(server));
    answer
}

fn forget_keys(track: &mut Value) {
    track.as_object_mut().unwrap().remove("keys");
}

#[test]
fn keys_make_frames_and_each_input_keeps_them_until_its_frames_change() {
    let server = stage();
    let first = stored(&server);
    assert_eq!([slot(&first, 0), slot(&first, 1)], [[0, 10, 20, 30, 40], [200, 175, 150, 125, 100]]);
    assert_eq!((keys(&first), &first["metadata"]["number_of_frames"]), (both(), &json!(5)));
    assert_eq!([edit(&server, |_| {}), edit(&server, forget_keys)], [first.clone(), first.clone()]);

    let moved = edit(&server, |track| track["keys"]["neck"][1]["at"] = json!(0.1));
    assert_eq!([slot(&moved, 0), slot(&moved, 1)], [[0, 8, 16, 24, 32, 40], [200, 175, 150, 125, 100, 100]]);
    let painted = edit(&server, |track| track["frames"][1] = json!(base64([8, 9])));
    assert_eq!((keys(&painted), slot(&painted, 1)[1]), (json!({"neck": keys(&moved)["neck"]}), 9));
    let by_another_client = edit(&server, |track| {
        forget_keys(track);
        track["frames"][1] = json!(base64([7, 9]));
    });
    assert_eq!(keys(&by_another_client), Value::Null);

    assert_eq!(server.send("POST", "/animation/nod/version/1/restore", "").ok(), first);
    let baked = edit(&server, |track| track["keys"] = Value::Null);
    assert_eq!((keys(&baked), slot(&baked, 0)), (Value::Null, slot(&first, 0)));
}

#[test]
fn an_input_without_keys_is_left_to_lower_holders_until_it_gets_some() {
    let server = Server::with([owl("neck jaw")]);
    server.post("/animation", animation("sway", &[("owl", vec![base64([1, 2])])])).ok();
    server.post("/creature", merged(owl("neck jaw"), json!({"idle_animation_ids": ["sway"]}))).ok();
    server.post("/animation", nod(json!({"JAW": line(9, 9)}))).ok();
    server.post("/animation/play", json!({"animation_id": "nod", "loop": true})).ok();
    server.wire(1).shows(1, &[1, 9]);
    edit(&server, |track| track["keys"]["jaw"] = line(7, 7));
    server.wire(1).shows(1, &[1, 7]);
    // Its frames showed this value already.
    edit(&server, |track| track["keys"]["neck"] = line(128, 128));
    server.wire(1).shows(1, &[128, 7]);
}

#[test]
fn a_valve_takes_no_value_between_keys_and_is_not_held_open_by_anothers() {
    let inputs = json!([{"name": "neck", "slot": 0}, {"name": "valve", "slot": 1, "step": true}]);
    let server = Server::with([creature("owl", 1, json!({"inputs": inputs}))]);
    let keyed = server.post("/animation", nod(json!({"valve": line(0, 255)}))).ok();
    assert_eq!(slot(&keyed, 1), [0, 0, 0, 0, 255]);
    let longer = edit(&server, |track| track["keys"] = json!({"neck": [{"at": 0.12, "value": 5}]}));
    assert_eq!([slot(&longer, 0), slot(&longer, 1)], [[5; 7], [0, 0, 0, 0, 255, 0, 0]]);
}

#[test]
fn a_fixtures_last_key_holds_to_the_animations_end() {
    let server = Server::with([owl("neck jaw")]);
    let lamp = json!({"name": "lamp", "type": "light", "channel_offset": 9, "channels": [{"offset": 0, "name": "red"}]});
    server.post("/fixture", lamp).ok();
    let mut scene = nod(both());
    let lit = json!({"fixture_id": "lamp", "keys": {"red": [{"at": 0, "value": 77}]}});
    scene["tracks"].as_array_mut().unwrap().insert(0, lit);
    let listed = server.post("/batch/animation", json!([scene])).ok();
    assert_eq!(listed["items"][0]["number_of_frames"], 5);
    assert_eq!(slot(&stored(&server), 0), [77; 5]);
}

#[test]
fn keys_follow_their_joints_through_every_edit_and_an_export() {
    let server = stage();
    let wide = line(200 * 257, 100 * 257);
    for (names, expected) in [
        ("jaw tilt neck", both()),
        ("+beak=jaw neck", json!({"neck": line(0, 40), "beak": wide})),
        ("neck=beak beak=neck", json!({"beak": line(0, 40), "neck": line(200, 100)})),
        ("beak", json!({"beak": line(0, 40)})),
        ("+neck beak", json!({"beak": line(0, 40), "neck": wide})),
    ] {
        rewire(&server, names);
        let shown = stored(&server);
        assert_eq!(keys(&shown), expected, "{names}");
        assert_eq!(keys(&server.get("/animation/nod/version/1").ok()), expected, "{names}");
        assert_eq!(edit(&server, forget_keys), shown, "{names}");
        assert_eq!(
            server.post("/animation", server.get("/animation/nod/export").ok()).ok(),
            shown,
            "{names}"
        );

        printed(server.run(&["export", "show", "--prune"]));
        let copy = Server::start();
        for _ in 0..2 {
            import_from(&server, &copy);
        }
        assert_eq!(keys(&stored(&copy)), expected, "{names}");
        assert_eq!(copy.get("/animation/nod/version").ok()["count"], 1, "{names}");
    }
    rewire(&server, "beak");
    edit(&server, |track| track["keys"]["beak"] = line(1, 5));
    rewire(&server, "beak neck");
    assert_eq!(keys(&stored(&server)), json!({"beak": line(1, 5), "neck": line(200, 100)}));
}

#[test]
fn a_take_an_import_and_lip_sync_drop_only_the_keys_of_what_they_change() {
    let only_neck = json!({"neck": line(0, 40)});
    let server = stage();
    let route = take(&server, json!({"animation_id": "nod", "inputs": ["jaw"]}), &[250, 77], 10);
    assert_eq!(keys(&server.post(&format!("{route}/finish"), json!({})).ok()), only_neck);

    let server = stage();
    server.send("POST", "/import?creature=owl&title=nod", "time,jaw\n0,5\n0.5,90\n").ok();
    assert_eq!(keys(&stored(&server)), only_neck);

    let server = stage();
    server.post("/creature", merged(owl("neck jaw"), json!({"mouth_slot": 1}))).ok();
    server.upload("nod.wav", &wav(8000, 1, 0.5, |time, _| tone(440.0, time))).ok();
    let spoken = server.post("/animation/from-sound", json!({"sound_file": "nod.wav", "creature_id": "owl"}));
    assert_eq!(keys(&spoken.ok()), only_neck);
}

#[test]
fn bottangos_curves_are_stored_as_keys_beside_the_others() {
    let server = stage();
    let file = json!([{"Controller Name": "c", "Setup": {"Controller Setup Commands": "rMTR,1,0,9,1,0"},
        "Animations": [{"Animation Name": "nod", "Animation Commands": "sC,1,0,200,0,50,0,8192,-50,0"}]}]);
    server.send("POST", "/import?creature=owl", file.to_string()).ok();
    let rise =
        json!([{"at": 0, "value": 0, "ease": [0.25, 0, 0.75, 1]}, {"at": 0.2, "value": 255, "ease": "step"}]);
    assert_eq!(keys(&stored(&server)), json!({"neck": rise, "jaw": line(200, 100)}));
}

#[test]
fn keys_and_markers_outlast_a_crash_the_trash_and_a_backup() {
    let server = Server::with([owl("neck jaw")]);
    let markers = json!([{"at": 0.04, "name": "scream"}]);
    server.post("/animation", merged(nod(both()), json!({"markers": markers}))).ok();
    let saved = server.post("/animation", nod(both())).ok();
    assert_eq!(saved["markers"], markers);

    let server = server.end(SIGKILL).start();
    server.delete("/animation/nod").ok();
    server.send("POST", "/trash/nod/restore", "").ok();
    assert_eq!(stored(&server), saved);
    printed(server.run(&["backup", "show.tar"]));
    let cleared =
        server.post("/animation", merged(nod(json!({"jaw": line(1, 2)})), json!({"markers": null}))).ok();
    assert_eq!(cleared["markers"], Value::Null);
    printed(server.run(&["restore", "show.tar"]));
    assert_eq!(stored(&server), saved);
}

#[test]
fn a_folder_with_only_keys_is_checked_baked_and_imported_once() {
    let server = Server::start();
    let write = |name: &str, document: Value| {
        fs::write(server.setup.path(&format!("show/{name}.json")), document.to_string()).unwrap();
    };
    fs::create_dir(server.setup.path("show")).unwrap();
    write("nod", nod(both()));
    assert!(printed(offline(&server.setup, &["check", "show"])).contains("nod"));
    write("owl", owl("neck jaw"));
    write("scene", json!({"name": "scene", "steps": [{"name": "nod", "do": [{"play": "nod"}]}]}));
    printed(offline(&server.setup, &["bake", "show", "scene", "--out", "baked"]));
    let baked = fs::read_to_string(server.setup.path("baked/baseline/trajectory-owl.csv")).unwrap();
    assert!(baked.contains("0.060000,30.000000,125.000000"), "{baked}");

    let versions = || server.get("/animation/nod/version").ok()["count"].take();
    for _ in 0..2 {
        printed(server.run(&["import", "show"]));
        assert_eq!((keys(&stored(&server)), versions()), (both(), json!(1)));
    }
    let mut exported = server.get("/animation/nod/export").ok();
    exported["tracks"][0]["keys"]["neck"] = line(4, 8);
    write("nod", exported);
    for _ in 0..2 {
        printed(server.run(&["import", "show"]));
        assert_eq!((slot(&stored(&server), 0), versions()), (vec![4, 5, 6, 7, 8], json!(2)));
    }

    write("nod", nod(json!({"nek": line(0, 1)})));
    let words = "there is no input \"nek\"; the valid names are jaw, neck";
    assert!(failure(offline(&server.setup, &["check", "show"])).contains(words));
    assert!(failure(offline(&server.setup, &["bake", "show", "scene"])).contains(words));
    assert!(failure(server.run(&["import", "show", "--dry-run"])).contains(words));
}

#[test]
fn bad_keys_and_markers_are_refused_with_their_place() {
    let server = Server::with([owl("neck +jaw")]);
    let neck = |keys: Value| nod(json!({"neck": keys}));
    let mut stray = nod(both());
    stray["tracks"][0]["creature_id"] = json!("bat");
    let mut endless = neck(json!([{"at": 86_400, "value": 1}]));
    endless["metadata"]["milliseconds_per_frame"] = json!(1);
    let many = Value::from_iter((0..=100_000).map(|at| json!({"at": f64::from(at) / 10.0, "value": 0})));
    for (document, words) in [
        (neck(line(0, 256)), "tracks[0].keys.neck[1].value: 256 is out of range; use 0 to 255"),
        (neck(json!([{"at": -1, "value": 1}])), "neck[0].at: -1 is out of range"),
        (neck(json!([{"at": 1, "value": 1}, {"at": 1, "value": 2}])), "neck[1].at: 1 must be later"),
        (neck(json!([{"at": 0, "value": 1, "ease": "bounce"}])), "\"linear\", \"step\" or four numbers"),
        (neck(json!([{"at": 0, "value": 1, "ease": [0, 0, 2, 1]}])), "neck[0].ease[2]: 2 is out of range"),
        (neck(json!([{"at": 0, "value": 1, "easing": "step"}])), "easing"),
        (neck(many), "keys: there are 100001; the limit is 100000"),
        (nod(json!({"neck": line(0, 1), "Neck": line(0, 1)})), "is given twice"),
        (nod(Value::Null), "missing field `frames` or `keys`"),
        (stray, "there is no creature \"bat\""),
        (endless, "frames up to the last key"),
        (merged(nod(both()), json!({"markers": [{"at": -1, "name": "a"}]})), "markers[0].at"),
    ] {
        server.post("/animation", document).refused(400, "invalid", words);
    }
    assert_eq!(slot(&server.post("/animation", nod(json!({"jaw": line(0, 1024)}))).ok(), 1), [0, 1, 2, 3, 4]);
}
