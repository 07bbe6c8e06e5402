//! Documents stored by 0.1.0, in which some keys that are now ours were the user's own.
//!
//! Such a key is renamed to a note, so that the document opens and loses nothing: an input's `reverse`, `scale` and `trim`
//! always, and its `safe` or a channel's `step` if the value cannot be ours. So is a `was`. Every figure's row
//! since 0.1.0 has a joint history, and is left alone.

mod misfits;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::creature::Input;
use super::fixture::FixtureChannel;
use super::joint_history::ROW_KEY;
use super::json::{self, Extra};
use super::{Invalid, Kind, Named};

const WAS: &str = "was";
const CALIBRATION: [&str; 3] = ["reverse", "scale", "trim"];

/// A document in which a key has been renamed.
pub struct Upgraded {
    pub json: String,
    pub warning: String,
}

/// Reads a row of the database or of a backup.
pub fn read_row<T: Named + DeserializeOwned>(body: &str) -> Result<T, Invalid> {
    json::parse(of_row(T::KIND, body).as_ref().map_or(body, |upgraded| &upgraded.json).as_bytes())
}

pub fn of_row(kind: Kind, body: &str) -> Option<Upgraded> {
    let of_joints = NewKeys::of(kind).and_then(|keys| keys.set_aside(kind, body));
    misfits::set_aside(kind, of_joints.as_ref().map_or(body, |upgraded| &upgraded.json)).or(of_joints)
}

struct NewKeys {
    /// The list whose items have the keys.
    list: &'static str,
    /// These are set aside whatever their values are.
    never_ours: &'static [&'static str],
    /// This is set aside if it makes the item invalid.
    maybe_ours: &'static str,
    is_valid: fn(Extra) -> bool,
}

/// Gives the note's name.
fn make_note(item: &mut Extra, key: &str) -> Option<String> {
    let mut note = format!("x-{key}");
    while item.contains_key(&note) {
        note.insert_str(0, "x-");
    }
    let value = item.shift_remove(key)?;
    item.insert(note.clone(), value);
    Some(note)
}

impl NewKeys {
    fn of(kind: Kind) -> Option<Self> {
        match kind {
            Kind::Creature => Some(Self {
                list: "inputs",
                never_ours: &CALIBRATION,
                maybe_ours: "safe",
                is_valid: |item| {
                    json::from_object::<Input>(item).is_ok_and(|it| it.validate(&str::to_owned).is_ok())
                },
            }),
            Kind::Fixture => Some(Self {
                list: "channels",
                never_ours: &[],
                maybe_ours: "step",
                is_valid: |item| json::from_object::<FixtureChannel>(item).is_ok(),
            }),
            _ => None,
        }
    }

    fn all(&self) -> impl Iterator<Item = &'static str> {
        self.never_ours.iter().copied().chain([self.maybe_ours])
    }

    fn set_aside(&self, kind: Kind, text: &str) -> Option<Upgraded> {
        // Few documents have such a key, and only those are read twice.
        let mut document: Extra =
            self.all().chain([WAS]).any(|key| text.contains(key)).then(|| json::parse_text(text))?.ok()?;
        if document.contains_key(ROW_KEY) {
            return None;
        }
        let (list, mut first) = (self.list, None);
        for (index, item) in document.get_mut(list)?.as_array_mut()?.iter_mut().enumerate() {
            let item = item.as_object_mut()?;
            for key in Vec::from_iter(self.all().chain([WAS]).filter(|key| item.contains_key(*key))) {
                let is_ours = |item: &Extra| key == self.maybe_ours && (self.is_valid)(item.clone());
                if !is_ours(item) {
                    let note = make_note(item, key)?;
                    first.get_or_insert_with(|| {
                        format!("{list}[{index}].{key} is kept as `{note}`, since it is older than Menagerie's own `{key}`")
                    });
                    (key != self.maybe_ours || is_ours(item)).then_some(())?;
                }
            }
        }
        let name = json::excerpt(document.get("name")?.as_str()?);
        let warning = format!("{kind} {name:?} has a key that does nothing: {}", first?);
        Some(Upgraded { json: Value::from(document).to_string(), warning })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Creature, Document};

    fn owl(input: Value) -> String {
        json!({"id": "owl", "name": "Owl", "channel_offset": 1, "inputs": [input]}).to_string()
    }

    #[test]
    fn a_value_that_cannot_be_ours_is_kept_as_a_note() {
        for value in [json!(true), json!("closed"), json!(-1), json!(0.5), json!(201), json!({"at": [1]})] {
            let row = owl(json!({"name": "jaw", "slot": 0, "max": 200, "safe": value, "x-safe": "mine"}));
            let read: Creature = read_row(&row).unwrap();
            read.validate().unwrap();
            assert_eq!(
                json!(read.inputs),
                json!([{"name": "jaw", "slot": 0, "max": 200, "x-safe": "mine", "x-x-safe": value}])
            );
        }
    }

    #[test]
    fn an_old_key_with_the_name_of_a_calibration_never_acts() {
        let row =
            owl(json!({"name": "jaw", "trim": 5, "slot": 0, "safe": 9, "reverse": true, "scale": "big"}));
        let read: Creature = read_row(&row).unwrap();
        assert!(!read.figure().joints[0].is_calibrated());
        assert_eq!(
            json!(read.inputs),
            json!([{"name": "jaw", "slot": 0, "safe": 9, "x-trim": 5, "x-reverse": true, "x-scale": "big"}])
        );
    }

    #[test]
    fn our_own_calibration_is_read_back_from_a_row() {
        let by_hand = owl(json!({"name": "jaw", "slot": 0, "trim": 5, "reverse": true, "scale": 2}));
        let creature = Creature::read(by_hand.as_bytes()).unwrap();
        assert_eq!(read_row::<Creature>(&creature.to_row().unwrap()).unwrap(), creature);
    }

    #[test]
    fn a_stored_was_is_the_users_own() {
        for value in [json!("a cheaper servo"), json!(5)] {
            let row = owl(json!({"name": "jaw", "slot": 0, "was": value}));
            let read: Creature = read_row(&row).unwrap();
            assert_eq!(json!(read.inputs), json!([{"name": "jaw", "slot": 0, "x-was": value}]));
        }
    }

    #[test]
    fn a_good_value_and_other_damage_are_left_alone() {
        for input in [
            json!({"name": "jaw", "slot": 0, "safe": 200}),
            json!({"name": "jaw", "slot": 0, "safe": "hold"}),
            json!({"name": "jaw", "slot": -1, "safe": 200}),
            json!("safe"),
        ] {
            assert!(of_row(Kind::Creature, &owl(input)).is_none());
        }
    }
}
