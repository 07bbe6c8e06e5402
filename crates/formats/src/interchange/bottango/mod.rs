//! Bottango's JSON export: for each controller, its outputs and its part in each animation.

mod commands;
mod curve;

use std::collections::BTreeSet;

use menagerie_model::json::excerpt;
use menagerie_model::{Id, Invalid, limits};
use serde::Deserialize;

use super::layout::SizeBudget;
use super::servos::{self, Servo, Travel, span_of};
use super::signal::Grid;
use super::{Clip, FindLayout, Options, from_json, listed};
use crate::text;
use commands::{Effect, Output};
use curve::Movement;

pub const MARK: &str = "\"Controller Name\"";

/// The value of a full movement, unless the author has changed it.
const SCALE: f64 = 8192.0;
/// The value of a full movement in old versions.
const OLD_SCALE: f64 = 1000.0;

#[derive(Deserialize)]
#[serde(expecting = "a controller")]
struct Controller {
    #[serde(rename = "Controller Name")]
    name: String,
    #[serde(rename = "Setup")]
    setup: Setup,
    #[serde(rename = "Animations")]
    parts: Vec<Part>,
    #[serde(skip)]
    outputs: Vec<Output>,
}

#[derive(Deserialize)]
struct Setup {
    #[serde(rename = "Controller Setup Commands")]
    commands: String,
}

#[derive(Deserialize)]
struct Part {
    #[serde(rename = "Animation Name")]
    name: String,
    #[serde(rename = "Animation Commands")]
    commands: String,
    #[serde(rename = "Animation Loop Commands", default)]
    loop_commands: String,
}

/// A clip for each animation.
pub fn read(bytes: &[u8], options: &Options, find: FindLayout) -> Result<Vec<Clip>, Invalid> {
    Invalid::check_range("--scale", options.scale.unwrap_or(SCALE), 1.0..=limits::MAGNITUDE)?;
    let mut controllers: Vec<Controller> = from_json(&text::decode_any(bytes))?;
    Invalid::check_count("controllers", controllers.len(), limits::IMPORT_SERVOS)?;
    let mut outputs = 0;
    for controller in &mut controllers {
        Invalid::check_name("Controller Name", &controller.name)?;
        controller.outputs = commands::outputs(&controller.setup.commands)
            .map_err(|cause| Invalid::field(format!("the setup of {:?}", controller.name), cause))?;
        outputs += controller.outputs.len();
        Invalid::check_count("outputs", outputs, limits::IMPORT_SERVOS)?;
    }
    if outputs == 0 {
        return Err(Invalid::new("no controller's setup registers a motor"));
    }
    let mut budget = SizeBudget::default();
    let names = chosen(&controllers, options)?;
    names
        .into_iter()
        .map(|name| JoinedAnimation::of(name, &controllers, options)?.clip(options, find, &mut budget))
        .collect()
}

/// The names of the animations to take, in the file's order.
fn chosen<'a>(controllers: &'a [Controller], options: &Options) -> Result<Vec<&'a str>, Invalid> {
    let mut seen = BTreeSet::new();
    let parts = controllers.iter().flat_map(|controller| &controller.parts);
    let names: Vec<_> = parts.map(|part| part.name.as_str()).filter(|name| seen.insert(*name)).collect();
    Invalid::check_range("the number of animations", names.len(), 1..=limits::IMPORT_ANIMATIONS)?;
    if let Some(wanted) = &options.animation {
        let exact = names.iter().position(|name| name == wanted);
        return Ok(vec![names[exact.map_or_else(|| Invalid::find("animation", wanted, names.clone()), Ok)?]]);
    }
    let titles: BTreeSet<_> = names.iter().map(|name| Id::key_of(name)).collect();
    if titles.len() < names.len() || (options.title.is_some() && names.len() > 1) {
        let cause = "several animations would get one title; choose one with --animation NAME";
        return Err(Invalid::field(cause, listed(names)));
    }
    Ok(names)
}

