//! A sequence that is ready to run: every name found, and everything that it plays loaded.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use menagerie_model::{
    FigureId, FrameLayout, Id, Joints, Kind, Mechanism, Move, MoverCommand, OffsetChange, OverlayCue,
    PatternCue, Profile, Speed, Universe,
};
use menagerie_motion::{MoveChain, Rejection, Surroundings, Trajectory, World};

use super::Rotation;
use crate::rig::Rig;
use crate::sources::{Scope, Targets};
use crate::{ClipList, Cue, MotionCue, PatternStop, PlaylistStop, Refusal, SoundPlay, SoundStop, StopCount};

pub struct Script {
    /// The kind of document that the script was made from: a sequence, a trigger, or what is baked alone.
    pub kind: Kind,
    pub id: Id,
    pub name: String,
    /// The first is a [`Body::Repeat`] around all the others, and has no name.
    pub steps: Vec<ScriptStep>,
    /// Every signal and sensor that it declares or uses. Tests and ops give places in this list.
    pub signals: Vec<SignalUse>,
    pub seed: u64,
    /// Where each list of a `play_one_of` stands at the start.
    pub rotations: Vec<Rotation>,
    /// What no other running sequence may command, such as `robot "Arm"`.
    pub commands: BTreeSet<String>,
    pub version: Version,
}

/// A hash of each thing that a sequence was compiled from, by a description such as `animation "wave"`.
pub type Version = BTreeMap<String, u128>;

pub struct SignalUse {
    pub name: Arc<str>,
    /// The signal's level at the start, if this sequence declares it.
    pub initial: Option<bool>,
    pub is_written: bool,
}

pub struct ScriptStep {
    pub name: String,
    pub body: Body,
}

/// Places in [`Script::steps`].
pub type Block = Vec<usize>;

pub enum Body {
    Do {
        ops: Vec<Op>,
        until: Test,
    },
    Select(Vec<(Test, Block)>),
    /// Each block has its weight.
    Choose(Vec<(u32, Block)>),
    /// This many laps, or for ever.
    Repeat(Option<u32>, Block),
}

pub enum Test {
    Immediately,
    /// What this step started is over.
    Done,
    /// Nothing that the script started is running, not even a loop.
    Quiet,
    /// Ticks.
    Elapsed(u64),
    Level(usize, bool),
    /// To this level.
    Edge(usize, bool),
    RobotDone(Arc<Mechanism>),
    /// A place among the scenery's movers.
    DeviceDone(usize),
    AllOf(Vec<Test>),
    AnyOf(Vec<Test>),
}

/// Props, movers and robots of the scenery are given by their places in it.
pub enum Op {
    Play {
        cue: Arc<Cue>,
        speed: Speed,
        looping: bool,
        /// Its place in [`Script::rotations`], if it plays only when it has its turn.
        rotation: Option<usize>,
    },
    /// Like a pattern, a playlist stays when its sequence finishes.
    Playlist {
        universe: Universe,
        clips: Arc<ClipList>,
    },
    StopPlaylist(PlaylistStop),
    /// A loop stays when its sequence finishes, as a playlist does.
    Sound(SoundPlay),
    StopSound(SoundStop),
    StopPattern(PatternStop),
    Pattern {
        fixture: FigureId,
        cue: PatternCue,
        stop_after_ms: Option<u32>,
    },
    MotionFile(Arc<MotionCue>),
    Moves(MoveList),
    /// Targets are by joint.
    ArmRamp {
        robot: Arc<Mechanism>,
        targets: Vec<(usize, f64)>,
        seconds: f64,
    },
    /// Targets are by their slots in `layout`.
    Ramp {
        figure: FigureId,
        universe: Universe,
        targets: Vec<(u16, f64)>,
        layout: FrameLayout,
        seconds: f64,
    },
    Set(Vec<(usize, bool)>),
    Offset {
        robot: FigureId,
        change: OffsetChange,
    },
    Overlay {
        creature: FigureId,
        cue: Option<Arc<OverlayCue>>,
    },
    /// To the tool, or else to a link.
    Attach {
        prop: usize,
        robot: usize,
        link: Option<usize>,
    },
    Detach(usize),
    Command {
        mover: usize,
        command: MoverCommand<f64>,
    },
}

