//! Robots, and the receiving end of a `udp` link.

use std::net::UdpSocket;
use std::time::Instant;

use super::{PATIENCE, Server, Value, json, merged};

/// Two joints from -100 to 100, at 100 a second and 400 a second squared, but for `changes`.
pub fn gimbal(changes: Value) -> Value {
    let axis = |name| json!({"name": name, "min": -100, "max": 100, "max_speed": 100, "max_accel": 400});
    merged(json!({"name": "gimbal", "link": {"kind": "sim"}, "axes": [axis("pan"), axis("tilt")]}), changes)
}

pub fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

#[track_caller]
pub fn assert_near(list: &Value, expected: &[f64], tolerance: f64) {
    let found = numbers(list);
    let is_near = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= tolerance);
    assert!(is_near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

pub struct Receiver(UdpSocket);

impl Server {
    /// Stores a robot with a `udp` link.
    pub fn receiver(&self, robot: Value) -> Receiver {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let link = json!({"kind": "udp", "address": socket.local_addr().unwrap().to_string()});
        self.post("/robot", merged(robot, json!({"link": link}))).ok();
        Receiver(socket)
    }

    pub fn runtime_of(&self, robot: &str) -> Value {
        self.get(&format!("/robot/{robot}")).ok()["runtime"].clone()
    }
}

impl Receiver {
    pub fn next(&self) -> Value {
        let mut buffer = [0; 2048];
        let length = self.0.recv(&mut buffer).unwrap();
        serde_json::from_slice(&buffer[..length]).unwrap()
    }

    /// The joints of every datagram up to the first of which `is_it` holds, that one included.
    #[track_caller]
    pub fn until(&self, is_it: impl Fn(&[f64]) -> bool) -> Vec<Vec<f64>> {
        let (started, mut all) = (Instant::now(), vec![numbers(&self.next()["joints"])]);
        while !is_it(all.last().unwrap()) {
            assert!(started.elapsed() < PATIENCE, "it never came; the last was {:?}", all.last());
            all.push(numbers(&self.next()["joints"]));
        }
        all
    }
}
