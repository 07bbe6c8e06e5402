//! A PAROL6 controller, with the real one's habits: it guards nothing, and it loses requests.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use menagerie_harness::{Value, json};
use parking_lot::{Mutex, MutexGuard};
use socket2::SockRef;

use super::{Degrees, Simulator, every};

pub const STANDBY: Degrees = [90.0, -90.0, 180.0, 0.0, 0.0, 180.0];
const CYCLE: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct State {
    pub homed: bool,
    pub has_arm: bool,
    /// Its own protective stop, in which targets vanish.
    pub latched: bool,
    /// The code of the standing error, which only the next motion clears.
    pub error: Option<i64>,
    pub sends_status: bool,
    /// How many of the next stops get lost.
    pub stops_to_lose: usize,
    /// The tag of each command that it carried out, but for targets.
    pub commands: Vec<u64>,
    /// The cycles that are left of the search.
    pub homing: Option<u32>,
    pub homing_cycles: u32,
    angles: Degrees,
    streaming: bool,
    accepted: i64,
    completed: i64,
    targets: Vec<Degrees>,
    emergency_stop: bool,
    jammed: bool,
    stalled: bool,
}

impl State {
    pub fn is_streaming(&self) -> bool {
        self.streaming
    }

    fn cycle(&mut self, socket: &UdpSocket) {
        let mut datagram = [0; 1024];
        while let Ok((length, sender)) = socket.recv_from(&mut datagram) {
            let was_streaming = self.streaming;
            if let Some(reply) = self.answer(&rmpv::decode::read_value(&mut &datagram[..length]).unwrap()) {
                let _ = socket.send_to(&pack(&reply), sender);
            }
            // The first target of a stream flushes whatever is unread.
            while self.streaming && !was_streaming && socket.recv(&mut datagram).is_ok() {}
        }
        match self.homing {
            Some(0) => {
                (self.homing, self.homed, self.angles, self.completed) = (None, true, STANDBY, self.accepted)
            }
            Some(left) => {
                (self.homing, self.homed, self.angles[0]) = (Some(left - 1), false, f64::from(left % 40))
            }
            None => {}
        }
    }

    fn answer(&mut self, request: &rmpv::Value) -> Option<Value> {
        let tag = request[0].as_u64().unwrap();
        let reply = match tag {
            1 => return Some(json!([4, [1, u8::from(self.has_arm)]])),
            3 => return Some(json!([4, [3, self.angles]])),
            5 => return Some(json!([4, [5, self.inputs()]])),
            13 => return Some(json!([4, [14, self.error.map(error)]])),
            44 => return Some(json!([4, [16, false]])),
            37 => {
                self.follow(std::array::from_fn(|joint| request[1][joint].as_f64().unwrap()));
                return None;
            }
            18 if self.stops_to_lose > 0 => {
                self.stops_to_lose -= 1;
                return None;
            }
            18 => {
                (self.streaming, self.homing) = (false, None);
                json!([1, null])
            }
            16 => {
                self.latched = false;
                json!([1, null])
            }
            25 if self.latched => return Some(json!([2, error(50)])),
            25 => {
                (self.homing, self.error, self.accepted) =
                    (Some(self.homing_cycles), None, self.accepted + 1);
                json!([1, self.accepted])
            }
            _ => return Some(json!([2, error(41)])),
        };
        self.commands.push(tag);
        Some(reply)
    }

    fn follow(&mut self, target: Degrees) {
        self.targets.push(target);
        if !self.latched {
            (self.streaming, self.homing, self.error) = (true, None, None);
            if !self.jammed && !self.emergency_stop {
                self.angles = target;
            }
        }
    }

    fn inputs(&self) -> [u8; 5] {
        [0, 0, 0, 0, u8::from(!self.emergency_stop)]
    }

