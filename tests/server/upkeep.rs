//! The doctor, systemd and completions.

use std::fs;
use std::process::Output;

use menagerie_harness::*;
use nix::sys::signal::SIGTERM;

use crate::command_line::printed;

/// The messages of one check's problems. Whatever is wrong must come with a remedy.
pub fn problems(output: &Output, check: &str) -> String {
    let findings: Value = serde_json::from_slice(&output.stdout).unwrap();
    let wrong = findings["items"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "ok");
    assert!(wrong.clone().all(|finding| finding["remedy"].is_string()), "{findings}");
    let found = wrong.filter(|finding| finding["check"] == check && finding["severity"] == "problem");
    found.map(|finding| finding["message"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

pub fn without_server(setup: &Setup) -> Output {
    let serve = setup.command();
    let flags = serve.get_args().skip(3);
    let mut doctor = menagerie();
    doctor.current_dir(&setup.folder).env("MENAGERIE_LISTEN", "127.0.0.1:0").args(["doctor", "--json"]);
    doctor.args(flags).output().unwrap()
}

#[test]
fn a_sound_show_has_only_warnings() {
    let server = Server::with([creature("owl", 1, json!({"universe": 7101}))]);
    let report = printed(server.run(&["doctor"]));
    for check in [
        "interface",
        "sources",
        "buffers",
        "overlaps",
        "clips",
        "sounds",
        "audio",
        "clock",
        "priority",
        "disk",
    ] {
        assert!(report.contains(&format!(" {check} ")), "{report}");
    }
    assert!(report.contains("loopback") && report.contains("0 problems"), "{report}");
    assert_eq!(server.run(&["doctor", "--strict"]).status.code(), Some(3));
}

#[test]
fn the_same_faults_are_found_with_a_server_and_without() {
    let home = json!({"universe": 7102, "idle_animation_ids": ["doze"]});
    let server = Server::with([creature("owl", 1, home), creature("bat", 2, json!({"universe": 7102}))]);
    let mut hoot = animation("hoot", &[("owl", ramp(0..3))]);
    hoot["metadata"]["sound_file"] = "hoot.wav".into();
    server.post("/animation", hoot).ok();
    server.post("/trigger", json!({"name": "door", "do": [{"play": "boo"}]})).ok();
    server.post("/trigger", json!({"name": "bell", "do": [{"sound": "ding.wav"}]})).ok();
    server.post("/animation", animation("flap", &[("gone", ramp(0..3))])).ok();
    let desk = Setup::new("sacn_source_name = 'Desk'\nsacn_priority = 10").start();
    desk.post("/creature", creature("lamp", 1, json!({"universe": 7102}))).ok();

    let running = server.run(&["doctor", "--json"]);
    for output in [running, without_server(&server.end(SIGTERM))] {
        assert_eq!(output.status.code(), Some(1));
        let faults = [
            ("overlaps", "owl"),
            ("clips", "doze"),
            ("triggers", "boo"),
            ("tracks", "gone-id"),
            ("audio", "no sound"),
            ("sources", "Desk"),
        ];
        for (check, word) in faults {
            let found = problems(&output, check);
            assert!(found.contains(word) && found.lines().count() == 1, "{check}: {found}");
        }
        let sounds = problems(&output, "sounds");
        assert!(sounds.contains("hoot.wav") && sounds.contains("ding.wav"), "{sounds}");
        assert!(!String::from_utf8_lossy(&output.stdout).contains("sacn_priority"));
    }
}

#[test]
fn a_copied_cid_is_heard() {
    let server = Server::with([creature("owl", 1, json!({"universe": 7103}))]);
    let copy = Setup::new("");
    fs::create_dir(copy.path("data")).unwrap();
    fs::write(copy.path("data/cid"), server.cid()).unwrap();
    let copy = copy.start();
    copy.post("/creature", creature("owl", 1, json!({"universe": 7103}))).ok();
    assert!(problems(&without_server(&copy.end(SIGTERM)), "sources").contains("our CID"));
}

#[test]
fn it_says_why_a_server_will_not_start() {
    assert!(problems(&without_server(&Setup::new("sacn_rate = 99")), "settings").contains("sacn_rate"));

    let setup = Setup::new("sacn_interface = 'absent0'");
    fs::write(setup.path("menagerie.db"), [7; 4096]).unwrap();
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut doctor = menagerie();
    doctor.current_dir(&setup.folder).env("MENAGERIE_LISTEN", port.local_addr().unwrap().to_string());
    let output =
        doctor.args(["doctor", "--json", "--data-dir=.", "--config=settings.toml"]).output().unwrap();
    for (check, words) in
        [("server", "could not listen"), ("database", "not a database"), ("interface", "absent0")]
    {
        assert!(problems(&output, check).contains(words), "{check}");
    }
}

#[test]
fn a_damaged_row_is_reported_and_does_not_spoil_a_backup() {
    let server = Server::with([creature("owl", 1, json!({})), creature("bat", 3, json!({}))]);
    server.setup.run_sql("UPDATE document SET body = '{' WHERE id = 'bat-id'");
    assert!(problems(&server.run(&["doctor", "--json"]), "database").contains("bat-id"));
    let report = server.send("POST", "/restore", server.get("/backup").bytes).ok();
    assert!(report["warnings"][0].as_str().unwrap().contains("bat-id"), "{report}");
    assert_eq!(server.status()["creatures"], 1);
}

#[test]
fn a_lost_library_is_a_problem_with_or_without_a_server() {
    // After a restart no news of the owl is on its way, which would have the server read it again.
    let server = Server::with([creature("owl", 1, json!({}))]).end(SIGTERM).start();
    server.setup.run_sql("DELETE FROM document");
    assert!(problems(&server.run(&["doctor", "--json"]), "database").contains("has had a library"));
    let setup = server.end(SIGTERM);
    for _ in ["empty", "missing, on SQLite"] {
        assert!(problems(&without_server(&setup), "database").contains("this data folder had"));
        let _ = fs::remove_file(setup.path("data/menagerie.db"));
    }
}

#[test]
fn damaged_animations_are_reported() {
    let server = Server::with([creature("owl", 1, json!({}))]);
    for title in ["torn", "empty", "lost", "sound"] {
        server.post("/animation", animation(title, &[("owl", ramp(0..3))])).ok();
    }
    server.setup.run_sql(
        "UPDATE document SET body = '{' WHERE id = 'torn-id';
        DELETE FROM track WHERE animation_id = 'empty-id';
        DELETE FROM animation_version WHERE animation_id = 'lost-id'",
    );
    let found = problems(&server.run(&["doctor", "--json"]), "database");
    assert_eq!(["torn", "empty", "lost", "sound"].map(|it| found.contains(it)), [true, true, true, false]);
}

#[test]
fn a_bad_link_file_has_its_own_remedy() {
    let server = Setup::new("motion_player_enable = true\nmotion_player_linking = 'absent.json'").start();
    let findings = server.get("/doctor").ok();
    let mut all = findings["items"].as_array().unwrap().iter();
    let finding = all.rfind(|finding| finding["message"].as_str().unwrap().contains("absent.json")).unwrap();
    assert!(finding["remedy"].as_str().unwrap().contains("reload the motion player"), "{finding}");
}

#[cfg(target_os = "linux")]
#[test]
fn systemd_hears_of_readiness_life_and_the_end() {
    let mut setup = Setup::new("");
    let manager = std::os::unix::net::UnixDatagram::bind(setup.path("notify")).unwrap();
    manager.set_read_timeout(Some(PATIENCE)).unwrap();
    setup.variables = vec![("NOTIFY_SOCKET", setup.path("notify")), ("WATCHDOG_USEC", "1000000".into())];
    let next = || {
        let mut message = [0; 64];
        let length = manager.recv(&mut message).unwrap();
        String::from_utf8_lossy(&message[..length]).into_owned()
    };
    let server = setup.start();
    assert_eq!([next(), next(), next()], ["READY=1", "WATCHDOG=1", "WATCHDOG=1"]);
    server.process.signal(SIGTERM);
    assert_eq!(std::iter::repeat_with(next).find(|state| state != "WATCHDOG=1").unwrap(), "STOPPING=1");
}

#[test]
fn bash_completes_subcommands() {
    let script = printed(menagerie().args(["completions", "bash"]).output().unwrap());
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("script"), script).unwrap();
    let ask = ". ./script; COMP_WORDS=(menagerie doc); COMP_CWORD=1; _menagerie menagerie doc menagerie; echo $COMPREPLY";
    let answer = std::process::Command::new("bash").current_dir(&folder).args(["-c", ask]).output().unwrap();
    assert_eq!(printed(answer), "doctor\n");
}
