//! A mixed load for a long time: every answer is right, the beat holds, and nothing grows.

use std::time::{Duration, Instant};

use menagerie_harness::*;

use super::witness::Witness;
use super::{setup, short_or_long};

/// Enough that a descriptor or a thread lost in each would show.
const FEWEST_ROUNDS: usize = 32;

/// It leaves the library as large as it found it, and uses new names so that what is kept by name shows.
fn one_round(server: &Server, round: usize, sound: &[u8]) {
    let (name, mark) = (format!("guest{round}"), (round % 100) as u8);
    server.post("/creature", creature(&name, 5, json!({}))).ok();
    server.upload(&format!("{name}.wav"), sound).ok();
    let mut clip = animation(&name, &[(&name, ramp([mark; 1000]))]);
    clip["metadata"]["sound_file"] = json!(format!("{name}.wav"));
    let (wire, session) = (server.wire(1), server.play(clip, json!({"loop": true})));

    let mut console = server.console();
    console.command("subscribe", json!({"universes": [1], "robots": true, "playbacks": true}));
    console.say("{nonsense");
    console.hears("live-universe", "");
    let puppeteer = console.hold("owl", &[mark + 100]);
    server.post("/robot/gimbal/move_j", json!({"angles": [round % 2, 0]})).ok();
    wire.until(|packet| (packet.slots[1], packet.slots[5]) == (mark + 100, mark));
    drop(puppeteer);

    assert!(server.post("/trigger/bell/fire", json!({})).code < 500);
    let timeline = server.post("/animation/nod/bake", json!({})).ok();
    server.delete(&format!("/timeline/{}", timeline["id"].as_str().unwrap())).ok();
    server.send("POST", "/creature", "[").refused(400, "invalid", "JSON");
    server.post("/stop", json!({"creature_id": "owl"})).ok();
    server.post("/stop/reset", json!({"creature_id": "owl"})).ok();
    assert_eq!(server.status()["database"]["available"], true);
    assert_eq!(server.metric("sacn_send_errors_total"), 0.0);

    server.delete(&format!("/playback/{session}")).ok();
    for route in [format!("/animation/{name}"), format!("/sound/{name}.wav"), format!("/creature/{name}")] {
        server.delete(&route).ok();
    }
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated"]
fn nothing_is_missed_and_nothing_grows() {
    let server = setup("").start();
    server.post("/creature", creature("owl", 1, json!({}))).ok();
    server.post("/creature", creature("bat", 3, json!({}))).ok();
    server.post("/robot", gimbal(json!({}))).ok();
    server.post("/animation", animation("nod", &[("bat", ramp(0..25))])).ok();
    server.post("/trigger", json!({"name": "bell", "do": [{"play": "nod"}]})).ok();
    server.post("/playlist", json!({"name": "list", "items": [{"animation_id": "nod"}]})).ok();
    server.post("/playlist/start", json!({"playlist_id": "list"})).ok();
    let (witness, sound) = (Witness::of(&server), wav(8000, 1, 1.0, |time, _| tone(300.0, time)));

    let (end, mut samples) = (Instant::now() + Duration::from_secs(short_or_long(0, 1800)), Vec::new());
    while samples.len() < FEWEST_ROUNDS || Instant::now() < end {
        one_round(&server, samples.len(), &sound);
        samples.push([server.heap_kib(), server.descriptors(), server.threads()]);
    }
    witness.noticed_nothing();
    let status = server.status();
    println!("{} rounds, {} ticks, {} missed", samples.len(), status["ticks"], status["missed_ticks"]);

    // The first quarter fills caches and pools. The least of a quarter leaves out what was only passing.
    let quarter = samples.len() / 4;
    for (gauge, (name, slack)) in [("KiB", 2048), ("descriptors", 8), ("threads", 8)].into_iter().enumerate()
    {
        let least =
            |from: usize| samples[from..from + quarter].iter().map(|sample| sample[gauge]).min().unwrap();
        let (early, late) = (least(quarter), least(3 * quarter));
        println!("{name}: {early}, then {late}");
        assert!(late <= early + slack, "{name} grew from {early} to {late}");
    }
    assert!(!server.log().contains("ERROR"), "{}", server.log());
}
