//! What is particular to the PAROL6.

use std::net::SocketAddrV4;

use menagerie_harness::*;

use super::rig::{Rig, degrees};
use super::simulators::{Parol6, STANDBY, Simulator};

const CLEAR_LATCH: u64 = 16;
const HOME: u64 = 25;

fn unhomed(simulator: Parol6) -> Rig<Parol6> {
    simulator.state().homed = false;
    let rig = Rig::new(simulator);
    rig.becomes("connected", true);
    rig.says("problem", "home it");
    rig
}

#[apply(stall_aware)]
#[test]
fn nothing_plays_until_it_is_homed_and_homing_clears_the_controllers_latch() {
    for simulator in [Parol6::start(), Parol6::without_status()] {
        simulator.state().latched = true;
        let rig = unhomed(simulator);
        rig.refuses_to_play("not_homed");
        rig.server.post("/robot/arm/home", json!({})).ok();
        assert_eq!((rig.simulator.angles(), &rig.runtime()["homed"]), (STANDBY, &json!(true)));
        assert_eq!(rig.simulator.state().commands, [CLEAR_LATCH, HOME]);
        rig.moves_without_a_step();
    }
}

#[apply(stall_aware)]
#[test]
fn a_stop_or_an_error_ends_the_homing() {
    let interruptions: [fn(&Rig<Parol6>); 2] = [
        |rig| drop(rig.server.post("/stop", json!({"robot_id": "arm"})).ok()),
        |rig| rig.simulator.state().error = Some(30),
    ];
    for interrupt in interruptions {
        let rig = unhomed(Parol6::start());
        rig.simulator.state().homing_cycles = u32::MAX;
        std::thread::scope(|scope| {
            let homing = scope.spawn(|| rig.server.post("/robot/arm/home", json!({})));
            eventually("it is homing", || rig.simulator.state().homing.is_some());
            interrupt(&rig);
            assert_eq!(homing.join().unwrap().code, 409);
        });
        eventually("the search has ended", || rig.simulator.state().homing.is_none());
        assert_eq!(rig.runtime()["homed"], false);
    }
}

#[apply(stall_aware)]
#[test]
fn a_stop_is_sent_until_it_is_acknowledged_and_a_reset_clears_the_controllers_latch() {
    let rig = Rig::ready(Parol6::start());
    rig.swing();
    rig.simulator.state().stops_to_lose = 3;
    rig.server.post("/stop", json!({"robot_id": "arm"})).ok();
    eventually("the stop gets through", || !rig.simulator.state().is_streaming());
    rig.simulator.state().latched = true;
    rig.is_sent_no_motion();
    assert!(rig.simulator.state().latched);
    rig.reset();
    rig.moves_without_a_step();
}

#[apply(stall_aware)]
#[test]
fn a_standing_error_latches_once() {
    for simulator in [Parol6::start(), Parol6::without_status()] {
        simulator.state().error = Some(54);
        let rig = Rig::new(simulator);
        rig.latches("collision");
        rig.reset();
        rig.moves_without_a_step();
    }
}

#[apply(stall_aware)]
#[test]
fn losing_the_homing_or_the_status_latches() {
    let rig = Rig::ready(Parol6::start());
    rig.swing();
    rig.simulator.state().homed = false;
    rig.latches("lost its homing");
    rig.reset();
    rig.simulator.state().sends_status = false;
    rig.latches("link was lost");
}

#[apply(stall_aware)]
#[test]
#[cfg(target_os = "linux")]
fn two_robots_share_a_status_port_and_each_hears_only_its_own() {
    for address in [[239, 255, 0, 101], [127, 0, 0, 1]] {
        let status = SocketAddrV4::new(address.into(), Parol6::free_port());
        let [first, second] = [2, 3].map(|host| Parol6::at([127, 0, 0, host].into(), status));
        second.push_to(STANDBY);
        let rig = Rig::new(first);
        rig.server.post("/robot", json!({"name": "other", "model": "parol6", "base": [2000, 0, 0, 0, 0, 0], "link": second.link()})).ok();
        let other = || rig.server.get("/robot/other").ok()["runtime"].take();
        // Only the status says that they are homed.
        eventually("both are ready", || other()["ready"] == true && rig.runtime()["ready"] == true);
        rig.moves_without_a_step();
        assert_eq!(degrees(&other()["measured"]), Some(STANDBY));
    }
}
