//! Someone else's RTDE client reads from our simulator, so that our reading of the protocol is not the only one.

use std::process::Command;

use menagerie_harness::*;

use super::rig::{Rig, degrees, distance};
use super::simulators::{Simulator, Ur};
use crate::isolated::ensure_isolation;

fn read_with_ur_rtde() -> Value {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/read_rtde.py");
    let output = Command::new("python3").args([script, "127.0.0.1"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_str(str::from_utf8(&output.stdout).unwrap().lines().last().unwrap()).unwrap()
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated and PyPI's ur_rtde"]
fn ur_rtde_reads_what_the_server_reads() {
    ensure_isolation();
    let rig = Rig::ready(Ur::on_ports(30004, 30002));
    rig.moves_without_a_step();
    rig.let_ticks_pass(10);
    let modes = |read: &Value| json!([read["robot_mode"], read["safety_mode"], read["runtime_state"]]);
    let read = read_with_ur_rtde();
    let angles = degrees(&read["degrees"]).unwrap();
    assert!(distance(angles, rig.simulator.angles()) < 1e-9);
    assert!(distance(angles, degrees(&rig.runtime()["measured"]).unwrap()) < 1e-6);
    assert_eq!(modes(&read), json!([7, 1, 2]));

    rig.simulator.press_emergency_stop(true);
    rig.latches("emergency stop");
    assert_eq!(modes(&read_with_ur_rtde()), json!([3, 7, 1]));
}
