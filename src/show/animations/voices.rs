//! Has each creature's mouth follow the `sounds` that are its voice, whenever an animation is saved.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use menagerie_formats::speech::FRAME_MS;
use menagerie_model::{
    Animation, Creature, Figure, Frames, Id, Invalid, Placement, Sound, SoundName, Track, limits,
};

use super::mouth::{self, CENTRE, Jaw};
use crate::show::library::Entry;
use crate::show::sounds::SoundFiles;
use crate::show::{Library, Notifier, Result, Sounds};

/// One sound of one creature.
struct Line {
    name: SoundName,
    sound: Sound,
    /// The animation's frames in which it is heard.
    frames: Range<usize>,
}

/// One creature in one save.
struct Speaker<'a> {
    library: &'a Library,
    files: &'a SoundFiles,
    creature: &'a Entry<Creature>,
    jaw: Jaw,
}

impl Sounds {
    /// Takes an animation whose tracks are ready to be stored. With `is_verbatim` they came from a version or an export,
    /// and a mouth that moves in them stays as it is.
    pub(in crate::show) async fn sync_mouths(
        &self,
        mut animation: Animation,
        stored: Option<Arc<Animation>>,
        is_verbatim: bool,
        library: &Library,
        notifier: &Notifier,
    ) -> Result<Animation> {
        let sounds = animation.sounds().iter().chain(stored.iter().flat_map(|it| it.sounds()));
        let speakers = sounds.filter_map(|sound| library.creatures.find(sound.creature.as_ref()?).ok());
        let speakers = BTreeMap::from_iter(speakers.map(|creature| (creature.id.clone(), creature.clone())));
        if speakers.is_empty() {
            return Ok(animation);
        }
        let library = library.clone();
        let (animation, warnings) = self
            .with_files(move |files| {
                let (mut warnings, mut room) = (Vec::new(), limits::ANIMATION_BYTES);
                for creature in speakers.values() {
                    // A creature may have a speaker and no mouth.
                    let Ok(jaw) = Jaw::of(creature, &creature.derived) else { continue };
                    let speaker = Speaker { library: &library, files, creature, jaw };
                    if let Err(cause) =
                        speaker.sync(&mut animation, stored.as_deref(), is_verbatim, &mut room)
                    {
                        let (name, title) = (&creature.name, &animation.metadata.title);
                        warnings.push(format!(
                            "the mouth of {name} does not follow its sounds in {title:?}: {cause}"
                        ));
                    }
                }
                animation.tidy();
                Ok((animation, warnings))
            })
            .await?;
        warnings.into_iter().for_each(|warning| notifier.warn(warning));
        Ok(animation)
    }
}

impl SoundFiles {
    /// Counts an animation's `sounds` towards its length, so that settling it holds each last key until they end.
    pub(in crate::show) fn count_sounds(&self, animation: &mut Animation) {
        let period = u64::from(animation.metadata.milliseconds_per_frame.max(1));
        let ends = animation.sounds().iter().filter_map(|placed| {
            let sound =
                Sound { placement: Some(placed.placement()), ..self.examine_named(&placed.file).ok()? };
            Some(sound.span_ms().end.div_ceil(period).min(limits::FRAMES as u64) as u32)
        });
        animation.metadata.number_of_frames = ends.fold(animation.metadata.number_of_frames, u32::max);
    }
}

impl Line {
    fn is_like(&self, other: &Self) -> bool {
        self.sound.path == other.sound.path && self.sound.part() == other.sound.part()
    }
}

/// Those of the values in a range that there are.
fn within<'a>(values: &'a [u16], frames: &Range<usize>) -> &'a [u16] {
    &values[frames.start.min(values.len())..frames.end.min(values.len())]
}

fn is_still(values: &[u16]) -> bool {
    values.windows(2).all(|pair| pair[0] == pair[1])
}

