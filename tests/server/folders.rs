//! A show that lives in a folder: `--prune`, `--dry-run` and `delete`.

use std::fs;

use menagerie_harness::*;

use crate::command_line::{complaint, printed};

/// The bat and its idle use each other, and the clip has a sound, a playlist and a trigger.
fn exported() -> Server {
    let server = Server::with([
        creature("owl", 1, json!({})),
        creature("bat", 3, json!({"idle_animation_ids": ["flap"]})),
    ]);
    server.upload("flap.wav", &wav(8000, 1, 0.1, |_, _| 0.1)).ok();
    let mut flap = animation("flap", &[("bat", ramp(0..5))]);
    flap["metadata"]["sound_file"] = "flap.wav".into();
    server.post("/animation", flap).ok();
    server.post("/animation", animation("hoot", &[("owl", ramp(0..5))])).ok();
    server.post("/playlist", json!({"name": "night", "items": [{"animation_id": "flap"}]})).ok();
    server.post("/trigger", json!({"name": "door", "do": [{"start_playlist": "night"}]})).ok();
    printed(server.run(&["export", "show"]));
    server
}

const THE_BATS: [&str; 5] = [
    "creatures/bat.json",
    "animations/flap.json",
    "playlists/night.json",
    "triggers/door.json",
    "sounds/flap.wav",
];

fn counts(server: &Server) -> [Value; 5] {
    ["creature", "animation", "playlist", "trigger", "sound"]
        .map(|noun| server.get(&format!("/{noun}")).ok()["count"].take())
}

fn in_show(server: &Server, file: &str) -> std::path::PathBuf {
    server.setup.path("show").join(file)
}

#[test]
fn an_import_makes_the_server_match_and_a_dry_run_only_says_so() {
    let server = exported();
    assert_eq!(printed(server.run(&["import", "show", "--prune"])), "7 unchanged\n");
    assert_eq!(server.get("/animation/hoot/version").ok()["count"], 1);

    for file in THE_BATS {
        fs::remove_file(in_show(&server, file)).unwrap();
    }
    fs::write(in_show(&server, "creatures/owl.json"), creature("owl", 9, json!({})).to_string()).unwrap();
    let tried = printed(server.run(&["import", "show", "--prune", "--dry-run"]));
    let deleted = ["trigger door", "playlist night", "animation flap", "creature bat", "sound flap.wav"];
    let deleted = deleted.map(|it| format!("would delete {it}\n")).concat();
    assert_eq!(
        tried,
        format!("would import creature owl (show/creatures/owl.json), changed\n{deleted}1 unchanged\n")
    );
    assert_eq!(counts(&server), [2, 2, 1, 1, 1]);
    assert_eq!(server.get("/creature/owl").ok()["channel_offset"], 1);

    let done = printed(server.run(&["import", "show", "--prune"]));
    assert_eq!(done, tried.replace("would import", "imported").replace("would delete", "deleted"));
    assert_eq!(counts(&server), [1, 1, 0, 0, 0]);
    assert_eq!(server.get("/trash").ok()["count"], 5);
}

#[test]
fn nothing_is_pruned_for_a_wrong_folder_or_a_bad_file_or_while_it_is_in_use() {
    let server = exported();
    for folder in ["empty", "hollow/creatures"] {
        fs::create_dir_all(server.setup.path(folder)).unwrap();
    }
    for path in ["shwo", "empty", "hollow", "show/creatures", "show/sounds", "show/creatures/owl.json"] {
        complaint(server.run(&["import", path, "--prune"]));
    }
    let door = fs::read(in_show(&server, "triggers/door.json")).unwrap();
    for text in ["{", r#"{"name": "bell", "do": []}"#] {
        fs::write(in_show(&server, "triggers/door.json"), text).unwrap();
        assert!(complaint(server.run(&["import", "show", "--prune"])).contains("door.json"));
    }
    fs::write(in_show(&server, "triggers/door.json"), &door).unwrap();
    fs::write(in_show(&server, "triggers/gate.json"), door).unwrap();
    assert!(complaint(server.run(&["import", "show", "--prune"])).contains("gate.json have the same id"));
    fs::remove_file(in_show(&server, "triggers/gate.json")).unwrap();
    fs::remove_dir_all(in_show(&server, "sounds")).unwrap();
    assert!(printed(server.run(&["import", "show", "--prune"])).contains("sounds are kept"));
    fs::remove_file(in_show(&server, "playlists/night.json")).unwrap();
    assert!(complaint(server.run(&["import", "show", "--prune"])).contains("trigger \"door\""));
    assert_eq!(counts(&server), [2, 2, 1, 1, 1]);
}

