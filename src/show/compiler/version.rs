//! What a script was compiled from, so that a diff can tell whether a live run and a bake had the same show.
//!
//! Contents are compared and not revisions, since saving a document again as it was changes nothing.

use menagerie_engine::{Cue, Op, Script, SoundPlay, Version};
use menagerie_model::{FigureId, Id, Named, Sequence, Step};
use serde::Serialize;
use twox_hash::XxHash3_128;

use super::Compiler;

impl Compiler {
    /// Notes, scenarios and expectations are left out, since they change no run. So is the seed, which a start may
    /// replace. Another seed shows in the steps that were taken.
    pub(super) fn version_of(&self, sequence: &Sequence, script: &Script) -> Version {
        let mut steps = sequence.steps.clone();
        clear_notes(&mut steps);
        let own = hash_of(&(&sequence.signals, steps, sequence.repeat));
        let mut version = Version::from([(format!("sequence {:?}", sequence.name), own)]);
        for scene in self.library.scenes.iter() {
            version.insert(format!("scene {:?}", scene.name), hash_of(&scene.document));
        }
        for op in script.ops() {
            self.add_op(&mut version, op);
        }
        let is_used = |name: &str| script.signals.iter().any(|it| Id::key_of(&it.name) == Id::key_of(name));
        for figure in self.library.figures() {
            if figure.signal_channels.iter().any(|channel| is_used(&channel.signal)) {
                self.add_figure(&mut version, &figure.id);
            }
        }
        version
    }

    fn add_op(&self, version: &mut Version, op: &Op) {
        for figure in op.reach() {
            self.add_figure(version, figure);
        }
        match op {
            Op::Play { cue, .. } => self.add_cue(version, cue),
            Op::Playlist { clips, .. } => {
                if let Some(playlist) = self.library.playlists.get(&clips.id) {
                    version.insert(format!("playlist {:?}", playlist.name), hash_of(&playlist.document));
                }
                for clip in &clips.clips {
                    self.add_cue(version, &clip.cue);
                }
            }
            Op::Sound(SoundPlay { sound, .. }) => {
                version.insert(format!("sound {:?}", sound.name()), sound.duration_ms().into());
            }
            Op::MotionFile(cue) => {
                let of_arms = cue.arms.iter().map(|route| &route.columns);
                let columns = of_arms.chain(cue.creatures.iter().map(|route| &route.columns)).flatten();
                let links: Vec<_> = columns.map(|it| it.map(|it| (it.index, it.gain, it.offset))).collect();
                let hash = || hash_of(&(cue.file.looping, &cue.file.times, cue.file.rows.values(), links));
                version.entry(format!("motion file {}", cue.id)).or_insert_with(hash);
            }
            Op::StopPlaylist(_)
            | Op::StopSound(_)
            | Op::StopPattern(_)
            | Op::Offset { .. }
            | Op::Overlay { .. }
            | Op::Pattern { .. }
            | Op::Moves(_)
            | Op::ArmRamp { .. }
            | Op::Ramp { .. }
            | Op::Set(_)
            | Op::Attach { .. }
            | Op::Detach(_)
            | Op::Command { .. } => {}
        }
    }

    fn add_cue(&self, version: &mut Version, cue: &Cue) {
        let (animation, mut hash) = (&cue.animation, XxHash3_128::new());
        let title = format!("animation {:?} ({})", animation.name(), animation.id);
        if version.contains_key(&title) {
            return;
        }
        for track in &animation.tracks {
            hash.write(format!("{}:{}:", track.target(), track.frames.len()).as_bytes());
            let figure = self.library.figure_of(track);
            let layout = figure.map_or(&track.layout, |figure| track.layout.or(&figure.layouts.first));
            hash.write(&hash_of(layout).to_le_bytes());
            for frame in track.frames.iter() {
                hash.write(&frame.len().to_le_bytes());
                hash.write(frame);
            }
        }
        let metadata = &animation.metadata;
        let rest = (metadata.milliseconds_per_frame, &metadata.sound_file, animation.joint_tracks());
        let sounds = (animation.sounds(), cue.duration_ms());
        version.insert(title, hash_of(&(hash.finish_128(), rest, sounds)));
    }

    fn add_figure(&self, version: &mut Version, figure: &FigureId) {
        let library = &self.library;
        let hash = || match figure {
            FigureId::Creature(id) => hash_of(&library.creatures.get(id).map(|it| &it.document)),
            FigureId::Fixture(id) => hash_of(&library.fixtures.get(id).map(|it| &it.document)),
            FigureId::Robot(id) => hash_of(&library.robots.get(id).map(|it| &it.document)),
        };
        version
            .entry(format!("{} {:?} ({})", figure.kind(), library.name_of(figure), figure.id()))
            .or_insert_with(hash);
    }
}

fn clear_notes(steps: &mut [Step]) {
    for step in steps {
        step.note = None;
        let arms = step.select.iter_mut().chain(&mut step.choose).flatten();
        for block in arms.map(|arm| &mut arm.steps).chain(&mut step.steps) {
            clear_notes(block);
        }
    }
}

fn hash_of(value: &impl Serialize) -> u128 {
    XxHash3_128::oneshot(&serde_json::to_vec(value).unwrap_or_default())
}
