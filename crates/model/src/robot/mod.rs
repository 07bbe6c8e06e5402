//! The robot document.

mod builtin;
mod capsule;
mod chain;
mod link;
mod mechanism;
mod moves;
mod overrides;
mod path_offset;
mod urdf;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use builtin::Model;
pub use capsule::{Capsule, UnknownShape};
use chain::ChainJoint;
pub use chain::{Chain, ToolPose};
pub use link::{Demand, Feedback, LatchCause, Link, LinkConfig, SURVEY_POSES};
pub use mechanism::{Axis, Mechanism, ToolLimits, Unit};
pub use moves::{Frame, Move, MoveArguments, MoveKind, Profile, Target};
use overrides::Overrides;
pub use path_offset::{Offset, OffsetChange, OffsetFrame, PathOffset, Weave, WeaveShape};

use super::document::named;
use super::json::Extra;
use super::keys::Notes;
use super::{Document, FigureId, Id, Invalid, Joints, Patch, Reference, Rename, limits};

/// How far a joint may be from where it was sent, unless `limits` says otherwise.
const FOLLOWING_ERROR: f64 = 5.0;

/// How many millimetres the model may differ from its controller's, unless `limits` says otherwise.
const MODEL_ERROR: f64 = 5.0;

/// Of the capsule from the flange to the tool's point.
const TOOL_RADIUS: f64 = 10.0;

/// A robot, with exactly one of `model`, `urdf` and `axes`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(remote = "Self")]
pub struct Robot {
    /// Derived from the name when left out.
    #[schema(required = false)]
    pub id: Id,
    pub name: String,
    pub link: Link,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Model>,
    /// The text of a URDF file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub urdf: Option<String>,
    /// Joints without geometry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub axes: Option<Vec<PlainAxis>>,
    /// A position for each joint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub home: Option<Vec<f64>>,
    /// Where it stands in the world.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<ToolPose>,
    /// Where the tool's point is, from the flange.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<ToolPose>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<Overrides>,
    /// The shapes of its links, in place of the model's or the URDF's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collision: Option<Vec<Capsule>>,
    /// How its moves are timed. An upsert that leaves it out keeps it.
    #[serde(default, skip_serializing_if = "Patch::is_unset")]
    #[schema(value_type = Option<Profile>)]
    pub profile: Patch<Profile>,
    /// The earlier name under which a station's `station_robots` lists it. The server works it out at each save.
    #[serde(rename = "menagerie:listed_as", skip_serializing_if = "Option::is_none")]
    pub listed_as: Option<String>,
    /// Unknown keys that were stored before keys were checked.
    #[serde(flatten)]
    #[schema(ignore)]
    pub extra: Extra,
    #[serde(skip)]
    pub notes: Notes,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PlainAxis {
    pub name: String,
    /// `deg` by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<Unit>,
    pub min: f64,
    pub max: f64,
    pub max_speed: f64,
    pub max_accel: f64,
    /// Ten times `max_accel` by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_jerk: Option<f64>,
    #[serde(flatten)]
    #[schema(ignore)]
    pub extra: Extra,
}

impl From<&PlainAxis> for Axis {
    fn from(plain: &PlainAxis) -> Self {
        let (unit, range) = (plain.unit.unwrap_or_default(), [plain.min, plain.max]);
        let axis = Self::new(&plain.name, unit, range, plain.max_speed, plain.max_accel);
        Self { max_jerk: plain.max_jerk.unwrap_or(axis.max_jerk), ..axis }
    }
}

/// What a model, a URDF or a list of axes gives, before the document's own keys.
struct Build {
    axes: Vec<Axis>,
    chain: Option<Chain>,
    home: Option<Joints>,
    tool_limits: ToolLimits,
}

impl Robot {
    /// The robot as the engine sees it.
    pub fn mechanism(&self) -> Result<Mechanism, Invalid> {
        Invalid::check_name("name", &self.name)?;
        let Build { mut axes, mut chain, home, mut tool_limits } = self.build()?;
        let overrides = self.limits.clone().unwrap_or_default();
        overrides
            .apply(&mut axes, &mut tool_limits)
            .map_err(|cause| Invalid::new(format!("limits.{cause}")))?;
        for (index, axis) in axes.iter().enumerate() {
            axis.validate()?;
            if axes[..index].iter().any(|other| Id::key_of(&other.name) == Id::key_of(&axis.name)) {
                return Err(Invalid::new(format!("two joints are named {:?}", axis.name)));
            }
        }
        self.link.validate(axes.len())?;
        self.place(chain.as_mut())?;
        let home = home.unwrap_or(Joints::zeros(axes.len()));
        let mut mechanism = Mechanism {
            id: FigureId::Robot(self.id.clone()),
            name: self.name.clone(),
            listed_name: self.listed_as.as_ref().unwrap_or(&self.name).clone(),
            link: self.named_link(),
            home: axes.iter().zip(home.iter()).map(|(axis, value)| value.clamp(axis.min, axis.max)).collect(),
            axes,
            chain,
            tool_limits,
            following_error: overrides.following_error.unwrap_or(FOLLOWING_ERROR),
            model_error: overrides.model_error.unwrap_or(MODEL_ERROR),
        };
        if let Some(home) = &self.home {
            mechanism.home = mechanism.joints("home", home)?;
            mechanism.check_range(&mechanism.home).map_err(|cause| Invalid::field("home", cause))?;
        }
        Ok(mechanism)
    }

