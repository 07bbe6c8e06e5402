//! Other people's files, which are not part of this project. `TEST_SAMPLES` names their folder.

use std::path::PathBuf;

use crate::command_line::printed;
use crate::support::*;

pub fn sample(name: &str) -> PathBuf {
    PathBuf::from(std::env::var("TEST_SAMPLES").expect("TEST_SAMPLES")).join(name)
}

#[test]
#[ignore = "needs TEST_SAMPLES"]
fn real_controller_configs_import_as_they_are() {
    let server = Server::start();
    for name in ["beaky", "crow", "kenny", "mango", "mango-2024-06"] {
        let path = sample(&format!("creatures/creature-{name}.json"));
        let findings: Value =
            serde_json::from_str(&printed(server.run(&["import", "--json", path.to_str().unwrap()])))
                .unwrap();
        let id = &findings["documents"][0]["id"];
        let file = merged(serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap(), json!({"id": id}));
        assert_eq!(server.get(&format!("/creature/{}/export", id.as_str().unwrap())).ok(), file);
    }
    server.get("/creature/mango").refused(409, "ambiguous_name", "mango");
    // Kenny has no home. His beak rests at its motor's minimum and his lean at its maximum; slot 21 is a gap.
    server.wire(1).shows(20, &[128, 0, 0, 128, 128, 128, 255, 128]);
}

#[test]
#[ignore = "needs TEST_SAMPLES"]
fn the_authors_fixture_imports_and_glows() {
    let server = Server::start();
    printed(server.run(&["import", sample("creatures/fixture-stage-left-spot.json").to_str().unwrap()]));
    server.send("POST", "/fixture/stage%20left%20spot/pattern/red%20glow/trigger", "").ok();
    server.wire(1).shows(500, &[255, 0, 0, 0, 0, 200]);
}
