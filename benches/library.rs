//! Measures how a large library changes the time to the first packet, the memory in use, and the cost of everyday work.
//!
//!     cargo bench --bench library
#![allow(clippy::unwrap_used)]

use std::time::{Duration, Instant, SystemTime};

use menagerie_harness::*;
use nix::sys::signal::SIGTERM;

const ROUNDS: usize = 3;
const FIRINGS: u32 = 500;

fn main() {
    start_up();
    overlapping_creatures();
    many_animations();
}

fn timed(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// Measures the two in turns, so that a slow spell of the machine falls on both.
fn compare(mut measure: impl FnMut(bool) -> Duration) -> (Duration, Duration, f64) {
    let (first, second) = (0..ROUNDS).map(|_| (measure(false), measure(true))).unzip();
    let [first, second] = [first, second].map(median);
    (first, second, second.div_duration_f64(first))
}

fn overlapping_creatures() {
    let valves =
        json!([{"name": "neck", "slot": 0, "safe": 128}, {"name": "valve", "slot": 1, "step": true}]);
    for (sort, changes) in [("servos", json!({})), ("valves", json!({"inputs": valves}))] {
        let (few, many, ratio) = compare(|is_many| {
            let server = Server::start();
            timed(|| {
                for index in 0..if is_many { 3000 } else { 300 } {
                    server.post("/creature", creature(&format!("owl {index}"), 1, changes.clone())).ok();
                }
            })
        });
        println!(
            "300 overlapping creatures with {sort} are stored in {few:.1?}, 3,000 in {many:.1?}: {ratio:.1} times \
             (target 10)"
        );
    }
}

fn many_animations() {
    let owl = |channel| creature("owl", channel, json!({}));
    let server = Server::with([owl(1)]);
    let folder = server.setup.path("show");
    std::fs::create_dir(&folder).unwrap();
    let run = |server: &Server, command: &str, path: &std::path::Path| {
        timed(|| assert!(server.run(&[command, path.to_str().unwrap()]).status.success()))
    };
    server
        .post("/trigger", json!({"name": "door", "while_busy": "restart", "do": [{"play": "clip 5"}]}))
        .ok();
    let [few, many] = [0..1000, 1000..10_000].map(|added| {
        for index in added {
            let mut clip = animation(&format!("clip {index}"), &[("owl", ramp(0..250))]);
            // A track that has its creature's id would not have to follow a rename.
            clip["tracks"][0]["creature_id"] = "owl".into();
            std::fs::write(folder.join(format!("{index}.json")), clip.to_string()).unwrap();
        }
        run(&server, "import", &folder);
        // The review of the problems must not count.
        server.get("/problem").ok();
        let before = meter::cpu_time(server.process.0.id());
        (0..FIRINGS).for_each(|_| assert_eq!(server.fire("door"), Value::Null));
        (meter::cpu_time(server.process.0.id()) - before) / FIRINGS
    });
    let ratio = many.div_duration_f64(few);
    println!(
        "a firing takes {few:.2?} with 1,000 animations, {many:.2?} with 10,000: {ratio:.1} times (target 1)"
    );

    let backup = server.setup.path("show.tar");
    run(&server, "backup", &backup);
    let moved = |index: u16| owl(index + 2);
    let renamed = |index: u16| merged(owl(1), json!({"name": format!("owl {index}")}));
    for (sort, edit) in [("edits", &moved as &dyn Fn(u16) -> Value), ("renames", &renamed)] {
        let times =
            Vec::from_iter((0..20).map(|index| timed(|| drop(server.post("/creature", edit(index)).ok()))));
        let slowest = *times.iter().max().unwrap();
        println!(
            "20 {sort} of their creature take {:.1?} each, and the slowest {slowest:.1?} (target 100 ms)",
            median(times)
        );
    }

    let (restore, import, ratio) = compare(|imports| {
        let (command, path) = if imports { ("import", &folder) } else { ("restore", &backup) };
        run(&Server::with([owl(1)]), command, path)
    });
    println!(
        "10,000 files are imported in {import:.1?}, and restored in {restore:.1?}: {ratio:.1} times (target 2)"
    );
}

fn start_up() {
    let inputs: Vec<_> = (0..8).map(|slot| json!({"name": format!("joint {slot}"), "slot": slot})).collect();
    let mut server = Server::with(
        [("owl", 1), ("bat", 9)].map(|(name, channel)| creature(name, channel, json!({"inputs": inputs}))),
    );
    // Half a minute for two creatures.
    let frames: Vec<_> = (0..1500_u32).map(|frame| base64([frame as u8; 8])).collect();
    let clip = animation("TITLE", &[("owl", frames.clone()), ("bat", frames)]).to_string();
    for stored in [0..10, 10..10_000] {
        for index in stored.clone() {
            assert_eq!(
                server.send("POST", "/animation", clip.replace("TITLE", &format!("clip {index}"))).code,
                200
            );
        }
        let (mut delays, mut sizes) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            let (cid, setup) = (server.cid(), server.end(SIGTERM));
            let wire = Wire::multicast(1, std::net::Ipv4Addr::LOCALHOST, Some(cid));
            let started = SystemTime::UNIX_EPOCH.elapsed().unwrap();
            server = setup.start();
            delays.push(wire.next().time - started);
            server.post("/animation/play", json!({"animation_id": "clip 5"})).ok();
            wire.shows(1, &[100]);
            sizes.push(meter::peak_resident_mb(server.process.0.id()));
        }
        sizes.sort_by(f64::total_cmp);
        let database = std::fs::metadata(server.setup.path("data/menagerie.db")).map_or(0, |file| file.len());
        println!(
            "{} animations, {} MB stored: first packet after {:.0?}, {:.1} MB in memory while one plays",
            stored.end,
            database / 1_000_000,
            median(delays),
            sizes[ROUNDS / 2]
        );
    }
}
