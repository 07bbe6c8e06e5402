//! The whole process stands still for 5 s.

use std::time::Duration;

use menagerie_harness::*;
use nix::sys::signal::{SIGCONT, SIGSTOP};

use crate::isolated::ensure_isolation;
use crate::links::rig::Rig;
use crate::links::simulators::Ur;

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated"]
fn creatures_ease_back_into_the_show_and_arms_wait_for_a_reset() {
    ensure_isolation();
    let rig = Rig::ready(Ur::start());
    let server = &rig.server;
    server.post("/creature", creature("eased", 1, json!({"universe": 2, "handover_ms": 3000}))).ok();
    server.post("/creature", creature("plain", 3, json!({"universe": 2}))).ok();
    // Up for 5 s, and down for 5 s. The creature without a crossfade shows where the show is.
    let wave = ramp((0..250).chain((0..250).rev()));
    let session =
        server.play(animation("wave", &[("eased", wave.clone()), ("plain", wave)]), json!({"loop": true}));
    rig.swing();
    let wire = server.wire(2);
    let mut packets = vec![wire.until(|packet| packet.slots[1] == packet.slots[3] && packet.slots[3] > 200)];

    server.process.signal(SIGSTOP);
    std::thread::sleep(Duration::from_secs(5));
    server.process.signal(SIGCONT);
    packets.extend(wire.take(250));

    assert!(packets.windows(2).all(|pair| pair[1].sequence == pair[0].sequence.wrapping_add(1)));
    let longest_step = |slot: usize| {
        packets.windows(2).map(|pair| pair[0].slots[slot].abs_diff(pair[1].slots[slot])).max().unwrap()
    };
    assert!(
        longest_step(3) > 100 && longest_step(1) < 25,
        "steps of {} and {}",
        longest_step(3),
        longest_step(1)
    );
    wire.until(|packet| packet.slots[1] == packet.slots[3]);
    assert!(server.metric("ticks_missed_total") >= 240.0, "ticks were made up");

    server.delete(&format!("/playback/{session}")).ok();
    rig.latches("");
    rig.is_sent_no_motion();
    rig.refuses_to_play("stopped");
    rig.becomes("connected", true);
    rig.reset();
    rig.moves_without_a_step();
}
