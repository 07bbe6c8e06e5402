//! Takes, and the versions that keep them from destroying work.

use menagerie_harness::*;

/// Streams one frame to the owl until the take has at least this many frames. Gives the take's route.
pub fn take(server: &Server, request: Value, frame: &[u8], frames: u64) -> String {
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
    let outage = server.lose_database();
    server.post(&finish, json!({})).refused(503, "database_unavailable", "database");
    drop(outage);
    eventually("it is stored", || server.post(&finish, json!({})).code == 200);
    let frames = frames_of(&server.get("/animation/wave").ok()["tracks"][0]);
    assert!(frames.len() >= 5 && frames.iter().all(|frame| frame == &[5, 6]), "{frames:?}");
}

#[test]
fn a_take_whose_title_is_in_use_is_numbered_unless_its_finish_insists() {
    let server = with_scene(5);
    for title in ["Scene 2", "Scene 3"] {
        let finish = take(&server, json!({"title": "Scene"}), &[5, 6], 2) + "/finish";
        server.post(&finish, json!({"title": "Scene"})).refused(409, "conflict", "is named");
        assert_eq!(server.post(&finish, json!({})).ok()["metadata"]["title"], title);
        eventually("its stream has ended", || server.status()["streams"] == 0);
    }
}

#[test]
fn a_discarded_or_empty_take_changes_nothing() {
    let server = Server::with([creature("owl", 1, json!({}))]);
    server.post("/animation", animation("scene", &[("owl", ramp([1]))])).ok();
    let unstreamed =
        server.post("/recording", json!({"creature_ids": ["owl"], "animation_id": "scene"})).ok();
    server.post("/recording", json!({"creature_ids": ["owl"]})).refused(409, "conflict", "being recorded");
    server
        .post(&format!("/recording/{}/finish", unstreamed["id"].as_str().unwrap()), json!({}))
        .refused(409, "conflict", "streamed");
    server.delete(&take(&server, json!({"animation_id": "scene"}), &[9], 1)).ok();
    server
        .post("/recording", json!({"creature_ids": ["owl"], "inputs": ["tail"]}))
        .refused(400, "invalid", "tail");
    assert_eq!(server.get("/animation/scene/version").ok()["count"], 1);
}

/// The owl's first joint, once the take is stored.
fn finish(server: &Server, route: &str, body: Value) -> Vec<u8> {
    let stored = server.post(&format!("{route}/finish"), body).ok();
    frames_of(&stored["tracks"][0]).iter().map(|frame| frame[0]).collect()
}

fn with_scene(frames: usize) -> Server {
    let server = Server::with([creature("owl", 1, json!({}))]);
    server.post("/animation", animation("scene", &[("owl", vec![base64([10, 10]); frames])])).ok();
    server
}

#[test]
fn a_take_ends_with_its_stream_and_replaces_only_its_own_time_unless_it_is_told_to() {
    let server = with_scene(3000);
    for replace in [false, true] {
        let route = take(&server, json!({"animation_id": "scene"}), &[184, 0], 9);
        let listed = || server.get("/recording").ok()["items"][0].take();
        eventually("it has ended", || listed()["rolling"] == false);
        let length = listed()["number_of_frames"].as_u64().unwrap() as usize;
        let neck = finish(&server, &route, json!({"replace": replace}));
        assert_eq!(neck[..length], vec![184; length]);
        if replace {
            assert_eq!(neck.len(), length);
        } else {
            assert_eq!(neck[length + 15..], vec![10; 3000 - length - 15]);
            assert!(neck.windows(2).all(|pair| pair[0].abs_diff(pair[1]) < 20), "{neck:?}");
        }
    }
}

#[test]
fn takes_that_end_with_their_animation_leave_its_length() {
    let server = with_scene(12);
    let _puppeteer = server.console().hold("owl", &[184, 0]);
    eventually("it is streamed", || server.status()["streams"] == 1);
    let request = json!({"creature_ids": ["owl"], "animation_id": "scene", "ends_with_animation": true});
    let route = format!("/recording/{}", server.post("/recording", request).ok()["id"].as_str().unwrap());
    eventually("it has ended", || server.get("/recording").ok()["items"][0]["rolling"] == false);
    assert_eq!(finish(&server, &route, json!({})), [184; 12]);
}

