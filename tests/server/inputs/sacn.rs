//! A lighting desk, whose packets the `sacn` crate encodes. Each test has universes of its own.

use std::net::{Ipv4Addr, UdpSocket};

use menagerie_harness::*;
use sacn::packet::*;
use socket2::SockRef;
use uuid::Uuid;

use crate::isolated::ip;

struct Desk {
    socket: UdpSocket,
    cid: Uuid,
    priority: u8,
    is_preview: bool,
    unicast: Option<Ipv4Addr>,
}

impl Desk {
    fn new(priority: u8) -> Self {
        Self::at(Ipv4Addr::LOCALHOST, priority)
    }

    fn at(address: Ipv4Addr, priority: u8) -> Self {
        let socket = UdpSocket::bind((address, 0)).unwrap();
        SockRef::from(&socket).set_multicast_if_v4(&address).unwrap();
        Self { socket, cid: Uuid::new_v4(), priority, is_preview: false, unicast: None }
    }

    /// `values` starts with the start code. With nothing after that, the source terminates.
    fn send(&self, universe: u16, sequence_number: u8, values: &[u8]) {
        let data = E131RootLayerData::DataPacket(DataPacketFramingLayer {
            source_name: "desk".into(),
            priority: self.priority,
            synchronization_address: 0,
            sequence_number,
            preview_data: self.is_preview,
            stream_terminated: values.len() == 1,
            force_synchronization: false,
            universe,
            data: DataPacketDmpLayer { property_values: values.into() },
        });
        let packet =
            AcnRootLayerProtocol { pdu: E131RootLayer { cid: self.cid, data } }.pack_alloc().unwrap();
        let [high, low] = universe.to_be_bytes();
        self.socket
            .send_to(&packet, (self.unicast.unwrap_or(Ipv4Addr::new(239, 255, high, low)), 5568))
            .unwrap();
    }

    /// Brings the first slot up from 0.
    fn cue(&self, universe: u16) {
        self.send(universe, 1, &[0, 0]);
        self.send(universe, 2, &[0, 255]);
    }
}

/// With "cue" on the universe's first slot, and "last" on the next universe.
/// They share a socket, so a cue on that one is heard after everything before it.
fn watching(universe: u16) -> Server {
    let server = Server::start();
    server.watch("cue", universe, 1);
    server.watch("last", universe + 1, 1);
    server.await_joins(2);
    server
}

#[test]
fn only_a_crossing_fires() {
    let (server, desk) = (watching(41_000), Desk::new(100));
    server.add_trigger(
        "down",
        json!({"sacn": {"universe": 41_000, "slot": 1, "threshold": 50, "falling": true}}),
    );
    let packets: [&[u8]; _] =
        [&[0, 255], &[0, 50], &[0, 49], &[0, 50], &[0, 99], &[0, 0], &[0], &[0, 255], &[0, 255]];
    packets.iter().zip(0..).for_each(|(values, sequence)| desk.send(41_000, sequence, values));
    Desk::new(100).cue(41_001);
    server.await_firings(&["down", "cue", "down", "last"]);
}

#[test]
fn fault_13_priorities_previews_and_our_own_packets_are_not_levels() {
    let (server, desk) = (watching(41_010), Desk::new(100));
    desk.send(41_010, 1, &[0, 0]);
    desk.send(41_010, 2, &[0xDD, 100]);
    desk.send(41_010, 3, &[0, 0]);
    Desk { is_preview: true, ..Desk::new(150) }.cue(41_010);
    Desk { cid: server.cid().parse().unwrap(), ..Desk::new(200) }.cue(41_010);
    Desk::new(100).cue(41_011);
    server.await_firings(&["last"]);
}

#[test]
fn fault_14_every_universe_of_many_is_heard_until_its_trigger_is_deleted() {
    let (server, desk, universes) = (Server::start(), Desk::new(100), 41_100..41_145);
    universes.clone().for_each(|universe| server.watch(&format!("u{universe}"), universe, 1));
    server.await_joins(universes.len());
    universes.clone().for_each(|universe| desk.cue(universe));
    let names: Vec<_> = universes.clone().map(|universe| format!("u{universe}")).collect();
    server.await_firings(&names.iter().map(String::as_str).collect::<Vec<_>>());

    universes.for_each(|universe| drop(server.delete(&format!("/trigger/u{universe}")).ok()));
    eventually("the input is off", || server.status()["inputs"]["sacn"].is_null());
}

#[test]
fn fault_15_each_source_and_universe_has_its_own_count_and_priority_rules() {
    let (server, desk, backup) = (watching(41_020), Desk::new(100), Desk::new(90));
    server.watch("other", 41_022, 1);
    server.await_joins(3);
    desk.send(41_020, 10, &[0, 0]);
    backup.cue(41_020);
    desk.send(41_020, 9, &[0, 255]);
    desk.send(41_020, 11, &[0, 0]);
    desk.cue(41_022);
    desk.send(41_020, 12, &[0]);
    [(3, 255), (4, 0), (5, 255)]
        .into_iter()
        .for_each(|(sequence, level)| backup.send(41_020, sequence, &[0, level]));
    Desk::new(100).cue(41_021);
    server.await_firings(&["other", "cue", "last"]);
}

#[test]
#[ignore = "needs scripts/isolated"]
fn an_interface_that_comes_late_is_heard_and_no_other() {
    crate::isolated::ensure_isolation();
    let (server, address) =
        (Setup::new("sacn_input_interface = 'desk0'").start(), Ipv4Addr::new(10, 79, 0, 1));
    for (name, universe) in [("elsewhere", 1), ("multicast", 2), ("unicast", 3)] {
        server.watch(name, universe, 1);
    }
    server.await_log("sACN input: there is no interface \"desk0\"");
    [
        "link add desk0 type veth peer name desk1",
        "address add 10.79.0.1/24 dev desk0",
        "link set desk1 up",
        "link set desk0 up",
    ]
    .into_iter()
    .for_each(ip);
    server.await_log("sACN input has recovered");
    Desk::new(100).cue(1);
    Desk { unicast: Some(Ipv4Addr::LOCALHOST), ..Desk::new(200) }.cue(1);
    Desk::at(address, 100).cue(2);
    Desk { unicast: Some(address), ..Desk::at(address, 100) }.cue(3);
    server.await_firings(&["multicast", "unicast"]);
}