#[test]
fn a_file_with_a_new_id_takes_its_namesakes_place() {
    let server = exported();
    let night = json!({"id": "other", "name": "night", "items": [{"animation_id": "hoot"}]});
    fs::write(in_show(&server, "playlists/night.json"), night.to_string()).unwrap();
    printed(server.run(&["import", "show", "--prune"]));
    assert_eq!(server.get("/playlist/night").ok()["id"], "other");
    assert_eq!(server.get("/problem").ok()["count"], 0);
}

#[test]
fn an_export_removes_only_its_own_kind_of_file() {
    let server = exported();
    assert!(complaint(server.run(&["delete", "creature", "bat"])).contains("menagerie delete --force"));
    assert_eq!(printed(server.run(&["delete", "creature", "BAT", "--force"])), "deleted creature bat\n");
    for [kind, name] in
        [["trigger", "door"], ["playlist", "night"], ["animation", "flap"], ["sound", "flap.wav"]]
    {
        printed(server.run(&["delete", kind, name]));
    }
    let rat = creature("rat", 9, json!({})).to_string();
    let others = [
        ("README.md", "x"),
        ("rat.json", rat.as_str()),
        ("playlists/rat.json", rat.as_str()),
        ("creatures/torn.json", "{"),
        ("sounds/notes.md", "x"),
    ];
    for (file, text) in others {
        fs::write(in_show(&server, file), text).unwrap();
    }
    let exists = |file: &str| in_show(&server, file).exists();
    assert_eq!(
        printed(server.run(&["export", "show", "--prune", "--dry-run"])).matches("would remove").count(),
        5
    );
    printed(server.run(&["export", "show"]));
    assert_eq!(THE_BATS.map(exists), [true; 5]);
    printed(server.run(&["export", "show", "--prune"]));
    assert_eq!((THE_BATS.map(exists), others.map(|(file, _)| exists(file))), ([false; 5], [true; 5]));

    assert!(printed(server.run(&["export", "new", "--dry-run"])).contains("would export creature owl"));
    assert!(!server.setup.path("new").exists());
    let show = server.setup.path("show");
    assert!(complaint(Server::start().run(&["export", show.to_str().unwrap(), "--prune"])).contains("empty"));
    fs::create_dir_all(server.setup.path("home/sounds")).unwrap();
    fs::write(server.setup.path("home/sounds/mine.wav"), "x").unwrap();
    assert!(complaint(server.run(&["export", "home", "--prune"])).contains("no exported show"));
}

#[test]
fn many_animations_are_stored_together_and_a_bad_one_keeps_no_other_out() {
    let server = Server::with([creature("owl", 1, json!({}))]);
    let clip = |index: usize| animation(&format!("clip {index}"), &[("owl", ramp([index as u8]))]);
    let mut clips = Vec::from_iter((0..1000).map(clip));
    clips[990]["metadata"]["milliseconds_per_frame"] = 0.into();
    fs::write(server.setup.path("all.json"), json!(clips).to_string()).unwrap();
    let said = complaint(server.run(&["import", "all.json"]));
    assert!(said.contains("1000 of 1000") && said.contains("document 991: metadata.milli"), "{said}");
    assert_eq!(server.status()["animations"], 999);

    let twin = merged(clip(1000), json!({"id": "twin"}));
    for refused in [json!([clip(1000), clip(7)]), json!([clip(1000), clip(1000)]), json!([clip(1000), twin])]
    {
        assert_eq!(server.post("/batch/animation", refused).code, 409);
    }
    let server = server.end(nix::sys::signal::SIGTERM).start();
    assert_eq!(server.status()["animations"], 999);
    assert_eq!(frames_of(&server.get("/animation/clip%207").ok()["tracks"][0])[0][0], 7);
}

/// Imports the show as a dry run, which must change nothing, and then for good. Both must say the same.
fn import_as_foreseen(server: &Server, flags: &[&str]) -> std::process::Output {
    let library =
        || ["creature", "fixture", "animation", "playlist", "scene"].map(|noun| names(server, noun));
    let before = (library(), counts(server));
    let tried = server.run(&[&["import", "show", "--json", "--dry-run"], flags].concat());
    assert_eq!((library(), counts(server)), before);
    let done = server.run(&[&["import", "show", "--json"], flags].concat());
    let told = |run: &std::process::Output| (run.status, String::from_utf8(run.stdout.clone()).unwrap());
    assert_eq!(told(&tried), told(&done));
    done
}

