//! The retained messages: the show's state, and what Home Assistant makes a device from.

use std::collections::BTreeMap;

use menagerie_model::Trigger;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::Config;
use crate::show::Show;

pub const ONLINE: &str = "online";
pub const OFFLINE: &str = "offline";

/// Brokers limit the size of a message, and Home Assistant that of a sensor's attributes.
const MOST_PROBLEMS: usize = 32;

/// What a name cannot hold as one level of a topic.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%').add(b'/').add(b'+').add(b'#');

/// Payloads by topic.
pub type Retained = BTreeMap<String, String>;

fn escaped(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string()
}

fn on_or_off(level: bool) -> String {
    if level { "ON" } else { "OFF" }.into()
}

/// Home Assistant's ids have few characters to choose from, and names that differ must not share one.
fn slug(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    let digest = digest(&SHA256, name.as_bytes());
    let digest = digest.as_ref();
    if plain == name {
        plain
    } else {
        format!("{plain}_{:08x}", u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]))
    }
}

impl Config {
    pub(super) fn topic(&self, path: &str) -> String {
        format!("{}/{path}", self.prefix)
    }

    pub(super) fn signal(&self, name: &str, level: bool) -> (String, String) {
        (self.topic(&format!("state/signal/{}", escaped(name))), on_or_off(level))
    }

    pub(super) fn switches(&self, show: &Show) -> [(String, String); 2] {
        [("state/stopped", show.stats().is_stopped()), ("state/open", show.day.is_open())]
            .map(|(path, level)| (self.topic(path), on_or_off(level)))
    }

    pub(super) fn problems(&self, show: &Show) -> (String, String) {
        let problems = show.problems.latest();
        let items = &problems[..problems.len().min(MOST_PROBLEMS)];
        (self.topic("state/problems"), json!({"count": problems.len(), "items": items}).to_string())
    }

    /// Filters for the retained messages that come and go with the library.
    pub(super) fn entity_filters(&self) -> impl Iterator<Item = String> {
        [self.topic("state/signal/+")].into_iter().chain(self.discovery_topic("+", "+"))
    }

    /// Whether one of [`Self::entity_filters`] matches.
    pub(super) fn is_entity_topic(&self, topic: &str) -> bool {
        let fits = |(wanted, level): (&str, &str)| wanted == "+" || wanted == level;
        self.entity_filters().any(|filter| {
            filter.split('/').count() == topic.split('/').count()
                && filter.split('/').zip(topic.split('/')).all(fits)
        })
    }

    /// Every message that [`Self::entity_filters`] should find.
    pub(super) async fn entities(&self, show: &Show) -> crate::show::Result<Retained> {
        let command = |path: &str| json!({"command_topic": self.topic(path), "payload_press": "1"});
        let state = |path: &str| json!({"state_topic": self.topic(path)});
        let mut entities = Retained::new();
        entities.extend(self.entity("button", "stop", "Stop", command("stop")));
        entities.extend(self.entity("binary_sensor", "stopped", "Stopped", state("state/stopped")));
        entities.extend(self.entity("binary_sensor", "open", "Open", state("state/open")));
        let topic = self.topic("state/problems");
        let keys = json!({"state_topic": topic, "value_template": "{{ value_json.count }}", "json_attributes_topic": topic});
        entities.extend(self.entity("sensor", "problems", "Problems", keys));
        for Trigger { id, name, .. } in show.library.documents() {
            let keys = command(&format!("trigger/{}", escaped(id.as_str())));
            entities.extend(self.entity("button", &format!("trigger_{}", slug(id.key())), &name, keys));
        }
        for signal in show.signals.list().await? {
            let (topic, level) = self.signal(&signal.name, signal.value);
            let mut keys = json!({"state_topic": topic});
            let component = if signal.can_be_set() {
                keys["command_topic"] = self.topic(&format!("signal/{}", escaped(&signal.name))).into();
                "switch"
            } else {
                "binary_sensor"
            };
            entities.extend(self.entity(
                component,
                &format!("signal_{}", slug(&signal.name)),
                signal.label.as_ref().unwrap_or(&signal.name),
                keys,
            ));
            entities.insert(topic, level);
        }
        Ok(entities)
    }

    fn discovery_topic(&self, component: &str, object: &str) -> Option<String> {
        Some(format!(
            "{}/{component}/{}/{object}/config",
            self.discovery_prefix.as_ref()?,
            slug(&self.prefix)
        ))
    }

    fn entity(&self, component: &str, object: &str, name: &str, mut keys: Value) -> Option<(String, String)> {
        let (topic, node) = (self.discovery_topic(component, object)?, slug(&self.prefix));
        keys["name"] = name.into();
        keys["unique_id"] = format!("{node}_{object}").into();
        keys["availability_topic"] = self.topic("status").into();
        keys["device"] = json!({
            "identifiers": [node], "name": self.prefix, "model": "Menagerie", "sw_version": env!("CARGO_PKG_VERSION"),
        });
        Some((topic, keys.to_string()))
    }
}
