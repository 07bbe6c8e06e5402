//! Robots: storing and finding them, and their links.

pub mod homing;
pub mod move_log;
pub mod moves;
pub mod offsets;
pub mod queue;
pub mod world;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use derive_new::new;
use menagerie_engine::{Engine, NotReady, Refusal, RobotView};
use menagerie_model::{Axis, Capsule, FigureId, LatchCause, Link, Mechanism, Robot, ToolLimits, ToolPose};
use menagerie_motion::World;
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use utoipa::ToSchema;
use uuid::Uuid;

use super::error::wrong_model;
use super::library::Entry;
use super::{Config, HolderKind, Notifier, Result, SharedLibrary, Stations, Stops};
use crate::output::robot::{LinkStatus, Port};
use crate::runtime::{Permit, Runtime};

const BRAKING: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize, ToSchema)]
pub struct RobotReport {
    #[serde(flatten)]
    pub robot: Robot,
    pub runtime: RobotRuntime,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct RobotRuntime {
    /// Where it is being sent.
    pub joints: Vec<f64>,
    /// Where it says that it is: `joints` on a link that does not say, and `null` while it is not connected.
    pub measured: Option<Vec<f64>>,
    /// The tool's, at `joints`. `null` without geometry.
    pub pose: Option<ToolPose>,
    pub connected: bool,
    pub homed: bool,
    /// Whether a stop holds it, its own or the whole show's.
    pub stopped: bool,
    /// Whether something may start to move it now.
    pub ready: bool,
    pub moving: bool,
    pub holder: HolderKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<Uuid>,
    /// Why it stopped by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trouble: Option<String>,
    /// What is wrong with its link now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// Its joints, with the limits that hold.
    pub axes: Vec<Axis>,
    pub home: Vec<f64>,
    /// These bind moves of the tool and weaves, and not motion that is given joint by joint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_limits: Option<ToolLimits>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct RobotStatus {
    pub name: String,
    #[serde(flatten)]
    pub runtime: RobotRuntime,
}

#[derive(Serialize, ToSchema)]
pub struct Placement {
    pub pose: ToolPose,
    /// Three rows.
    #[schema(value_type = Vec<Vec<f64>>)]
    pub rotation: [[f64; 3]; 3],
}

/// A frame is twelve numbers: its X, Y and Z axes, and its origin.
#[derive(Serialize, ToSchema)]
pub struct Geometry {
    base: [f64; 12],
    joints: Vec<JointGeometry>,
    /// The tool's frame, in the last joint's.
    tool: [f64; 12],
    capsules: Vec<Capsule>,
}

#[derive(Serialize, ToSchema)]
struct JointGeometry {
    /// The joint's frame, in that of the joint before or of the base.
    origin: [f64; 12],
    axis: [f64; 3],
    slides: bool,
}

/// What each robot's link has to say.
#[derive(Default)]
pub struct LinkStatuses(Mutex<BTreeMap<FigureId, LinkStatus>>);

impl LinkStatuses {
    /// `None` for a robot that needs no port.
    pub fn open(&self, mechanism: &Mechanism) -> Option<Port> {
        let port = Port::open(&mechanism.link, &mechanism.name).unwrap_or_else(|cause| {
            tracing::error!("cannot open the link of {}: {cause}; store the robot again", mechanism.name);
            None
        });
        self.forget(&mechanism.id);
        self.0.lock().extend(port.as_ref().map(|port| (mechanism.id.clone(), port.status())));
        port
    }

