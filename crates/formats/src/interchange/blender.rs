//! The JSON of the Blender Servo Animation add-on: a list for each servo in 1.x, an object for each frame in 2.x.

use std::collections::BTreeMap;
use std::fmt;

use menagerie_model::{Invalid, limits};
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::layout::SizeBudget;
use super::servos::{self, Servo, Travel, span_of};
use super::signal::{Grid, Keys};
use super::{Clip, FindLayout, Options, from_json};
use crate::text;

pub const MARK: &str = "\"Blender Servo Animation Positions\"";

/// The units that authors use, which the file does not name. The first is the add-on's default.
const UNITS: [([f64; 2], &str); 3] =
    [([150.0, 600.0], "PWM ticks"), ([0.0, 180.0], "degrees"), ([500.0, 2500.0], "microseconds")];

#[derive(Deserialize)]
#[serde(expecting = "a Blender Servo Animation export")]
struct File {
    fps: f64,
    frames: usize,
    #[serde(default)]
    servos: BTreeMap<u8, Listed>,
    #[serde(default)]
    positions: Held,
}

#[derive(Deserialize)]
struct Listed {
    positions: Vec<f32>,
}

/// Each servo's value in each frame. One that a frame leaves out holds, and its first value holds from the start.
#[derive(Default)]
struct Held(BTreeMap<u8, Vec<f32>>);

impl<'de> Deserialize<'de> for Held {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

/// Frame by frame, so that millions of empty objects are refused before they are in memory.
impl<'de> Visitor<'de> for Held {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of frames")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        let mut count = 0;
        while let Some(frame) = list.next_element::<BTreeMap<u8, f32>>()? {
            count += 1;
            self.0.values_mut().for_each(|values| values.extend(values.last().copied()));
            for (id, value) in frame {
                self.0.entry(id).or_insert_with(|| vec![value; count])[count - 1] = value;
            }
            check_size(count * self.0.len()).map_err(Error::custom)?;
        }
        Ok(self)
    }
}

fn check_size(values: usize) -> Result<(), Invalid> {
    Invalid::check_count("positions of all servos", values, limits::IMPORT_VALUES)
}

pub fn read(bytes: &[u8], options: &Options, find: FindLayout) -> Result<Clip, Invalid> {
    let File { fps, frames, servos: lists, positions: Held(mut values) } =
        from_json(&text::decode_any(bytes))?;
    let fps = options.fps.unwrap_or(fps);
    Invalid::check_range("fps", fps, 1.0..=1000.0)?;
    Invalid::check_range("frames", frames, 1..=limits::FRAMES)?;
    values.extend(lists.into_iter().map(|(id, list)| (id, list.positions)));
    if values.is_empty() {
        return Err(Invalid::new("the file has no servo in `positions` or `servos`"));
    }
    if let Some((id, list)) = values.iter().find(|(_, list)| list.len() != frames) {
        return Err(Invalid::new(format!(
            "servo {id} has {} positions, but `frames` is {frames}",
            list.len()
        )));
    }
    check_size(frames * values.len())?;

    let period = 1000.0 / fps;
    let timed = |list: Vec<f32>| {
        Keys((0..).map(|frame| f64::from(frame) * period).zip(list.into_iter().map(f64::from)).collect())
    };
    let keys: Vec<_> = values.into_iter().map(|(id, list)| (id, timed(list))).collect();
    let span = |keys: &Keys| span_of(keys.0.iter().map(|(_, value)| *value));
    // One servo's values may fit two units, where those of all servos fit one.
    let shared_unit = unit_for(span_of(keys.iter().flat_map(|(_, keys)| span(keys))));
    let servos: Vec<_> = keys
        .iter()
        .map(|(id, keys)| {
            let span = span(keys);
            let travel = shared_unit.or(unit_for(span)).unwrap_or(Travel::Unknown);
            Servo { name: id.to_string(), signal: keys, span, travel }
        })
        .collect();
    let grid = Grid::exactly(frames, period).unwrap_or(Grid::lasting(frames as f64 * period));
    servos::clip(&servos, grid, options, find, &mut SizeBudget::default())
}

fn unit_for([least, most]: [f64; 2]) -> Option<Travel> {
    let (range, unit) = UNITS.into_iter().find(|([low, high], _)| *low <= least && most <= *high)?;
    Some(Travel::Guessed(range, unit))
}
