//! Two stations with one library.

use std::time::{Duration, Instant, SystemTime};

use menagerie_harness::*;
use nix::sys::signal::SIGQUIT;

use super::site::{Machine, Site};
use crate::command_line::printed;

pub struct Venue {
    pub porch: Server,
    pub crypt: Server,
    pub machines: [Machine; 2],
    pub site: Site,
}

/// The owl is on the porch's universe 1, and the bat on the crypt's universe 2.
pub fn venue() -> Venue {
    let site = Site::new();
    let (porch, one) = site.server("porch", "station = 'porch'\nstation_universes = '1'");
    let (crypt, other) = site.server("crypt", "station = 'crypt'\nstation_universes = '2-3'");
    porch.post("/creature", creature("owl", 1, json!({}))).ok();
    porch.post("/creature", creature("bat", 1, json!({"universe": 2}))).ok();
    for server in [&porch, &crypt] {
        eventually("both have run", || server.get("/station").ok()["count"] == 2);
        eventually("it has the bat", || server.get("/creature/bat").code == 200);
    }
    Venue { porch, crypt, machines: [one, other], site }
}

#[track_caller]
fn arrives(what: &str, is_there: impl FnMut() -> bool) {
    let started = Instant::now();
    eventually(what, is_there);
    println!("{what} after {:.0?}", started.elapsed());
}

fn hoot(hz: f64) -> Vec<u8> {
    wav(48_000, 2, 10.0, |time, _| tone(hz, time))
}

#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn edits_and_sounds_reach_the_other_server() {
    let Venue { porch, crypt, site, machines: _machines } = venue();
    porch.post("/creature", creature("bat", 9, json!({"universe": 2}))).ok();
    arrives("the bat has moved", || crypt.get("/creature/bat").ok()["channel_offset"] == 9);
    site.wire(2).shows(9, &[128, 128]);

    for value in [7, 8] {
        porch.post("/animation", animation("flap", &[("bat", ramp([value]))])).ok();
        let stored = porch.get("/animation/flap");
        arrives("the animation is there", || crypt.get("/animation/flap").etag == stored.etag);
        crypt.post("/animation/play", json!({"animation_id": "flap"})).ok();
        site.wire(2).shows(9, &[value]);
    }
    let inputs = json!([{"name": "jaw", "slot": 0}, {"name": "head", "was": "neck", "slot": 1}]);
    porch.post("/creature", creature("bat", 9, json!({"universe": 2, "inputs": inputs}))).ok();
    arrives("the track follows", || frames_of(&crypt.get("/animation/flap").ok()["tracks"][0]) == [[128, 8]]);
    site.wire(2).shows(9, &[128, 8]);

    for (from, to, sound) in [(&porch, &crypt, hoot(100.0)), (&crypt, &porch, hoot(200.0))] {
        from.upload("hoot.wav", &sound).ok();
        arrives("the sound is there", || to.get("/sound/hoot.wav").bytes == sound);
    }
    for route in ["/sound/hoot.wav", "/animation/flap", "/creature/bat"] {
        crypt.delete(route).ok();
        arrives("it is deleted", || porch.get(route).code == 404);
    }
}

#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn renames_and_the_trash_reach_the_other_server() {
    let Venue { porch, crypt, site, machines: _machines } = venue();
    let tracks = json!({"tracks": [{"creature_id": "bat", "frames": ramp([7])}]});
    porch.post("/animation", merged(animation("flap", &[]), tracks)).ok();
    porch.post("/creature", creature("bat", 1, json!({"name": "vampire", "universe": 2}))).ok();
    let stored = porch.get("/animation/flap");
    arrives("the animation has followed", || crypt.get("/animation/flap").etag == stored.etag);
    crypt.delete("/creature/vampire").refused(409, "in_use", "flap");

    let mut console = porch.console();
    crypt.delete("/animation/flap").ok();
    console.hears("cache-invalidation", "unknown");
    porch.post("/trash/flap/restore", json!({})).ok();
    arrives("it plays", || crypt.post("/animation/play", json!({"animation_id": "flap"})).code == 200);
    site.wire(2).shows(1, &[7]);
}

