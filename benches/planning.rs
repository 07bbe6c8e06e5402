//! Measures planning in the release binary, and time-optimal timing beside PyPI's `toppra`.
//!
//!     pip install toppra && cargo bench --bench planning
#![allow(clippy::unwrap_used)]

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use menagerie_harness::{Server, Value, json, merged, numbers};
use menagerie_motion::toppra::{self, Bound, Constraints, Grid};

const ROUNDS: usize = 51;
const CELLS: usize = 1000;
const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn main() {
    if std::env::var_os("ISOLATED").is_none() {
        panic!(
            "{}",
            Command::new(format!("{ROOT}/scripts/isolated")).arg(std::env::current_exe().unwrap()).exec()
        );
    }
    moves();
    timing();
}

fn median(measure: impl FnMut(usize) -> f64) -> f64 {
    let mut all: Vec<_> = (0..ROUNDS).map(measure).collect();
    all.sort_by(f64::total_cmp);
    all[ROUNDS / 2]
}

fn moves() {
    let server = Server::start();
    server
        .post(
            "/obstacle",
            json!({"name": "floor", "pose": [0, 0, -50, 0, 0, 0], "shape": {"box": [4000, 4000, 100]}}),
        )
        .ok();
    server
        .post(
            "/obstacle",
            json!({"name": "post", "pose": [0, -300, 200, 0, 0, 0], "shape": {"capsule": [40, 400]}}),
        )
        .ok();
    let line = json!({"pose": [300, 0, 0, 0, 0, 0], "rel": true});
    for (model, home, angles) in [
        ("ur5e", [0, -90, 90, -90, -90, 0], [-90, -60, 60, -45, -45, 90]),
        ("parol6", [120, -75, 175, 0, -40, 180], [0, -70, 200, 45, 30, 90]),
    ] {
        server.post("/robot", json!({"name": "arm", "model": model, "link": {"kind": "sim"}})).ok();
        let line =
            if model == "ur5e" { json!({"pose": [0, 300, 0, 0, 0, 0], "rel": true}) } else { line.clone() };
        let plan = |kind: &str, arguments: &Value| {
            let request = merged(arguments.clone(), json!({"dry_run": true, "from": home}));
            server.post(&format!("/robot/arm/{kind}"), request).ok()["planning_ms"].as_f64().unwrap()
        };
        let (joint, straight) =
            (median(|_| plan("move_j", &json!({"angles": angles}))), median(|_| plan("move_l", &line)));
        println!("{model}: move_j {joint:.3} ms, 300 mm move_l {straight:.2} ms");
    }
    [0, 2, 0, 2].into_iter().for_each(|clients| ticks_beside_planning(&server, clients));
}

/// Each client plans long splines without a pause.
fn ticks_beside_planning(server: &Server, clients: usize) {
    let waypoints: Vec<_> = (1..200)
        .map(|step| f64::from(step) / 2.0)
        .map(|turn| [40.0 * turn.sin(), 0.0, 40.0 * (turn.cos() - 1.0), 0.0, 0.0, 0.0])
        .collect();
    let request =
        json!({"waypoints": waypoints, "rel": true, "dry_run": true, "from": [90, -90, 175, 0, -40, 180]});
    let (is_over, late) = (AtomicBool::new(false), || {
        ["+Inf", "0.001"]
            .map(|bound| server.metric(&format!("tick_lateness_seconds_bucket{{le=\"{bound}\"}}")))
    });
    let (before, missed) = (late(), server.status()["missed_ticks"].as_u64().unwrap());
    std::thread::scope(|scope| {
        for _ in 0..clients {
            scope.spawn(|| {
                while !is_over.load(Relaxed) {
                    server.post("/robot/arm/move_s", request.clone()).ok();
                }
            });
        }
        std::thread::sleep(Duration::from_secs(20));
        is_over.store(true, Relaxed);
    });
    let ([all, prompt], missed) = (late(), server.status()["missed_ticks"].as_u64().unwrap() - missed);
    println!(
        "{clients} clients planning flat out: {} ticks, {} over 1 ms late, {missed} missed",
        all - before[0],
        all - before[0] - (prompt - before[1])
    );
}

/// Each joint's first and second derivatives at each grid point, and its limits.
struct Sampled(Vec<Vec<[f64; 2]>>, Vec<f64>, Vec<f64>);

impl Grid for Sampled {
    fn cells(&self) -> usize {
        CELLS
    }

    fn length(&self, _: usize) -> f64 {
        1.0 / CELLS as f64
    }

    fn constraints(&self, point: usize, constraints: &mut Constraints) {
        constraints.clear();
        for (joint, &[slope, bend]) in self.0[point].iter().enumerate() {
            constraints.limit_speed(slope, self.1[joint]);
            constraints.bounds.push(Bound { slope, bend, across: 0.0, most: self.2[joint] });
        }
    }
}

fn seconds_along(knots: &[f64], cubics: &[Vec<[f64; 4]>], speeds: Vec<f64>, accels: Vec<f64>) -> f64 {
    let point = |index: usize| {
        let place = index as f64 / CELLS as f64;
        let piece = knots.partition_point(|knot| *knot <= place).min(knots.len() - 1) - 1;
        let on = place - knots[piece];
        cubics[piece]
            .iter()
            .map(|[a, b, c, _]| [(3.0 * a * on + 2.0 * b) * on + c, 6.0 * a * on + 2.0 * b])
            .collect()
    };
    let grid = Sampled((0..=CELLS).map(point).collect(), speeds, accels);
    let rates_sq = toppra::fastest(&grid, &toppra::reach(&grid, 0.0), 0.0);
    rates_sq.windows(2).map(|ends| toppra::seconds_across(grid.length(0), [ends[0], ends[1]])).sum()
}

fn timing() {
    let vectors = format!("{ROOT}/tests/vectors/toppra_paths.json");
    let peer =
        Command::new("python3").args([&format!("{ROOT}/scripts/time_toppra.py"), &vectors]).output().unwrap();
    assert!(peer.status.success(), "{}", String::from_utf8_lossy(&peer.stderr));
    let theirs: Vec<[f64; 2]> = serde_json::from_slice(&peer.stdout).unwrap();
    let file: Value = serde_json::from_slice(&std::fs::read(vectors).unwrap()).unwrap();
    for (case, [their_ms, their_seconds]) in file["cases"].as_array().unwrap().iter().zip(theirs) {
        let (knots, cubics) = (
            numbers(&case["knots"]),
            serde_json::from_value::<Vec<_>>(case["coefficients"].clone()).unwrap(),
        );
        let mut seconds = 0.0;
        let our_ms = median(|_| {
            let started = Instant::now();
            seconds = seconds_along(&knots, &cubics, numbers(&case["vmax"]), numbers(&case["amax"]));
            started.elapsed().as_secs_f64() * 1000.0
        });
        let (name, ratio) = (&case["name"], their_ms / our_ms);
        println!(
            "{name}: {our_ms:.3} ms against {their_ms:.1}, {ratio:.0} times as fast; {seconds:.5} s against {their_seconds:.5}"
        );
    }
}
