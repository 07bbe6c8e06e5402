//! Renames, names that are taken, deletes of what is in use, the trash and versions.

use menagerie_harness::*;
use nix::sys::signal::SIGKILL;

/// One document of every kind, each of which names others by their names.
fn documents(named: impl Fn(&str) -> String) -> Vec<(&'static str, Value)> {
    let (pose, shape) = (json!([900, 0, 0, 0, 0, 0]), json!({"sphere": 1}));
    let head = |id: &str, rest: Value| merged(rest, json!({"id": format!("{id}-id"), "name": named(id)}));
    let glow = head("glow", json!({"values": [{"channel": "red", "value": 200}]}));
    let binding = json!({"creature_id": named("owl"), "pattern_id": "glow-id", "on_reason": "streaming"});
    let actions = json!([{"play": {"animation": named("nod")}}, {"start_playlist": named("night")},
        {"pattern": {"fixture": named("lamp"), "pattern": named("glow")}}]);
    let ramp_arm = json!({"ramp": {"figure": named("arm"), "targets": {"pan": 1}, "duration": 1}});
    let step = json!({"name": "go", "do": [ramp_arm], "until": {"all_of": [{"robot_done": named("arm")}, {"signal": "eye"}]}});
    let eye = json!({"name": "eye", "zone": {"pose": pose, "size": [1, 1, 1]}, "watch": [named("arm")]});
    let tracks = json!([{"creature_id": named("owl"), "frames": ramp([7; 5])}, {"fixture_id": named("lamp"), "frames": ramp([8])}]);
    let metadata = json!({"title": named("nod"), "milliseconds_per_frame": 20});
    let hours = json!([{"open": "10:00", "close": "11:00"}]);
    vec![
        ("creature", head("owl", creature("", 1, json!({"speech_loop_animation_ids": [named("nod")]})))),
        ("fixture", head("lamp", fixture(json!({"patterns": [glow], "bindings": [binding]})))),
        ("robot", head("arm", gimbal(json!({})))),
        ("obstacle", head("post", json!({"pose": pose, "shape": shape}))),
        ("animation", json!({"id": "nod-id", "metadata": metadata, "tracks": tracks})),
        ("playlist", head("night", json!({"items": [{"animation_id": named("nod"), "weight": 1}]}))),
        ("scene", head("porch", json!({"sensors": [eye]}))),
        ("sequence", head("cycle", json!({"steps": [step]}))),
        ("trigger", head("bell", json!({"do": actions}))),
        (
            "schedule",
            head(
                "season",
                json!({"time_zone": "UTC", "enabled": false, "hours": hours,
            "start": {"sequence": named("cycle")}, "cron": [{"at": "0 0 1 1 *", "trigger": named("bell")}]}),
            ),
        ),
    ]
}

fn old(name: &str) -> String {
    format!("old {name}")
}

fn show() -> Server {
    let server = Server::start();
    for (kind, document) in documents(old) {
        server.post(&format!("/{kind}"), document).ok();
    }
    server
}

fn route_of(kind: &str, document: &Value) -> String {
    format!("/{kind}/{}", document["id"].as_str().unwrap())
}

fn renamed(mut document: Value, name: &str) -> Value {
    let pointer = if document.get("name").is_some() { "/name" } else { "/metadata/title" };
    *document.pointer_mut(pointer).unwrap() = name.into();
    document
}

/// The latest version of a document.
fn latest(server: &Server, route: &str) -> Value {
    let number = &server.get(&format!("{route}/version")).ok()["items"][0]["version"];
    server.get(&format!("{route}/version/{number}")).ok()
}