    /// The link, with the name that its datagrams carry.
    fn named_link(&self) -> Link {
        let mut link = self.link.clone();
        if let Link::Udp { name, .. } = &mut link {
            name.get_or_insert_with(|| self.name.clone());
        }
        link
    }

    fn build(&self) -> Result<Build, Invalid> {
        match (self.model, &self.urdf, &self.axes) {
            (Some(model), None, None) => Ok(model.build()),
            (None, Some(text), None) => urdf::read(text).map_err(|cause| Invalid::field("urdf", cause)),
            (None, None, Some(axes)) if axes.is_empty() => Err(Invalid::field("axes", "must not be empty")),
            (None, None, Some(axes)) => {
                Invalid::check_count("axes", axes.len(), limits::JOINTS)?;
                let axes = axes.iter().map(Axis::from).collect();
                Ok(Build { axes, chain: None, home: None, tool_limits: ToolLimits::CAUTIOUS })
            }
            _ => Err(Invalid::new("a robot needs exactly one of model, urdf and axes")),
        }
    }

    fn place(&self, chain: Option<&mut Chain>) -> Result<(), Invalid> {
        let [base, tool] = [("base", self.base), ("tool", self.tool)]
            .map(|(key, pose)| pose.unwrap_or_default().checked(key).map(ToolPose::transform));
        let (base, tool) = (base?, tool?);
        let Some(chain) = chain else { return Ok(()) };
        (chain.base, chain.tool) = (base, tool);
        let (joints, ends) =
            (chain.joints.len(), [chain.flange, chain.flange * tool].map(|end| end.translation.into()));
        chain
            .capsules
            .extend((ends[0] != ends[1]).then(|| Capsule::new(joints, ends[0], ends[1], TOOL_RADIUS)));
        if let Some(capsules) = &self.collision {
            chain.capsules.clone_from(capsules);
            chain.unknown_shapes.clear();
        }
        Invalid::check_count("collision shapes", chain.capsules.len(), limits::CAPSULES)?;
        let mut capsules = chain.capsules.iter().enumerate();
        capsules.try_for_each(|(index, capsule)| capsule.validate(&format!("collision[{index}]"), joints))
    }
}

named!(Robot);

impl Document for Robot {
    type Derived = Arc<Mechanism>;

    const LIMIT: usize = limits::ROBOTS;
    const MARKS: &[&str] = &["link", "model", "urdf", "axes"];
    const OWN_KEYS: &[(&str, &[&str])] = &[("", &["profile"])];

    fn inherit(&mut self, stored: &Self) {
        self.id = stored.id.clone();
        self.profile.inherit(&stored.profile);
        self.listed_as.clone_from(&stored.listed_as);
        // The receiver may know the robot by its name, and hears nothing of a rename.
        if let (Link::Udp { name, .. }, Link::Udp { name: known, .. }) = (&mut self.link, stored.named_link())
            && name.is_none()
        {
            *name = known.filter(|known| *known != self.name);
        }
    }

    fn validate(&self) -> Result<(), Invalid> {
        self.mechanism().map(drop)
    }

    fn derive(&self) -> Result<Arc<Mechanism>, Invalid> {
        Ok(self.mechanism()?.into())
    }

    fn follow(&mut self, _: &Rename) {}

    fn references(&self) -> impl Iterator<Item = Reference<'_>> {
        std::iter::empty()
    }
}
