//! What servers tell each other on the show's network, where no database is needed.
//!
//! A datagram is an HMAC-SHA256 of its JSON, and then that JSON.

use menagerie_engine::Latch;
use menagerie_model::Id;
use ring::hmac;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::store::{Handover, StopReport};

/// What one datagram holds.
pub const MOST_BYTES: usize = 60_000;

const SIGNATURE_BYTES: usize = 32;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Beacon {
    /// Ten times a second, and at once after a change.
    Running { priority: u8, handover: Handover },
    /// Once a second.
    Standby { station: Id, cid: Uuid, url: String, readiness: Readiness },
    /// From every server ten times a second, and at once after a change.
    Stops(StopReport),
}

/// What a standby could send.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Readiness {
    Nothing,
    /// It has no library yet.
    SavedPoses,
    Show,
}

pub struct Key(hmac::Key);

impl Key {
    pub fn new(secret: &str) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()))
    }
}

impl Beacon {
    /// `None` unless it was signed with this key.
    pub fn decode(datagram: &[u8], key: &Key) -> Option<Self> {
        let (signature, json) = datagram.split_at_checked(SIGNATURE_BYTES)?;
        hmac::verify(&key.0, json, signature).ok()?;
        serde_json::from_slice(json).ok()
    }

    /// A handover that is too long for a datagram leaves out its lists, which the database carries too.
    pub fn encode(mut self, key: &Key) -> Option<Vec<u8>> {
        let fitting = |beacon: &Self| {
            serde_json::to_vec(beacon).ok().filter(|json| SIGNATURE_BYTES + json.len() <= MOST_BYTES)
        };
        let json = fitting(&self).or_else(|| {
            if let Self::Running { handover, .. } = &mut self {
                handover.ongoing.clear();
                handover.remembered.rotations.clear();
                handover.last_sent.clear();
                handover.latch = Latch { stopped: handover.latch.stopped, ..Latch::default() };
            }
            fitting(&self)
        })?;
        Some([hmac::sign(&key.0, &json).as_ref(), &json].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_beacon_with_the_right_signature_is_read() {
        let (station, cid, key) = (Id::derived_from("porch"), Uuid::nil(), Key::new("secret"));
        let beacon = Beacon::Standby { station, cid, url: String::new(), readiness: Readiness::Show };
        let datagram = beacon.encode(&key).unwrap();
        assert!(Beacon::decode(&datagram, &key).is_some());
        assert!(Beacon::decode(&datagram, &Key::new("another")).is_none());
        assert!(Beacon::decode(&datagram[SIGNATURE_BYTES..], &key).is_none());
        for place in 0..datagram.len() {
            let mut changed = datagram.clone();
            changed[place] ^= 1;
            assert!(Beacon::decode(&changed, &key).or(Beacon::decode(&datagram[..place], &key)).is_none());
        }
    }
}
