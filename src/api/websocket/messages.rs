//! The messages of Creature Server's protocol.

use axum::extract::ws::Utf8Bytes;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::api::wire::date_now;
use crate::model::json::{self, excerpt};
use crate::model::{Invalid, Kind, Universe};
use crate::show::Show;

pub enum Incoming {
    StreamFrame(StreamFrame),
    Notice(ClientNotice),
}

#[derive(Deserialize)]
pub struct StreamFrame {
    pub creature_id: String,
    pub universe: Option<Universe>,
    pub data: String,
}

#[derive(Deserialize)]
pub struct ClientNotice {
    pub message: String,
}

impl Incoming {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        #[derive(Deserialize)]
        struct Envelope<'a> {
            command: String,
            #[serde(borrow)]
            payload: &'a RawValue,
        }

        let Envelope { command, payload } = json::parse(text.as_bytes())?;
        let payload = payload.get().as_bytes();
        let parsed = match command.as_str() {
            "stream-frame" => json::parse(payload).map(Self::StreamFrame),
            "notice" => json::parse(payload).map(Self::Notice),
            _ => return Err(Invalid::field("command", format!("{:?} is unknown", excerpt(&command)))),
        };
        parsed.map_err(|cause| Invalid::field(command, cause))
    }
}

#[derive(Serialize)]
#[serde(tag = "command", content = "payload", rename_all = "kebab-case")]
pub enum Outgoing {
    StatusLights(Lights),
    Notice { timestamp: String, message: String },
    CacheInvalidation { cache_type: &'static str },
}

#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct Lights {
    running: bool,
    dmx: bool,
    streaming: bool,
    animation_playing: bool,
}

impl Lights {
    pub fn of(show: &Show) -> Self {
        let stats = show.stats();
        Self {
            running: !stats.is_stopped(),
            dmx: stats.universes.get() > 0,
            streaming: stats.streams.get() > 0,
            animation_playing: stats.playbacks.get() > 0,
        }
    }
}

impl Outgoing {
    pub fn notice(message: &str) -> Self {
        Self::Notice { timestamp: date_now(), message: excerpt(message) }
    }

    /// Creature Console cannot decode a `cache_type` outside its own set.
    pub fn changed(kind: Kind) -> Self {
        let cache_type = match kind {
            Kind::Creature => "creature",
            Kind::Animation => "animation",
        };
        Self::CacheInvalidation { cache_type }
    }

    pub fn encode(&self) -> Utf8Bytes {
        serde_json::to_string(self).unwrap_or_default().into()
    }
}