    fn forget(&self, robot: &FigureId) -> Option<LinkStatus> {
        self.0.lock().remove(robot)
    }
}

/// Robots' links and queues, and the world that they move in.
#[derive(new)]
pub struct Robots {
    config: Arc<Config>,
    library: Arc<SharedLibrary>,
    runtime: Arc<Runtime>,
    notifier: Arc<Notifier>,
    stations: Arc<Stations>,
    stops: Arc<Stops>,
    link_statuses: LinkStatuses,
    #[new(into)]
    world: RwLock<Arc<World>>,
    #[new(default)]
    move_logs: move_log::MoveLogs,
}

impl Robots {
    /// Only the server that runs a robot has its link open.
    pub(super) fn enter(&self, mechanism: Arc<Mechanism>, old: Option<&Mechanism>, permit: Permit) {
        let is_ours = self.stations.runs_robot(&mechanism);
        let is_open =
            mechanism.link == (Link::Sim {}) || self.link_statuses.0.lock().contains_key(&mechanism.id);
        let is_same = |old: &Mechanism| old.is_wired_like(&mechanism) && old.link == mechanism.link;
        let (keeps_port, robot) = (is_ours && is_open && old.is_some_and(is_same), mechanism.clone());
        // A new name can bring a robot here. Its last server may still be braking it, and only that one knows where it is.
        let has_joined =
            is_ours && old.zip(self.stations.share()).is_some_and(|(old, share)| !share.has_robot(old));
        let cast = move |engine: &mut Engine| {
            engine.cast_robot(robot.clone());
            engine.set_remote(&robot.id, !is_ours);
            if has_joined {
                engine.latch_robot(robot.clone(), LatchCause::TakenOver);
            }
        };
        if keeps_port {
            return permit.tell(cast);
        }
        self.link_statuses.forget(&mechanism.id);
        let mut port = is_ours.then(|| self.link_statuses.open(&mechanism)).flatten();
        permit.change_outputs(move |engine, outputs| {
            cast(engine);
            outputs.links.replace(&mechanism.id, port.take())
        });
    }

    /// Opens or closes each link, as this server has begun or ceased to run its station.
    pub(super) async fn reconnect_links(&self) -> Result<()> {
        let robots = self.library.read().robots.by_name();
        for robot in robots {
            let permit = self.runtime.permit_in_turn().await?;
            // The robot may have been edited meanwhile.
            if let Some(robot) = self.library.read().robots.get(&robot.id) {
                self.enter(robot.derived.clone(), Some(&robot.derived), permit);
            }
        }
        Ok(())
    }

    /// Waits for every arm to come to rest.
    pub(super) async fn await_arms(&self) {
        for view in self.views().await.unwrap_or_default() {
            let _ = self.await_rest(&view.mechanism.id).await;
        }
    }

    /// Stops it and waits for it to come to rest, since its link is about to close.
    pub(super) async fn halt(&self, robot: &FigureId) -> Result<()> {
        let stopped = robot.clone();
        self.runtime.permit()?.command(move |engine| engine.stop(Some(&stopped))).await?;
        self.await_rest(robot).await
    }

    /// One that takes too long is left to its controller.
    pub(super) async fn await_rest(&self, robot: &FigureId) -> Result<()> {
        self.poll(robot, BRAKING, |view| view.moving || view.engaged).await?;
        // The link needs one more tick to pass that on.
        self.view(robot).await.map(drop)
    }

    pub(super) fn remove(&self, robot: FigureId, permit: Permit) {
        self.link_statuses.forget(&robot);
        self.move_logs.forget(&robot);
        permit.change_outputs(move |engine, outputs| {
            engine.dismiss_robot(&robot);
            outputs.links.replace(&robot, None)
        });
    }

    pub(super) async fn views(&self) -> Result<Vec<RobotView>> {
        if self.library.read().robots.len() == 0 {
            return Ok(Vec::new());
        }
        Ok(self.runtime.permit()?.inspect(Engine::robots).await?)
    }

    /// The robot as the next tick leaves it.
    pub(super) async fn view(&self, robot: &FigureId) -> Result<RobotView> {
        let view = self.views().await?.into_iter().find(|view| view.mechanism.id == *robot);
        Ok(view.ok_or_else(|| Refusal::NoSuchFigure(robot.clone()))?)
    }

