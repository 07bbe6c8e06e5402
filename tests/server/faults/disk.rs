//! The data folder on a disk that fills up.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::Command;

use menagerie_harness::*;
use nix::sys::signal::SIGKILL;

use super::setup;
use super::witness::Witness;

struct SmallDisk(PathBuf);

impl SmallDisk {
    fn under(setup: &Setup) -> Self {
        let path = setup.path("data");
        fs::create_dir(&path).unwrap();
        let mounted =
            Command::new("mount").args(["-t", "tmpfs", "-o", "size=4m", "small"]).arg(&path).status();
        assert!(mounted.unwrap().success());
        Self(path)
    }

    fn fill(&self) {
        let mut ballast = File::create(self.0.join("ballast")).unwrap();
        let filled = io::copy(&mut io::Read::take(io::repeat(1), 8 << 20), &mut ballast);
        assert_eq!(filled.unwrap_err().kind(), ErrorKind::StorageFull);
    }

    fn free(&self) {
        fs::remove_file(self.0.join("ballast")).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

fn on_a_small_disk() -> (Server, SmallDisk) {
    let setup = setup("");
    let disk = SmallDisk::under(&setup);
    let server = setup.start();
    server.post("/creature", creature("owl", 1, json!({}))).ok();
    (server, disk)
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated"]
fn writes_are_refused_whole_and_succeed_when_there_is_room() {
    let (server, disk) = on_a_small_disk();
    let clip = |value| animation("clip", &[("owl", vec![base64([value; 200]); 500])]);
    let sound = |hz| wav(8000, 1, 1.0, |time, _| tone(hz, time));
    let holds = |server: &Server, value, hz| {
        assert_eq!(
            server.get("/animation/clip").ok()["tracks"][0]["frames"],
            clip(value)["tracks"][0]["frames"]
        );
        assert!(server.get("/sound/hoot.wav").bytes == sound(hz));
    };
    server.post("/animation", clip(1)).ok();
    server.upload("hoot.wav", &sound(100.0)).ok();
    let witness = Witness::of(&server);

    disk.fill();
    server.post("/animation", clip(2)).refused(503, "database_unavailable", "full");
    server.upload("hoot.wav", &sound(200.0)).refused(500, "internal", "No space left");
    holds(&server, 1, 100.0);
    server.post("/animation/play", json!({"animation_id": "clip"})).ok();
    server.wire(1).shows(1, &[1]);

    disk.free();
    server.post("/animation", clip(3)).ok();
    server.upload("hoot.wav", &sound(300.0)).ok();
    witness.noticed_nothing();

    disk.fill();
    holds(&server.end(SIGKILL).start(), 3, 300.0);
}

#[test]
#[ignore = "needs scripts/isolated"]
fn a_stop_acts_at_once_and_is_saved_when_there_is_room() {
    let (server, disk) = on_a_small_disk();
    // From now on the poses give no reason to save.
    eventually("the poses are saved", || disk.0.join("poses.json").exists());
    server.wire(1).take(175);

    disk.fill();
    server.post("/stop", json!({})).refused(
        500,
        "internal",
        "the stop is latched, but a restart would forget",
    );
    assert_eq!(server.status()["stopped"], true);

    disk.free();
    eventually("the stop is saved", || {
        fs::read_to_string(disk.0.join("stop.json")).unwrap().contains("true")
    });
    assert_eq!(server.end(SIGKILL).start().status()["stopped"], true);
}
