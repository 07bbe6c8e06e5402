//! Recording: one frame a tick of each creature's stream.

use menagerie_model::{FigureId, Frames, SLOTS, Universe, limits};
use uuid::Uuid;

use super::actor::ActorKey;
use super::sources::{SourceId, Targets};
use super::{Engine, Play, Refusal, SlotSet, StopCount};

pub struct Take {
    pub id: Uuid,
    pub reels: Vec<Reel>,
    /// Plays along, and its first frame is the take's first.
    pub backing: Option<Play>,
    /// Frames beyond this many are not kept. Each reel has room for them.
    pub most_frames: usize,
    backing_source: Option<SourceId>,
    /// Ticks until the first frame.
    wait: u64,
    is_new: bool,
    frames: usize,
    /// A stop ends the take, and keeps what it has.
    rolling: bool,
}

/// One creature's part of a take.
pub struct Reel {
    pub figure: FigureId,
    pub universe: Universe,
    /// If only some joints are recorded, the slots on which they start. The stream then drives no others.
    pub slots: Option<Vec<u16>>,
    /// Empty until the creature is streamed.
    pub frames: Frames,
    actor: ActorKey,
}

impl Reel {
    pub fn new(figure: FigureId, universe: Universe, slots: Option<Vec<u16>>, frames: Frames) -> Self {
        Self { figure, universe, slots, frames, actor: ActorKey::default() }
    }
}

impl Take {
    pub fn new(id: Uuid, reels: Vec<Reel>, backing: Option<Play>, most_frames: usize) -> Self {
        Self {
            id,
            reels,
            backing,
            most_frames,
            backing_source: None,
            wait: 0,
            is_new: true,
            frames: 0,
            rolling: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TakeView {
    pub id: Uuid,
    pub frames: usize,
    pub rolling: bool,
}

impl Engine {
    /// On a refusal the take is left where it was, for the caller to free.
    pub fn record(&mut self, offered: &mut Option<Take>, asked_at: StopCount) -> Result<(), Refusal> {
        let Some(take) = offered else { return Ok(()) };
        Refusal::check_room("recordings", self.takes.len(), limits::RECORDINGS)?;
        self.rig.check_entry(take.reels.iter().map(|reel| (&reel.figure, reel.universe)))?;
        for reel in &take.reels {
            self.rig.latch().check([&reel.figure])?;
            self.rig.stops.check_start(Targets::Figure(&reel.figure, reel.universe), asked_at)?;
            let mut others = self.takes.iter().filter(|other| other.rolling).flat_map(|other| &other.reels);
            if others.any(|other| other.figure == reel.figure && other.universe == reel.universe) {
                return Err(Refusal::AlreadyRecording(reel.figure.clone()));
            }
        }
        for reel in &mut take.reels {
            reel.actor = self.rig.enter(&reel.figure, reel.universe)?;
        }
        if let Some(backing) = &take.backing {
            take.backing_source = Some(self.sources.play_backing(backing, &mut self.rig)?);
            take.wait = backing.cue.wait(self.rig.lead_in).into();
        }
        for (actor, slots) in take.reels.iter().filter_map(|reel| Some((reel.actor, reel.slots.as_ref()?))) {
            let unrecorded = self.rig.unrecorded.entry(actor).or_insert(SlotSet::ALL);
            for slot in slots {
                unrecorded.remove(*slot);
            }
        }
        self.takes.extend(offered.take());
        Ok(())
    }

    /// Ends the take and its backing, and hands it over.
    pub fn finish_take(&mut self, id: Uuid) -> Option<Take> {
        let index = self.takes.iter().position(|take| take.id == id)?;
        self.halt_take(index);
        Some(self.takes.remove(index))
    }

    pub fn takes(&self) -> Vec<TakeView> {
        self.takes
            .iter()
            .map(|take| TakeView { id: take.id, frames: take.frames, rolling: take.rolling })
            .collect()
    }

    pub(super) fn halt_stopped_takes(&mut self) {
        for index in 0..self.takes.len() {
            if self.takes[index].reels.iter().any(|reel| self.latch().holds(&reel.figure)) {
                self.halt_take(index);
            }
        }
    }

    fn halt_take(&mut self, index: usize) {
        let take = &mut self.takes[index];
        if std::mem::take(&mut take.rolling) {
            self.rig.unrecorded.retain(|actor, _| take.reels.iter().all(|reel| reel.actor != *actor));
            if let Some(backing) = take.backing_source {
                self.cancel(backing);
            }
        }
    }

    /// A missed tick gets a frame too, so that the take keeps to real time.
    pub(super) fn capture(&mut self, elapsed: u64) {
        for index in 0..self.takes.len() {
            let take = &mut self.takes[index];
            let elapsed = if std::mem::take(&mut take.is_new) { 1 } else { elapsed };
            let due = (elapsed.saturating_sub(take.wait) as usize).min(take.most_frames - take.frames);
            take.wait = take.wait.saturating_sub(elapsed);
            if !take.rolling || due == 0 {
                continue;
            }
            take.frames += due;
            for reel in &mut take.reels {
                // The first frame also stands for the time before it, and the last for a silence, so neither jumps.
                match self.rig.actor(reel.actor).filter(|actor| actor.is_streamed()) {
                    Some(actor) => {
                        let mut buffer = [0; SLOTS];
                        let frame = actor.read(&mut buffer);
                        for _ in reel.frames.len()..take.frames {
                            reel.frames.push(frame);
                        }
                    }
                    None => (0..due).for_each(|_| reel.frames.repeat_last()),
                }
            }
            if take.frames == take.most_frames {
                self.halt_take(index);
            }
        }
    }
}
