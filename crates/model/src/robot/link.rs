//! How a robot is reached, and what passes between the engine and its link in each tick.

use core::net::{Ipv4Addr, SocketAddrV4};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Endpoint, Invalid, Joints, TICK_MS};

const RTDE_PORT: u16 = 30004;
const SCRIPT_PORT: u16 = 30002;
/// A fieldbus claims the registers below this.
const REGISTER_BASE: u8 = 24;
/// Six targets must fit in the 48 registers.
const LAST_REGISTER_BASE: u8 = 42;
const PAROL6_PORT: u16 = 5001;
const PAROL6_STATUS: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(239, 255, 0, 101), 50510);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields, expecting = "an object with a kind")]
#[schema(as = RobotLink)]
pub enum Link {
    /// No hardware.
    Sim {},
    /// One JSON datagram each tick.
    Udp {
        /// `HOST:PORT`.
        address: String,
        /// What the datagrams call the robot. By default its name, and a rename puts the old name here.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<String>,
    },
    /// A Universal Robots controller.
    Ur {
        /// `HOST`, or `HOST:PORT` with the RTDE port.
        host: String,
        /// 30004 by default.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rtde_port: Option<u16>,
        /// 30002 by default.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        script_port: Option<u16>,
        /// The first of the registers that the link uses. 24 by default.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        register_base: Option<u8>,
    },
    /// A PAROL6 controller.
    Parol6 {
        /// `HOST` or `HOST:PORT`. The port is 5001 by default.
        address: String,
        /// Where the controller sends its status: a multicast group or an address of this machine, as `IP:PORT`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        status_address: Option<String>,
    },
}

/// A link with its addresses read and its defaults filled in.
#[derive(Clone, Debug, PartialEq)]
pub enum LinkConfig {
    Sim,
    Udp { listener: Endpoint, name: String },
    Ur { rtde: Endpoint, script_port: u16, register_base: u8 },
    Parol6 { controller: Endpoint, status: SocketAddrV4 },
}

impl Link {
    /// A PAROL6's path is averaged over this many ticks, in which its controller's jerk can reverse its acceleration.
    pub const PAROL6_WINDOW: usize = 12;

    /// The PAROL6 controller's own limits, in degrees a second. Its accelerations are 3 times these, and its jerks 30 times.
    pub const PAROL6_SPEEDS: [f64; 6] = [131.84, 70.31, 99.47, 140.63, 140.63, 151.88];

    /// How far a joint with this acceleration limit can be off its path.
    pub fn stray(&self, joint: usize, max_accel: f64) -> f64 {
        let (Self::Parol6 { .. }, Some(top_speed)) = (self, Self::PAROL6_SPEEDS.get(joint)) else {
            return 0.0;
        };
        let window = Self::PAROL6_WINDOW as f64 * TICK_MS as f64 / 1000.0;
        // An average cuts a bend by this much.
        let cut = max_accel * window * window / 24.0;
        // Above 80 % of its own limit the controller has little left to catch up with. The power is a fit to trials.
        cut * (max_accel / (0.8 * 3.0 * top_speed)).powi(4).max(1.0)
    }

    /// Whether the robot says where it is. Otherwise it is taken to be wherever it was sent.
    pub fn has_feedback(&self) -> bool {
        matches!(self, Self::Ur { .. } | Self::Parol6 { .. })
    }

    /// Whether it is a real machine that does not say where it is, so that only we can remember that.
    pub fn is_blind(&self) -> bool {
        matches!(self, Self::Udp { .. })
    }

    /// Whether its controller must home it before it can move, by searching for its switches.
    pub fn homes_itself(&self) -> bool {
        matches!(self, Self::Parol6 { .. })
    }

    pub(super) fn validate(&self, joints: usize) -> Result<(), Invalid> {
        if self.has_feedback() && joints != 6 {
            return Err(Invalid::field("link.kind", format!("this link drives 6 joints, not {joints}")));
        }
        if let Self::Udp { name: Some(name), .. } = self {
            Invalid::check_name("link.name", name)?;
        }
        self.wiring().map(drop)
    }

