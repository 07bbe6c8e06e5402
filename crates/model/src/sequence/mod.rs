//! The sequence document: a show's logic.

mod condition;
mod scenario;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

pub use condition::Condition;
pub(crate) use condition::WrittenCondition;
pub use scenario::{BASELINE, Expectation, Scenario};

use super::document::named;
use super::json::{Extra, excerpt};
use super::keys::Notes;
use super::{Action, Actions, Document, Id, Invalid, Kind, Reference, Rename, limits};

/// A sequence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(remote = "Self")]
pub struct Sequence {
    /// Derived from the name when left out.
    #[schema(required = false)]
    pub id: Id,
    pub name: String,
    /// Each signal that it declares, with its level at the start.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub signals: BTreeMap<String, bool>,
    pub steps: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<Repeat>,
    /// For what it leaves to chance. Without one, each live run gets a fresh seed, and a bake has 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub scenarios: BTreeMap<String, Scenario>,
    /// What its bakes must show.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expect: Vec<Expectation>,
    /// Unknown keys that were stored before keys were checked.
    #[serde(flatten)]
    #[schema(ignore)]
    pub extra: Extra,
    #[serde(skip)]
    pub notes: Notes,
}

/// It has `do` and `until`, or `select`, or `choose`, or `repeat` and `steps`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(title = "step")]
pub struct Step {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Fired once, in order, on entry.
    #[serde(rename = "do", default, skip_serializing_if = "Actions::is_empty")]
    #[schema(value_type = Vec<Action>)]
    pub actions: Actions,
    /// By default, until what it started is over.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<WrittenCondition>)]
    pub until: Option<Value>,
    /// It waits until some arm's `when` holds, and takes the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub select: Option<Vec<BranchArm>>,
    /// It takes an arm at random, by `weight`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choose: Option<Vec<BranchArm>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<Repeat>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub steps: Option<Vec<Step>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(no_recursion)]
pub struct BranchArm {
    /// A condition, or `"otherwise"`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<WrittenCondition>)]
    pub when: Option<Value>,
    /// The default is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<u32>,
    #[serde(default)]
    pub steps: Vec<Step>,
}

/// How many times, or `true` for ever.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a number of times, or true")]
pub enum Repeat {
    Times(u32),
    Forever(bool),
}

impl Repeat {
    /// `None` for ever.
    pub fn laps(repeat: Option<Self>) -> Option<u32> {
        match repeat {
            Some(Self::Times(times)) => Some(times),
            Some(Self::Forever(true)) => None,
            Some(Self::Forever(false)) | None => Some(1),
        }
    }
}

/// A step, with its keys read and found to fit together.
pub enum Form<'a> {
    Do(&'a [Action], Option<Condition>),
    Select(Vec<(Condition, &'a [Step])>),
    Choose(Vec<(u32, &'a [Step])>),
    Repeat(Option<u32>, &'a [Step]),
}

impl Step {
    /// Says which step an error is about.
    pub fn blame(&self, cause: impl std::fmt::Display) -> String {
        format!("step {:?}: {cause}", excerpt(&self.name))
    }

    pub fn form(&self) -> Result<Form<'_>, Invalid> {
        self.read_form().map_err(|cause| Invalid::new(self.blame(cause)))
    }

    fn read_form(&self) -> Result<Form<'_>, Invalid> {
        Invalid::check_name("name", &self.name)?;
        let is_plain = !self.actions.is_empty() || self.until.is_some();
        match (is_plain, &self.select, &self.choose, self.repeat, &self.steps) {
            (_, None, None, None, None) => {
                let actions = self.actions.checked()?;
                let nests = |it: &Action| matches!(it, Action::StartSequence(_) | Action::StopSequence(_));
                if let Some(index) = actions.iter().position(nests) {
                    return Err(Invalid::field(format!("do[{index}]"), Action::not_for_a_step()));
                }
                let until = self
                    .until
                    .as_ref()
                    .map(Condition::read)
                    .transpose()
                    .map_err(|cause| Invalid::field("until", cause))?;
                Ok(Form::Do(actions, until))
            }
            (false, Some(arms), None, None, None) if !arms.is_empty() => {
                let read = |(index, arm): (usize, &BranchArm)| match (&arm.when, arm.weight) {
                    (Some(when), None) => Condition::read(when)
                        .map_err(|cause| Invalid::field(format!("select[{index}].when"), cause)),
                    _ => Err(Invalid::field(
                        format!("select[{index}]"),
                        "needs `when`, which may be \"otherwise\", and no weight",
                    )),
                };
                let guards = arms.iter().enumerate().map(read).collect::<Result<Vec<_>, _>>()?;
                Ok(Form::Select(guards.into_iter().zip(arms.iter().map(|arm| &arm.steps[..])).collect()))
            }
            (false, None, Some(arms), None, None) => {
                if arms.iter().any(|arm| arm.when.is_some()) || arms.iter().all(|arm| arm.weight == Some(0)) {
                    return Err(Invalid::field(
                        "choose",
                        "needs an arm with a weight above 0, and takes no `when`",
                    ));
                }
                Ok(Form::Choose(arms.iter().map(|arm| (arm.weight.unwrap_or(1), &arm.steps[..])).collect()))
            }
            (false, None, None, Some(_), Some(steps)) if !steps.is_empty() => {
                Ok(Form::Repeat(Repeat::laps(self.repeat), steps))
            }
            _ => Err(Invalid::new(
                "a step has do and until, or select, or choose, or repeat and steps; no list may be empty",
            )),
        }
    }

    fn follow(&mut self, rename: &Rename) {
        self.actions.follow(rename);
        self.until.iter_mut().for_each(|until| Condition::follow(until, rename));
        for arm in self.select.iter_mut().chain(&mut self.choose).flatten() {
            arm.when.iter_mut().for_each(|when| Condition::follow(when, rename));
            arm.steps.iter_mut().for_each(|step| step.follow(rename));
        }
        self.steps.iter_mut().flatten().for_each(|step| step.follow(rename));
    }

    /// This step, and every one within it.
    fn gather<'a>(&'a self, all: &mut Vec<&'a Self>) {
        all.push(self);
        let arms = self.select.iter().chain(&self.choose).flatten();
        arms.flat_map(|arm| &arm.steps).chain(self.steps.iter().flatten()).for_each(|step| step.gather(all));
    }
}

impl Sequence {
    pub fn all_steps(&self) -> Vec<&Step> {
        let mut all = Vec::new();
        self.steps.iter().for_each(|step| step.gather(&mut all));
        all
    }

    /// The signals, sensors and movers that its steps wait for.
    pub fn awaited(&self) -> Vec<String> {
        let mut names = Vec::new();
        for form in self.all_steps().into_iter().flat_map(Step::form) {
            match form {
                Form::Do(_, until) => until.into_iter().for_each(|it| it.gather_signals(&mut names)),
                Form::Select(arms) => arms.into_iter().for_each(|(it, _)| it.gather_signals(&mut names)),
                Form::Choose(_) | Form::Repeat(..) => {}
            }
        }
        names
    }

    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.all_steps().into_iter().flat_map(|step| step.actions.iter())
    }
}

named!(Sequence);

impl Document for Sequence {
    type Derived = ();

    const LIMIT: usize = limits::SEQUENCES;
    const MARKS: &[&str] = &["steps"];

    fn derive(&self) -> Result<(), Invalid> {
        Ok(())
    }

    fn follow(&mut self, rename: &Rename) {
        self.steps.iter_mut().for_each(|step| step.follow(rename));
        rename.apply_to_levels(&mut self.signals);
        for scenario in self.scenarios.values_mut() {
            let events = scenario.events.iter_mut().map(|event| &mut event.set);
            [&mut scenario.signals, &mut scenario.stuck]
                .into_iter()
                .chain(events)
                .for_each(|it| rename.apply_to_levels(it));
            let follow = |(mut robot, joints): (String, _)| {
                rename.apply(Kind::Robot, &mut robot);
                (robot, joints)
            };
            scenario.joints = std::mem::take(&mut scenario.joints).into_iter().map(follow).collect();
        }
    }

    fn references(&self) -> impl Iterator<Item = Reference<'_>> {
        let mut all = Vec::from_iter(self.actions().flat_map(Action::references));
        for step in self.all_steps() {
            let guards = step.select.iter().flatten().filter_map(|arm| arm.when.as_ref());
            for condition in step.until.iter().chain(guards) {
                Condition::gather_references(condition, &mut all);
            }
        }
        all.extend(self.signals.keys().map(|signal| Reference::Signal(signal)));
        for Scenario { joints, signals, stuck, events, .. } in self.scenarios.values() {
            all.extend(joints.keys().map(|robot| Reference::Document(Kind::Robot, robot)));
            let levels = [signals, stuck].into_iter().chain(events.iter().map(|event| &event.set));
            all.extend(levels.flat_map(BTreeMap::keys).map(|signal| Reference::Signal(signal)));
        }
        all.into_iter()
    }

    fn validate(&self) -> Result<(), Invalid> {
        Invalid::check_name("name", &self.name)?;
        Invalid::check_count("signals", self.signals.len(), limits::SIGNALS_OF_A_SEQUENCE)?;
        self.signals.keys().try_for_each(|name| Invalid::check_name("a signal's name", name))?;
        let steps = self.all_steps();
        Invalid::check_range("the number of steps", steps.len(), 1..=limits::STEPS)?;
        steps.iter().try_for_each(|step| step.form().map(drop))?;
        Invalid::check_count("scenarios", self.scenarios.len(), limits::SCENARIOS)?;
        self.scenarios.iter().try_for_each(|(name, scenario)| scenario.validate(name))?;
        self.expect.iter().enumerate().try_for_each(|(index, expectation)| {
            expectation.validate(self).map_err(|cause| Invalid::field(format!("expect[{index}]"), cause))
        })
    }
}
