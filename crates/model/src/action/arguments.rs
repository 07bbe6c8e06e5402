//! The arguments of each action. Names are as the document or the request has them.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use crate::json::{self, Extra};
use crate::{Creature, Invalid, MoveArguments, OffsetChange, Overlay, OverlayCue, Purpose, Speed, Universe};

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PlayAction {
    pub animation: String,
    /// When left out, each creature performs on its home universe.
    #[serde(default)]
    pub universe: Option<Universe>,
    #[serde(default)]
    pub speed: Option<Speed>,
    #[serde(default, rename = "loop")]
    pub looping: Option<bool>,
    /// Where in the animation to start. Only a request can give this key and those below.
    #[serde(skip)]
    pub start_ms: u64,
    #[serde(skip)]
    pub start_at: Option<jiff::Timestamp>,
    /// Makes the play an interrupt, and says whether the playlist resumes afterwards.
    #[serde(skip)]
    pub interrupt: Option<bool>,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SoundAction {
    pub file: String,
    /// Plays the sound as music, which ducks under everything else.
    #[serde(default)]
    pub background: Option<bool>,
    /// Plays it until it is stopped. A file that is looping already is not started again.
    #[serde(default, rename = "loop")]
    pub looping: Option<bool>,
    /// A factor; 1 by default.
    #[serde(default)]
    pub volume: Option<f64>,
    /// How long it takes to fade in, and by default to fade out.
    #[serde(default)]
    pub fade_ms: Option<u32>,
}

impl SoundAction {
    pub fn purpose(&self) -> Purpose {
        if self.background == Some(true) { Purpose::Background } else { Purpose::Foreground }
    }
}

/// Ends the sounds of one file, or all that no animation is playing.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StopSoundAction {
    pub file: Option<String>,
    /// By default each sound fades out as it faded in.
    pub fade_ms: Option<u32>,
}

/// Fades out a fixture's pattern.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StopPatternAction {
    pub fixture: String,
    /// With this, any other pattern goes on.
    #[serde(default)]
    pub pattern: Option<String>,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PatternAction {
    pub fixture: String,
    pub pattern: String,
    pub stop_after_ms: Option<u32>,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MotionFileAction {
    pub id: u32,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MoveAction {
    pub robot: String,
    #[serde(flatten)]
    pub arguments: Box<MoveArguments>,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RampAction {
    /// A robot, a creature or a fixture.
    pub figure: String,
    /// Positions, by joint.
    pub targets: BTreeMap<String, f64>,
    /// Seconds.
    pub duration: f64,
    pub universe: Option<Universe>,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct OffsetAction {
    pub robot: String,
    #[serde(flatten, deserialize_with = "other_keys")]
    #[schema(value_type = FlatOffsetChange, inline)]
    pub change: OffsetChange,
}

/// An empty overlay fades the creature's overlay out.
#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct OverlayAction {
    pub creature: String,
    #[serde(flatten, deserialize_with = "other_keys")]
    #[schema(value_type = FlatOverlay, inline)]
    pub overlay: Overlay,
}

impl OverlayAction {
    /// Gives `None` for a fade, where no filter would ease the way back.
    pub fn cue(&self, creature: &Creature) -> Result<Option<OverlayCue>, Invalid> {
        Ok(Some(self.overlay.cue(creature)?).filter(|cue| !cue.joints.is_empty() || cue.alpha < 1.0))
    }
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AttachAction {
    pub prop: String,
    pub robot: String,
    /// When left out, the prop follows the tool.
    pub link: Option<usize>,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DetachAction {
    pub prop: String,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct MoverAction {
    pub name: String,
    #[serde(flatten, deserialize_with = "other_keys")]
    pub command: MoverCommand<MoverGoal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case", tag = "command", content = "value", deny_unknown_fields)]
pub enum MoverCommand<Goal> {
    Start,
    Stop,
    SetSpeed(f64),
    Advance(f64),
    #[serde(alias = "goto")]
    MoveTo(Goal),
}

#[derive(Clone, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a position, or the name of a stop")]
pub enum MoverGoal {
    Position(f64),
    Stop(String),
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StartPlaylistAction {
    pub playlist: String,
    /// When left out, each creature performs on its home, and the playlist is that of the first.
    #[serde(default)]
    pub universe: Option<Universe>,
}

/// Stops a playlist wherever it runs, or whichever runs on a universe.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StopPlaylistAction {
    pub playlist: Option<String>,
    pub universe: Option<Universe>,
    /// Lets the present clip finish. By default the clip is cut.
    pub finish: Option<bool>,
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StartSequenceAction {
    pub sequence: String,
    /// Other sequences that start in the same tick.
    #[serde(default)]
    pub with: Option<Vec<String>>,
    /// The seed for what is left to chance. By default it is each sequence's own, or else a fresh one.
    #[serde(default)]
    pub seed: Option<u64>,
}

impl StartSequenceAction {
    /// The sequences to start, in scan order.
    pub fn sequences(&self) -> impl Iterator<Item = &String> {
        [&self.sequence].into_iter().chain(self.with.iter().flatten())
    }
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StopSequenceAction {
    pub sequence: String,
}

/// The first argument alone, or an object of arguments.
#[derive(ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it describes what `short_form` reads")]
pub(super) enum ShortForm<First, All> {
    Alone(First),
    Object(All),
}

/// Serde reads a struct from a list of its fields too, so the fields after the first need a `default`.
pub(super) fn short_form<'de, D: Deserializer<'de>, T: DeserializeOwned>(given: D) -> Result<T, D::Error> {
    match Value::deserialize(given)? {
        Value::Object(arguments) => json::from_object(arguments).map_err(Error::custom),
        alone => serde_json::from_value(vec![alone].into()).map_err(Error::custom),
    }
}

/// Unlike a plain `flatten`, this refuses unknown keys and names the key of a wrong value.
fn other_keys<'de, D: Deserializer<'de>, T: DeserializeOwned>(given: D) -> Result<T, D::Error> {
    json::from_object(Extra::deserialize(given)?).map_err(Error::custom)
}

/// A flattened schema must allow the keys that stand beside its own.
struct Flat<T>(PhantomData<T>);

type FlatOffsetChange = Flat<OffsetChange>;
type FlatOverlay = Flat<Overlay>;

impl<T: ToSchema> PartialSchema for Flat<T> {
    fn schema() -> RefOr<Schema> {
        let mut schema = T::schema();
        if let RefOr::T(Schema::Object(object)) = &mut schema {
            object.additional_properties = None;
        }
        schema
    }
}

impl<T: ToSchema> ToSchema for Flat<T> {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        T::schemas(schemas);
    }
}
