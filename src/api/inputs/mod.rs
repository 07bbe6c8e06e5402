//! Cues from other equipment: OSC, MQTT and sACN.

mod complaints;
mod mqtt;
mod osc;
mod sacn;
mod verbs;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use tokio::net::UdpSocket;
use tokio::sync::broadcast::error::RecvError;
use tokio::task::JoinSet;

pub use mqtt::Config as MqttConfig;

use menagerie_model::Kind;

use super::Access;
use crate::show::{Notification, Show};

pub struct Config {
    pub osc: Option<SocketAddr>,
    pub mqtt: Option<MqttConfig>,
    /// Loopback when `None`.
    pub sacn_interface: Option<String>,
    /// How long a creature's inputs stay where faders have put them.
    pub fader_hold: Duration,
}

/// Bound, and not yet heard.
pub struct Inputs {
    config: Config,
    osc: Option<UdpSocket>,
}

impl Inputs {
    pub fn bind(config: Config) -> anyhow::Result<Self> {
        let bind = |address| {
            osc::bind(address).with_context(|| {
                format!("cannot listen for OSC on {address}; choose another address with --osc-listen")
            })
        };
        Ok(Self { osc: config.osc.map(bind).transpose()?, config })
    }

    /// They are heard until the result is dropped. It waits for sACN triggers itself, so that a server
    /// without inputs has no task for them.
    pub fn start(self, show: &Arc<Show>, access: &Access) -> impl Future<Output = Infallible> + use<> {
        let (Config { mqtt, sacn_interface, fader_hold, .. }, mut tasks) = (self.config, JoinSet::new());
        if let Some(socket) = self.osc {
            tasks.spawn(osc::start(socket, show.clone(), access.clone(), fader_hold));
        }
        if let Some(config) = mqtt {
            tasks.spawn(mqtt::start(config, show.clone(), fader_hold));
        }
        let sacn = sacn::follow(show.clone(), sacn_interface);
        async move {
            let _tasks = tasks;
            sacn.await
        }
    }
}

/// Notification that was missed may have been of triggers too.
fn is_of_triggers(news: &Result<Notification, RecvError>) -> bool {
    matches!(news, Ok(Notification::Changed(Kind::Trigger)) | Err(_))
}
