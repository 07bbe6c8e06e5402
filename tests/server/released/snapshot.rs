//! Writes this version's folder.

use std::fs;
use std::path::Path;
use std::process::Command;

use menagerie_harness::*;
use nix::sys::signal::SIGTERM;

use super::stored::{MOTION, answer_to};
use super::{FOLDER, interface};
use crate::command_line::printed;
use crate::isolated::Cluster;

const ROUTES: [&str; 17] = [
    "/creature/owl/export",
    "/creature/bat/export",
    "/fixture/lamp",
    "/animation",
    "/animation/nod",
    "/animation/nod/version",
    "/animation/nod/version/1",
    "/animation/swing",
    "/playlist",
    "/robot/gimbal",
    "/motion-player/profile",
    "/obstacle",
    "/scene",
    "/sequence",
    "/trigger",
    "/schedule",
    "/sound/hoot.wav",
];

/// One of every kind, with keys and letters that the server does not know.
fn fill(server: &Server) {
    server.upload("hoot.wav", &wav(8000, 1, 0.05, |time, _| tone(440.0, time))).ok();
    let keys = json!({"robot_id": "gimbal", "times": [0, 1], "positions": [[0, 0], [10, -5]]});
    let prop = json!({"name": "cup", "pose": [0, 0, 900, 0, 0, 0], "shape": {"box": [40, 40, 60]}});
    let steps =
        json!([{"name": "wait", "until": {"rising": "guest"}}, {"name": "nod", "do": [{"play": "nod"}]}]);
    let cron = json!([{"at": "0 0 29 2 *", "trigger": "bell"}]);
    for (route, document) in [
        ("/creature", creature("owl", 1, json!({"maker": {"name": "Käuzchen 🦉", "servos": [1.5, null]}}))),
        ("/creature", creature("bat", 5, json!({}))),
        ("/fixture", fixture(json!({}))),
        ("/robot", gimbal(json!({}))),
        ("/animation", animation("nod", &[("owl", ramp(0..5))])),
        ("/animation", animation("nod", &[("owl", ramp([9; 25]))])),
        ("/animation", animation("hang", &[("bat", ramp([77]))])),
        ("/animation", merged(animation("swing", &[]), json!({"joint_tracks": [keys]}))),
        ("/playlist", json!({"name": "all day", "items": [{"animation_id": "nod", "weight": 2}]})),
        ("/obstacle", json!({"name": "crate", "pose": [900, 0, 0, 0, 0, 0], "shape": {"sphere": 10}})),
        ("/scene", json!({"name": "bar", "props": [prop]})),
        ("/sequence", json!({"name": "greet", "signals": {"guest": false}, "steps": steps})),
        ("/trigger", json!({"name": "bell", "do": [{"play": "nod"}], "cooldown_ms": 500})),
        ("/schedule", json!({"name": "leap", "time_zone": "Europe/Berlin", "cron": cron})),
    ] {
        server.post(route, document).ok();
    }
}

/// What a data folder keeps beside the library.
fn perform(server: &Server) {
    server.post("/animation/play", json!({"animation_id": "hang"})).ok();
    server.wire(1).shows(5, &[77]);
    server.post("/stop", json!({"creature_id": "bat"})).ok();
    server.post("/playlist/start", json!({"playlist_id": "all day"})).ok();
    server.patch("/sound/mixer", json!({"volume": 0.5})).ok();
}

/// Without what depends on the moment.
fn lasting(mut answer: Value) -> Value {
    answer
        .as_object_mut()
        .into_iter()
        .for_each(|keys| keys.retain(|key, _| !matches!(key.as_str(), "runtime" | "load_ms" | "warnings")));
    answer
}

fn dump_of(backup: &[u8]) -> String {
    let cluster = Cluster::new();
    let server = Setup::new(&format!("database_url = '{}'\n{MOTION}", cluster.url_at("127.0.0.1"))).start();
    server.send("POST", "/restore", backup).ok();
    eventually("the sound is shared", || {
        fs::read_to_string(server.setup.path("data/shared-sounds.json"))
            .is_ok_and(|text| text.contains("hoot"))
    });
    let mut dump = Command::new("pg_dump");
    let dump =
        printed(dump.args(["--inserts", "--no-owner", &cluster.url_at("127.0.0.1")]).output().unwrap());
    let is_sql =
        |line: &&str| !line.is_empty() && !["--", "\\", "SET "].iter().any(|start| line.starts_with(start));
    dump.lines().filter(is_sql).map(|line| format!("{line}\n")).collect()
}

#[test]
#[ignore = "writes tests/releases/VERSION; needs scripts/isolated and PostgreSQL"]
fn write() {
    let folder = Path::new(FOLDER).join(env!("CARGO_PKG_VERSION"));
    assert!(!folder.exists(), "this version has its snapshot");
    let setup = Setup::new(MOTION);
    fs::create_dir_all(setup.path("data/motionfiles")).unwrap();
    fs::write(setup.path("data/motionfiles/00_dip.csv"), "loop = 0\n0 0\n1 5\n").unwrap();
    let server = setup.start();
    fill(&server);
    perform(&server);
    let answers = Value::from_iter(ROUTES.map(|route| (route, lasting(answer_to(&server, route)))));
    let backup = server.get("/backup").bytes;
    let files = [
        ("openapi.json", format!("{:#}\n", server.get("/openapi.json").ok()).into_bytes()),
        ("help.txt", interface::help().into()),
        ("settings.toml", interface::settings().into()),
        ("answers.json", format!("{answers:#}\n").into()),
        ("postgres.sql", dump_of(&backup).into()),
        ("backup.tar", backup),
    ];
    let setup = server.end(SIGTERM);
    // Servers that start from it must not share an identity.
    fs::remove_file(setup.path("data/cid")).unwrap();
    fs::create_dir_all(&folder).unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
    assert!(Command::new("cp").arg("-r").arg(setup.path("data")).arg(&folder).status().unwrap().success());
}