#[test]
fn a_take_outlasts_crashes_until_it_is_finished() {
    let server = with_scene(3000);
    let puppeteer = server.console().hold("owl", &[184, 0]);
    eventually("it is streamed", || server.status()["streams"] == 1);
    let id = server.post("/recording", json!({"creature_ids": ["owl"], "animation_id": "scene"})).ok()["id"]
        .take();
    let id = id.as_str().unwrap();
    server.await_saved(&format!("takes/{id}.jsonl"), |text| text.lines().count() > 3);
    let crash = |server: Server| server.end(nix::sys::signal::SIGKILL).start();
    let server = crash(crash(server));
    drop(puppeteer);

    let left = server.get("/recording").ok()["items"][0].take();
    assert_eq!(json!([left["id"], left["animation_id"], left["rolling"]]), json!([id, "scene-id", false]));
    let length = left["number_of_frames"].as_u64().unwrap() as usize;
    let neck = finish(&server, &format!("/recording/{id}"), json!({}));
    assert!(length > 1 && neck[..length] == vec![184; length] && neck[2999] == 10, "{length} of {neck:?}");
    assert_eq!(crash(server).get("/recording").ok()["count"], 0);
}

#[test]
fn a_take_ends_when_its_creatures_joints_move_and_follows_them() {
    let server = with_scene(3000);
    let _puppeteer = server.console().hold("owl", &[184, 77]);
    eventually("it is streamed", || server.status()["streams"] == 1);
    let request = json!({"creature_ids": ["owl"], "animation_id": "scene"});
    let id = server.post("/recording", request).ok()["id"].take();
    let id = id.as_str().unwrap();
    server.await_saved(&format!("takes/{id}.jsonl"), |text| text.lines().count() > 1);
    let inputs = json!([{"name": "tail", "slot": 0, "rest": 5}, {"name": "jaw", "slot": 1},
        {"name": "head", "was": "neck", "slot": 2}]);
    server.post("/creature", creature("owl", 1, json!({"inputs": inputs}))).ok();
    eventually("it has ended", || server.get("/recording").ok()["items"][0]["rolling"] == false);

    let server = server.end(nix::sys::signal::SIGKILL).start();
    let frames = frames_of(&server.post(&format!("/recording/{id}/finish"), json!({})).ok()["tracks"][0]);
    assert_eq!([&frames[0], &frames[2999]], [&[5, 77, 184], &[5, 10, 10]]);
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

#[test]
fn a_take_over_a_range_leaves_the_rest_of_the_track() {
    let server = with_scene(300);
    let _puppeteer = server.console().hold("owl", &[200, 200]);
    eventually("it is streamed", || server.status()["streams"] == 1);
    let request = json!({"creature_ids": ["owl"], "animation_id": "scene", "start_ms": 2000, "end_ms": 2600});
    let id = server.post("/recording", request).ok()["id"].as_str().unwrap().to_owned();
    eventually("it has ended", || server.get("/recording").ok()["items"][0]["rolling"] == false);
    let frames = frames_of(&server.post(&format!("/recording/{id}/finish"), json!({})).ok()["tracks"][0]);
    assert_eq!((frames.len(), &frames[115][..]), (300, &[200, 200][..]));
    assert!(frames[..75].iter().chain(&frames[155..]).all(|frame| frame == &[10, 10]), "{frames:?}");
}

#[test]
fn a_save_that_amends_replaces_the_version_that_it_names_and_no_other() {
    let server = with_scene(5);
    let scene = |value| animation("scene", &[("owl", ramp([value]))]);
    let (_, tag) = server.tagged("POST", "/animation", &[], &scene(20));
    let amend =
        |value| server.tagged("POST", "/animation?amend=true", &[("if-match", &tag)], &scene(value)).0;
    assert_eq!([amend(30), amend(40)], [200, 412]);
    server.post("/animation?amend=true", scene(50)).refused(400, "invalid", "If-Match");
    let first_value = |version: &Value| {
        let stored = server.get(&format!("/animation/scene/version/{}", version["version"])).ok();
        frames_of(&stored["tracks"][0])[0][0]
    };
    let versions = server.get("/animation/scene/version").ok();
    assert_eq!(Vec::from_iter(versions["items"].as_array().unwrap().iter().map(first_value)), [30, 10]);
}