    pub fn wiring(&self) -> Result<LinkConfig, Invalid> {
        let endpoint = |key: &str, text: &str, default_port| {
            Endpoint::parse(text, default_port).map_err(|why| Invalid::field(key, why))
        };
        match self {
            Self::Sim {} => Ok(LinkConfig::Sim),
            Self::Udp { address, name } => Ok(LinkConfig::Udp {
                listener: endpoint("link.address", address, None)?,
                name: name.clone().unwrap_or_default(),
            }),
            Self::Ur { host, rtde_port, script_port, register_base } => {
                let rtde = endpoint("link.host", host, Some(port("link.rtde_port", *rtde_port, RTDE_PORT)?))?;
                if rtde_port.is_some_and(|port| port != rtde.port) {
                    return Err(Invalid::field("link.rtde_port", "it differs from the port in link.host"));
                }
                let register_base = register_base.unwrap_or(REGISTER_BASE);
                if register_base > LAST_REGISTER_BASE {
                    let why = format!("it must be from 0 to {LAST_REGISTER_BASE}");
                    return Err(Invalid::field("link.register_base", why));
                }
                let script_port = port("link.script_port", *script_port, SCRIPT_PORT)?;
                Ok(LinkConfig::Ur { rtde, script_port, register_base })
            }
            Self::Parol6 { address, status_address } => Ok(LinkConfig::Parol6 {
                controller: endpoint("link.address", address, Some(PAROL6_PORT))?,
                status: status_address.as_deref().map_or(Ok(PAROL6_STATUS), status)?,
            }),
        }
    }
}

fn port(key: &str, given: Option<u16>, default: u16) -> Result<u16, Invalid> {
    match given {
        Some(0) => Err(Invalid::field(key, "it must be from 1 to 65535")),
        _ => Ok(given.unwrap_or(default)),
    }
}

fn status(text: &str) -> Result<SocketAddrV4, Invalid> {
    text.parse().ok().filter(|address: &SocketAddrV4| address.port() != 0).ok_or_else(|| {
        Invalid::field("link.status_address", format!("expected IP:PORT, such as {PAROL6_STATUS}"))
    })
}

/// What the engine wants of a link in one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Demand {
    /// It rises by one with each demand.
    pub tick: u64,
    pub joints: Joints,
    /// The least and the most of each joint, for a link that sends other targets than `joints`.
    pub range: [Joints; 2],
    /// Whether the robot is to go to `joints`. Otherwise it is to halt, and `joints` only echoes where it is.
    pub follow: bool,
    /// A stop is latched. `follow` stays on for as long as the arm brakes along its path.
    pub stopped: bool,
    /// The controller is to home the arm each time that this rises.
    pub homings: u32,
    /// The last homing is still wanted. A stop ends that.
    pub wants_homing: bool,
}

/// The latest that a link knows of its robot.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Feedback {
    /// `None` while the robot is not connected.
    pub measured: Option<Joints>,
    pub homed: bool,
    /// Connected, homed, not homing, and able to follow the very next demand.
    pub ready: bool,
    /// The last of [`Demand::homings`] that is over, whether or not it succeeded.
    pub homings: u32,
    /// It latches the robot. A link repeats it until it has seen [`Demand::stopped`], and for as long as it lasts.
    pub trouble: Option<LatchCause>,
    /// Why the controller would not move at full speed, as a whole clause.
    pub slowed: Option<&'static str>,
    /// The millimetres between the flange's places in each pair of [`SURVEY_POSES`], by the controller's own
    /// kinematics. The pairs are in the order 0–1, 0–2, 0–3, 1–2, 1–3, 2–3.
    pub survey: Option<[f64; 6]>,
}

/// Poses that are far apart, in which a model is compared with its controller's. The arm never goes there.
pub const SURVEY_POSES: [[f64; 6]; 4] = [
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    [170.0, -30.0, 60.0, -120.0, -90.0, 0.0],
    [80.0, -90.0, 10.0, -80.0, 60.0, 0.0],
    [-80.0, -60.0, 130.0, 40.0, 140.0, 0.0],
];

/// Why a robot latched by itself.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum LatchCause {
    #[error("its link was lost")]
    LinkLost,
    /// The whole clause, such as "its controller is in a protective stop".
    #[error("{0}")]
    Controller(&'static str),
    #[error("there was a gap of {milliseconds} ms between two ticks while it moved")]
    Gap { milliseconds: u64 },
    #[error("the server was not shut down properly")]
    Crash,
    #[error("it was taken over from another server")]
    TakenOver,
    #[error("its server was held up or lost the show's network, and could have been replaced")]
    Unheard,
    #[error("it was about to collide")]
    Collision,
    #[error("joint {} was {error:.1} away from where it had been sent", joint + 1)]
    FollowingError { joint: usize, error: f64 },
}
