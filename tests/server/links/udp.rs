//! The udp link, and the checks on every link's address.

use std::net::UdpSocket;

use menagerie_harness::*;
use nix::sys::signal::{SIGINT, SIGKILL};

use super::rig::{degrees, distance, turned};
use super::simulators::STANDBY;

#[apply(stall_aware)]
#[test]
fn each_tick_is_a_datagram() {
    let listener = UdpSocket::bind("127.0.0.1:0").unwrap();
    listener.set_read_timeout(Some(PATIENCE)).unwrap();
    let next = || {
        let mut datagram = [0; 1024];
        let length = listener.recv(&mut datagram).unwrap();
        serde_json::from_slice::<Value>(&datagram[..length]).unwrap()
    };
    let server = Server::start();
    let link = json!({"kind": "udp", "address": listener.local_addr().unwrap()});
    server.post("/robot", json!({"id": "arm-id", "name": "arm", "model": "parol6", "link": link})).ok();
    let mut last = next();
    assert_eq!(last, json!({"robot": "arm", "tick": last["tick"], "joints": STANDBY, "stopped": false}));

    let end = turned(STANDBY, -10.0);
    let tracks =
        json!({"joint_tracks": [{"robot_id": "arm-id", "times": [0, 1], "positions": [STANDBY, end]}]});
    server.play(merged(animation("move", &[]), tracks), json!({}));
    eventually("it has arrived", || {
        let previous = std::mem::replace(&mut last, next());
        assert!(last["tick"].as_u64() > previous["tick"].as_u64());
        distance(degrees(&last["joints"]).unwrap(), end) < 1e-6
    });
    server.post("/stop", json!({})).ok();
    eventually("it says that it is stopped", || next()["stopped"] == true);
}

#[apply(stall_aware)]
#[test]
fn a_rig_goes_on_from_where_it_was_sent_after_a_restart_a_crash_or_a_narrowed_range() {
    let listener = UdpSocket::bind("127.0.0.1:0").unwrap();
    listener.set_read_timeout(Some(PATIENCE)).unwrap();
    let store = |server: &Server, max: f64| {
        let link = json!({"kind": "udp", "address": listener.local_addr().unwrap()});
        let axis = json!({"name": "pan", "min": -170, "max": max, "max_speed": 100, "max_accel": 400});
        server.post("/robot", json!({"name": "table", "axes": [axis], "link": link})).ok();
    };
    let mut last = 0.0;
    let mut follow_until = |is_there: fn(f64) -> bool| {
        eventually("it is there", || {
            let mut datagram = [0; 1024];
            let length = listener.recv(&mut datagram).unwrap();
            let pan =
                serde_json::from_slice::<Value>(&datagram[..length]).unwrap()["joints"][0].as_f64().unwrap();
            // A crash may lose the record of a tick or two.
            assert!((pan - std::mem::replace(&mut last, pan)).abs() < 7.0, "it jumped to {pan}");
            is_there(pan)
        });
    };
    let go = |server: &Server, pan: f64| {
        server.post("/robot/table/move_j", json!({"angles": [pan], "speed": 1, "wait": false})).ok();
    };
    let server = Server::start();
    store(&server, 170.0);
    go(&server, 120.0);
    follow_until(|pan| pan == 120.0);

    let server = server.end(SIGINT).start();
    store(&server, 100.0);
    go(&server, -120.0);
    follow_until(|pan| pan < 80.0);

    let server = server.end(SIGKILL).start();
    server.post("/stop/reset", json!({})).ok();
    go(&server, -130.0);
    follow_until(|pan| pan == -130.0);
}

#[apply(stall_aware)]
#[test]
fn the_way_into_a_narrowed_range_is_checked() {
    let listener = UdpSocket::bind("127.0.0.1:0").unwrap();
    let link = json!({"kind": "udp", "address": listener.local_addr().unwrap()});
    let arm = json!({"name": "arm", "model": "parol6", "link": link, "home": turned(STANDBY, -90.0)});
    let server = Server::start();
    server.post("/robot", arm.clone()).ok();
    server.post("/robot/arm/move_j", json!({"angles": STANDBY, "speed": 1})).ok();
    server.post("/robot", merged(arm, json!({"limits": {"max": [10, null, null, null, null, null]}}))).ok();
    let post = json!({"name": "post", "pose": [167, 167, 334, 0, 0, 0], "shape": {"sphere": 30}});
    server.post("/obstacle", post).ok();
    let answer = server.post("/robot/arm/move_j", json!({"angles": turned(STANDBY, -90.0)}));
    answer.refused(422, "collision", "on the way into its range");
    assert_eq!(degrees(&server.get("/robot/arm").ok()["runtime"]["joints"]), Some(STANDBY));
}

#[apply(stall_aware)]
#[test]
fn nobody_listening_is_no_trouble() {
    // Connected to itself, the socket keeps the port and turns everyone else away.
    let deaf = UdpSocket::bind("127.0.0.1:0").unwrap();
    deaf.connect(deaf.local_addr().unwrap()).unwrap();
    let server = Server::with([creature("owl", 1, json!({}))]);
    let link = json!({"kind": "udp", "address": deaf.local_addr().unwrap()});
    server.post("/robot", json!({"name": "arm", "model": "parol6", "link": link})).ok();
    server.wire(1).take(10);
    let runtime = &server.get("/robot/arm").ok()["runtime"];
    assert_eq!((&runtime["ready"], runtime.get("problem")), (&json!(true), None));
}

#[test]
fn a_malformed_address_is_refused_by_its_key() {
    let server = Server::start();
    for (link, key) in [
        (json!({"kind": "udp", "address": "127.0.0.1"}), "link.address"),
        (json!({"kind": "ur", "host": ""}), "link.host"),
        (json!({"kind": "ur", "host": "127.0.0.1:1", "rtde_port": 2}), "link.rtde_port"),
        (json!({"kind": "ur", "host": "127.0.0.1", "script_port": 0}), "link.script_port"),
        (json!({"kind": "ur", "host": "127.0.0.1", "register_base": 43}), "link.register_base"),
        (json!({"kind": "parol6", "address": "127.0.0.1", "status_address": "here"}), "link.status_address"),
    ] {
        let answer = server.post("/robot", json!({"name": "arm", "model": "parol6", "link": link}));
        assert!(answer.code == 400 && answer.text().contains(key), "{}", answer.text());
    }
}

#[apply(stall_aware)]
#[test]
fn a_renamed_rig_moves_on_under_the_name_that_its_receiver_knows() {
    let server = Server::start();
    let receiver = server.receiver(gimbal(json!({"id": "rig"})));
    let address = server.get("/robot/rig").ok()["link"]["address"].clone();
    let store = |name: &str, link: Value| {
        let link = merged(json!({"kind": "udp", "address": address}), link);
        server.post("/robot", gimbal(json!({"id": "rig", "name": name, "link": link}))).ok();
    };
    server.post("/robot/rig/move_j", json!({"angles": [40, 0], "duration": 2, "wait": false})).ok();
    receiver.until(|joints| joints[0] > 1.0);
    for name in ["turret", "head"] {
        store(name, json!({}));
    }
    receiver.until(|joints| joints[0] == 40.0);
    assert_eq!(receiver.next()["robot"], "gimbal");

    store("head", json!({"name": "head"}));
    eventually("it has the new name", || receiver.next()["robot"] == "head");
}
