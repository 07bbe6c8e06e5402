//! schemathesis against the server's own OpenAPI document.

use std::process::Command;

use menagerie_harness::*;

use super::{setup, short_or_long};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The demo, and one of each kind that it lacks, under the names that `steer_schemathesis.py` knows.
fn with_one_of_everything() -> Server {
    let motion = format!("{ROOT}/config/demo-motion");
    let settings = format!(
        "motion_player_enable = true\nmotion_player_path = '{motion}/motionfiles'\n\
         motion_player_linking = '{motion}/motion-player.link.json'"
    );
    let server = setup(&settings).with(&["--demo"]).start();
    server
        .post("/obstacle", json!({"name": "crate", "pose": [5000, 0, 0, 0, 0, 0], "shape": {"sphere": 10}}))
        .ok();
    server.post("/trigger", json!({"name": "bell", "do": [{"play": "startle"}]})).ok();
    let cron = json!([{"at": "0 0 1 1 *", "trigger": "bell"}]);
    server.post("/schedule", json!({"name": "always", "time_zone": "UTC", "cron": cron})).ok();
    server.post("/sequence/demo-trick-or-treat/bake", json!({"scenario": "child"})).ok();
    server
}

#[test]
#[ignore = "needs scripts/isolated and PyPI's schemathesis"]
fn no_request_gets_a_500_or_an_answer_that_is_not_described() {
    let server = with_one_of_everything();
    let seed = std::env::var("TEST_SEED").unwrap_or("1".into());
    // Deletions come last, so that the others find something.
    for selection in ["--exclude-method=DELETE", "--include-method=DELETE"] {
        let mut command = Command::new("schemathesis");
        command
            .current_dir(&server.setup.folder)
            .env("NO_PROXY", "127.0.0.1")
            .env("PYTHONDONTWRITEBYTECODE", "1");
        command.env("SCHEMATHESIS_HOOKS", format!("{ROOT}/scripts/steer_schemathesis.py"));
        command.args([
            "run",
            &format!("http://{}/api/v1/openapi.json", server.address),
            selection,
            "--seed",
            &seed,
        ]);
        command.args(short_or_long(
            ["--phases=fuzzing", "--max-examples=4"],
            ["--phases=fuzzing", "--max-examples=30"],
        ));
        command.args([
            "--checks=not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance",
            "--no-shrink",
            "--generation-database=none",
            "--suppress-health-check=all",
            "--request-timeout=120",
            "--warnings=off",
        ]);
        let output = command.output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "{report}{}", String::from_utf8_lossy(&output.stderr));
        println!(
            "schemathesis {selection}:{}",
            report.lines().find(|line| line.contains(" generated")).unwrap()
        );
    }
    assert!(!server.log().contains("panicked"), "{}", server.log());
}
