//! Interfaces that are missing, go down and come back.

use std::net::{Ipv4Addr, UdpSocket};
use std::time::Duration;

use menagerie_harness::*;

use super::{ensure_isolation, ip};
use crate::faults::assert_counts_on;

/// A veth pair whose near end is 10.77.`subnet`.1, with no multicast route.
fn plug_in(name: &str, subnet: u8) -> Ipv4Addr {
    ip(&format!("link add {name} type veth peer name {name}-far"));
    ip(&format!("address add 10.77.{subnet}.1/24 dev {name}"));
    ip(&format!("link set {name} up"));
    ip(&format!("link set {name}-far up"));
    Ipv4Addr::new(10, 77, subnet, 1)
}

fn sending_on(interface: &str, settings: &str) -> Server {
    ensure_isolation();
    let server = Setup::new(settings).with(&["--sacn-interface", interface]).start();
    server.post("/creature", creature("owl", 1, json!({}))).ok();
    server
}

fn heard_on(server: &Server, address: Ipv4Addr) -> Wire {
    Wire::multicast(1, address, Some(server.cid()))
}

fn problems(server: &Server) -> String {
    server.status()["sacn"]["problems"].to_string()
}

#[test]
#[ignore = "needs scripts/isolated"]
fn fault_1_multicast_leaves_by_the_named_interface_whatever_the_routes_say() {
    let (wired, routed) = (plug_in("wired", 1), Ipv4Addr::new(10, 77, 0, 1));
    let server = sending_on("wired", "");
    assert!(server.greeting().contains("on interface wired"));
    heard_on(&server, wired).next();
    assert!(heard_on(&server, routed).is_silent());

    let unconfigured = Server::with([creature("owl", 1, json!({}))]);
    unconfigured.wire(1).next();
    assert!(heard_on(&unconfigured, routed).is_silent());
}

#[test]
#[ignore = "needs scripts/isolated"]
fn fault_2_a_server_that_starts_before_the_network_finds_it() {
    let server = sending_on("late", "");
    assert!(problems(&server).contains("no interface"));
    heard_on(&server, plug_in("late", 2)).shows(1, &[128]);
    eventually("the problem is gone", || problems(&server) == "[]");
}

#[test]
#[ignore = "needs scripts/isolated"]
fn a_figure_eases_to_where_it_has_gone_while_the_link_was_down() {
    let address = plug_in("loose", 9);
    let server = sending_on("loose", "");
    server.post("/creature", creature("owl", 1, json!({"handover_ms": 1000}))).ok();
    let wire = heard_on(&server, address);
    wire.shows(1, &[128]);
    ip("link set loose down");
    eventually("sends fail", || server.metric("sacn_send_errors_total") > 0.0);
    server.play(animation("turn", &[("owl", ramp([250]))]), json!({"loop": true}));
    std::thread::sleep(Duration::from_millis(1200));
    ip("link set loose up");
    let mut neck = vec![128];
    while neck[neck.len() - 1] != 250 {
        neck.push(wire.next().slots[1]);
    }
    assert!(neck.windows(2).all(|pair| pair[0].abs_diff(pair[1]) < 25), "{neck:?}");
}

#[test]
#[ignore = "needs scripts/isolated"]
fn fault_3_sending_recovers_from_every_kind_of_drop_and_logs_each_once() {
    let address = plug_in("flaky", 3);
    let server = sending_on("flaky", "");
    server.play(animation("count", &[("owl", ramp(1..=250))]), json!({"loop": true}));
    // Until the link is known to be back, packets carry the pose that receivers hold.
    let carries_the_show = |address| {
        let wire = heard_on(&server, address);
        let held = wire.next().slots[1];
        wire.until(|packet| packet.slots[1] != held);
        assert_counts_on(&wire.take(25));
    };
    ip("link set flaky-far down");
    eventually("the lost carrier is reported", || problems(&server).contains("no link"));
    ip("link set flaky-far up");

    ip("link set flaky down");
    eventually("a second of sends has failed", || server.metric("sacn_send_errors_total") > 50.0);
    ip("link set flaky up");
    carries_the_show(address);

    ip("address flush dev flaky");
    ip("address add 10.77.3.2/24 dev flaky");
    carries_the_show(Ipv4Addr::new(10, 77, 3, 2));

    ip("link delete flaky");
    carries_the_show(plug_in("flaky", 3));
    eventually("the problems are gone", || problems(&server) == "[]");
    assert!((4..20).contains(&server.log().matches("sACN:").count()), "{}", server.log());
}

#[test]
#[ignore = "needs scripts/isolated"]
fn fault_4_a_unicast_host_that_is_off_holds_up_nobody_and_is_served_when_it_returns() {
    let address = plug_in("lan", 4);
    let server = sending_on("lan", "sacn_unicast = { 1 = ['10.77.4.2'] }");
    eventually("its buffer is full", || problems(&server).contains("unicast to 10.77.4.2"));
    let packets = heard_on(&server, address).take(50);
    assert!(packets.windows(2).all(|pair| pair[1].sequence == pair[0].sequence.wrapping_add(1)));

    ip("address add 10.77.4.2/32 dev lan-far");
    assert!(
        Wire::on(UdpSocket::bind("10.77.4.2:5568").unwrap(), None)
            .next_within(Duration::from_secs(20))
            .is_some()
    );
}

#[test]
#[ignore = "needs scripts/isolated"]
fn beyond_loopback_only_trusted_networks_are_served() {
    let (trusted, stranger) = (plug_in("office", 5), plug_in("guest", 6));
    let refusal = menagerie().args(["serve", "--listen", "0.0.0.0:0"]).output().unwrap();
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("trusted_networks"));

    let mut server = Setup::new("trusted_networks = ['10.77.5.0/24']").listening_on("0.0.0.0:0").start();
    let port = server.address.rsplit_once(':').unwrap().1.to_owned();
    for (client, code) in [(trusted, 200), (stranger, 403), (Ipv4Addr::LOCALHOST, 200)] {
        server.address = format!("{client}:{port}");
        assert_eq!(server.get("/creature").code, code, "{client}");
    }
}