    fn runtime_of_robot(&self, view: &RobotView) -> RobotRuntime {
        let (mechanism, (holder, session_id)) = (&view.mechanism, HolderKind::of(view.held_by));
        let (chain, unknown_shape) = (mechanism.chain.as_ref(), self.world().check_shapes(mechanism).err());
        RobotRuntime {
            joints: view.joints.to_vec(),
            measured: view.feedback.measured.map(|joints| joints.to_vec()),
            pose: chain.map(|chain| menagerie_motion::forward(chain, &view.joints).into()),
            connected: view.feedback.measured.is_some(),
            homed: view.feedback.homed,
            stopped: matches!(view.readiness, Err(NotReady::Stopped(_))),
            ready: view.readiness.is_ok() && unknown_shape.is_none(),
            moving: view.moving,
            holder,
            session_id,
            trouble: view.trouble.map(|trouble| trouble.to_string()),
            problem: match self
                .stations
                .check_share_has_robot(mechanism)
                .and_then(|()| self.stations.check_on_duty())
            {
                Ok(()) => match view.readiness {
                    Err(NotReady::WrongModel(millimetres)) => Some(wrong_model(millimetres)),
                    _ => self.link_statuses.0.lock().get(&mechanism.id).and_then(LinkStatus::problem),
                },
                Err(elsewhere) => Some(elsewhere.message),
            }
            .or(unknown_shape.map(|rejection| rejection.cause)),
            axes: mechanism.axes.clone(),
            home: mechanism.home.to_vec(),
            tool_limits: chain.map(|_| mechanism.tool_limits),
        }
    }

    pub(super) async fn report(&self, entry: &Entry<Robot>) -> Result<RobotReport> {
        let view = self.view(&entry.derived.id).await?;
        Ok(RobotReport { robot: entry.document.clone(), runtime: self.runtime_of_robot(&view) })
    }

    pub async fn list(&self) -> Result<Vec<RobotReport>> {
        let views = self.views().await?;
        let report = |entry: &Arc<Entry<Robot>>| {
            let view = views.iter().find(|view| view.mechanism.id == entry.derived.id)?;
            Some(RobotReport { robot: entry.document.clone(), runtime: self.runtime_of_robot(view) })
        };
        Ok(self.library.read().robots.by_name().iter().filter_map(report).collect())
    }

    pub(super) async fn statuses(&self) -> Vec<RobotStatus> {
        let reports = self.list().await.unwrap_or_default().into_iter();
        reports.map(|RobotReport { robot, runtime }| RobotStatus { name: robot.name, runtime }).collect()
    }

    pub async fn get(&self, reference: &str) -> Result<RobotReport> {
        self.report(&*self.library.find::<Robot>(reference)?).await
    }

    pub fn geometry(&self, reference: &str) -> Result<Geometry> {
        let robot = self.library.find::<Robot>(reference)?;
        let chain = robot.derived.geometry()?;
        let joints = chain.joints.iter().map(|joint| JointGeometry {
            origin: joint.origin.to_cols_array(),
            axis: joint.axis.into(),
            slides: joint.slides,
        });
        Ok(Geometry {
            base: chain.base.to_cols_array(),
            joints: joints.collect(),
            tool: (chain.flange * chain.tool).to_cols_array(),
            capsules: chain.capsules.clone(),
        })
    }

    pub fn forward_kinematics(&self, reference: &str, angles: &[f64]) -> Result<Placement> {
        let mechanism = &self.library.find::<Robot>(reference)?.derived;
        let tool = menagerie_motion::forward(mechanism.geometry()?, &mechanism.joints("angles", angles)?);
        Ok(Placement { pose: tool.into(), rotation: tool.matrix3.transpose().to_cols_array_2d() })
    }

    /// Looks at it on every tick, for as long as `goes_on` and `patience` allow.
    pub(super) async fn poll(
        &self,
        robot: &FigureId,
        patience: Duration,
        goes_on: impl Fn(&RobotView) -> bool,
    ) -> Result<RobotView> {
        let deadline = Instant::now() + patience;
        loop {
            let view = self.view(robot).await?;
            if !goes_on(&view) || Instant::now() > deadline {
                return Ok(view);
            }
        }
    }
}
