//! Measures how a large library changes the time to the first packet, and the memory in use.
//!
//!     cargo bench --bench library
#![allow(clippy::unwrap_used)]

use std::time::SystemTime;

use menagerie_harness::*;
use nix::sys::signal::SIGTERM;

const ROUNDS: usize = 3;

fn main() {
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
        delays.sort();
        sizes.sort_by(f64::total_cmp);
        let database = std::fs::metadata(server.setup.path("data/menagerie.db")).map_or(0, |file| file.len());
        println!(
            "{} animations, {} MB stored: first packet after {:.0?}, {:.1} MB in memory while one plays",
            stored.end,
            database / 1_000_000,
            delays[ROUNDS / 2],
            sizes[ROUNDS / 2]
        );
    }
}