    fn status(&self) -> Value {
        let mut slots = json!(vec![0; 26]);
        slots[0] = json!(3);
        slots[1] = json!(vec![0.5; 16]);
        slots[2] = json!(self.angles);
        slots[4] = json!(self.inputs());
        slots[11] = json!(self.completed);
        slots[13] = json!(self.error.map(error));
        slots[23] = json!(self.accepted);
        slots[24] = json!(self.homed);
        slots
    }
}

fn error(code: i64) -> Value {
    json!([-1, code, "A title", "A cause", "An effect", "A remedy"])
}

fn pack(value: &Value) -> Vec<u8> {
    match value {
        Value::Null => vec![0xc0],
        Value::Bool(truth) => vec![0xc2 + u8::from(*truth)],
        Value::Number(number) => match number.as_i64() {
            Some(small) => vec![i8::try_from(small).unwrap() as u8],
            None => [&[0xcb], &number.as_f64().unwrap().to_be_bytes()[..]].concat(),
        },
        Value::String(text) => [&[0xa0 + text.len() as u8], text.as_bytes()].concat(),
        Value::Array(items) => {
            [0xdc, 0, items.len() as u8].into_iter().chain(items.iter().flat_map(pack)).collect()
        }
        Value::Object(_) => panic!("the protocol has no maps"),
    }
}

pub struct Parol6 {
    state: Arc<Mutex<State>>,
    address: SocketAddr,
    status: SocketAddrV4,
}

impl Parol6 {
    /// Homed, with its status on a multicast group.
    pub fn start() -> Self {
        Self::at(Ipv4Addr::LOCALHOST, SocketAddrV4::new([239, 255, 0, 101].into(), Self::free_port()))
    }

    /// As one on another host is by default.
    pub fn without_status() -> Self {
        let simulator = Self::start();
        simulator.state().sends_status = false;
        simulator
    }

    pub fn free_port() -> u16 {
        UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
    }

    pub fn at(host: Ipv4Addr, status: SocketAddrV4) -> Self {
        assert!(host.is_loopback());
        let socket = UdpSocket::bind((host, 0)).unwrap();
        socket.set_nonblocking(true).unwrap();
        let broadcaster = UdpSocket::bind((host, 0)).unwrap();
        SockRef::from(&broadcaster).set_multicast_if_v4(&Ipv4Addr::LOCALHOST).unwrap();
        let state = Arc::new(Mutex::new(State {
            homed: true,
            has_arm: true,
            sends_status: true,
            homing_cycles: 30,
            angles: [80.0, -80.0, 170.0, 10.0, 20.0, 170.0],
            ..State::default()
        }));
        let address = socket.local_addr().unwrap();
        every(CYCLE, &state, move |state| {
            let mut state = state.lock();
            if !state.stalled {
                state.cycle(&socket);
                if state.sends_status {
                    broadcaster.send_to(b"\xc1 is no MessagePack", status).unwrap();
                    broadcaster.send_to(&pack(&state.status()), status).unwrap();
                }
            }
            Some(())
        });
        Self { state, address, status }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }
}

impl Simulator for Parol6 {
    fn model(&self) -> &'static str {
        "parol6"
    }

    fn link(&self) -> Value {
        json!({"kind": "parol6", "address": self.address, "status_address": self.status})
    }

    fn angles(&self) -> Degrees {
        self.state().angles
    }

    fn push_to(&self, angles: Degrees) {
        self.state().angles = angles;
    }

    fn take_targets(&self) -> Vec<Degrees> {
        std::mem::take(&mut self.state().targets)
    }

    fn jam(&self) {
        self.state().jammed = true;
    }

    fn stall(&self, stalled: bool) {
        self.state().stalled = stalled;
    }

    /// The controller stays up and goes on answering, but its serial cable is out.
    fn go_offline(&self, offline: bool) {
        self.state().has_arm = !offline;
    }

    fn press_emergency_stop(&self, pressed: bool) {
        let mut state = self.state();
        state.emergency_stop = pressed;
        state.error = state.error.or(pressed.then_some(51));
    }
}
