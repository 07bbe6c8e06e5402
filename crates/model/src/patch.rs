//! Keys that Menagerie adds to Creature Console's documents.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::Document;
use super::json::Extra;

/// One of our own keys in an upsert. Creature Console drops keys that it does not know, so leaving one
/// out must keep the stored value, and only `null` clears it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Patch<T> {
    #[default]
    LeftOut,
    Cleared,
    Set(T),
}

impl<T: Clone> Patch<T> {
    pub fn get(&self) -> Option<T> {
        self.as_ref().cloned()
    }

    pub fn as_ref(&self) -> Option<&T> {
        match self {
            Self::Set(value) => Some(value),
            Self::LeftOut | Self::Cleared => None,
        }
    }

    pub fn is_left_out(&self) -> bool {
        matches!(self, Self::LeftOut)
    }

    pub fn is_unset(&self) -> bool {
        !matches!(self, Self::Set(_))
    }

    pub fn map(&self, change: impl FnOnce(T) -> T) -> Self {
        self.get().map_or(Self::LeftOut, |value| Self::Set(change(value)))
    }

    pub fn inherit(&mut self, stored: &Self) {
        if self.is_left_out() {
            *self = stored.clone();
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Patch<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::deserialize(deserializer)?.map_or(Self::Cleared, Self::Set))
    }
}

impl<T: Serialize> Serialize for Patch<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Set(value) => value.serialize(serializer),
            Self::LeftOut | Self::Cleared => serializer.serialize_none(),
        }
    }
}

/// Visits each object of a document that may hold some of our own keys, with its path and those keys.
fn visit<D: Document>(document: &mut Value, mut visit: impl FnMut(String, &mut Extra, &[&str])) {
    for (list, keys) in D::OWN_KEYS {
        if let Some(object) = document.as_object_mut().filter(|_| list.is_empty()) {
            visit(String::new(), object, keys);
        }
        let items = document.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        for (index, item) in items.filter_map(Value::as_object_mut).enumerate() {
            visit(format!("{list}[{index}]."), item, keys);
        }
    }
}

/// Writes `null` for each of our own keys that is unset, so that an upsert of it keeps nothing of another.
pub fn spell_out<D: Document>(document: &mut Value) {
    visit::<D>(document, |_, object, keys| {
        for key in keys {
            object.entry(*key).or_insert(Value::Null);
        }
    });
}

/// A sentence for each unknown key that is nearly one of ours. It is stored, and limits nothing.
pub fn misspellings<D: Document>(mut document: Value) -> Vec<String> {
    let mut found = Vec::new();
    visit::<D>(&mut document, |path, object, keys| {
        for written in object.keys().filter(|written| written.len() < 32 && !keys.contains(&written.as_str()))
        {
            let plain = written.to_lowercase().replace(['-', ' '], "_");
            let is_near = |key: &&&str| strsim::osa_distance(&plain, key) <= usize::from(key.len() > 4);
            found.extend(
                keys.iter()
                    .find(is_near)
                    .map(|key| format!("{path}{written} is not a known key; is it {key}?")),
            );
        }
    });
    found
}
