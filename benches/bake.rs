//! Measures how fast the release binary bakes: `menagerie bake`, from its start to its exit.
//!
//!     cargo bench --bench bake
#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::time::Instant;

use menagerie_harness::{Value, base64, json, menagerie};

const ROUNDS: usize = 5;
const CREATURES: usize = 8;
const JOINTS: usize = 8;

fn main() {
    let cell = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/cell");
    assert_eq!(
        bake("The cell", &cell, &["cycle", "--max-duration", "4000"])["hash"],
        "e6d67467e454f96949be1e8884ee7d0a"
    );

    let folder = tempfile::tempdir().unwrap();
    let show = folder.path();
    add_creatures(show);
    for seconds in [3600, 36_000] {
        measure(show, &[], seconds);
    }
    let arms = [("left", -700), ("right", 700)].map(|(name, y)| add_arm(show, name, y));
    for seconds in [120, 600, 3600] {
        measure(show, &arms, seconds);
    }
}

fn save(show: &Path, name: &str, document: &Value) {
    std::fs::write(show.join(format!("{name}.json")), document.to_string()).unwrap();
}

/// The sequence `chorus` plays ten seconds over and over, in which every joint moves nearly all the time.
fn add_creatures(show: &Path) {
    let mut tracks = Vec::new();
    for index in 0..CREATURES {
        let name = format!("creature-{index}");
        let input =
            |slot| json!({"name": format!("joint {slot}"), "slot": slot, "width": 1, "max_speed": 500});
        let (inputs, channel) = (Vec::from_iter((0..JOINTS).map(input)), 1 + index * JOINTS);
        save(
            show,
            &name,
            &json!({"id": name, "name": name, "universe": 1, "channel_offset": channel, "inputs": inputs}),
        );
        let level = |frame: usize, slot: usize| {
            (128.0 + 100.0 * (frame as f64 / 16.0 + (index + slot) as f64).sin()) as u8
        };
        let frames = (0..500).map(|frame| base64(Vec::from_iter((0..JOINTS).map(|slot| level(frame, slot)))));
        tracks.push(json!({"creature_id": name, "frames": Vec::from_iter(frames)}));
    }
    save(
        show,
        "song",
        &json!({"metadata": {"title": "song", "milliseconds_per_frame": 20}, "tracks": tracks}),
    );
    add_loop(show, "chorus", &[json!({"play": "song"})]);
}

/// Adds an arm, and a sequence of its name which never lets it rest.
fn add_arm(show: &Path, name: &'static str, y: i32) -> &'static str {
    save(
        show,
        name,
        &json!({"name": name, "model": "ur5e", "base": [0, y, 0, 0, 0, 0], "link": {"kind": "sim"}}),
    );
    let swing = |angles: [i32; 6]| json!({"move_j": {"robot": name, "angles": angles, "speed": 0.3}});
    let line = json!({"move_l": {"robot": name, "pose": [0, 0, -200, 0, 0, 0], "rel": true, "speed": 0.3}});
    add_loop(show, name, &[swing([0, -90, 90, -90, -90, 0]), line, swing([30, -70, 60, -60, -45, 90])]);
    name
}

fn add_loop(show: &Path, name: &str, actions: &[Value]) {
    let steps = actions
        .iter()
        .enumerate()
        .map(|(index, action)| json!({"name": format!("step {index}"), "do": [action]}));
    save(
        show,
        &format!("{name}-sequence"),
        &json!({"name": name, "repeat": true, "steps": Vec::from_iter(steps)}),
    );
}

fn measure(show: &Path, arms: &[&str], seconds: u32) {
    let length = seconds.to_string();
    let mut arguments = vec!["chorus", "--max-duration", &length];
    arguments.extend(arms.iter().flat_map(|arm| ["--with", arm]));
    let timeline = bake(&format!("{CREATURES} creatures, {} arms", arms.len()), show, &arguments);
    assert_eq!(timeline["duration"], f64::from(seconds));
}

/// Prints the median time, and gives the timeline's summary.
fn bake(label: &str, show: &Path, arguments: &[&str]) -> Value {
    let (mut times, mut timeline) = (Vec::new(), Value::Null);
    for _ in 0..ROUNDS {
        let started = Instant::now();
        let output = menagerie().args(["bake", "--json"]).arg(show).args(arguments).output().unwrap();
        times.push(started.elapsed().as_secs_f64());
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        timeline = serde_json::from_slice::<Value>(&output.stdout).unwrap()["timelines"][0].take();
    }
    times.sort_by(f64::total_cmp);
    let (median, seconds) = (times[ROUNDS / 2], timeline["duration"].as_f64().unwrap());
    println!("{label}, {seconds} s: {median:.3} s, {:.0} times real time", seconds / median);
    timeline
}
