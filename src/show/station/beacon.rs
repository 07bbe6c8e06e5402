//! What a station's servers tell each other on the show's network, where no database is needed.

use menagerie_engine::Latch;
use menagerie_model::Id;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::store::Handover;

/// What one datagram holds.
pub const MOST_BYTES: usize = 60_000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Beacon {
    /// Ten times a second, and at once after a stop.
    Running { priority: u8, handover: Handover },
    /// Once a second, with the latch that it has last heard of.
    Standby { station: Id, cid: Uuid, url: String, latch: Latch },
    /// Someone has asked a standby to stop this.
    Stop { station: Id, latch: Latch },
}

impl Beacon {
    pub fn decode(datagram: &[u8]) -> Option<Self> {
        serde_json::from_slice(datagram).ok()
    }

    /// One that is too long says less, and stops more.
    pub fn encode(mut self) -> Vec<u8> {
        let fitting = |beacon: &Self| serde_json::to_vec(beacon).ok().filter(|json| json.len() <= MOST_BYTES);
        if let Some(json) = fitting(&self) {
            return json;
        }
        if let Self::Running { handover, .. } = &mut self {
            handover.ongoing.clear();
        }
        fitting(&self).unwrap_or_else(|| {
            if let Self::Running { handover: Handover { latch, .. }, .. } | Self::Stop { latch, .. } =
                &mut self
            {
                *latch = Latch { stopped: true, ..Latch::default() };
            }
            fitting(&self).unwrap_or_default()
        })
    }

    pub fn station(&self) -> &Id {
        match self {
            Self::Running { handover, .. } => &handover.station,
            Self::Standby { station, .. } | Self::Stop { station, .. } => station,
        }
    }
}