fn column(list: &Value, key: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

fn trash(server: &Server, key: &str) -> Vec<Value> {
    column(&server.get("/trash").ok()["items"], key)
}

fn restore(server: &Server, id: &str) -> Answer {
    server.send("POST", &format!("/trash/{id}/restore"), "")
}

fn copy_of(server: &Server) -> Server {
    let copy = Server::start();
    copy.send("POST", "/restore", server.get("/backup").bytes).ok();
    copy
}

#[test]
fn every_kind_follows_a_rename_in_memory_in_its_versions_and_in_backups() {
    let server = show();
    let stale = server.get("/playlist/night-id").etag.unwrap();
    for (kind, document) in documents(old) {
        let route = route_of(kind, &document);
        let name = format!("new {}", document["id"].as_str().unwrap().trim_end_matches("-id"));
        let mut document = renamed(latest(&server, &route), &name);
        if kind == "fixture" {
            document["patterns"][0]["name"] = "new glow".into();
        }
        if kind == "playlist" {
            assert_eq!(server.tagged("POST", "/playlist", &[("if-match", &stale)], &document).0, 412);
        }
        server.post(&format!("/{kind}"), document).ok();
    }
    // What takes an old name must not take its references.
    server.post("/creature", creature("old owl", 21, json!({}))).ok();

    let assert_followed = |server: &Server| {
        for (kind, document) in documents(old) {
            let route = route_of(kind, &document);
            let mut first = renamed(server.get(&format!("{route}/version/1")).ok(), "");
            first.as_object_mut().unwrap().remove("patterns");
            for document in [server.get(&route).ok(), first] {
                assert!(!document.to_string().contains("\"old "), "{document}");
            }
        }
        assert_eq!(server.fire("new%20bell"), Value::Null);
        server.wire(1).shows(1, &[7]);
        server.post("/playlist/stop", json!({"universe": 1})).ok();
    };
    assert_followed(&server);
    assert_followed(&copy_of(&server));
    let tag = server.get("/creature/owl-id").etag;
    let server = server.end(SIGKILL).start();
    assert_eq!(server.get("/creature/owl-id").etag, tag);
    assert_followed(&server);
}

#[test]
fn two_documents_can_swap_their_names() {
    let server = Server::with([creature("owl", 1, json!({})), creature("bat", 3, json!({}))]);
    let tracks =
        json!([{"creature_id": "owl", "frames": ramp([7])}, {"creature_id": "bat", "frames": ramp([9])}]);
    server.post("/animation", merged(animation("both", &[]), json!({"tracks": tracks}))).ok();
    for (id, channel, name) in [("owl", 1, "spare"), ("bat", 3, "owl"), ("owl", 1, "bat")] {
        server.post("/creature", creature(id, channel, json!({"name": name}))).ok();
    }
    assert_eq!(column(&server.get("/animation/both").ok()["tracks"], "creature_id"), ["bat", "owl"]);
    server.post("/animation/play", json!({"animation_id": "both"})).ok();
    server.wire(1).shows(1, &[7, 128, 9]);
}

#[test]
fn a_new_name_or_id_takes_no_reference_from_another_document() {
    let server = Server::with([creature("owl", 1, json!({}))]);
    server.post("/fixture", fixture(json!({"id": "lamp-id", "name": "lamp"}))).ok();
    server.post("/animation", animation("nod", &[("owl", ramp([7]))])).ok();
    let ramp_lamp = json!({"ramp": {"figure": "lamp", "targets": {"red": 9}, "duration": 1}});
    server.post("/trigger", json!({"name": "bell", "do": [ramp_lamp, {"play": "nod"}]})).ok();

    server.post("/creature", creature("owl", 1, json!({"name": "lamp"}))).ok();
    let mut other = merged(animation("other", &[("owl", ramp([9]))]), json!({"id": "nod"}));
    other["metadata"]["animation_id"] = "nod".into();
    server.post("/animation", other).ok();
    let server = server.end(SIGKILL).start();
    let actions = &server.get("/trigger/bell").ok()["do"];
    assert_eq!((&actions[0]["ramp"]["figure"], &actions[1]["play"]), (&json!("lamp-id"), &json!("nod-id")));
}

#[test]
fn a_controller_whose_file_has_no_id_stays_with_its_renamed_creature() {
    let server = Server::start();
    let register = |channel: u16| {
        let config = json!({"name": "owl", "channel_offset": channel}).to_string();
        server.post("/creature/register", json!({"creature_config": config, "universe": 1})).ok()
    };
    let id = register(1)["id"].clone();
    server.post("/creature", json!({"id": id, "name": "Hoot", "channel_offset": 1})).ok();
    let again = register(1);
    assert_eq!((&again["id"], &again["name"]), (&id, &json!("Hoot")));
    assert_ne!(register(9)["id"], id, "a controller on other channels is another creature's");
}

#[test]
fn a_backup_has_the_deleted_sounds_and_the_lengths_that_animations_were_made_for() {
    let (server, sound) =
        (Server::with([creature("owl", 1, json!({}))]), |seconds| wav(8000, 1, seconds, |_, _| 0.1));
    let mut hoot = animation("hoot", &[("owl", ramp(0..25))]);
    hoot["metadata"]["sound_file"] = "hoot.wav".into();
    server.upload("hoot.wav", &sound(1.0)).ok();
    server.post("/animation", hoot).ok();
    server.delete("/sound/hoot.wav?force=true").ok();
    server.upload("hoot.wav", &sound(3.0)).ok();

    let deleted = server.get("/trash").ok();
    server.send("POST", "/restore", server.get("/backup").bytes).ok();
    for server in [copy_of(&server).end(SIGKILL).start(), server] {
        assert!(server.get("/problem").text().contains("from 1.0 s to 3.0 s"));
        assert_eq!(server.get("/trash").ok(), deleted);
        server.delete("/sound/hoot.wav?force=true").ok();
        restore(&server, "hoot.wav").ok();
        assert_eq!(server.get("/sound/hoot.wav").bytes, sound(1.0));
    }
}

#[test]
fn a_name_is_taken_in_any_case_and_unicode_form() {
    let server = show();
    for (kind, document) in documents(old) {
        let route = format!("/{kind}");
        server.post(&route, renamed(document.clone(), "Zo\u{eb}")).ok();
        server.get(&format!("/{kind}/ZOE%CC%88")).ok();
        let second = merged(renamed(document, " zoe\u{308}"), json!({"id": "second"}));
        if kind == "creature" {
            server.post(&route, renamed(second.clone(), "other")).ok();
        }
        server.post(&route, second).refused(409, "conflict", "Zo\u{eb}");
    }
}

#[test]
fn only_a_creature_with_an_id_of_its_own_or_a_controllers_becomes_a_twin() {
    let server = Server::with([creature("owl", 1, json!({})), creature("owl", 3, json!({"id": "twin"}))]);
    server.post("/creature", creature("owl", 5, json!({"id": "twin"}))).ok();
    let bare = json!({"name": "owl", "channel_offset": 9});
    server.post("/creature", bare.clone()).refused(409, "conflict", "owl-id");
    server.post("/creature/register", json!({"creature_config": bare.to_string(), "universe": 1})).ok();
    assert_eq!(server.get("/creature").ok()["count"], 3);
}

#[test]
fn an_id_keeps_the_row_of_the_unicode_form_in_which_it_was_stored() {
    let server = Server::with([creature("owl", 1, json!({"id": "Zoe\u{308}"}))]);
    server.post("/creature", creature("owl", 5, json!({"id": "zo\u{eb}"}))).ok();
    let server = copy_of(&server).end(SIGKILL).start();
    assert_eq!(server.get("/creature/ZO%C3%8B/version").ok()["count"], 2);
    server.delete("/creature/zo%C3%AB").ok();
    assert_eq!(server.end(SIGKILL).start().get("/creature").ok()["count"], 0);
}

#[test]
fn deleting_what_is_in_use_names_the_users() {
    let server = show();
    server.upload("hoot.wav", &wav(8000, 1, 0.1, |_, _| 0.0)).ok();
    server.post("/trigger", json!({"id": "t", "name": "old horn", "do": [{"sound": "HOOT.wav"}]})).ok();
    let users = |answer: Answer| {
        let status: Value = serde_json::from_slice(&answer.bytes).unwrap();
        let names = column(&status["users"], "name");
        answer.refused(409, "in_use", names[0].as_str().unwrap());
        names.iter().map(|name| name.as_str().unwrap().replace("old ", "")).collect::<Vec<_>>().join(" ")
    };
    for (route, expected) in [
        ("/creature/owl-id", "nod lamp"),
        ("/fixture/lamp-id", "nod bell"),
        ("/robot/arm-id", "porch cycle"),
        ("/animation/nod-id", "owl night bell"),
        ("/playlist/night-id", "bell"),
        ("/scene/porch-id", "cycle"),
        ("/sequence/cycle-id", "season"),
        ("/trigger/bell-id", "season"),
        ("/sound/hoot.wav", "horn"),
    ] {
        let refusal = server.delete(route);
        if !route.starts_with("/sound") {
            let named: Value = serde_json::from_slice(&refusal.bytes).unwrap();
            assert_eq!(server.get(&format!("{route}/user")).ok()["items"], named["users"]);
        }
        assert_eq!(users(refusal), expected, "{route}");
    }
    let bare = fixture(json!({"name": "old lamp", "patterns": []}));
    assert_eq!(users(server.post("/fixture", bare.clone())), "bell");
    assert_eq!(trash(&server, "id").len(), 0);

    server.post("/fixture?force=true", bare).ok();
    for route in [
        "/schedule/season-id",
        "/trigger/bell-id",
        "/sound/hoot.wav?force=true",
        "/creature/owl-id?force=true",
    ] {
        server.delete(route).ok();
    }
}

#[test]
fn every_kind_keeps_ten_versions_and_comes_back_from_the_trash_with_them() {
    let server = show();
    let versions =
        |server: &Server, route: &str| server.get(&format!("{route}/version")).ok()["items"].clone();
    let mut before = Vec::new();
    for (kind, document) in documents(old) {
        let route = route_of(kind, &document);
        for count in 2..=13 {
            server.post(&format!("/{kind}"), merged(document.clone(), json!({"x-count": count}))).ok();
        }
        server.get(&format!("{route}/version/2")).refused(404, "not_found", "not kept");
        assert_eq!(server.post(&format!("{route}/version/3/restore"), json!({})).ok()["x-count"], 3);
        assert_eq!(column(&versions(&server, &route), "version"), Vec::from_iter((4..=14).rev()));
        before.push((versions(&server, &route), latest(&server, &route), route));
    }
    for (.., route) in &before {
        server.delete(&format!("{route}?force=true")).ok();
        server.get(route).refused(404, "not_found", "");
    }
    for server in [copy_of(&server), server.end(SIGKILL).start()] {
        assert_eq!(trash(&server, "id").len(), before.len());
        for (list, document, route) in &before {
            restore(&server, document["id"].as_str().unwrap()).ok();
            assert_eq!((&versions(&server, route), &latest(&server, route)), (list, document));
        }
        assert_eq!((trash(&server, "id").len(), server.fire("bell-id")), (0, Value::Null));
        server.wire(1).shows(1, &[7]);
    }
}

#[test]
fn a_restored_version_is_as_it_was_and_a_repeated_registration_is_no_version() {
    let server = Server::with([json!({"name": "owl", "channel_offset": 1})]);
    let config = json!({"name": "owl", "channel_offset": 1}).to_string();
    for name in ["bat", "cat", "rat"] {
        server.post("/creature", creature("other", 9, json!({"name": name}))).ok();
        server.post("/creature/register", json!({"creature_config": config, "universe": 2})).ok();
    }
    assert_eq!(server.get("/creature/owl/version").ok()["count"], 2);
    server.post("/creature/owl/version/1/restore", json!({})).ok();
    assert_eq!(server.get("/creature/owl/export").ok().get("universe"), None);
}

#[test]
fn a_restore_from_the_trash_replaces_nothing_and_takes_no_reference() {
    let server = Server::with([creature("owl", 1, json!({}))]);
    let nod = |value| animation("nod", &[("owl", ramp([value]))]);
    server.post("/trigger", json!({"id": "nod-id", "name": "bell", "do": [{"set": {"a": true}}]})).ok();
    server.post("/animation", nod(7)).ok();
    server.delete("/trigger/bell").ok();
    server.delete("/animation/nod").ok();
    server.post("/animation", nod(9)).ok();
    server.post("/trigger", json!({"name": "door", "do": [{"play": "nod"}]})).ok();
    assert_eq!(server.get("/animation/nod/version").ok()["count"], 1);

    let (kinds, ids) = (trash(&server, "kind"), trash(&server, "id"));
    let id = ids[kinds.iter().position(|kind| kind == "animation").unwrap()].as_str().unwrap();
    assert!(restore(&server, id).ok()["message"].as_str().unwrap().contains("rename one"));
    restore(&server, id).refused(404, "not_found", "trash");
    assert_eq!(trash(&server, "id"), ["nod-id"]);
    assert_eq!(server.fire("door"), Value::Null);
    server.wire(1).shows(1, &[9]);
    let ids = column(&server.get("/animation").ok()["items"], "animation_id");
    let restored = ids.iter().find(|id| *id != "nod-id").unwrap();
    server.post("/animation/play", json!({"animation_id": restored})).ok();
    server.wire(1).shows(1, &[7]);
}

#[test]
fn a_deleted_sound_comes_back_unless_its_name_is_taken() {
    let (server, sounds) = (Server::start(), [0.1, 0.2].map(|seconds| wav(8000, 1, seconds, |_, _| 0.0)));
    let mut console = server.console();
    for sound in &sounds {
        server.upload("hoot.wav", sound).ok();
        server.delete("/sound/hoot.wav").ok();
    }
    console.hears("cache-invalidation", "unknown");
    assert_eq!(
        (trash(&server, "kind"), &server.get("/sound").ok()["count"]),
        (vec![json!("sound"); 2], &json!(0))
    );
    restore(&server, "hoot.wav").ok();
    restore(&server, trash(&server, "id")[0].as_str().unwrap()).refused(409, "conflict", "hoot.wav");
    assert_eq!(server.get("/sound/hoot.wav").bytes, sounds[0]);
}

#[test]
fn the_trash_keeps_things_for_thirty_days() {
    let server = Server::with(["owl", "bat"].map(|name| creature(name, 1, json!({}))));
    server.delete("/creature/owl").ok();
    server.delete("/creature/bat").ok();
    server.setup.run_sql("UPDATE trash SET deleted_at = deleted_at - 30 * 86400 + 3600");
    server.setup.run_sql("UPDATE trash SET deleted_at = deleted_at - 7200 WHERE id = 'owl-id'");
    assert_eq!(trash(&server, "name"), ["bat"]);
    assert!(!server.get("/backup").text().contains("owl-id"));
    restore(&server, "bat").ok();
}
