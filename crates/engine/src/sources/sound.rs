//! Sound with no animation to follow: one that is played by itself, or what outlasts a clip.
//!
//! The engine only keeps each sound's time. The outputs make it heard.

use std::sync::Arc;

use menagerie_model::{Id, Sound, Speed, limits};

use super::table::AnySource;
use super::{ClipSource, Description, End, Layer, Progress, Scope, Source, SourceId, Sources, Targets, Tick};
use crate::rig::Rig;
use crate::sounding::LATEST_MS;
use crate::{
    Engine, Fade, HeldBy, Refusal, SoundTime, Sounding, StopCount, StopScope, VoiceId, stride, ticks_in,
};

#[derive(Clone)]
pub struct SoundPlay {
    pub sound: Arc<Sound>,
    pub looping: bool,
    pub volume: f64,
    /// For the fade in, and for a fade out that is given no length.
    pub fade_ms: u32,
}

impl From<Arc<Sound>> for SoundPlay {
    fn from(sound: Arc<Sound>) -> Self {
        Self { sound, looping: false, volume: 1.0, fade_ms: 0 }
    }
}

impl SoundPlay {
    /// Refuses a start that a later stop of sounds would have ended.
    pub(crate) fn check_start(&self, rig: &Rig, asked_at: StopCount) -> Result<(), Refusal> {
        rig.stops.check(StopScope::Sounds(None), asked_at)?;
        rig.stops.check(StopScope::Sounds(Some(Id::key_of(self.sound.name()))), asked_at)
    }
}

#[derive(Default)]
pub struct SoundStop {
    /// The key of a file's name. Without it, all sounds that no animation is playing end.
    pub file: Option<String>,
    pub fade_ms: Option<u32>,
}

enum Heard {
    Alone(SoundPlay),
    LeftByClip(Arc<[Arc<Sound>]>),
}

pub struct SoundSource {
    heard: Heard,
    time: SoundTime,
    speed: Speed,
    /// It ends with its fade.
    is_fading_out: bool,
}

impl SoundSource {
    pub(super) fn left_by_clip(sounds: Arc<[Arc<Sound>]>, time: SoundTime, speed: Speed) -> Self {
        Self { heard: Heard::LeftByClip(sounds), time, speed, is_fading_out: time.fade.to == 0.0 }
    }

    fn sounds(&self) -> &[Arc<Sound>] {
        match &self.heard {
            Heard::Alone(play) => std::slice::from_ref(&play.sound),
            Heard::LeftByClip(sounds) => sounds,
        }
    }

    fn play(&self) -> Option<&SoundPlay> {
        if let Heard::Alone(play) = &self.heard { Some(play) } else { None }
    }

    pub(super) fn as_loop(&self) -> Option<&SoundPlay> {
        self.play().filter(|play| play.looping)
    }

    fn has_been_over_for(&self, milliseconds: u64) -> bool {
        let is_past = |sound: &Arc<Sound>| {
            self.time.position_ns / 1_000_000
                >= sound.span_ms().end.saturating_add(milliseconds).cast_signed()
        };
        (self.is_fading_out && self.time.fade.has_been_silent_for(milliseconds))
            || (self.time.lap_ns.is_none() && self.sounds().iter().all(is_past))
    }

    fn fade_out(&mut self, fade_ms: Option<u32>, lead_in: u32) -> Progress {
        let fade_ms = fade_ms.or(self.play().map(|play| play.fade_ms)).unwrap_or(0);
        // A second stop may hurry a fade, but not draw it out.
        if !std::mem::replace(&mut self.is_fading_out, true) || f64::from(fade_ms) < self.time.fade.left_ms()
        {
            self.time.fade.turn_to(0.0, fade_ms, lead_in);
        }
        Progress::running_if(fade_ms > 0)
    }
}

impl Source for SoundSource {
    fn targets(&self) -> Targets<'_> {
        Targets::Nothing
    }

    fn offer(&mut self, tick: &mut Tick) -> Progress {
        let ticks = tick.elapsed.max(1);
        let step = stride(self.speed).saturating_mul(ticks.cast_signed());
        self.time.position_ns = self.time.position_ns.saturating_add(step);
        self.time.fade.advance(ticks);
        Progress::running_if(!self.has_been_over_for(LATEST_MS))
    }

    fn end(&mut self, _: SourceId, why: End, rig: &mut Rig) -> Progress {
        match why {
            End::Cancelled | End::Closing => self.fade_out(None, rig.lead_in),
            End::Stop | End::Terminated | End::RobotLost(_) | End::Replaced => Progress::Ended,
        }
    }

    fn describe(&self) -> Description {
        let is_mid_scene = self.time.lap_ns.is_none() && !self.is_fading_out;
        Description { held_by: HeldBy::Nobody, is_mid_scene, has_run_out: self.has_been_over_for(0) }
    }
}

