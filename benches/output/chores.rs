//! Uploads, bakes and planning, each by a client that never pauses.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use menagerie_harness::*;

use crate::loads::{JOINTS, store_creature};

/// Ten minutes for eight creatures, which are not among those that perform.
fn long_animation(server: &Server, title: &str) -> String {
    let frames: Vec<_> = (0..30_000_u32).map(|frame| base64([frame as u8; JOINTS as usize])).collect();
    let names: Vec<_> = (0..8).map(|place| store_creature(server, 4, 10 + place)).collect();
    animation(title, &Vec::from_iter(names.iter().map(|name| (name.as_str(), frames.clone())))).to_string()
}

pub fn beside<T>(server: &Server, show: impl FnOnce() -> T) -> T {
    let (upload, sound) =
        (long_animation(server, "uploaded"), wav(48_000, 2, 30.0, |time, _| tone(440.0, time)));
    server.send("POST", "/animation", long_animation(server, "baked")).ok();
    server.post("/robot", json!({"name": "arm", "model": "ur5e", "link": {"kind": "sim"}})).ok();
    let line = json!({"pose": [0, 0, -300, 0, 0, 0], "rel": true, "dry_run": true});
    let chores: [&(dyn Fn() + Sync); 4] = [
        &|| assert_eq!(server.send("POST", "/animation", &upload).code, 200),
        &|| drop(server.upload("long.wav", &sound).ok()),
        &|| {
            let timeline = server.post("/animation/baked/bake", json!({"max_duration": 900})).ok();
            server.delete(&format!("/timeline/{}", timeline["id"].as_str().unwrap())).ok();
        },
        &|| drop(server.post("/robot/arm/move_l", line.clone()).ok()),
    ];
    let is_over = &AtomicBool::new(false);
    std::thread::scope(|scope| {
        for chore in chores {
            scope.spawn(move || {
                while !is_over.load(SeqCst) {
                    chore();
                }
            });
        }
        let outcome = show();
        is_over.store(true, SeqCst);
        outcome
    })
}
