//! Everything that moves a figure or makes a sound is a [`Source`], and runs in one table.
//!
//! A new kind of source is a file here that implements the trait and hands itself to [`Sources::start`].

mod arm_ramp;
mod clip;
mod homing;
mod id;
mod motion_file;
mod move_queue;
mod pattern;
mod planned_move;
mod ramp;
mod scope;
mod signal_channel;
mod sound;
mod stream;
mod table;

use std::any::Any;

pub use clip::{
    Adjustment, ClipSource, Interrupt, LoopEdit, Play, PlaybackKind, PlaybackView, PlaylistStop,
    PlaylistView, SessionId,
};
pub use homing::HomingSource;
pub use id::{Layer, SourceId};
pub use motion_file::{AtEnd, MotionFileSource};
pub use move_queue::{Halt, MoveState, QueuePace, QueueView, Submission};
pub use pattern::PatternStop;
pub use planned_move::MoveSource;
pub use scope::{Scope, Targets};
pub use signal_channel::SignalChannels;
pub use sound::{SoundPlay, SoundSource, SoundStop};
pub use stream::{ConsoleId, StreamSource};
pub use table::{EndedSource, Sources};

use crate::HeldBy;
use crate::rig::Rig;

/// No method has a default, so a new source must answer every question.
pub trait Source: Any + Send {
    /// What the source drives, which decides the scopes that it is in.
    fn targets(&self) -> Targets<'_>;

    /// Offers this tick's values. Sources are asked from the highest down.
    fn offer(&mut self, tick: &mut Tick) -> Progress;

    /// Ends the source before its time, unless it outlasts this cause.
    fn end(&mut self, id: SourceId, why: End, rig: &mut Rig) -> Progress;

    fn describe(&self) -> Description;
}

/// What a source works with while it makes its offer.
pub struct Tick<'a> {
    /// The id of the source that is being asked.
    pub id: SourceId,
    /// The ticks since its last offer: 1, more after a stall, and 0 if it has been started within this tick.
    pub elapsed: u64,
    pub rig: &'a mut Rig,
    /// A sound that goes on without the source, in place of the last that it left. The inner `None` is silence.
    pub leftover: Option<Option<SoundSource>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Running,
    Ended,
    /// The source has ended because a higher one took its arm. A sequence that waits for it fails.
    Displaced,
}

impl Progress {
    fn running_if(goes_on: bool) -> Self {
        if goes_on { Self::Running } else { Self::Ended }
    }
}

/// Why sources are ended.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    /// The latched stop, of the show or of a creature or fixture.
    Stop,
    Closing,
    Terminated,
    /// A robot has been stopped, homed, edited or taken off its path.
    RobotLost(Halt),
    /// A request or a sequence no longer wants the source, which may take the time to fade out.
    Cancelled,
    /// Another source takes this one's place, or its figure is deleted.
    Replaced,
}

pub struct Description {
    /// How a figure that the source holds is reported.
    pub held_by: HeldBy,
    /// Closing time waits for the source to end by itself.
    pub is_mid_scene: bool,
    /// A sequence need not wait for the source any longer, though it is still in the table.
    pub has_run_out: bool,
}
