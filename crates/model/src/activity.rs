//! What a creature is doing, in Creature Server's words.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ActivityState)]
pub enum State {
    Running,
    /// Something came to its natural end.
    Idle,
    /// The same, with idle off.
    Disabled,
    #[default]
    Stopped,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ActivityReason)]
pub enum Reason {
    Play,
    Playlist,
    /// An interrupt.
    AdHoc,
    Idle,
    #[default]
    Disabled,
    Cancelled,
    Streaming,
}
