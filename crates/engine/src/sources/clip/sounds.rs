//! Where a clip's sounds are, and how they make way for another play.

use std::sync::Arc;

use menagerie_model::{FigureId, Sound, Speed};

use super::{Clip, ClipSource};
use crate::rig::Rig;
use crate::sounding::NOTICE_MS;
use crate::sources::{SoundSource, SourceId, Tick};
use crate::{Fade, SoundTime, Sounding, TICK_MS, VoiceId, stride, ticks_in};

/// Long enough not to click, and short enough that two voices hardly overlap.
const MAKE_WAY_MS: u32 = 250;

impl ClipSource {
    /// Fades the sounds out while higher plays have all of the clip's creatures, and in again afterwards.
    pub(super) fn follow_higher_plays(&mut self, Tick { id, rig, .. }: &Tick) {
        let Some(clip) = self.clip.as_ref().filter(|clip| !clip.cue.sounds.is_empty()) else { return };
        let parts = clip.cue.parts.iter().zip(&self.actors);
        let mut creatures = parts.filter(|(part, _)| matches!(part.figure, FigureId::Creature(_))).peekable();
        let are_taken = creatures.peek().is_some()
            && creatures.all(|(_, key)| rig.actor(*key).is_some_and(|it| it.played > Some((rig.tick, *id))));
        let gain = if are_taken { 0.0 } else { 1.0 };
        if !clip.begun {
            self.fade = Fade::steady(gain);
        } else if gain != self.fade.to {
            self.fade.turn_to(gain, MAKE_WAY_MS, rig.lead_in);
        }
    }

    fn present_sounds(&self, id: SourceId) -> Option<(SoundTime, &Arc<[Arc<Sound>]>)> {
        let Clip { cue, playhead, .. } = self
            .clip
            .as_ref()
            .filter(|clip| !clip.cue.sounds.is_empty() && !clip.playhead.paused && !clip.awaits_arm)?;
        // Arms take time to change speed, and the sound keeps with them.
        let is_governed = !cue.arms.is_empty() && playhead.last_stride() > 0;
        let stride_ns = if is_governed { playhead.last_stride() } else { stride(playhead.speed) };
        let time = SoundTime {
            id: VoiceId(id, self.clips_begun),
            position_ns: playhead.position_ns(),
            speed: (stride_ns as f64 / stride(Speed::NORMAL) as f64).max(0.01),
            lap_ns: playhead.lap_ns(cue),
            fade: self.fade,
        };
        Some((time, &cue.sounds))
    }

    fn next_sounds(&self, id: SourceId) -> Option<(SoundTime, &Arc<[Arc<Sound>]>)> {
        let (picker, clip) = (self.picker.as_ref()?, self.clip.as_ref()?);
        let next = picker.upcoming().filter(|cue| cue.arms.is_empty() && !cue.sounds.is_empty())?;
        let ticks = clip.playhead.ticks_left(&clip.cue)? + u64::from(ticks_in(picker.list.gap_ms));
        let time = || SoundTime {
            id: VoiceId(id, self.clips_begun + 1),
            position_ns: -ticks.cast_signed() * stride(Speed::NORMAL),
            speed: 1.0,
            lap_ns: None,
            fade: if clip.cue.sounds.is_empty() { Fade::steady(1.0) } else { self.fade },
        };
        (ticks <= NOTICE_MS / TICK_MS).then(|| (time(), &next.sounds))
    }

    pub(in crate::sources) fn sounds(&self, id: SourceId) -> impl Iterator<Item = Sounding> {
        let both = self.present_sounds(id).into_iter().chain(self.next_sounds(id));
        both.flat_map(|(time, sounds)| time.of(sounds))
    }

    /// The present clip's sounds, to go on without it.
    pub(super) fn left_sound(&self, id: SourceId, fade: Fade) -> Option<SoundSource> {
        let ((time, sounds), speed) = (self.present_sounds(id)?, self.clip.as_ref()?.playhead.speed);
        Some(SoundSource::left_by_clip(sounds.clone(), SoundTime { fade, ..time }, speed))
    }

    /// The sounds of a clip that is about to be cut for another source.
    pub(super) fn fading_sound(&self, id: SourceId, rig: &Rig) -> Option<SoundSource> {
        self.clip.as_ref().filter(|clip| clip.begun)?;
        let mut fade = self.fade;
        fade.turn_to(0.0, MAKE_WAY_MS, rig.lead_in);
        self.left_sound(id, fade)
    }
}
