//! Figures that share slots, and documents that name what is not there.

use std::collections::BTreeSet;

use menagerie_model::{Action, Id, Universe};

use super::{Check, Finding};
use crate::show::Config;
use crate::show::library::Library;

pub const MEND: &str = "store what is missing with `menagerie import`, or correct the document that is named";

/// Who names something, and the name.
type Need = (String, String);

impl Library {
    pub(super) fn homes(&self) -> BTreeSet<Universe> {
        self.figures().filter_map(|figure| figure.home).collect()
    }

    /// The universes that are home to fixtures and to no creature.
    pub(super) fn lighting_homes(&self) -> BTreeSet<Universe> {
        let of_creatures = self.creatures.iter().filter_map(|creature| creature.derived.home).collect();
        &self.homes() - &of_creatures
    }

    pub(super) fn has_sound(&self) -> bool {
        !self.needed_sounds().is_empty()
    }

    pub(super) fn examine(&self, config: &Config) -> Vec<Finding> {
        let (overlaps, clips, sounds) = (Check("overlaps"), Check("clips"), Check("sounds"));
        let (neighbours, files) = (self.neighbours(), config.sound_folder().files());
        let overlapping = neighbours
            .all_overlaps()
            .map(|overlap| overlaps.problem(overlap, "give one of them another channel_offset or universe"));
        let missing_clips =
            self.needed_clips().into_iter().filter_map(|(who, clip)| {
                Some(clips.problem(
                    format!("{who} cannot play a clip: {}", self.animations.find(&clip).err()?),
                    MEND,
                ))
            });
        let missing_sounds =
            self.needed_sounds().into_iter().filter(|(_, file)| !files.contains_key(&Id::key_of(file)));
        let missing_sounds = missing_sounds.map(|(who, file)| {
            let remedy =
                format!("store it with `menagerie import`, or copy it to {}", config.sound_dir().display());
            sounds.problem(format!("{who} plays without its sound: there is no sound {file:?}"), remedy)
        });
        let loose_ends = self.loose_ends().map(|loose_end| Check("triggers").problem(loose_end, MEND));
        let (scenes, remedy) = (Check("scenes"), "correct that scene, or store the robot that it names");
        let left_out = self.join_scenes().problems().into_iter().map(|cause| scenes.problem(cause, remedy));
        let findings = [
            scenes.unless(left_out, "every prop, sensor and mover is on the stage"),
            Check("triggers").unless(loose_ends, "all that triggers and schedules name is stored"),
            overlaps.unless(overlapping, "no figures share a slot"),
            clips.unless(missing_clips, "every clip that is named is stored"),
            sounds.unless(missing_sounds, "every sound that is named is stored"),
        ];
        findings.into_iter().flatten().collect()
    }

    /// Worded as a running playlist or idle words its troubles, so that each is told once.
    fn needed_clips(&self) -> BTreeSet<Need> {
        let mut needs = self.needs_of_actions(|action| match action {
            Action::Play(play) => Some(play.animation.clone()),
            _ => None,
        });
        for creature in self.creatures.iter() {
            for (list, clips) in
                [("idle", &creature.idle_animation_ids), ("speech", &creature.speech_loop_animation_ids)]
            {
                let who = format!("the {list} of {}", creature.name);
                needs.extend(clips.iter().flatten().map(|clip| (who.clone(), clip.clone())));
            }
        }
        for playlist in self.playlists.iter() {
            let who = format!("playlist {:?}", playlist.name);
            needs.extend(playlist.items.iter().map(|item| (who.clone(), item.animation_id.clone())));
        }
        needs
    }

    fn needed_sounds(&self) -> BTreeSet<Need> {
        let sound_of = |action: &Action| match action {
            Action::Sound(sound) => Some(sound.file.clone()),
            _ => None,
        };
        let mut needs = self.needs_of_actions(sound_of);
        for trigger in self.triggers.iter() {
            let files = trigger.actions.iter().filter_map(sound_of);
            needs.extend(files.map(|file| (format!("trigger {:?}", trigger.name), file)));
        }
        let all = self.animations.iter().map(|animation| &animation.metadata);
        let sounding = all.filter(|metadata| !metadata.sound_file.is_empty());
        needs.extend(sounding.map(|metadata| (format!("{:?}", metadata.title), metadata.sound_file.clone())));
        needs
    }

    fn needs_of_actions(&self, named_by: fn(&Action) -> Option<String>) -> BTreeSet<Need> {
        let needs = self.sequences.iter().flat_map(|sequence| {
            let names = sequence.actions().filter_map(named_by);
            names.map(|name| (format!("sequence {:?}", sequence.name), name))
        });
        needs.collect()
    }
}