fn names(server: &Server, noun: &str) -> Vec<Value> {
    let key = if noun == "animation" { "title" } else { "name" };
    server.get(&format!("/{noun}")).ok()["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it[key].clone())
        .collect()
}

fn put_in_show(server: &Server, file: &str, document: Value) {
    fs::write(in_show(server, file), document.to_string()).unwrap();
}

#[test]
fn a_dry_run_foresees_each_refusal() {
    let server = exported();
    server.post("/fixture", fixture(json!({}))).ok();
    let glow = json!({"pattern": {"fixture": "lamp", "pattern": "glow"}});
    server.post("/trigger", json!({"name": "bell", "do": [glow]})).ok();
    printed(server.run(&["export", "show"]));
    let night = json!({"id": "other", "name": "NIGHT", "items": [{"animation_id": "hoot"}]});
    let hoot = merged(animation("hoot", &[("owl", ramp(0..3))]), json!({"id": "other"}));
    for (file, document, flags, cause) in [
        ("playlists/night.json", Some(night), &[][..], "another playlist is named"),
        ("animations/hoot.json", Some(hoot), &[], "another animation is named"),
        ("fixtures/lamp.json", Some(fixture(json!({"patterns": []}))), &[], "used by trigger \"bell\""),
        ("animations/flap.json", None, &["--prune"], "used by creature \"bat\", playlist \"night\""),
        ("sounds/flap.wav", None, &["--prune"], "used by animation \"flap\""),
        ("sounds/flap.wav", Some(json!("no sound")), &[], "flap.wav"),
    ] {
        let whole = fs::read(in_show(&server, file)).unwrap();
        match document {
            Some(document) => put_in_show(&server, file, document),
            None => fs::remove_file(in_show(&server, file)).unwrap(),
        }
        let said = complaint(import_as_foreseen(&server, flags));
        assert!(said.contains(cause), "{said}");
        fs::write(in_show(&server, file), whole).unwrap();
    }
}

#[test]
fn an_export_with_twins_is_imported_whole() {
    let server = exported();
    let night = json!({"id": "other", "name": "night", "items": [{"animation_id": "other"}]});
    let hoot = merged(animation("hoot", &[("owl", ramp(0..3))]), json!({"id": "other"}));
    for (noun, name, twin) in [("playlist", "night", night), ("animation", "hoot", hoot)] {
        server.delete(&format!("/{noun}/{name}?force=true")).ok();
        server.post(&format!("/{noun}"), twin).ok();
        server.post(&format!("/trash/{name}/restore"), json!({})).ok();
    }
    printed(server.run(&["export", "show", "--prune"]));
    assert_eq!(printed(server.run(&["import", "show", "--prune"])), "9 unchanged\n");

    let (fresh, show) = (Server::start(), server.setup.path("show"));
    let import = || printed(fresh.run(&["import", show.to_str().unwrap(), "--prune"]));
    assert!(import().contains("is named \"night (2)\" on the server"));
    assert_eq!(names(&fresh, "playlist"), ["night", "night (2)"]);
    assert_eq!(names(&fresh, "animation"), ["flap", "hoot", "hoot (2)"]);
    assert_eq!(fresh.get("/playlist/other").ok()["items"][0]["animation_id"], "other");
    assert_eq!(fresh.get("/problem").ok()["count"], 0);
    assert!(import().starts_with("9 unchanged"));
}

#[test]
fn documents_may_swap_their_names_and_scenes_their_props() {
    let server = exported();
    let scene = |name: &str, props: &[&str]| {
        let prop = |name| json!({"name": name, "pose": [0, 0, 0, 0, 0, 0], "shape": {"sphere": 10}});
        json!({"name": name, "props": Vec::from_iter(props.iter().map(prop))})
    };
    server.post("/scene", scene("attic", &["lid"])).ok();
    server.post("/scene", scene("barn", &["ball", "box"])).ok();
    put_in_show(&server, "scenes/attic.json", scene("attic", &["lid", "ball"]));
    put_in_show(&server, "scenes/barn.json", scene("barn", &["box"]));
    for (file, title) in [("animations/hoot.json", "flap"), ("animations/flap.json", "hoot")] {
        let mut clip: Value = serde_json::from_slice(&fs::read(in_show(&server, file)).unwrap()).unwrap();
        clip["metadata"]["title"] = title.into();
        put_in_show(&server, file, clip);
    }
    printed(server.run(&["import", "show", "--prune", "--dry-run"]));
    printed(server.run(&["import", "show", "--prune"]));
    assert_eq!(server.get("/animation/flap").ok()["id"], "hoot-id");
    assert_eq!(server.get("/creature/bat").ok()["idle_animation_ids"], json!(["flap"]));
    assert_eq!(printed(server.run(&["import", "show", "--prune"])), "9 unchanged\n");
}

#[test]
fn a_document_that_is_named_as_a_route_is_deleted_by_that_name() {
    let server = Server::with([creature("owl", 1, json!({}))]);
    server.post("/animation", animation("play", &[("owl", ramp(0..3))])).ok();
    assert_eq!(printed(server.run(&["delete", "animation", "play"])), "deleted animation play\n");
}
