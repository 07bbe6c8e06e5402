//! Lays what an imported file drives into the stored animation of its title.

use std::collections::BTreeSet;
use std::sync::Arc;

use menagerie_formats::interchange::Clip;
use menagerie_model::{Animation, Document, Figure, Id, JointTrack, Patch, Track};

use super::interchange::ImportedAnimation;
use crate::show::Result;
use crate::show::library::Library;

/// An animation as a file has it.
pub(super) struct Draft {
    pub title: String,
    clip: Clip,
    driven: Vec<Driven>,
}

/// One of a file's tracks.
struct Driven {
    track: Track,
    /// The figure as it was when the file was read.
    figure: Arc<Figure>,
    /// The joints that the file drives. The track has the others at rest.
    slots: Vec<u16>,
}

impl Draft {
    pub fn new(title: String, mut clip: Clip, library: &Library) -> Self {
        let driven = std::mem::take(&mut clip.tracks).into_iter().filter_map(|mut track| {
            let figure = library.figure_of(&track)?.clone();
            let joints = clip.mapping.iter().filter_map(|mapping| mapping.joint.as_ref());
            let slots = joints.filter(|(id, _)| *id == figure.id).map(|(_, slot)| *slot).collect();
            track.layout = figure.layouts.present.clone();
            Some(Driven { track, figure, slots })
        });
        Self { title, driven: driven.collect(), clip }
    }

    /// Gives the animation to store. With `replace`, only the metadata of the stored one stays.
    pub fn finish(
        self,
        id: Id,
        stored: Option<&Animation>,
        replace: bool,
        library: &Library,
    ) -> Result<(ImportedAnimation, Animation)> {
        let Self {
            title,
            driven,
            clip: Clip { sound_file, period_ms, joint_track, mapping, mut warnings, .. },
        } = self;
        // An animation that comes back from a spreadsheet still has its sound and its note.
        let mut animation =
            stored.cloned().unwrap_or_else(|| Animation::new(id.clone(), title.clone(), Vec::new()));
        let metadata = &mut animation.metadata;
        metadata.title = title.clone();
        if let Some(named) = sound_file.filter(|named| *named != metadata.sound_file) {
            (metadata.sound_file, metadata.multitrack_audio) = (named, false);
        }

        let is_of =
            |track: &Track, new: &Driven| library.figure_of(track).is_some_and(|it| it.id == new.figure.id);
        animation.tracks.retain(|track| {
            let new = driven.iter().find(|new| is_of(track, new));
            !replace && new.is_none_or(|new| track.holds_others(&new.figure, &new.slots))
        });
        let robot_of = |track: &JointTrack| library.robots.find(&track.robot_id).ok();
        let replaced = joint_track.as_ref().and_then(robot_of).map(|robot| &robot.id);
        let stays =
            |track: &&JointTrack| !replace && robot_of(track).is_none_or(|robot| Some(&robot.id) != replaced);
        let mut joint_tracks: Vec<_> = animation.joint_tracks().iter().filter(stays).cloned().collect();
        let figures =
            animation.tracks.iter().map(|it| library.figure_of(it).map_or(it.target(), |it| &it.name));
        let robots = joint_tracks.iter().map(|it| robot_of(it).map_or(&it.robot_id, |it| &it.name).as_str());
        let kept: BTreeSet<String> = figures.chain(robots).map(String::from).collect();
        joint_tracks.extend(joint_track);
        animation.joint_tracks =
            if joint_tracks.is_empty() { Patch::Cleared } else { Patch::Set(joint_tracks) };

        // The curves that stay must not change, so the file is taken at their period.
        let period =
            if animation.tracks.is_empty() { period_ms } else { animation.metadata.milliseconds_per_frame };
        animation.metadata.milliseconds_per_frame = period;
        if period > period_ms && !driven.is_empty() {
            warnings.push(format!(
                "the file's frames of {period_ms} ms are resampled to the stored {period} ms; --replace keeps them"
            ));
        }
        for new in &driven {
            let was_held = |track: &Track| is_of(track, new);
            let forerunner = stored.and_then(|stored| stored.tracks.iter().rfind(|track| was_held(track)));
            // A joint that the stored track lacks stays lacking, unless all is replaced.
            if kept.is_empty() && (replace || forerunner.is_none()) {
                let (id, extra) =
                    forerunner.map(|old| (old.id.clone(), old.extra.clone())).unwrap_or_default();
                animation.tracks.push(Track { id, extra, ..new.track.clone() });
                continue;
            }
            // Of two tracks for one figure, the later is the one that plays.
            let place = animation.tracks.iter().rposition(was_held).unwrap_or_else(|| {
                animation
                    .tracks
                    .push(Track { frames: Default::default(), ..forerunner.unwrap_or(&new.track).clone() });
                animation.tracks.len() - 1
            });
            animation.tracks[place].replace_joints(period, &new.figure, &new.slots, (&new.track, period_ms));
        }
        // Tracks stay in their stored order, which decides between figures that overlap.
        let old_place = |track: &Track| stored?.tracks.iter().position(|old| old.id == track.id);
        animation.tracks.sort_by_cached_key(|track| old_place(track).unwrap_or(usize::MAX));
        animation.tidy();
        animation.validate()?;

        let report = ImportedAnimation {
            replaces: library.animations.get(&id).is_some(),
            id,
            title,
            milliseconds_per_frame: period,
            number_of_frames: animation.metadata.number_of_frames,
            sound_file: animation.metadata.sound_file.clone(),
            mapping,
            kept: kept.into_iter().collect(),
            warnings,
        };
        Ok((report, animation))
    }
}
