//! sACN on the wire. The faults are those that users of other senders report; `isolated` has the rest.

use std::net::UdpSocket;
use std::time::Duration;

use menagerie_harness::*;
use nix::sys::signal::{SIGCONT, SIGSTOP, SIGTERM};
use sacn::packet::{AcnRootLayerProtocol, E131RootLayerData};

fn with_owl(settings: &str) -> Server {
    let server = Setup::new(settings).start();
    server.post("/creature", creature("owl", 1, json!({}))).ok();
    server
}

fn assert_consecutive(packets: &[Packet]) {
    assert!(
        packets.windows(2).all(|pair| pair[1].sequence == pair[0].sequence.wrapping_add(1)),
        "{packets:?}"
    );
}

#[test]
fn start_up_says_that_it_sends_on_loopback_and_how_to_change_that() {
    let greeting = Server::start().greeting();
    assert!(greeting.contains("on loopback") && greeting.contains("--sacn-interface"), "{greeting}");
}

#[test]
fn fault_1_a_missing_interface_is_reported_and_never_replaced_by_another() {
    let server = with_owl("sacn_interface = 'no-such-port'");
    assert!(server.greeting().contains("there is no interface \"no-such-port\""), "{}", server.greeting());
    assert!(server.wire(1).is_silent());
    assert_eq!(server.status()["sacn"]["packets_sent"], 0);
}

#[test]
fn faults_4_and_10_a_unicast_target_is_sent_in_addition_also_after_it_was_off() {
    let address = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let server = with_owl(&format!("sacn_unicast = {{ 1 = ['{address}'] }}"));
    server.post("/creature", creature("bat", 1, json!({"universe": 2}))).ok();
    server.wire(1).take(5);
    let packets = Wire::on(UdpSocket::bind(address).unwrap(), None).take(5);
    assert_consecutive(&packets);
    assert!(packets.iter().all(|packet| packet.universe == 1 && packet.slots[1] == 128));
}

#[test]
fn faults_5_and_7_still_data_is_sent_on_every_tick_with_rising_numbers() {
    let server = with_owl("sacn_priority = 0\nsacn_source_name = 'Krähe'");
    let packets = server.wire(1).take(30);
    assert_consecutive(&packets);
    assert_eq!((packets[0].priority, packets[0].source_name.as_str()), (0, "Krähe"));
}

#[test]
fn fault_6_each_installation_has_its_own_lasting_cid() {
    let (first, second) = (with_owl(""), Server::start());
    let (cid, wire) = (first.cid(), first.wire(1));
    assert_ne!(cid, second.cid());
    let restarted = first.end(SIGTERM).start();
    wire.until(|packet| packet.terminated);
    wire.until(|packet| !packet.terminated);
    assert_eq!(restarted.status()["sacn"]["cid"], cid);
}

#[track_caller]
fn assert_terminates_holding(wire: &Wire, value: u8) {
    let last_three = [vec![wire.until(|packet| packet.terminated)], wire.take(2)].concat();
    assert_consecutive(&last_three);
    assert!(last_three.iter().all(|packet| packet.terminated && packet.slots[1] == value));
    assert!(wire.is_silent());
}

#[test]
fn fault_8_a_deleted_universe_and_a_shutdown_end_with_three_terminated_packets() {
    let server = with_owl("");
    server.play(animation("pose", &[("owl", ramp([77]))]), json!({"universe": 2, "loop": true}));
    let (home, rehearsal) = (server.wire(1), server.wire(2));
    server.delete("/universe/2").ok();
    assert_terminates_holding(&rehearsal, 77);
    server.get("/universe/2").refused(404, "not_found", "not live");
    server.get("/universe/0").refused(400, "invalid", "not a universe");
    server.end(SIGTERM);
    assert_terminates_holding(&home, 128);
}

#[test]
fn fault_9_no_packet_ever_carries_zero_for_a_creature_that_was_not_sent_there() {
    let server = Server::with([
        creature("owl", 1, json!({"universe": null})),
        creature("bat", 3, json!({"universe": null})),
    ]);
    let wire = server.wire(9);
    server.console().stream("owl", 9, &[5, 6]);
    assert_eq!(wire.next().slots[1..5], [5, 6, 128, 128]);
}

#[apply(stall_aware)]
#[test]
fn fault_11_after_a_stall_playback_is_on_time_and_no_packets_are_made_up() {
    let server = with_owl("");
    server.play(animation("clock", &[("owl", ramp(0..=255))]), json!({"loop": true}));
    let wire = server.wire(1);
    let mut packets = wire.take(2);
    server.process.signal(SIGSTOP);
    std::thread::sleep(Duration::from_millis(600));
    server.process.signal(SIGCONT);
    packets.extend(wire.take(25));
    assert_consecutive(&packets);
    assert!(
        packets.windows(2).any(|pair| pair[1].slots[1].wrapping_sub(pair[0].slots[1]) >= 25),
        "{packets:?}"
    );
    assert!(server.metric("ticks_missed_total") >= 25.0);
}

#[apply(stall_aware)]
#[test]
fn fault_11_a_lower_rate_sends_fewer_packets_of_the_same_show() {
    let server = with_owl("sacn_rate = 10");
    server.play(animation("clock", &[("owl", ramp(0..=255))]), json!({"loop": true}));
    let packets = server.wire(1).take(9);
    assert_consecutive(&packets);
    assert!(packets[8].slots[1].wrapping_sub(packets[0].slots[1]) >= 35, "{packets:?}");
}

#[test]
fn fault_12_a_high_universe_reaches_its_own_group_and_is_announced() {
    let server = Server::start();
    let discovery = server.wire(64214);
    server.post("/creature", creature("owl", 511, json!({"universe": 63999}))).ok();
    assert_eq!(server.wire(63999).shows(511, &[128, 128]).universe, 63999);
    let (bytes, _) = discovery.datagram_within(PATIENCE).unwrap();
    let E131RootLayerData::UniverseDiscoveryPacket(list) =
        AcnRootLayerProtocol::parse(&bytes).unwrap().pdu.data
    else {
        panic!("not a discovery packet");
    };
    assert_eq!(*list.data.universes, [63999]);
}

#[test]
fn more_than_4096_universes_can_be_live() {
    let server = with_owl("sacn_rate = 2");
    let mut console = server.console();
    for batch in (1..=4200_u16).collect::<Vec<_>>().chunks(700) {
        batch.iter().for_each(|universe| console.stream("owl", *universe, &[7]));
        eventually("the batch is live", || server.get("/universe").ok()["count"] == batch[699]);
    }
    server.wire(4200).shows(1, &[7]);
}
