//! A real PostgreSQL that stops, freezes and crashes. `storage` only cuts the way to it.

use std::time::Instant;

use menagerie_harness::*;
use nix::sys::signal::{SIGCONT, SIGINT, SIGQUIT, SIGSTOP, SIGTERM};

use super::short_or_long;
use super::witness::Witness;
use crate::isolated::Cluster;

fn goes_on_without_it(server: &Server, mark: u8) {
    let started = Instant::now();
    std::thread::scope(|scope| {
        // More than it has connections.
        for _ in 0..8 {
            scope.spawn(|| {
                server.post("/creature", creature("rat", 5, json!({}))).refused(
                    503,
                    "database_unavailable",
                    "database",
                )
            });
        }
        assert_eq!(server.status()["database"]["available"], false);
        let _owl = server.console().hold("owl", &[mark]);
        server.wire(1).shows(1, &[mark]);
        server.post("/stop", json!({"creature_id": "owl"})).ok();
        server.post("/stop/reset", json!({"creature_id": "owl"})).ok();
    });
    assert!(started.elapsed() < PATIENCE, "the refusals took {:?}", started.elapsed());
}

fn recovers(server: &Server, title: &str) {
    let clip = animation(title, &[("owl", ramp(0..50))]);
    eventually("writes succeed again", || server.post("/animation", clip.clone()).code == 200);
    assert_eq!(server.status()["database"]["available"], true);
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated and PostgreSQL"]
fn stopped_frozen_or_crashed_it_never_touches_the_show() {
    let mut cluster = Cluster::new();
    let server = cluster.setup().start();
    server.post("/creature", creature("owl", 1, json!({}))).ok();
    let (witness, rounds) = (Witness::of(&server), short_or_long(1, 3));
    for round in 0..rounds {
        cluster.stop(SIGINT);
        goes_on_without_it(&server, 1);
        cluster.start();
        recovers(&server, &format!("stopped {round}"));

        cluster.signal_all(SIGSTOP);
        goes_on_without_it(&server, 2);
        cluster.signal_all(SIGCONT);
        recovers(&server, &format!("frozen {round}"));

        cluster.stop(SIGQUIT);
        cluster.start();
        recovers(&server, &format!("crashed {round}"));
    }
    witness.noticed_nothing();

    cluster.signal_all(SIGSTOP);
    let setup = server.end(SIGTERM);
    cluster.signal_all(SIGCONT);
    let server = setup.start();
    assert_eq!(server.get("/animation").ok()["count"], 1 + 3 * rounds);
    server.get("/creature/rat").refused(404, "not_found", "rat");
}
