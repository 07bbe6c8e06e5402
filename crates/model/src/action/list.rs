//! A document's `do`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Action;
use crate::{Invalid, JointChanges, Rename, json, limits};

/// A list of actions, which is stored as it was written. A mistake in it is kept for the document's validation, which
/// knows the step's name.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Vec<Value>", into = "Vec<Value>")]
pub struct Actions {
    written: Vec<Value>,
    parsed: Result<Vec<Action>, Invalid>,
}

impl Actions {
    pub fn checked(&self) -> Result<&[Action], Invalid> {
        self.parsed.as_deref().map_err(Invalid::clone)
    }

    /// The actions of a valid document, in order.
    pub fn iter(&self) -> impl Iterator<Item = &Action> {
        self.parsed.iter().flatten()
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    pub fn follow(&mut self, rename: &Rename) {
        let mut written = self.written.clone();
        let arguments = written.iter_mut().filter_map(|action| action.as_object_mut()?.values_mut().next());
        for (arguments, action) in arguments.zip(self.iter()) {
            if let Some((fixture, pattern)) = action.pattern()
                && let Some(new) = rename.new_pattern(fixture, pattern)
            {
                arguments["pattern"] = new.into();
            }
            if let Action::Set(levels) = action {
                let mut levels = levels.clone();
                rename.apply_to_levels(&mut levels);
                *arguments = Value::from_iter(levels);
                continue;
            }
            for old in action.references() {
                if let Some(joints) = rename.joints_of(old) {
                    follow_joints(arguments, joints);
                }
                let Some(new) = rename.new_name(old) else { continue };
                let places: Vec<&mut Value> = match &mut *arguments {
                    Value::Object(arguments) => arguments
                        .iter_mut()
                        .filter(|(key, _)| [old.sort(), "with"].contains(&key.as_str()))
                        .flat_map(|(_, names)| match names {
                            Value::Array(names) => names.as_mut_slice(),
                            name => std::slice::from_mut(name),
                        })
                        .collect(),
                    Value::Array(names) => names.iter_mut().collect(),
                    alone => vec![alone],
                };
                for place in places.into_iter().filter(|place| place.as_str() == Some(old.name())) {
                    *place = new.into();
                }
            }
        }
        *self = written.into();
    }
}

/// Rewrites the arguments of a ramp or an overlay.
fn follow_joints(arguments: &mut Value, joints: &JointChanges) {
    let follow = |name: &mut String, value: &mut Value, is_position: bool| {
        if let Some(resized) = value.as_f64().and_then(|value| joints.resized(name, value)) {
            // The joint's limits are rounded too, and a position must stay within them.
            *value = if is_position { (resized.round() as i64).into() } else { resized.into() };
        }
        joints.rename(name);
    };
    for (key, is_position) in [("targets", true), ("offsets", false)] {
        if let Some(Value::Object(values)) = arguments.get_mut(key) {
            for (mut name, mut value) in std::mem::take(values) {
                follow(&mut name, &mut value, is_position);
                values.insert(name, value);
            }
        }
    }
    for wave in arguments.get_mut("waves").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(mut name) = wave["input"].as_str().map(String::from) {
            follow(&mut name, &mut wave["amplitude"], false);
            wave["input"] = name.into();
        }
    }
}

fn parse(written: &Value) -> Result<Action, Invalid> {
    let object = written.as_object().filter(|object| object.len() == 1);
    let (object, kind) = object
        .and_then(|object| Some((object, object.keys().next()?)))
        .ok_or_else(|| Invalid::new(r#"an action is an object with one key, as in {"play": "wave"}"#))?;
    // serde would take a list for the arguments in the order of their fields.
    if object[kind].is_array() && kind != "play_one_of" {
        return Err(Invalid::field(json::excerpt(kind), "takes an object, not a list"));
    }
    let action: Action = json::from_object(object.clone())?;
    action.validate().map_err(|cause| Invalid::field(kind, cause))?;
    Ok(action)
}

impl From<Vec<Value>> for Actions {
    fn from(written: Vec<Value>) -> Self {
        let at =
            |(index, action)| parse(action).map_err(|cause| Invalid::field(format!("do[{index}]"), cause));
        let parsed = Invalid::check_count("do", written.len(), limits::ACTIONS)
            .and_then(|()| written.iter().enumerate().map(at).collect());
        Self { written, parsed }
    }
}

impl From<Actions> for Vec<Value> {
    fn from(actions: Actions) -> Self {
        actions.written
    }
}

impl Default for Actions {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl PartialEq for Actions {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}