/// One animation, joined over all controllers.
struct JoinedAnimation<'a> {
    name: &'a str,
    /// Each movement with its output's name, `CONTROLLER/ID`.
    movements: Vec<(String, Movement)>,
    events: BTreeSet<String>,
    curves: usize,
}

impl<'a> JoinedAnimation<'a> {
    fn of(name: &'a str, controllers: &[Controller], options: &Options) -> Result<Self, Invalid> {
        Invalid::check_name("Animation Name", name)?;
        let mut joined = Self { name, movements: Vec::new(), events: BTreeSet::new(), curves: 0 };
        for controller in controllers {
            let place = || format!("{name:?} on {:?}", controller.name);
            joined.add(controller, options).map_err(|cause| Invalid::field(place(), cause))?;
        }
        for (_, movement) in &mut joined.movements {
            movement.curves.sort_by(|one, other| one.times[0].total_cmp(&other.times[0]));
        }
        Ok(joined)
    }

    fn add(&mut self, controller: &Controller, options: &Options) -> Result<(), Invalid> {
        let (first, full_name) = (self.movements.len(), |id: &str| format!("{}/{id}", controller.name));
        self.movements.extend(controller.outputs.iter().map(|Output { id, ends, starting_signal }| {
            (full_name(id), Movement { curves: Vec::new(), ends: *ends, starting_signal: *starting_signal })
        }));
        let (name, scale) = (self.name, options.scale.unwrap_or(SCALE));
        let mut apply = |id: &str, effect| {
            match effect {
                Effect::Follow(curve) => {
                    let place = controller.outputs.iter().position(|output| output.id == id);
                    let unknown = || Invalid::new(format!("the setup registers no motor {:?}", excerpt(id)));
                    self.movements[first + place.ok_or_else(unknown)?].1.curves.push(curve);
                    self.curves += 1;
                }
                Effect::Event => drop(self.events.insert(full_name(id))),
            }
            Invalid::check_count("curves", self.curves + self.events.len(), limits::VALUES)
        };
        for part in controller.parts.iter().filter(|part| part.name == name) {
            commands::effects(&part.commands, scale, &mut apply)?;
            if options.with_loop {
                commands::effects(&part.loop_commands, scale, &mut apply)
                    .map_err(|cause| Invalid::field("the loop commands", cause))?;
            }
        }
        Ok(())
    }

    fn clip(&self, options: &Options, find: FindLayout, budget: &mut SizeBudget) -> Result<Clip, Invalid> {
        let curves = || self.movements.iter().flat_map(|(_, movement)| &movement.curves);
        let end = curves().map(|curve| curve.times[3]).fold(0.0, f64::max);
        let servos: Vec<_> = self
            .movements
            .iter()
            .map(|(name, movement)| {
                // An input follows the signal, so that a reversed motor still turns the way that it did.
                let ends @ [low, high] = span_of(movement.ends);
                let travel = if low < high { Travel::Known(ends) } else { Travel::Unknown };
                Servo { name: name.clone(), signal: movement, span: span_of(movement.stations()), travel }
            })
            .collect();
        let mut clip = servos::clip(&servos, Grid::reaching(end), options, find, budget)?;
        if !self.events.is_empty() {
            clip.warnings
                .push(format!("triggers, colours and sounds are left out: {}", listed(&self.events)));
        }
        let lasting = curves().filter(|curve| curve.times[0] < curve.times[3]);
        let [_, highest] = span_of(lasting.flat_map(|curve| [curve.values[0], curve.values[3]]));
        if options.scale.is_none() && highest > 0.0 && highest * SCALE <= OLD_SCALE {
            let remedy = format!("if an old Bottango wrote this, add --scale {OLD_SCALE}");
            clip.warnings.push(format!("no value is above {OLD_SCALE} of {SCALE}; {remedy}"));
        }
        Ok(Clip { name: Some(self.name.into()), ..clip })
    }
}