impl Sources {
    /// Plays a sound from its very start, after the lead-in.
    pub fn play_sound(&mut self, play: &SoundPlay, rig: &mut Rig) -> Result<SourceId, Refusal> {
        rig.latch().check([])?;
        let (tick_ns, wait) = (stride(Speed::NORMAL), rig.lead_in + 1);
        // A lap of whole milliseconds would leave a gap.
        let length_ns = (play.sound.frames as f64 * 1e9 / f64::from(play.sound.sample_rate)).round() as i64;
        let mut fade = Fade::steady(if play.fade_ms > 0 { 0.0 } else { play.volume });
        fade.turn_to(play.volume, play.fade_ms, wait);
        let time = SoundTime {
            id: VoiceId(rig.new_source_id(Layer::Foreground), 0),
            position_ns: -i64::from(wait) * tick_ns,
            speed: 1.0,
            lap_ns: play.looping.then_some(length_ns.max(tick_ns)),
            fade,
        };
        let heard = Heard::Alone(play.clone());
        self.start_sound(SoundSource { heard, time, speed: Speed::NORMAL, is_fading_out: false }, rig)
    }

    /// Says whether the file is looping already. That loop goes on at the new volume, even if it was fading out.
    pub fn join_loop(&mut self, play: &SoundPlay, owner: Option<SourceId>, rig: &mut Rig) -> bool {
        let is_of_file = |it: &SoundSource| it.as_loop().is_some_and(|it| it.sound.path == play.sound.path);
        let Some(id) = self.find(is_of_file).filter(|_| play.looping) else { return false };
        let same = self.get_mut::<SoundSource>(id).filter(|it| it.sounds()[0] == play.sound);
        let Some(running) = same else {
            // The file has been replaced, or is now wanted as music.
            self.end(Scope::Source(id), End::Replaced, rig);
            return false;
        };
        if running.time.fade.to != play.volume {
            running.time.fade.turn_to(play.volume, play.fade_ms, rig.lead_in);
        }
        // The outputs know a voice by its very sound.
        running.heard = Heard::Alone(SoundPlay { sound: running.sounds()[0].clone(), ..*play });
        if std::mem::take(&mut running.is_fading_out) {
            self.set_owner(id, owner);
        }
        true
    }

    pub(super) fn start_sound(&mut self, sound: SoundSource, rig: &mut Rig) -> Result<SourceId, Refusal> {
        if self.all::<SoundSource>().count() >= limits::VOICES {
            let over = self.find(|other: &SoundSource| other.has_been_over_for(0));
            let over = over.ok_or(Refusal::TooMany { what: "sounds playing", limit: limits::VOICES })?;
            self.end_in_place(Scope::Source(over), End::Replaced, rig);
        }
        Ok(self.insert(rig.new_source_id(Layer::Foreground), AnySource::Sound(sound)))
    }

    /// Also voids the starts that are still loading.
    pub fn stop_sounds(&mut self, stop: &SoundStop, count: StopCount, rig: &mut Rig) {
        rig.stops.record(StopScope::Sounds(stop.file.clone()), count);
        let is_named = |source: &SoundSource| {
            stop.file.as_ref().is_none_or(|key| source.sounds().iter().any(|it| Id::has_key(it.name(), key)))
        };
        for id in Vec::from_iter(self.all().filter(|(_, source)| is_named(source)).map(|(id, _)| id)) {
            let progress = self.get_mut::<SoundSource>(id).map(|it| it.fade_out(stop.fade_ms, rig.lead_in));
            if progress == Some(Progress::Ended) {
                self.end(Scope::Source(id), End::Replaced, rig);
            }
        }
    }
}

impl Engine {
    /// The sounds that are playing or about to, those that matter most first.
    pub fn sounds(&self) -> impl Iterator<Item = Sounding> {
        let of_clips = self.sources.all::<ClipSource>().flat_map(|(id, clip)| clip.sounds(id));
        of_clips.chain(self.sources.all::<SoundSource>().flat_map(|(_, it)| it.time.of(it.sounds())))
    }

    /// The sounds that loop until someone stops them, oldest first. Those of a running sequence are its own affair.
    pub fn sound_loops(&self) -> Vec<SoundPlay> {
        let is_free = |id| self.sources.owner_of(id).is_none_or(|run| !self.sequencer.is_running(run));
        let lasting =
            self.sources.all::<SoundSource>().rev().filter(|(id, it)| !it.is_fading_out && is_free(*id));
        lasting.filter_map(|(_, source)| source.as_loop().cloned()).collect()
    }

    /// The sounds that [`Self::stop_sounds`] could end, but for those that are fading out already.
    pub fn stoppable_sounds(&self) -> Vec<Arc<Sound>> {
        let all = self.sources.all::<SoundSource>().map(|(_, source)| source);
        let lasting = all.filter(|source| !source.is_fading_out && !source.has_been_over_for(0));
        lasting.flat_map(|source| source.sounds().iter().cloned()).collect()
    }

    pub(crate) fn set_lead_in(&mut self, milliseconds: u32) {
        self.rig.lead_in = ticks_in(milliseconds);
    }

    pub fn play_sound(&mut self, play: &SoundPlay, asked_at: StopCount) -> Result<(), Refusal> {
        self.rig.check_start(Targets::Nothing, asked_at)?;
        play.check_start(&self.rig, asked_at)?;
        if self.sources.join_loop(play, None, &mut self.rig) {
            return Ok(());
        }
        self.sources.play_sound(play, &mut self.rig).map(drop)
    }

    pub fn stop_sounds(&mut self, stop: &SoundStop, count: StopCount) {
        self.sources.stop_sounds(stop, count, &mut self.rig);
    }
}
