//! Has a running loop take up its animation's newest save.

use std::sync::Arc;

use super::arm_sync::ArmSync;
use super::{ClipSource, PlaybackView, Role, SessionId};
use crate::sources::{End, Scope, Targets};
use crate::{Cue, Engine, Part, Refusal, StopCount};

/// A loop's new cue, and what differs from the old one. Frames are compared beforehand, so that no tick has to.
pub struct LoopEdit {
    session: SessionId,
    cue: Arc<Cue>,
    /// For each part. The others go on without a crossfade.
    has_changed: Vec<bool>,
    keeps_length: bool,
    keeps_arms: bool,
}

impl LoopEdit {
    pub fn new(running: &PlaybackView, mut cue: Arc<Cue>) -> Self {
        let (old, new) = (&running.cue.animation, cue.animation.clone());
        let keeps_length = running.cue.duration_ms() == cue.duration_ms();
        let keeps_time =
            keeps_length && old.metadata.milliseconds_per_frame == new.metadata.milliseconds_per_frame;
        let is_same = |before: &Part, part: &Part| {
            let (old, new) = (&old.tracks[before.track], &new.tracks[part.track]);
            (&before.figure, before.universe, &old.layout, &old.frames)
                == (&part.figure, part.universe, &new.layout, &new.frames)
        };
        // A track that has been added or removed may cover or uncover another of its figure.
        let has_changed = |part: &Part| {
            let is_sibling = |other: &&Part| other.figure == part.figure;
            let (before, now) =
                (running.cue.parts.iter().filter(is_sibling), cue.parts.iter().filter(is_sibling));
            !keeps_time
                || before.clone().count() != now.clone().count()
                || before.zip(now).any(|(before, now)| !is_same(before, now))
        };
        let has_changed = cue.parts.iter().map(has_changed).collect();

        let mut paths = old.joint_tracks().iter().zip(new.joint_tracks());
        let keeps_arms = keeps_length
            && running.cue.robots().map(|robot| &robot.id).eq(cue.robots().map(|robot| &robot.id))
            && old.joint_tracks().len() == new.joint_tracks().len()
            && paths.all(|(old, new)| {
                (&old.times, &old.positions, &old.velocities) == (&new.times, &new.positions, &new.velocities)
            });
        if let Some(cue) = Arc::get_mut(&mut cue).filter(|_| keeps_arms) {
            for (new, old) in cue.arms.iter_mut().zip(&running.cue.arms) {
                new.trajectory = old.trajectory.clone();
            }
        }
        // The outputs know a voice by its very sound, so one that is as it was goes on without a break.
        if let Some(cue) = Arc::get_mut(&mut cue) {
            let kept =
                cue.sounds.iter().map(|new| running.cue.sounds.iter().find(|old| *old == new).unwrap_or(new));
            cue.sounds = kept.cloned().collect();
        }
        cue.prepare_to_loop();
        Self { session: running.session, cue, has_changed, keeps_length, keeps_arms }
    }

    /// The cue, if its arms have a new path to take.
    pub fn with_new_paths(&self) -> Option<&Arc<Cue>> {
        (!self.keeps_arms).then_some(&self.cue)
    }
}

impl Engine {
    /// The loops that requests and triggers have started. A sequence's own stay as they were baked.
    pub fn editable_loops(&self) -> Vec<PlaybackView> {
        let of_sequences = self.sources_of_sequences();
        let plays = self.sources.all::<ClipSource>().filter(|(id, source)| {
            matches!(source.role, Role::Play | Role::Interrupt) && !of_sequences.contains(id)
        });
        plays.filter_map(|(_, source)| source.view()).filter(|view| view.looping).collect()
    }

    /// The loop keeps its session, its position and its rank among the holders.
    pub fn edit_loop(&mut self, edit: &LoopEdit, asked_at: StopCount) -> Result<(), Refusal> {
        let (LoopEdit { session, cue, .. }, rig) = (edit, &mut self.rig);
        let (id, source) = self.sources.with_session(*session)?;
        let Some(clip) = &mut source.clip else { return Ok(()) };
        if !edit.keeps_arms && !cue.arms.is_empty() {
            rig.check_start(Targets::ArmsOf(cue), asked_at)?;
            rig.arms.check(cue.robots())?;
        }
        // Entering where a figure is already would wake a universe that has been terminated.
        let newcomers =
            Vec::from_iter(cue.places().filter(|(figure, place)| rig.find(figure, *place).is_none()));
        rig.enter_all(newcomers.into_iter())?;

        let old = std::mem::replace(&mut clip.cue, cue.clone());
        if !edit.keeps_arms {
            ArmSync { id, cue, arms: &mut rig.arms }.part();
            clip.restarts = !cue.arms.iter().all(|part| part.trajectory.is_closed());
        }
        let keeps_laps = edit.keeps_length && clip.playhead.looping != clip.restarts;
        if !keeps_laps {
            clip.playhead.carry_over(&old, cue);
            clip.playhead.looping = !clip.restarts;
            source.clips_begun += 1;
        }
        source.actors.clear();
        for (part, has_changed) in cue.parts.iter().zip(&edit.has_changed) {
            let key = rig.find(&part.figure, part.universe).unwrap_or_default();
            source.actors.push(key);
            if let Some(actor) = rig.actor_mut(key).filter(|_| *has_changed) {
                actor.refade(|holder| holder == id);
            }
        }
        rig.spend(Some(old));
        // What has only stopped figures left must not start by itself at their reset.
        if Scope::Latched.covers(Targets::Cue(cue), rig) {
            self.sources.end(Scope::Source(id), End::Stop, rig);
        }
        // Its creatures may have come to a universe on which the animation loops already.
        let twins = self.sources.all::<ClipSource>().filter(|(_, other)| other.is_loop_of(cue));
        for older in Vec::from_iter(twins.skip(1).map(|(id, _)| id)) {
            self.sources.end(Scope::Source(older), End::Replaced, rig);
        }
        Ok(())
    }
}