#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn edits_on_two_servers_at_once_lose_no_rename_and_make_no_twin() {
    let Venue { porch, crypt, site: _site, machines: _machines } = venue();
    let at_once = |route: &str, documents: [Value; 2]| {
        std::thread::scope(|scope| {
            let [one, other] = documents;
            let first = scope.spawn(|| porch.post(route, one).code);
            let mut codes = [crypt.post(route, other).code, first.join().unwrap()];
            codes.sort();
            codes
        })
    };
    let tracks = json!({"tracks": [{"creature_id": "bat", "frames": ramp([7])}]});
    porch.post("/animation", merged(animation("flap", &[]), tracks)).ok();
    for round in 0..20 {
        let named = |name: String| creature("bat", 1, json!({"name": name, "universe": 2}));
        // In every other round one server saves the name that it knows.
        let known = porch.get("/creature/bat-id").ok()["name"].as_str().unwrap().to_owned();
        let other = if round % 2 == 0 { known } else { format!("vampire {round}") };
        assert_eq!(at_once("/creature", [named(format!("bat {round}")), named(other)]), [200, 200]);

        let bell = |id: &str| json!({"id": format!("{id}{round}"), "name": format!("bell {round}"), "do": [{"set": {"a": true}}]});
        assert_eq!(at_once("/trigger", [bell("a"), bell("b")]), [200, 409]);
        for server in [&porch, &crypt] {
            eventually("the track has its creature", || {
                server.get("/creature/bat-id/user").ok()["count"] == 1
            });
        }
    }
}

