//! A creature or fixture as imports and exports see it: joints with names.

use std::sync::Arc;

use menagerie_model::{Creature, Figure, FigureId, Fixture, Frames, Invalid, Joint, Track, limits};

use super::{Mapping, loosely};

/// Finds a creature or fixture by its id or name.
pub type FindLayout<'a> = &'a dyn Fn(&str) -> Result<Layout, Invalid>;

/// Where a slot rests if its creature declares no inputs.
const CENTRE: u16 = 128;

#[derive(Clone, Debug)]
pub struct Layout {
    pub figure: Arc<Figure>,
    /// The inputs in slot order. A creature that declares none has one for each slot, named by its number from 1.
    pub inputs: Vec<(String, Joint)>,
}

impl From<&Creature> for Layout {
    fn from(creature: &Creature) -> Self {
        Self::new(creature.figure(), creature.named_joints())
    }
}

impl From<&Fixture> for Layout {
    fn from(fixture: &Fixture) -> Self {
        Self::new(fixture.figure(), fixture.named_joints())
    }
}

impl Layout {
    fn new(figure: Figure, names: Vec<(String, u16)>) -> Self {
        let input = |joint: &Joint| match figure.declared_slots {
            Some(_) => {
                names.iter().find(|(_, slot)| *slot == joint.slot).map(|(name, _)| (name.clone(), *joint))
            }
            None => Some(((joint.slot + 1).to_string(), Joint { rest: Some(CENTRE), ..*joint })),
        };
        let inputs = figure.joints.iter().take(figure.start.room()).filter_map(input).collect();
        Self { figure: figure.into(), inputs }
    }

    pub fn name(&self) -> &str {
        &self.figure.name
    }

    /// The place of an input among its others. `Head Turn` finds `head_turn`.
    pub fn input(&self, name: &str) -> Result<usize, Invalid> {
        let names = || self.inputs.iter().map(|(name, _)| name.as_str());
        let wanted = loosely(name);
        Invalid::find("input", name, names()).or_else(|cause| {
            names()
                .position(|other| loosely(other) == wanted)
                .ok_or_else(|| Invalid::field(self.name(), cause))
        })
    }

    /// Cuts a creature that declares no inputs down to the slots that are used.
    pub fn fitted_to(mut self, slots: usize) -> Self {
        if self.figure.declared_slots.is_none() {
            self.inputs.truncate(slots);
        }
        self
    }

    pub fn width(&self) -> usize {
        self.figure.declared_slots.unwrap_or(self.inputs.len())
    }

    pub fn rest_frame(&self) -> Vec<u8> {
        let mut frame = vec![0; self.width()];
        self.inputs.iter().for_each(|(_, joint)| joint.write(joint.rest.unwrap_or(0), &mut frame));
        frame
    }

    pub fn track(&self, frames: Frames) -> Track {
        match &self.figure.id {
            FigureId::Fixture(id) => Track { fixture_id: id.to_string(), frames, ..Track::default() },
            other => Track::for_creature(other.id(), frames),
        }
    }

    pub fn mapping(&self, from: String, input: usize) -> Mapping {
        let (name, joint) = &self.inputs[input];
        let joint = Some((self.figure.id.clone(), joint.slot));
        Mapping { from, figure: self.name().into(), input: name.clone(), joint }
    }
}

pub fn full_scale(joint: &Joint) -> f64 {
    if joint.wide { u16::MAX.into() } else { u8::MAX.into() }
}

/// What is left of the size of the largest animation, so that whatever is imported can also be saved as JSON.
pub struct SizeBudget(usize);

impl Default for SizeBudget {
    fn default() -> Self {
        Self(limits::ANIMATION_BYTES)
    }
}

impl SizeBudget {
    /// Takes the size of a track that is about to be made.
    pub fn take(&mut self, frames: usize, layout: &Layout) -> Result<(), Invalid> {
        Invalid::check_count("frames", frames, limits::FRAMES)?;
        let json_bytes = frames.saturating_mul(Frames::json_bytes(layout.width()));
        self.0 = self.0.checked_sub(json_bytes).ok_or_else(|| {
            let (name, limit) = (layout.name(), limits::ANIMATION_BYTES / limits::MIB);
            Invalid::new(format!("{frames} frames for {name} take the import over its limit of {limit} MiB"))
        })?;
        Ok(())
    }
}
