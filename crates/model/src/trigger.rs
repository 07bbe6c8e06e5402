//! The trigger document: what sets a scene off, and how often it may.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::document::named;
use super::json::{self, Extra};
use super::{Action, Channel, Document, Id, Invalid, Kind, Universe, limits};

/// A trigger. Keys beyond these are kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Trigger {
    /// Derived from the name when left out.
    #[schema(required = false)]
    pub id: Id,
    pub name: String,
    /// Without one, it is only fired by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on: Option<Stimulus>,
    /// A sequence's actions, and `start_playlist`, `stop_playlist`, `start_sequence` and `stop_sequence`.
    #[serde(rename = "do")]
    #[schema(value_type = Vec<Object>)]
    pub orders: Vec<Value>,
    /// How long it is refused after what it started has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cooldown_ms: Option<u32>,
    /// How long its input must have been quiet before it fires.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub debounce_ms: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub while_busy: Option<WhileBusy>,
    /// The only one on which it fires. By default it fires on any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub station: Option<String>,
    #[serde(flatten)]
    #[schema(ignore)]
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stimulus {
    /// A signal's name.
    Rising(String),
    Falling(String),
    /// An address.
    Osc(String),
    /// A topic, or an object with one.
    #[serde(deserialize_with = "topic_or_object")]
    Mqtt(MqttStimulus),
    Sacn(SacnStimulus),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MqttStimulus {
    pub topic: String,
    /// The only one that fires it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payload: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SacnStimulus {
    pub universe: Universe,
    pub slot: Channel,
    /// It fires when the slot rises to this. The default is 128.
    #[serde(default = "half")]
    pub threshold: u8,
    /// It fires when the slot falls below the threshold instead.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub falling: bool,
}

fn half() -> u8 {
    128
}

fn topic_or_object<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<MqttStimulus, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(topic) => Ok(MqttStimulus { topic, payload: None }),
        object => serde_json::from_value(object).map_err(serde::de::Error::custom),
    }
}

/// What becomes of a firing while the one before is still running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WhileBusy {
    #[default]
    Ignore,
    Queue,
    Restart,
}

/// A trigger's `do`, read and sorted by kind.
#[derive(Clone, Debug, Default)]
pub struct Orders {
    pub actions: Vec<Action>,
    pub start_playlists: Vec<(String, Option<Universe>)>,
    /// With whether the clip that is playing may finish.
    pub stop_playlists: Vec<(String, bool)>,
    pub start_sequences: Vec<String>,
    pub stop_sequences: Vec<String>,
}

impl Orders {
    /// Those that it sets.
    pub fn signals(&self) -> impl Iterator<Item = &String> {
        let levels = self.actions.iter().filter_map(|action| match action {
            Action::Set(levels) => Some(levels),
            _ => None,
        });
        levels.flat_map(|levels| levels.keys())
    }

    /// The animations, playlists and sequences that it names.
    pub fn references(&self) -> impl Iterator<Item = (Kind, &String)> {
        let animations = self.actions.iter().filter_map(|action| match action {
            Action::Play { animation, .. } => Some((Kind::Animation, animation)),
            _ => None,
        });
        let playlists = self.start_playlists.iter().map(|(name, _)| name);
        let playlists = playlists.chain(self.stop_playlists.iter().map(|(name, _)| name));
        let sequences = self.start_sequences.iter().chain(&self.stop_sequences);
        animations
            .chain(playlists.map(|name| (Kind::Playlist, name)))
            .chain(sequences.map(|name| (Kind::Sequence, name)))
    }

    fn add(&mut self, json: &Value) -> Result<(), Invalid> {
        let (kind, mut given) = Action::arguments(json, &ORDERS)?;
        let mut read = || -> Result<_, Invalid> {
            match kind {
                "start_playlist" => {
                    self.start_playlists.push((given.take("playlist")?, given.optional("universe")?))
                }
                "stop_playlist" => self
                    .stop_playlists
                    .push((given.take("playlist")?, given.optional("finish")?.unwrap_or(false))),
                "start_sequence" => self.start_sequences.push(given.take("sequence")?),
                "stop_sequence" => self.stop_sequences.push(given.take("sequence")?),
                _ => self.actions.push(Action::from_arguments(kind, &mut given, &ORDERS)?),
            }
            given.finish()
        };
        read().map_err(|cause| Invalid::field(json::excerpt(kind), cause))
    }
}

/// Those beyond a sequence's actions, each with the argument that may stand alone.
const ORDERS: [(&str, &str); 4] = [
    ("start_playlist", "playlist"),
    ("stop_playlist", "playlist"),
    ("start_sequence", "sequence"),
    ("stop_sequence", "sequence"),
];

impl Trigger {
    pub fn read_orders(&self) -> Result<Orders, Invalid> {
        let mut orders = Orders::default();
        for (index, order) in self.orders.iter().enumerate() {
            orders.add(order).map_err(|cause| Invalid::field(format!("do[{index}]"), cause))?;
        }
        Ok(orders)
    }

    /// The signal that it watches, and the level that fires it.
    pub fn edge(&self) -> Option<(&String, bool)> {
        match self.on.as_ref()? {
            Stimulus::Rising(signal) => Some((signal, true)),
            Stimulus::Falling(signal) => Some((signal, false)),
            Stimulus::Osc(_) | Stimulus::Mqtt(_) | Stimulus::Sacn(_) => None,
        }
    }
}

impl Stimulus {
    fn validate(&self) -> Result<(), Invalid> {
        match self {
            Self::Rising(signal) | Self::Falling(signal) => Invalid::check_name("on", signal),
            Self::Osc(address) if !address.starts_with('/') => {
                Err(Invalid::field("on.osc", "an address starts with /"))
            }
            Self::Osc(address) => Invalid::check_name("on.osc", address),
            Self::Mqtt(MqttStimulus { topic, .. }) if topic.contains(['+', '#']) => {
                Err(Invalid::field("on.mqtt", "name one topic, without the wildcards + and #"))
            }
            Self::Mqtt(MqttStimulus { topic, payload }) => {
                payload.iter().try_for_each(|payload| Invalid::check_name("on.mqtt.payload", payload))?;
                Invalid::check_name("on.mqtt", topic)
            }
            Self::Sacn(sacn) => Invalid::check_range("on.sacn.threshold", sacn.threshold, 1..=u8::MAX),
        }
    }
}

named!(Trigger);

impl Document for Trigger {
    const OWN_KEYS: &[(&str, &[&str])] = &[("", &["on", "cooldown_ms", "debounce_ms", "while_busy"])];

    fn parse(json: &[u8]) -> Result<Self, Invalid> {
        json::from_object(json::parse_document(json)?)
    }

    fn inherit(&mut self, stored: &Self) {
        self.id = stored.id.clone();
    }

    fn validate(&self) -> Result<(), Invalid> {
        Invalid::check_name("name", &self.name)?;
        self.on.iter().try_for_each(Stimulus::validate)?;
        Invalid::check_range("cooldown_ms", self.cooldown_ms.unwrap_or(0), 0..=limits::GAP_MS)?;
        Invalid::check_range("debounce_ms", self.debounce_ms.unwrap_or(0), 0..=limits::GAP_MS)?;
        Invalid::check_range("the number of actions in do", self.orders.len(), 1..=limits::ACTIONS)?;
        let orders = self.read_orders()?;
        orders.signals().try_for_each(|signal| Invalid::check_name("a signal's name", signal))
    }
}
