//! Keys that Menagerie adds to Creature Console's documents.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// One of our own keys in an upsert. Creature Console drops keys that it does not know, so leaving one
/// out must keep the stored value, and only `null` clears it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Own<T> {
    #[default]
    LeftOut,
    Cleared,
    Set(T),
}

impl<T: Clone> Own<T> {
    pub fn get(&self) -> Option<T> {
        match self {
            Self::Set(value) => Some(value.clone()),
            Self::LeftOut | Self::Cleared => None,
        }
    }

    pub fn is_unset(&self) -> bool {
        !matches!(self, Self::Set(_))
    }

    pub fn inherit(&mut self, stored: &Self) {
        if matches!(self, Self::LeftOut) {
            *self = stored.clone();
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Own<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::deserialize(deserializer)?.map_or(Self::Cleared, Self::Set))
    }
}

impl<T: Serialize> Serialize for Own<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Set(value) => value.serialize(serializer),
            Self::LeftOut | Self::Cleared => serializer.serialize_none(),
        }
    }
}