impl Speaker<'_> {
    /// `room` is the bytes of JSON that mouths may still take, since one late sound can ask for a day of frames.
    fn sync(
        &self,
        animation: &mut Animation,
        stored: Option<&Animation>,
        is_verbatim: bool,
        room: &mut usize,
    ) -> Result<()> {
        let (lines, values) = (self.lines(animation), self.mouth_in(animation));
        let missing = lines.iter().find_map(|line| line.as_ref().err().cloned());
        let lines = Vec::from_iter(lines.into_iter().flatten());
        let (old_lines, old_values) = stored
            .map(|it| (Vec::from_iter(self.lines(it).into_iter().flatten()), self.mouth_in(it)))
            .unwrap_or_default();
        let is_among =
            |line: &Line, others: &[Line]| is_verbatim || others.iter().any(|other| other.is_like(line));

        // A still mouth has never followed its line, or has been written again without what it got from it.
        let spoken = lines
            .iter()
            .filter(|line| !is_among(line, &old_lines) || is_still(within(&values, &line.frames)));
        // The place that a line has left falls silent, unless this save has put other motion there.
        let left = old_lines.iter().filter(|old| {
            !is_among(old, &lines) && within(&values, &old.frames) == within(&old_values, &old.frames)
        });
        let left = left.map(|old| old.frames.start..old.frames.end.min(values.len()));
        let changed =
            Vec::from_iter(spoken.map(|line| line.frames.clone()).chain(left).filter(|it| !it.is_empty()));
        if let Some(end) = changed.iter().map(|frames| frames.end).max() {
            let width = self.figure().layouts.present.width().max(self.jaw.joint.end());
            let limit = limits::ANIMATION_BYTES / limits::MIB;
            *room = room
                .checked_sub(end.saturating_mul(Frames::json_bytes(width)))
                .ok_or_else(|| Invalid::new(format!("that would make over {limit} MiB of frames")))?;
            let openings = self.openings(&lines, &changed, end, animation.metadata.milliseconds_per_frame)?;
            // A mouth that nobody has animated would stay half open between its lines.
            let is_unused = values.iter().all(|value| Some(*value) == self.jaw.joint.rest);
            let kept = |frame: usize| values.get(frame).or(values.last()).copied().filter(|_| !is_unused);
            let value = |frame: usize| match openings.get(frame).copied().flatten() {
                Some(opening) => self.jaw.value(opening),
                None => kept(frame).unwrap_or(self.jaw.closed),
            };
            let new = Vec::from_iter((0..end.max(values.len())).map(value));
            if new != values {
                self.set_mouth(animation, &new);
            }
        }
        missing.map_or(Ok(()), Err)
    }

    fn lines(&self, animation: &Animation) -> Vec<Result<Line>> {
        let period = u64::from(animation.metadata.milliseconds_per_frame.max(1));
        let is_its = |name: &str| self.library.creatures.find(name).is_ok_and(|it| it.id == self.creature.id);
        let own = animation.sounds().iter().filter(|sound| sound.creature.as_deref().is_some_and(is_its));
        own.map(|placed| {
            let name = SoundName::new(&placed.file)?;
            let sound = Sound { placement: Some(placed.placement()), ..self.files.examine(&name)? };
            let (span, frame) =
                (sound.span_ms(), |ms: u64| ms.div_ceil(period).min(limits::FRAMES as u64) as usize);
            Ok(Line { name, sound, frames: frame(span.start)..frame(span.end) })
        })
        .collect()
    }

    /// For each frame in the `changed` ranges, the widest opening that any line has there.
    fn openings(
        &self,
        lines: &[Line],
        changed: &[Range<usize>],
        end: usize,
        period: u32,
    ) -> Result<Vec<Option<f32>>> {
        let (mut openings, mut followed) = (vec![None; end], BTreeMap::new());
        changed.iter().for_each(|frames| openings[frames.clone()].fill(Some(0.0_f32)));
        let overlaps =
            |line: &&Line| changed.iter().any(|it| it.start < line.frames.end && line.frames.start < it.end);
        for Line { name, sound, frames } in lines.iter().filter(overlaps) {
            let key = Id::key_of(name.as_str());
            if !followed.contains_key(&key) {
                followed.insert(
                    key.clone(),
                    mouth::follow(self.files, name, None, self.creature.audio_channel)?.openings,
                );
            }
            let shift_ms =
                sound.placement.as_ref().map_or(0.0, |Placement { at, from, .. }| (from - at) * 1000.0);
            // The last frame stays closed, so that a line which is cut off does not leave the mouth open.
            for frame in frames.start..frames.end.saturating_sub(1) {
                let place =
                    ((frame as f64 * f64::from(period) + shift_ms) / f64::from(FRAME_MS)).round() as usize;
                if let (Some(Some(widest)), Some(opening)) =
                    (openings.get_mut(frame), followed[&key].get(place))
                {
                    *widest = widest.max(*opening);
                }
            }
        }
        Ok(openings)
    }

    fn figure(&self) -> &Figure {
        &self.creature.derived
    }

    /// Of two tracks for one figure, the later is the one that plays.
    fn track_in(&self, animation: &Animation) -> Option<usize> {
        animation.tracks.iter().rposition(|track| self.library.is_track_of(track, self.figure()))
    }

    fn mouth_in(&self, animation: &Animation) -> Vec<u16> {
        let Some(track) = self.track_in(animation) else { return Vec::new() };
        let frames = animation.tracks[track].present_frames(self.figure());
        frames.iter().map(|frame| self.jaw.joint.read(frame).unwrap_or(self.jaw.closed)).collect()
    }

    fn set_mouth(&self, animation: &mut Animation, values: &[u16]) {
        let (joint, period) = (self.jaw.joint, animation.metadata.milliseconds_per_frame);
        let frame = |value: &u16| {
            let mut frame = vec![CENTRE; joint.end()];
            joint.write(*value, &mut frame);
            frame
        };
        let layout = self.figure().layouts.present.clone();
        let new = Track { layout, ..Track::for_creature(&self.creature.id, Frames::default()) };
        let place = self.track_in(animation).unwrap_or_else(|| {
            animation.tracks.push(new.clone());
            animation.tracks.len() - 1
        });
        let new = Track { frames: values.iter().map(frame).collect(), ..new };
        animation.tracks[place].replace_joints(period, self.figure(), &[joint.slot], (&new, period));
    }
}
