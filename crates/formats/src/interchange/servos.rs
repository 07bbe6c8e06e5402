//! Which of a file's servos drives which input of a creature.

use menagerie_model::json::excerpt;
use menagerie_model::{Id, Invalid, Track, limits};

use super::layout::SizeBudget;
use super::options::Assignment;
use super::signal::{Drive, Grid, Signal, sample};
use super::{Clip, FindLayout, Layout, Options, listed};

pub struct Servo<'a> {
    /// `ID` or `CONTROLLER/ID`.
    pub name: String,
    pub signal: &'a dyn Signal,
    /// The lowest and highest value that it is sent to.
    pub span: [f64; 2],
    pub travel: Travel,
}

/// A servo's values at the two ends of its movement.
#[derive(Clone, Copy)]
pub enum Travel {
    Known([f64; 2]),
    /// The ends, with the unit that the values look like.
    Guessed([f64; 2], &'static str),
    Unknown,
}

pub fn clip(
    servos: &[Servo],
    grid: Grid,
    options: &Options,
    find: FindLayout,
    budget: &mut SizeBudget,
) -> Result<Clip, Invalid> {
    let names = || listed(servos.iter().map(|servo| &servo.name));
    let creature = options.creature.as_deref().ok_or_else(|| {
        Invalid::new(format!("add --creature NAME, to say whose servos these are: {}", names()))
    })?;
    let layout = find(creature)?;
    let pairs = if options.servo.is_empty() {
        (0..servos.len().min(layout.inputs.len())).map(|place| (place, place, None)).collect()
    } else {
        options.servo.iter().map(|given| pair(given, servos, &layout)).collect::<Result<Vec<_>, _>>()?
    };

    let (mut clip, mut drives) = (Clip { period_ms: grid.period_ms, ..Clip::default() }, Vec::<Drive>::new());
    for &(servo, input, range) in &pairs {
        let (servo, input_name) = (&servos[servo], &layout.inputs[input].0);
        if drives.iter().any(|drive| drive.input == input) {
            return Err(Invalid::field("--servo", format!("{input_name} is given two servos")));
        }
        let range @ [low, high] = servo.range(range, input_name, &mut clip.warnings)?;
        clip.mapping.push(layout.mapping(format!("servo {}, {low} to {high}", servo.name), input));
        drives.push(Drive { input, signal: servo.signal, range });
    }
    let is_left_out = |place: &usize| pairs.iter().all(|(servo, ..)| servo != place);
    let left_out = listed((0..servos.len()).filter(is_left_out).map(|place| &servos[place].name));
    if !left_out.is_empty() {
        clip.warnings.push(format!("these servos drive no input of {}: {left_out}", layout.name()));
    }
    let mut track = sample(&layout, &drives, grid, budget)?;
    let unkeyed = listed(add_keys(&mut track, &layout, &drives, grid.period_ms));
    if !unkeyed.is_empty() {
        clip.warnings.push(format!(
            "these inputs have frames but no keys, since their curves are cut off or too many: {unkeyed}"
        ));
    }
    clip.tracks.push(track);
    Ok(clip)
}

/// Gives the inputs whose curves could not be kept. A creature that declares no inputs has no names for keys.
fn add_keys<'a>(track: &mut Track, layout: &'a Layout, drives: &[Drive], period: u32) -> Vec<&'a str> {
    let (mut curves, mut unkeyed, mut room) = (Vec::new(), Vec::new(), limits::KEYS);
    for drive in drives.iter().filter(|_| layout.figure.declared_slots.is_some()) {
        let (name, joint) = &layout.inputs[drive.input];
        let place = layout.figure.layouts.present.at(joint.slot);
        let Some((place, curve)) = place.zip(drive.signal.curve(joint.step)) else { continue };
        match drive.keys_for(curve, joint, &track.frames, period).filter(|curve| curve.0.len() <= room) {
            Some(curve) => {
                room -= curve.0.len();
                curves.push((place.key.to_string(), curve));
            }
            None => unkeyed.push(name.as_str()),
        }
    }
    track.set_curves(curves);
    unkeyed
}

/// The places of the servo and the input, and the range if one is given.
fn pair(
    given: &Assignment,
    servos: &[Servo],
    layout: &Layout,
) -> Result<(usize, usize, Option<[f64; 2]>), Invalid> {
    let key = Id::key_of(&given.servo);
    let has_id = |servo: &&Servo| servo.name.rsplit('/').next().is_some_and(|id| Id::key_of(id) == key);
    let name = match &servos.iter().filter(has_id).map(|servo| &servo.name).collect::<Vec<_>>()[..] {
        [] => &given.servo,
        [only] => *only,
        several => {
            let cause =
                format!("several controllers have a servo {}; use {}", excerpt(&key), listed(several));
            return Err(Invalid::field("--servo", cause));
        }
    };
    let servo = Invalid::find("servo", name, servos.iter().map(|servo| servo.name.as_str()))?;
    Ok((servo, layout.input(&given.input)?, given.range))
}

impl Servo<'_> {
    fn range(
        &self,
        given: Option<[f64; 2]>,
        input: &str,
        warnings: &mut Vec<String>,
    ) -> Result<[f64; 2], Invalid> {
        let (name, [least, most]) = (&self.name, self.span);
        let (spans, remedy) = (
            format!("servo {name} spans {least:.0} to {most:.0}"),
            format!("--servo {name}={input}:MIN:MAX"),
        );
        let range @ [low, high] = match (given, self.travel) {
            (Some(range), _) | (None, Travel::Known(range)) => range,
            (None, Travel::Guessed(range @ [low, high], unit)) => {
                warnings
                    .push(format!("{spans}, taken as {unit} from {low} to {high}; {remedy} says otherwise"));
                range
            }
            (None, Travel::Unknown) => {
                return Err(Invalid::new(format!("{spans}; give its ends with {remedy}")));
            }
        };
        if least < low.min(high) || most > low.max(high) {
            warnings.push(format!("{spans}, and is cut off outside {low} to {high}"));
        }
        Ok(range)
    }
}

/// The lowest and the highest.
pub fn span_of(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let widen = |[least, most]: [f64; 2], value| [least.min(value), most.max(value)];
    values.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], widen)
}
