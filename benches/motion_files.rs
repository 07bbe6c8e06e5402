//! Measures how long the release binary takes to load a motion file, and one with 100 times as many rows.
//!
//!     cargo bench --bench motion_files
#![allow(clippy::unwrap_used)]

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use menagerie_harness::{Setup, eventually, json};

const RELOADS: usize = 11;

fn main() {
    if std::env::var_os("ISOLATED").is_none() {
        let mut isolated = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/isolated"));
        panic!("{}", isolated.arg(std::env::current_exe().unwrap()).exec());
    }
    let [short, long] = [3_029, 302_900].map(median_load_ms);
    println!("Medians of {RELOADS} reloads.\n3,029 rows: {short:.2} ms");
    println!("302,900 rows: {long:.1} ms, {:.0} times as long", long / short);
}

fn median_load_ms(rows: u32) -> f64 {
    let setup = Setup::new("motion_player_enable = true\nmotion_player_path = 'moves'");
    let row = |time: f64| {
        let values: String = (1..=6).map(|axis| format!(" {:.15}", (time / f64::from(axis)).sin())).collect();
        format!("{time}{values}\n")
    };
    let text: String = (0..rows).map(|index| row(f64::from(index) / 100.0)).collect();
    fs::create_dir(setup.path("moves")).unwrap();
    fs::write(setup.path("moves/0_waves.csv"), text).unwrap();
    let server = setup.start();
    let reload = |_| {
        server.patch("/motion-player", json!({"command": 4})).ok();
        eventually("the file is loaded", || {
            let player = server.get("/motion-player").ok();
            player["state"].as_u64().unwrap() < 4 && player["numberOfProfiles"] == 1
        });
        server.get("/motion-player/profile").ok()["load_ms"].as_f64().unwrap()
    };
    let mut times: Vec<_> = (0..RELOADS).map(reload).collect();
    times.sort_by(f64::total_cmp);
    times[RELOADS / 2]
}
