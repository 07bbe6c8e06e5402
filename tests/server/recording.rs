//! Takes, and the versions that keep them from destroying work.

use menagerie_harness::*;

/// Streams one frame to the owl until the take has at least this many frames. Gives the take's route.
fn take(server: &Server, request: Value, frame: &[u8], frames: u64) -> String {
    let _puppeteer = server.console().hold("owl", frame);
    eventually("it is streamed", || server.status()["streams"] == 1);
    let started =
        server.post("/recording", merged(json!({"creature_ids": ["owl"], "universe": 1}), request)).ok();
    eventually("it is long enough", || {
        server.get("/recording").ok()["items"][0]["number_of_frames"].as_u64() >= Some(frames)
    });
    format!("/recording/{}", started["id"].as_str().unwrap())
}

#[test]
fn head_first_then_beak_and_the_earlier_version_comes_back() {
    let server = Server::with([creature("owl", 1, json!({})), creature("bat", 3, json!({}))]);
    let head: Vec<_> = (0..200).cycle().take(3000).map(|value| base64([value, 0])).collect();
    let original =
        server.post("/animation", animation("scene", &[("owl", head), ("bat", ramp([60; 200]))])).ok();
    let wire = server.wire(1);
    let route = take(&server, json!({"animation_id": "scene", "inputs": ["jaw"]}), &[250, 77], 10);
    assert!(wire.shows(2, &[77, 60]).slots[1] < 200, "the head plays along");

    let dubbed = server.post(&format!("{route}/finish"), json!({})).ok();
    let (head, beak): (Vec<_>, Vec<_>) =
        frames_of(&dubbed["tracks"][0]).iter().map(|frame| (frame[0], frame[1])).unzip();
    assert!(head[..200].iter().copied().eq(0..200) && beak[..10] == [77; 10], "{head:?} {beak:?}");
    assert_eq!(beak.last(), Some(&0), "the old beak goes on after the take");
    assert_eq!(dubbed["tracks"][1], original["tracks"][1]);
    server.post(&format!("{route}/finish"), json!({})).refused(404, "not_found", "no recording");
    assert_eq!(server.post("/animation/scene/version/1/restore", json!({})).ok(), original);
    assert_eq!(server.get("/animation/scene/version/2").ok(), dubbed);
}

#[test]
fn a_take_is_a_new_animation_and_outlasts_a_failed_save() {
    let server = Server::with([creature("owl", 1, json!({}))]);
    let finish = take(&server, json!({"title": "Wave"}), &[5, 6], 5) + "/finish";
    server.post("/recording", json!({"creature_ids": ["owl"]})).refused(409, "conflict", "being recorded");
    let outage = server.lose_database();
    server.post(&finish, json!({})).refused(503, "database_unavailable", "database");
    drop(outage);
    eventually("it is stored", || server.post(&finish, json!({})).code == 200);
    let frames = frames_of(&server.get("/animation/wave").ok()["tracks"][0]);
    assert!(frames.len() >= 5 && frames.iter().all(|frame| frame == &[5, 6]), "{frames:?}");
}

#[test]
fn a_discarded_or_empty_take_changes_nothing() {
    let server = Server::with([creature("owl", 1, json!({}))]);
    server.post("/animation", animation("scene", &[("owl", ramp([1]))])).ok();
    let unstreamed =
        server.post("/recording", json!({"creature_ids": ["owl"], "animation_id": "scene"})).ok();
    server
        .post(&format!("/recording/{}/finish", unstreamed["id"].as_str().unwrap()), json!({}))
        .refused(409, "conflict", "streamed");
    server.delete(&take(&server, json!({"animation_id": "scene"}), &[9], 1)).ok();
    server
        .post("/recording", json!({"creature_ids": ["owl"], "inputs": ["tail"]}))
        .refused(400, "invalid", "tail");
    assert_eq!(server.get("/animation/scene/version").ok()["count"], 1);
}

#[test]
fn ten_earlier_versions_are_kept() {
    let server = Server::start();
    (1..=13).for_each(|value| {
        drop(server.post("/animation", animation("scene", &[("owl", ramp([value]))])).ok())
    });
    let listed = server.get("/animation/scene/version").ok();
    assert_eq!(
        (&listed["count"], &listed["items"][0]["version"], &listed["items"][0]["current"]),
        (&json!(11), &json!(13), &json!(true))
    );
    assert_eq!(frames_of(&server.get("/animation/scene/version/3").ok()["tracks"][0]), [[3]]);
    server.get("/animation/scene/version/2").refused(404, "not_found", "not kept");
    server.delete("/animation/scene").ok();
    assert_eq!(server.post("/animation", animation("scene", &[("owl", ramp([9]))])).code, 200);
    assert_eq!(server.get("/animation/scene/version").ok()["count"], 1);
}

#[test]
fn a_shutdown_stores_an_unfinished_take_beside_its_animation() {
    let server = Server::with([creature("owl", 1, json!({}))]);
    let original = server.post("/animation", animation("scene", &[("owl", ramp([1]))])).ok();
    let route = take(&server, json!({"animation_id": "scene"}), &[9, 9], 3);
    let server = server.end(nix::sys::signal::SIGTERM).start();
    assert_eq!(server.get("/animation/scene").ok(), original);
    assert_eq!(frames_of(&server.get(&route.replace("recording", "animation")).ok()["tracks"][0])[0], [9, 9]);
}
