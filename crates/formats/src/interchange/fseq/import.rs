//! A file's channels, cut into a track for each figure.

use menagerie_model::{Frames, Invalid, Joint, SoundName, limits};

use super::file::File;
use crate::interchange::layout::SizeBudget;
use crate::interchange::options::Zeros;
use crate::interchange::{Clip, FindLayout, Layout, Options, Placement, listed};

pub fn read(
    bytes: &[u8],
    options: &Options,
    find: FindLayout,
    mut progress: impl FnMut(f32),
) -> Result<Clip, Invalid> {
    let file = File::open(bytes)?;
    if options.map.is_empty() {
        return Err(Invalid::new(format!(
            "add --map CREATURE=CHANNEL for each figure; the file has {} frames of {} ms, and channels {}",
            file.frames,
            file.step_ms,
            channels_of(&file)
        )));
    }
    Invalid::check_count("--map", options.map.len(), limits::TRACKS)?;
    let (mut builders, mut budget) = (Vec::<TrackBuilder>::new(), SizeBudget::default());
    for placement in &options.map {
        let builder = TrackBuilder::new(find(&placement.figure)?, placement, &options.map, &file)?;
        if builders.iter().any(|other| other.layout.figure.id == builder.layout.figure.id) {
            return Err(Invalid::field("--map", format!("{} is mapped twice", builder.layout.name())));
        }
        budget.take(file.frames, &builder.layout)?;
        builders.push(builder);
    }

    let zeros = options.zeros.unwrap_or_default();
    file.each_frame(|index, frame| {
        builders.iter_mut().for_each(|builder| builder.cut(frame, zeros));
        progress((index + 1) as f32 / file.frames as f32);
    })?;

    let mut clip = Clip { period_ms: file.step_ms.into(), ..Clip::default() };
    match file.sound.as_deref().map(SoundName::new).transpose() {
        Ok(name) => clip.sound_file = name.map(|name| name.as_str().into()),
        Err(cause) => clip.warnings.push(format!("the sound is left out: {cause}")),
    }
    builders.into_iter().for_each(|builder| builder.finish(&mut clip));
    Ok(clip)
}

fn channels_of(file: &File) -> String {
    listed(file.ranges.iter().map(|range| format!("{} to {}", range.start + 1, range.end)))
}

/// Takes one figure's part of each frame.
struct TrackBuilder {
    layout: Layout,
    first_channel: usize,
    mapped: Vec<MappedJoint>,
    frame: Vec<u8>,
    frames: Frames,
}

/// A joint that the file has channels for.
struct MappedJoint {
    joint: Joint,
    /// The places of the joint's first and last byte in the file's frame.
    places: [usize; 2],
    /// To a light or a relay, a zero is plainly "off".
    is_servo: bool,
    kept_zeros: usize,
}

impl TrackBuilder {
    fn new(layout: Layout, placement: &Placement, all: &[Placement], file: &File) -> Result<Self, Invalid> {
        let first_channel = placement.channel;
        let is_its_own = |slot: &usize| {
            let channel = first_channel + slot;
            file.place_of(channel).is_some()
                && (*slot == 0 || all.iter().all(|other| other.channel != channel))
        };
        let slots = (0..layout.width()).take_while(is_its_own).count();
        let layout = layout.fitted_to(slots);

        let locate = |joint: &Joint| {
            let place = |slot| file.place_of(first_channel + slot);
            let input = layout.inputs.iter().map(|(_, input)| input).find(|input| input.slot == joint.slot);
            Some(MappedJoint {
                joint: *input.unwrap_or(joint),
                places: [place(joint.slot.into())?, place(joint.end() - 1)?],
                is_servo: input.is_some() && layout.figure.roams() && !joint.step,
                kept_zeros: 0,
            })
        };
        let joints = layout.figure.joints.iter().take_while(|joint| joint.end() <= layout.width());
        let mapped: Vec<_> = joints.filter_map(locate).collect();
        if mapped.is_empty() {
            let (name, channel, channels) = (layout.name(), first_channel + 1, channels_of(file));
            let cause = format!("{name} cannot start at channel {channel}; the file has channels {channels}");
            return Err(Invalid::field("--map", cause));
        }
        Ok(Self { frame: layout.rest_frame(), layout, first_channel, mapped, frames: Frames::default() })
    }

    fn cut(&mut self, row: &[u8], zeros: Zeros) {
        for MappedJoint { joint, places: [first, last], is_servo, kept_zeros } in &mut self.mapped {
            let value = u16::from_be_bytes([if joint.wide { row[*first] } else { 0 }, row[*last]]);
            match (value == 0 && *is_servo).then_some(zeros) {
                None => joint.write(value, &mut self.frame),
                Some(Zeros::Hold) => {}
                Some(Zeros::Rest) => joint.write(joint.rest.unwrap_or(0), &mut self.frame),
                Some(Zeros::Keep) => {
                    joint.write(0, &mut self.frame);
                    *kept_zeros += 1;
                }
            }
        }
        self.frames.push(&self.frame);
    }

    fn finish(self, clip: &mut Clip) {
        let (mut absent, mut at_end_stop) = (Vec::new(), Vec::new());
        for (input, (name, joint)) in self.layout.inputs.iter().enumerate() {
            let Some(found) = self.mapped.iter().find(|found| found.joint.slot == joint.slot) else {
                absent.push(name);
                continue;
            };
            let last = self.first_channel + joint.end();
            let from = if joint.wide {
                format!("channels {} and {last}", last - 1)
            } else {
                format!("channel {last}")
            };
            clip.mapping.push(self.layout.mapping(from, input));
            // A beak that rests shut is meant to be there.
            if found.kept_zeros > 0 && joint.rest != Some(joint.min) {
                at_end_stop.push(format!("{name} in {} of {} frames", found.kept_zeros, self.frames.len()));
            }
        }
        let name = self.layout.name();
        if !absent.is_empty() {
            clip.warnings
                .push(format!("the file has no channel for these of {name}, which rest: {}", listed(absent)));
        }
        if !at_end_stop.is_empty() {
            clip.warnings.push(format!(
                "zeros drive {name} to an end stop ({}); if they mean \"no effect\", add --zeros hold or --zeros rest",
                listed(at_end_stop)
            ));
        }
        clip.tracks.push(self.layout.track(self.frames));
    }
}