#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn what_was_missed_in_a_gap_is_reloaded_and_a_stale_edit_is_refused() {
    let Venue { porch, crypt, machines, site: _site } = venue();
    let old_tag = crypt.get("/creature/owl").etag.unwrap();
    machines[1].lose_database();
    eventually("it has noticed", || crypt.log().contains("edits do not arrive"));
    porch.post("/creature", creature("owl", 21, json!({}))).ok();
    porch.delete("/creature/bat").ok();
    porch.upload("hoot.wav", &hoot(100.0)).ok();

    machines[1].find_database();
    eventually("the owl has moved", || crypt.get("/creature/owl").ok()["channel_offset"] == 21);
    eventually("the bat is gone", || crypt.get("/creature/bat").code == 404);
    eventually("the sound is there", || crypt.get("/sound/hoot.wav").code == 200);
    let stale = creature("owl", 31, json!({})).to_string();
    assert_eq!(
        crypt.request("POST", "/api/v1/creature", &[("if-match", &old_tag)], stale.as_bytes()).code,
        412
    );
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn each_sends_its_own_and_says_where_the_rest_is() {
    let Venue { porch, crypt, mut site, machines: _machines } = venue();
    for (universe, source) in [(1, "porch"), (2, "crypt")] {
        assert!(site.wire(universe).take(25).iter().all(|packet| packet.source_name == source));
    }
    porch.post("/animation", animation("flap", &[("bat", ramp(0..5))])).ok();
    porch.post("/animation/play", json!({"animation_id": "flap"})).refused(421, "elsewhere", &crypt.address);
    crypt.get("/universe/1").refused(421, "elsewhere", &porch.address);
    crypt.get("/universe/9").refused(421, "elsewhere", "no station");
    assert!(!porch.get("/doctor").text().contains("also sends"));
    let mut console = porch.console();
    console.stream("bat", 2, &[1]);
    console.hears("notice", &crypt.address);
    assert!(
        printed(crypt.run(&["status"])).contains("Station crypt (universes 2-3): runs here, with no standby")
    );

    let (greedy, _machine) = site.server("greedy", "station = 'attic'\nstation_universes = '1, 4'");
    eventually("it says why it waits", || {
        greedy.station()["problems"].to_string().contains("has universe 1 too")
    });
    let wire = site.wire(1);
    site.database.stop(SIGQUIT);
    let mut packets = wire.take(150);
    site.database.start();
    packets.extend(wire.take(150));
    assert!(packets.iter().all(|packet| packet.source_name == "porch"));
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn a_scene_with_a_start_time_begins_within_a_tick_on_both() {
    let Venue { porch, crypt, site, machines: _machines } = venue();
    porch.post("/animation", animation("duet", &[("owl", ramp(0..100)), ("bat", ramp(0..100))])).ok();
    eventually("both have it", || crypt.get("/animation/duet").code == 200);
    let (wires, due) = ([site.wire(1), site.wire(2)], SystemTime::now() + Duration::from_secs(1));
    let start_at = jiff::Timestamp::try_from(due).unwrap().to_string();
    for server in [&porch, &crypt] {
        server.post("/animation/play", json!({"animation_id": "duet", "start_at": start_at})).ok();
        std::thread::sleep(Duration::from_millis(130));
    }
    for wire in wires {
        wire.until(|packet| packet.slots[1] < 100);
        // A packet can be held up, but never early, so the earliest shows where the beat is.
        let began = |packet: &Packet| packet.time - Duration::from_millis(20) * packet.slots[1].into();
        let began = SystemTime::UNIX_EPOCH + wire.take(50).iter().map(began).min().unwrap();
        let late = began.duration_since(due).expect("it began early");
        assert!(late < Duration::from_millis(21), "it began {late:?} late");
    }
}

#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn changing_one_key_does_not_undo_another_servers_edit() {
    let Venue { porch, crypt, site: _site, machines: _machines } = venue();
    for channel in 10..30 {
        std::thread::scope(|scope| {
            scope.spawn(|| crypt.patch("/creature/owl/idle", json!({"enabled": channel % 2 == 0})).ok());
            porch.post("/creature", creature("owl", channel, json!({}))).ok();
        });
        eventually("they agree", || porch.get("/creature/owl").etag == crypt.get("/creature/owl").etag);
        assert_eq!(crypt.get("/creature/owl").ok()["channel_offset"], channel);
    }
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn a_station_that_shares_only_a_robot_waits_even_when_the_first_loses_the_database() {
    let site = Site::new();
    let (porch, machine) =
        site.server("porch", "station = 'porch'\nstation_universes = '1'\nstation_robots = ['gimbal']");
    porch.post("/creature", creature("owl", 1, json!({}))).ok();
    eventually("it has run", || porch.get("/station").ok()["count"] == 1);
    let (attic, _machine) =
        site.server("attic", "station = 'attic'\nstation_universes = '2'\nstation_robots = ['gimbal']");
    eventually("it says why it waits", || attic.station()["problems"].to_string().contains("gimbal"));

    machine.lose_database();
    site.wire(1).take(250);
    assert_eq!((&porch.station()["duty"], &attic.station()["duty"]), (&json!("running"), &json!("standby")));
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn a_renamed_robot_stays_with_its_station_or_waits_for_a_reset_in_the_one_that_lists_it() {
    let site = Site::new();
    let (porch, _one) =
        site.server("porch", "station = 'porch'\nstation_universes = '1'\nstation_robots = ['gimbal']");
    let (crypt, _other) =
        site.server("crypt", "station = 'crypt'\nstation_universes = '2'\nstation_robots = ['turret']");
    [&porch, &crypt].into_iter().for_each(|server| server.comes_to("running"));
    porch.post("/robot", gimbal(json!({"id": "rig"}))).ok();
    eventually("both have it", || crypt.get("/robot/rig").code == 200);
    eventually("the crypt knows the porch", || crypt.get("/station").ok()["count"] == 2);

    for (name, angle) in [("mount", 1), ("head", 2), ("head", 3)] {
        crypt.post("/robot", gimbal(json!({"id": "rig", "name": name}))).ok();
        eventually("the porch has the name", || porch.get("/robot/rig").ok()["name"] == name);
        let turn = json!({"angles": [angle, 0], "wait": true});
        porch.post("/robot/rig/move_j", turn.clone()).ok();
        crypt.post("/robot/rig/move_j", turn).refused(421, "elsewhere", "porch");
    }
    assert_eq!(porch.get("/problem").ok()["count"], 0);

    crypt.post("/robot", gimbal(json!({"id": "rig", "name": "turret"}))).ok();
    let turn = || crypt.post("/robot/turret/move_j", json!({"angles": [5, 0], "wait": true}));
    turn().refused(409, "stopped", "taken over");
    crypt.post("/robot/turret/reset", json!({})).ok();
    turn().ok();
    eventually("the porch says so", || porch.get("/problem").text().contains("does not run the robot"));
    porch.post("/robot/rig/move_j", json!({"angles": [0, 0]})).refused(421, "elsewhere", "crypt");
    eventually("the crypt has no problem", || crypt.get("/problem").ok()["count"] == 0);
}
