//! What a step does on entry.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::json::{self, Extra, excerpt};
use crate::{Invalid, Move, MoveArguments, MoveKind, OffsetChange, Overlay, Speed, Universe, limits};

const KINDS: &str = "play, sound, pattern, motion_file, move_j, move_l, move_c, move_s, move_p, ramp, set, path_offset, \
                     overlay, attach, detach and mover";

/// More kinds that the caller reads itself, each with the argument that may stand alone.
type Others<'a> = &'a [(&'a str, &'a str)];

fn kinds(others: Others) -> String {
    others.iter().map(|(kind, _)| *kind).chain([KINDS]).collect::<Vec<_>>().join(", ")
}

/// Names are as the document has them.
#[derive(Clone, Debug)]
pub enum Action {
    Play {
        animation: String,
        universe: Option<Universe>,
        speed: Speed,
        looping: bool,
    },
    Sound {
        file: String,
        background: bool,
    },
    Pattern {
        fixture: String,
        pattern: String,
        stop_after_ms: Option<u32>,
    },
    MotionFile(u32),
    Move {
        robot: String,
        wanted: Move,
    },
    Ramp(Ramp),
    Set(BTreeMap<String, bool>),
    PathOffset {
        robot: String,
        change: OffsetChange,
    },
    /// With nothing in it, the creature's overlay fades out.
    Overlay {
        creature: String,
        overlay: Overlay,
    },
    /// To the tool, or else to a link.
    Attach {
        prop: String,
        robot: String,
        link: Option<usize>,
    },
    Detach(String),
    Mover {
        name: String,
        command: MoverCommand<MoverGoal>,
    },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ramp {
    /// A robot, a creature or a fixture.
    pub figure: String,
    pub targets: BTreeMap<String, f64>,
    pub duration: f64,
    pub universe: Option<Universe>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case", tag = "command", content = "value", deny_unknown_fields)]
pub enum MoverCommand<Goal> {
    Start,
    Stop,
    SetSpeed(f64),
    Advance(f64),
    #[serde(alias = "goto")]
    MoveTo(Goal),
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a position, or the name of a stop")]
pub enum MoverGoal {
    Position(f64),
    Stop(String),
}

/// An action's arguments, from which each that is read is taken.
pub struct Arguments(Extra);

impl Arguments {
    pub fn optional<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, Invalid> {
        let value = self.0.shift_remove(key).unwrap_or_default();
        serde_json::from_value(value).map_err(|cause| Invalid::field(key, json::excerpt(&cause.to_string())))
    }

    pub fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<T, Invalid> {
        self.optional(key)?.ok_or_else(|| Invalid::field(key, "is missing"))
    }

    fn rest<T: DeserializeOwned>(&mut self) -> Result<T, Invalid> {
        json::from_object(std::mem::take(&mut self.0))
    }

    /// Refuses any that has not been read.
    pub fn finish(&self) -> Result<(), Invalid> {
        self.0
            .keys()
            .next()
            .map_or(Ok(()), |key| Err(Invalid::new(format!("{:?} is not a known key", excerpt(key)))))
    }
}

#[derive(Deserialize)]
struct StrictMove {
    #[serde(flatten)]
    arguments: MoveArguments,
    #[serde(flatten)]
    unknown: Extra,
}

impl Action {
    pub(super) fn read(json: &Value) -> Result<Self, Invalid> {
        let (kind, mut given) = Self::arguments(json, &[])?;
        let action = Self::from_arguments(kind, &mut given, &[]);
        action
            .and_then(|action| given.finish().map(|()| action))
            .map_err(|cause| Invalid::field(excerpt(kind), cause))
    }

    /// With its kind.
    pub(crate) fn arguments<'a>(json: &'a Value, others: Others) -> Result<(&'a str, Arguments), Invalid> {
        let entry =
            json.as_object().filter(|object| object.len() == 1).and_then(|object| object.iter().next());
        let (kind, argument) = entry.ok_or_else(|| {
            Invalid::new(format!("an action is an object with one of the keys {}", kinds(others)))
        })?;
        // These need only one argument, which may stand alone.
        let only = [("play", "animation"), ("sound", "file"), ("motion_file", "id"), ("detach", "prop")];
        let arguments = match (argument, only.iter().chain(others).find(|(other, _)| other == kind)) {
            (Value::Object(object), _) => object.clone(),
            (_, Some((_, key))) => Extra::from_iter([((*key).to_owned(), argument.clone())]),
            _ => {
                return Err(Invalid::field(
                    excerpt(kind),
                    format!("takes an object, or is not one of {}", kinds(others)),
                ));
            }
        };
        Ok((kind, Arguments(arguments)))
    }

    pub(crate) fn from_arguments(kind: &str, given: &mut Arguments, others: Others) -> Result<Self, Invalid> {
        if let Ok(kind) = serde_json::from_value::<MoveKind>(kind.into()) {
            let (robot, StrictMove { arguments, unknown }) = (given.take("robot")?, given.rest()?);
            given.0 = unknown;
            return Ok(Self::Move { robot, wanted: arguments.read(kind)? });
        }
        Ok(match kind {
            "play" => Self::Play {
                animation: given.take("animation")?,
                universe: given.optional("universe")?,
                speed: given.optional("speed")?.unwrap_or(Speed::NORMAL),
                looping: given.optional("loop")?.unwrap_or(false),
            },
            "sound" => Self::Sound {
                file: given.take("file")?,
                background: given.optional("background")?.unwrap_or(false),
            },
            "pattern" => {
                let stop_after_ms = given.optional("stop_after_ms")?;
                Invalid::check_range(
                    "stop_after_ms",
                    stop_after_ms.unwrap_or(1),
                    1..=limits::FIXTURE_TIMEOUT_MS,
                )?;
                Self::Pattern {
                    fixture: given.take("fixture")?,
                    pattern: given.take("pattern")?,
                    stop_after_ms,
                }
            }
            "motion_file" => Self::MotionFile(given.take("id")?),
            "ramp" => {
                let ramp: Ramp = given.rest()?;
                Invalid::check_range("duration", ramp.duration, 0.001..=limits::TRACK_SECONDS)?;
                Invalid::check_range("the number of targets", ramp.targets.len(), 1..=crate::SLOTS)?;
                Self::Ramp(ramp)
            }
            "set" => Self::Set(given.rest()?),
            "path_offset" => Self::PathOffset { robot: given.take("robot")?, change: given.rest()? },
            "overlay" => Self::Overlay { creature: given.take("creature")?, overlay: given.rest()? },
            "attach" => Self::Attach {
                prop: given.take("prop")?,
                robot: given.take("robot")?,
                link: given.optional("link")?,
            },
            "detach" => Self::Detach(given.take("prop")?),
            "mover" => Self::Mover { name: given.take("name")?, command: given.rest()? },
            _ => return Err(Invalid::new(format!("is no action; there are {}", kinds(others)))),
        })
    }
}
