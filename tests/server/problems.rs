//! The list of problems, and all that shows it.

use menagerie_harness::*;
use nix::sys::signal::SIGTERM;

use crate::command_line::printed;
use crate::upkeep;

fn problems(server: &Server) -> Vec<Value> {
    server.get("/problem").ok()["items"].as_array().unwrap().clone()
}

/// Each problem's severity, kind and name.
fn affected(server: &Server) -> Vec<String> {
    let describe = |it: &Value| ["severity", "kind", "name"].map(|key| it[key].as_str().unwrap()).join(" ");
    problems(server).iter().map(describe).collect()
}

#[track_caller]
fn only_message(server: &Server) -> String {
    let [only] = &problems(server)[..] else { panic!("{:?}", problems(server)) };
    only["message"].as_str().unwrap().into()
}

fn schedule(start: Value) -> Value {
    json!({"name": "day", "time_zone": "UTC", "start": start,
        "hours": [{"open": "10:00", "close": "11:00", "from": "2001-01-01", "until": "2001-01-02"}]})
}

#[test]
fn a_deleted_creature_is_followed_up_the_chain_and_told_everywhere() {
    let id = "0b0e3d5c-1111-4222-8333-444455556666";
    let owl = creature("owl", 1, json!({"id": id}));
    let server = Server::with([owl.clone()]);
    let mut hoot = animation("hoot", &[("owl", ramp(0..3))]);
    hoot["tracks"][0]["creature_id"] = id.into();
    server.post("/animation", hoot).ok();
    server.post("/playlist", json!({"name": "night", "items": [{"animation_id": "hoot-id"}]})).ok();
    server.post("/schedule", schedule(json!({"playlist": "night"}))).ok();
    server.post("/trigger", json!({"name": "door", "do": [{"play": "hoot"}]})).ok();
    server.post("/trigger", json!({"name": "hush", "do": [{"stop_playlist": "night"}]})).ok();
    assert_eq!(affected(&server), [""; 0]);

    let mut console = server.console();
    server.delete("/creature/owl?force=true").ok();
    console.hears("cache-invalidation", "unknown");
    let chain = ["animation hoot", "playlist night", "trigger door", "schedule day"];
    assert_eq!(affected(&server), chain.map(|it| format!("error {it}")));
    let (all, status) = (problems(&server), server.status());
    let last = all[3]["message"].as_str().unwrap();
    assert!(["day", "night", "hoot", "creature \"owl\""].iter().all(|word| last.contains(word)), "{last}");
    assert!(!last.contains(id) && !last.contains("hoot-id"), "{last}");

    assert_eq!((&status["problems"], &status["problem_count"]), (&json!(all), &json!(4)));
    assert_eq!(server.metric("problems"), 4.0);
    assert_eq!(server.metric(r#"document_problems{severity="error",kind="schedule",name="day"}"#), 1.0);
    printed(server.run(&["export", "show"]));
    let checked = menagerie().args(["check", "--json"]).arg(server.setup.path("show")).output().unwrap();
    let checked: Value = serde_json::from_str(&printed(checked)).unwrap();
    assert_eq!(
        Vec::from_iter((0..4_usize).map(|at| &checked["problems"][at]["id"])),
        Vec::from_iter(all.iter().map(|it| &it["id"]))
    );
    for command in [&["status"][..], &["doctor"], &["list", "problems"]] {
        let said = String::from_utf8(server.run(command).stdout).unwrap();
        assert_eq!(said.matches(last).count(), 1, "{said}");
    }

    let setup = server.end(SIGTERM);
    assert!(upkeep::problems(&upkeep::without_server(&setup), "triggers").contains(last));

    let server = setup.start();
    server.post("/creature", owl).ok();
    assert_eq!(affected(&server), [""; 0]);
}

#[test]
fn what_only_a_start_would_find_is_found_after_each_edit() {
    let owl = |changes| creature("owl", 1, changes);
    let server = Server::with([owl(json!({"inputs": [{"name": "neck", "slot": 0}]}))]);
    let turn = json!({"ramp": {"figure": "owl", "targets": {"neck": 200}, "duration": 1}});
    server.post("/sequence", json!({"name": "look", "steps": [{"name": "turn", "do": [turn]}]})).ok();
    server.post("/trigger", json!({"name": "door", "do": [{"start_sequence": "look"}]})).ok();
    assert_eq!(affected(&server), [""; 0]);
    server.post("/creature", owl(json!({"inputs": [{"name": "neck", "slot": 0, "max": 150}]}))).ok();
    assert_eq!(affected(&server), ["error sequence look", "error trigger door"]);
    assert_eq!(server.fire("door"), "failed");
    for route in ["/trigger/door", "/sequence/look"] {
        server.delete(route).ok();
    }

    server.post("/animation", animation("hoot", &[("owl", ramp(0..3))])).ok();
    server.post("/playlist", json!({"name": "night", "items": [{"animation_id": "hoot"}]})).ok();
    server.post("/schedule", schedule(json!({"playlist": "night"}))).ok();
    assert_eq!(affected(&server), [""; 0]);
    server.post("/creature", owl(json!({"universe": null}))).ok();
    assert!(only_message(&server).contains("owl has no home universe"));
    server.post("/schedule", schedule(json!({"playlist": "night", "universe": 2}))).ok();
    assert_eq!(affected(&server), [""; 0]);
}

#[test]
fn a_track_that_its_robot_can_no_longer_follow_is_listed() {
    let server = Server::start();
    let arm = |most: u32| json!({"name": "arm", "link": {"kind": "sim"}, "axes": [{"name": "pan", "min": 0, "max": most, "max_speed": 90, "max_accel": 900}]});
    server.post("/robot", arm(90)).ok();
    let track = json!({"robot_id": "arm", "times": [0, 4], "positions": [[0], [40]]});
    server.post("/animation", merged(animation("nod", &[]), json!({"joint_tracks": [track]}))).ok();
    assert_eq!(affected(&server), [""; 0]);
    server.post("/robot", arm(20)).ok();
    assert!(only_message(&server).starts_with("arm cannot play \"nod\""));
}

#[test]
fn twins_and_idles_that_cannot_play_are_listed() {
    let server = Server::with([creature("owl", 1, json!({})), creature("owl", 5, json!({"id": "other"}))]);
    assert_eq!(affected(&server), ["warning creature owl"; 2]);
    server.post("/creature", creature("bat", 5, json!({"id": "other", "idle_animation_ids": ["hoot"]}))).ok();
    server.post("/animation", animation("hoot", &[("owl", ramp(0..3))])).ok();
    assert_eq!(only_message(&server), "the idle of bat cannot play a clip: \"hoot\" has no track for bat");
}

#[test]
fn a_sound_of_another_length_is_listed_until_it_is_back_or_the_animation_is_saved() {
    let (server, sound) =
        (Server::with([creature("owl", 1, json!({}))]), |seconds| wav(8000, 1, seconds, |_, _| 0.1));
    let mut hoot = animation("hoot", &[("owl", ramp(0..25))]);
    hoot["metadata"]["sound_file"] = "hoot.wav".into();
    server.post("/animation", hoot.clone()).ok();
    assert_eq!(affected(&server), ["error animation hoot"]);
    for seconds in [1.0, 3.0] {
        server.upload("hoot.wav", &sound(seconds)).ok();
    }
    assert!(only_message(&server).contains("from 1.0 s to 3.0 s"));
    let server = server.end(SIGTERM).start();
    assert_eq!(affected(&server), ["warning animation hoot"]);
    server.upload("hoot.wav", &sound(1.0)).ok();
    assert_eq!(affected(&server), [""; 0]);

    std::fs::write(server.setup.path("data/sounds/hoot.wav"), sound(2.0)).unwrap();
    assert!(only_message(&server).contains("from 1.0 s to 2.0 s"));
    server.post("/animation", hoot).ok();
    assert_eq!(affected(&server), [""; 0]);
    std::fs::write(server.setup.path("data/sounds/hoot.wav"), "no sound").unwrap();
    assert!(only_message(&server).contains("plays without its sound"));
}

#[test]
fn a_line_of_another_length_is_listed_too() {
    let server = Server::with([creature("owl", 1, json!({}))]);
    let upload = |name, seconds| server.upload(name, &wav(8000, 1, seconds, |_, _| 0.1)).ok();
    let mut chat = animation("chat", &[("owl", ramp(0..25))]);
    chat["metadata"]["sounds"] = json!([{"file": "who.wav"}, {"file": "you.wav", "at": 9}]);
    for name in ["who.wav", "you.wav"] {
        upload(name, 1.0);
    }
    server.post("/animation", chat).ok();
    assert_eq!(affected(&server), [""; 0]);
    upload("you.wav", 3.0);
    assert!(only_message(&server).contains("the sounds together has changed from 2.0 s to 4.0 s"));
}

#[test]
fn a_track_whose_fixture_has_no_universe_is_listed() {
    let server = Server::start();
    server.post("/fixture", fixture(json!({}))).ok();
    let track = json!({"fixture_id": "lamp", "frames": ramp(0..3)});
    server.post("/animation", merged(animation("glow", &[]), json!({"tracks": [track]}))).ok();
    assert_eq!(affected(&server), [""; 0]);
    server.post("/fixture", fixture(json!({"assigned_universe": null}))).ok();
    assert_eq!(only_message(&server), "animation \"glow\" plays without lamp, which has no universe");
}

#[test]
fn a_step_starts_its_playlist_without_the_clip_whose_creature_has_been_deleted() {
    let server = Server::with([creature("owl", 1, json!({})), creature("bat", 3, json!({}))]);
    server.post("/animation", animation("flap", &[("bat", ramp([9; 500]))])).ok();
    server.post("/animation", animation("hoot", &[("owl", ramp([7; 500]))])).ok();
    let items = json!([{"animation_id": "flap"}, {"animation_id": "hoot"}]);
    server.post("/playlist", json!({"name": "night", "mode": "ordered", "items": items})).ok();
    let steps = json!([{"name": "wait", "until": {"signal": "go"}},
        {"name": "start", "do": [{"start_playlist": "night"}], "until": {"elapsed": 600}}]);
    server.post("/sequence", json!({"name": "dusk", "signals": {"go": false}, "steps": steps})).ok();
    server.post("/trigger", json!({"name": "door", "do": [{"set": {"go": true}}]})).ok();
    server.post("/sequence/dusk/start", json!({})).ok();

    server.delete("/creature/bat?force=true").ok();
    assert_eq!(affected(&server), ["error animation flap", "error playlist night", "error sequence dusk"]);
    assert_eq!(server.fire("door"), Value::Null);
    server.wire(1).shows(1, &[7]);
}

#[test]
fn a_trigger_whose_sequences_cannot_run_together_is_listed() {
    let server = Server::start();
    let setting = |name: &str, signal: &str| json!({"name": name, "signals": {signal: false}, "steps": [{"name": "on", "do": [{"set": {signal: true}}]}]});
    server.post("/sequence", setting("door", "fog")).ok();
    server.post("/sequence", setting("dusk", "lamp")).ok();
    let both = json!([{"start_sequence": "door"}, {"start_sequence": "dusk"}]);
    server.post("/trigger", json!({"name": "door", "do": both})).ok();
    assert_eq!(affected(&server), [""; 0]);
    server.post("/sequence", setting("dusk", "fog")).ok();
    assert!(only_message(&server).ends_with("would both command the signal \"fog\""));
    assert_eq!(server.fire("door"), "failed");
}