/// The moves that one step gives one robot.
pub struct MoveList {
    pub robot: Arc<Mechanism>,
    pub moves: Vec<Move>,
    pub profile: Profile,
    /// Other arms are left to the watch that each tick keeps, so a plan depends only on its start.
    pub world: Arc<World>,
    /// Plans from the starts that could be foreseen, so that a live run need not wait for one.
    pub foreseen: Vec<Arc<Trajectory>>,
}

impl MoveList {
    /// Planning takes too long for the frame thread.
    pub fn plan(&self, start: &Joints) -> Result<Arc<Trajectory>, Rejection> {
        let (around, empty) =
            (Surroundings { world: &self.world, standing: &[] }, MoveChain::new(self.robot.clone(), *start));
        let whole = self
            .moves
            .iter()
            .try_fold(empty, |before, wanted| before.with(0, wanted, self.profile, &around))?;
        Ok(Arc::new(whole.trajectory()))
    }
}

impl Test {
    /// The most ticks that the test waits for time alone.
    pub(super) fn longest_wait(&self) -> u64 {
        match self {
            Self::Elapsed(ticks) => *ticks,
            Self::AllOf(tests) | Self::AnyOf(tests) => {
                tests.iter().map(Self::longest_wait).max().unwrap_or(0)
            }
            _ => 0,
        }
    }
}

impl Body {
    pub fn blocks(&self) -> Vec<&Block> {
        match self {
            Self::Do { .. } => Vec::new(),
            Self::Select(arms) => arms.iter().map(|(_, block)| block).collect(),
            Self::Choose(arms) => arms.iter().map(|(_, block)| block).collect(),
            Self::Repeat(_, block) => vec![block],
        }
    }

    pub(super) fn block(&self, arm: usize) -> &[usize] {
        match self {
            Self::Do { .. } => &[],
            Self::Select(arms) => &arms[arm].1,
            Self::Choose(arms) => &arms[arm].1,
            Self::Repeat(_, block) => block,
        }
    }

    pub fn ops(&self) -> &[Op] {
        if let Self::Do { ops, .. } = self { ops } else { &[] }
    }
}

impl Op {
    /// Plays an animation once, at its own speed.
    pub fn play(cue: Arc<Cue>, rotation: Option<usize>) -> Self {
        Self::Play { cue, speed: Speed::NORMAL, looping: false, rotation }
    }

    /// Whether it takes time, and then ends by itself.
    pub fn has_end(&self) -> bool {
        match self {
            Self::Play { looping, .. } => !looping,
            Self::MotionFile(cue) => !cue.file.looping,
            Self::Pattern { cue, stop_after_ms, .. } => cue.hold_ms > 0 || stop_after_ms.is_some(),
            Self::Command { command, .. } => {
                matches!(command, MoverCommand::Advance(_) | MoverCommand::MoveTo(_))
            }
            Self::Sound(play) => !play.looping,
            Self::Moves(_) | Self::ArmRamp { .. } | Self::Ramp { .. } => true,
            Self::Playlist { .. }
            | Self::StopPlaylist(_)
            | Self::StopSound(_)
            | Self::StopPattern(_)
            | Self::Set(_)
            | Self::Offset { .. }
            | Self::Overlay { .. }
            | Self::Attach { .. }
            | Self::Detach(_) => false,
        }
    }

    /// Whether it moves or lights a figure until it ends by itself, even if its sequence has finished by then.
    pub fn runs_out(&self) -> bool {
        self.has_end() && !matches!(self.targets(), Targets::Nothing)
    }

