//! The history, through its routes and its command.

use menagerie_harness::*;
use nix::sys::signal::SIGTERM;

/// Each entry's kind and name, the oldest first.
fn history(server: &Server, query: &str) -> Vec<String> {
    let list = server.get(&format!("/history?{query}")).ok();
    let line = |item: &Value| ["kind", "name"].map(|key| item[key].as_str().unwrap()).join(" ");
    list["items"].as_array().unwrap().iter().rev().map(line).collect()
}

#[test]
fn what_happens_with_the_database_away_is_all_there_after_a_shutdown() {
    let server = Server::with([creature("owl", 1, json!({}))]);
    server.post("/animation", animation("hoot", &[("owl", ramp([9; 3000]))])).ok();
    server.post("/trigger", json!({"name": "door", "do": [{"play": "hoot"}]})).ok();
    assert_eq!(server.fire("door"), json!(null));
    let outage = server.lose_database();
    eventually("it plays", || history(&server, "kind=play") == ["play hoot"]);
    assert_eq!(server.fire("door"), "busy");
    server.post("/stop", json!({"creature_id": "owl"})).ok();
    server.post("/stop/reset", json!({})).ok();
    assert_eq!(history(&server, "kind=refusal,stop"), ["refusal door", "stop owl", "stop show"]);
    drop(outage);

    server.post("/animation/play", json!({"animation_id": "hoot"})).ok();
    let server = server.end(SIGTERM).start();
    assert_eq!(history(&server, "since=&kind=play"), ["play hoot"; 2]);
    assert_eq!(history(&server, "kind=firing"), ["firing door"]);
    assert_eq!(history(&server, "kind=restart"), ["restart server"; 3]);

    let stop = server.get("/history?kind=stop").ok()["items"][1]["time"].as_str().unwrap().to_owned();
    assert_eq!(history(&server, &format!("kind=refusal,stop&until={stop}")), ["refusal door"]);
    let since = stop.replace('Z', "+00:00");
    assert_eq!(history(&server, &format!("kind=refusal,stop&since={since}")), ["stop owl", "stop show"]);
    assert_eq!(history(&server, "kind=refusal,stop&limit=1"), ["stop show"]);
    server.get("/history?since=yesterday").refused(400, "invalid", "since");
    server.get("/history?kind=firings").refused(400, "invalid", "not one of firing");

    let printed =
        String::from_utf8(server.run(&["history", "--since", "1d", "--kind", "refusal"]).stdout).unwrap();
    assert!(printed.lines().count() == 2 && printed.contains("refusal  door  door did not run"), "{printed}");
    let night = server.get("/history/night").ok();
    assert_eq!(
        night["hours"].as_array().unwrap().iter().filter_map(|it| it["firings"].as_u64()).sum::<u64>(),
        1
    );
    assert!(night["troubles"].to_string().contains("owl is stopped"), "{night}");
}

#[test]
fn problems_of_the_library_and_warnings_in_the_log_are_noted_once() {
    let setup = Server::start().end(SIGTERM);
    std::fs::write(setup.path("data/cron.json"), "{").unwrap();
    let server = setup.start();
    server.post("/trigger", json!({"name": "door", "do": [{"play": "nothing"}]})).ok();
    let count = |words: &str| server.get("/history?kind=problem").text().matches(words).count();
    eventually("both are noted", || count("will fail") == 1 && count("cron.json") == 1);
    assert_eq!(server.fire("door"), "failed");
    assert_eq!((count("will fail"), count("door did not run")), (1, 1));
}
