//! Makes an animation whose mouth follows a sound.

use std::sync::Arc;

use derive_new::new;
use menagerie_formats::speech::FRAME_MS;
use menagerie_model::{Animation, Creature, Figure, Frames, Invalid, SLOTS, SoundName, Track};
use serde::Deserialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::mouth::{self, CENTRE, Jaw, LipSyncReport, Mouth};
use crate::show::{
    Editor, Fault, Notifier, Precondition, Result, Revision, Saved, SharedLibrary, Sounds, off_thread,
};

#[derive(Deserialize, ToSchema)]
pub struct LipSyncRequest {
    pub sound_file: String,
    pub creature_id: String,
    /// The sound's name by default.
    pub title: Option<String>,
    /// Follow the loudness of this channel, from 1, even if there are cues. Left is 1 and right is 2.
    pub channel: Option<usize>,
    /// Store nothing, and answer with the lip sync alone, even if an animation has the title.
    pub dry_run: Option<bool>,
}

/// An animation, and which of its tracks moves the rest of the creature.
type SpeechLoop = (Arc<Animation>, usize);

/// Works out lip sync, and stores it.
#[derive(new)]
pub struct LipSync {
    library: Arc<SharedLibrary>,
    notifier: Arc<Notifier>,
    sounds: Arc<Sounds>,
    editor: Arc<Editor>,
}

impl LipSync {
    /// Stores a new animation, or sets the mouth in the one that has the title. A dry run has no revision.
    pub async fn make(
        &self,
        request: LipSyncRequest,
        precondition: &Precondition,
    ) -> Result<(Animation, Option<Revision>, LipSyncReport)> {
        let (creature, name) =
            (self.library.find::<Creature>(&request.creature_id)?, SoundName::new(&request.sound_file)?);
        let (jaw, voice) = (Jaw::of(&creature, &creature.derived)?, creature.audio_channel);
        let title = request.title.unwrap_or_else(|| name.stem().into());
        Invalid::check_name("title", &title)?;
        let channel = request.channel;
        let Mouth { sound, openings, report } =
            self.sounds.with_files(move |sounds| mouth::follow(sounds, &name, channel, voice)).await?;

        let (figure, speech_loop) =
            (creature.derived.clone(), self.speech_loop(&creature, &creature.derived).await?);
        let frames = off_thread(move || compose(&figure, jaw, &openings, speech_loop)).await?;
        let track = Track::for_creature(&creature.id, frames);
        let with_sound = |mut animation: Animation| {
            (animation.metadata.sound_file, animation.metadata.multitrack_audio) =
                (request.sound_file, sound.channels > 2);
            animation
        };
        if request.dry_run == Some(true) {
            return Ok((with_sound(Animation::new(Uuid::new_v4().into(), title, vec![track])), None, report));
        }
        let turn = self.editor.lock().await?;
        let animation =
            with_sound(self.animation_with(title, track, creature.derived.clone(), jaw.joint.slot).await?);
        let Saved { value, revision } = self.editor.store_animation(&turn, animation, precondition).await?;
        Ok((value, Some(revision), report))
    }

    /// A new animation of the track, or the stored one of this title with only the track's mouth.
    async fn animation_with(
        &self,
        title: String,
        mut new: Track,
        figure: Arc<Figure>,
        mouth: u16,
    ) -> Result<Animation> {
        new.layout = figure.layouts.present.clone();
        let id = self.library.read().animations.id_for(&title)?;
        let (stored, library) = (self.library.forerunner(&id).await?, self.library.read().clone());
        let Some(stored) = stored else { return Ok(Animation::new(id, title, vec![new])) };
        off_thread(move || {
            let mut animation = Arc::unwrap_or_clone(stored);
            let (tracks, period) = (&mut animation.tracks, animation.metadata.milliseconds_per_frame);
            // Of two tracks for one figure, the later is the one that plays.
            let place = tracks.iter().rposition(|it| library.is_track_of(it, &figure)).unwrap_or_else(|| {
                tracks.push(Track { frames: Frames::default(), ..new.clone() });
                tracks.len() - 1
            });
            tracks[place].replace_joints(period, &figure, &[mouth], (&new, FRAME_MS));
            animation.tidy();
            animation
        })
        .await
    }

    /// The first of the creature's speech loops that has a track for it.
    async fn speech_loop(&self, creature: &Creature, figure: &Figure) -> Result<Option<SpeechLoop>> {
        for reference in creature.speech_loop_animation_ids.iter().flatten() {
            match self.library.animation(reference).await {
                Ok(animation) => {
                    let is_its_own = |track: &Track| {
                        !track.frames.is_empty() && self.library.read().is_track_of(track, figure)
                    };
                    if let Some(track) = animation.tracks.iter().position(is_its_own) {
                        return Ok(Some((animation, track)));
                    }
                }
                Err(error) if error.fault == Fault::DatabaseUnavailable => return Err(error),
                Err(error) => {
                    self.notifier.warn(format!("a speech loop of {} is skipped: {error}", creature.name))
                }
            }
        }
        Ok(None)
    }
}

fn compose(figure: &Figure, jaw: Jaw, openings: &[f32], speech_loop: Option<SpeechLoop>) -> Frames {
    let body = speech_loop.as_ref().map(|(animation, track)| {
        (&animation.tracks[*track].frames, animation.metadata.milliseconds_per_frame)
    });
    let width = figure
        .declared_slots
        .unwrap_or_else(|| jaw.joint.end().max(body.map_or(0, |(frames, _)| frames.held_at(0).len())));
    let mut rest = [if figure.declared_slots.is_some() { 0 } else { CENTRE }; SLOTS];
    for joint in figure.joints.iter() {
        if let Some(value) = joint.rest {
            joint.write(value, &mut rest);
        }
    }

    let frame = |(index, opening): (usize, &f32)| {
        let mut frame = rest[..width].to_vec();
        if let Some((frames, period)) = body {
            let source = frames.held_at(index * FRAME_MS as usize / period.max(1) as usize % frames.len());
            frame.iter_mut().zip(figure.whole_joints(source)).for_each(|(slot, value)| *slot = *value);
        }
        jaw.joint.write(jaw.value(*opening), &mut frame);
        frame
    };
    openings.iter().enumerate().map(frame).collect()
}