    pub(crate) fn targets(&self) -> Targets<'_> {
        match self {
            Self::Play { cue, .. } => Targets::Cue(cue),
            Self::MotionFile(cue) => Targets::MotionCue(cue),
            Self::Moves(MoveList { robot, .. }) | Self::ArmRamp { robot, .. } => Targets::Arm(robot),
            Self::Ramp { figure, universe, .. } => Targets::Figure(figure, *universe),
            Self::Pattern { fixture, .. } => Targets::Fixture(fixture),
            Self::Playlist { .. }
            | Self::StopPlaylist(_)
            | Self::StopSound(_)
            | Self::StopPattern(_)
            | Self::Sound(_)
            | Self::Set(_)
            | Self::Offset { .. }
            | Self::Overlay { .. }
            | Self::Attach { .. }
            | Self::Detach(_)
            | Self::Command { .. } => Targets::Nothing,
        }
    }

    /// Its own targets, and those of a playlist's clips.
    fn all_targets(&self) -> impl Iterator<Item = Targets<'_>> {
        let clips = if let Self::Playlist { clips, .. } = self { &clips.clips[..] } else { &[] };
        clips.iter().map(|clip| Targets::Cue(&clip.cue)).chain([self.targets()])
    }

    /// Every figure that the op can change, also through a playlist's clips, an offset or an overlay.
    pub fn reach(&self) -> impl Iterator<Item = &FigureId> {
        let shifted = match self {
            Self::StopPattern(PatternStop { fixture: figure, .. })
            | Self::Offset { robot: figure, .. }
            | Self::Overlay { creature: figure, .. } => Some(figure),
            _ => None,
        };
        let figures = self.all_targets().flat_map(|targets| {
            targets.figures().map(|(figure, _)| figure).chain(targets.robots().map(|robot| &robot.id))
        });
        figures.chain(shifted)
    }

    /// Whether ending the sources in a scope takes something from the op.
    pub(crate) fn is_touched_by(&self, scope: Scope, rig: &Rig) -> bool {
        match scope {
            Scope::Robot(robot) => self.reach().any(|figure| figure == robot),
            _ => self.all_targets().any(|targets| scope.touches(targets, rig)),
        }
    }

    /// The figures that the op moves while its task lasts.
    pub fn figures(&self) -> Vec<&FigureId> {
        self.targets()
            .figures()
            .map(|(figure, _)| figure)
            .chain(self.robots().map(|robot| &robot.id))
            .collect()
    }

    pub fn robots(&self) -> impl Iterator<Item = &Arc<Mechanism>> {
        self.targets().robots()
    }
}

impl Script {
    /// A running sequence outlasts a creature's stop and a termination, so only a trigger's actions are void after those.
    pub(super) fn check_start(&self, rig: &Rig, asked_at: StopCount) -> Result<(), Refusal> {
        rig.check_start(Targets::Nothing, asked_at)?;
        let mut ended = self.ops().filter(|op| self.kind != Kind::Sequence || op.robots().next().is_some());
        ended.try_for_each(|op| rig.check_start(op.targets(), asked_at))
    }

    /// Makes a script with no steps yet.
    pub fn new(id: Id, name: &str) -> Self {
        let steps = vec![ScriptStep { name: String::new(), body: Body::Repeat(Some(1), Vec::new()) }];
        Self {
            kind: Kind::Sequence,
            id,
            name: name.into(),
            steps,
            signals: Vec::new(),
            seed: 0,
            rotations: Vec::new(),
            commands: BTreeSet::new(),
            version: Version::new(),
        }
    }

    /// Whether it may run while another does.
    pub fn check_beside(&self, other: &Self) -> Result<(), String> {
        match self.commands.intersection(&other.commands).next() {
            _ if self.id == other.id => Err(format!("the {} {:?} is running already", self.kind, self.name)),
            Some(shared) => Err(format!(
                "the {} {:?} and the {} {:?} would both command the {shared}",
                other.kind, other.name, self.kind, self.name
            )),
            None => Ok(()),
        }
    }

    /// A trigger tests no sensor, so it can run on any scenery unless it handles a prop or a mover.
    pub(super) fn needs_scenery(&self) -> bool {
        let handles = |op: &Op| matches!(op, Op::Attach { .. } | Op::Detach(_) | Op::Command { .. });
        self.kind != Kind::Trigger || self.ops().any(handles)
    }

    pub(super) fn moves_robot(&self, robot: &FigureId) -> bool {
        self.ops().any(|op| op.targets().has_robot(robot))
    }

    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.steps.iter().flat_map(|step| step.body.ops())
    }
}
