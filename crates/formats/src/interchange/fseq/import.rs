//! A file's channels, cut into a track for each figure.

use menagerie_model::{Frames, Invalid, Joint, SoundName, limits};

use super::file::File;
use crate::interchange::options::Zeros;
use crate::interchange::puppet::Room;
use crate::interchange::{Cast, Clip, Options, Placement, Puppet, listed};

pub fn read(
    bytes: &[u8],
    options: &Options,
    cast: Cast,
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
    let (mut cutters, mut room) = (Vec::<Cutter>::new(), Room::default());
    for placement in &options.map {
        let cutter = Cutter::new(cast(&placement.figure)?, placement, &options.map, &file)?;
        if cutters.iter().any(|other| other.puppet.figure.id == cutter.puppet.figure.id) {
            return Err(Invalid::field("--map", format!("{} is mapped twice", cutter.puppet.name())));
        }
        room.take(file.frames, &cutter.puppet)?;
        cutters.push(cutter);
    }

    let zeros = options.zeros.unwrap_or_default();
    file.each_frame(|index, frame| {
        cutters.iter_mut().for_each(|cutter| cutter.cut(frame, zeros));
        progress((index + 1) as f32 / file.frames as f32);
    })?;

    let mut clip = Clip { period_ms: file.step_ms.into(), ..Clip::default() };
    match file.sound.as_deref().map(SoundName::new).transpose() {
        Ok(name) => clip.sound_file = name.map(|name| name.as_str().into()),
        Err(cause) => clip.warnings.push(format!("the sound is left out: {cause}")),
    }
    cutters.into_iter().for_each(|cutter| cutter.finish(&mut clip));
    Ok(clip)
}

fn channels_of(file: &File) -> String {
    listed(file.ranges.iter().map(|range| format!("{} to {}", range.start + 1, range.end)))
}

/// Takes one figure's part of each frame.
struct Cutter {
    puppet: Puppet,
    first_channel: usize,
    taps: Vec<Tap>,
    frame: Vec<u8>,
    frames: Frames,
}

/// A joint that the file has channels for.
struct Tap {
    joint: Joint,
    /// Of its first and last byte, in the file's frame.
    places: [usize; 2],
    /// To a light or a relay, a zero is plainly "off".
    is_servo: bool,
    kept_zeros: usize,
}

impl Cutter {
    fn new(puppet: Puppet, placement: &Placement, all: &[Placement], file: &File) -> Result<Self, Invalid> {
        let first_channel = placement.channel;
        let is_its_own = |slot: &usize| {
            let channel = first_channel + slot;
            file.place_of(channel).is_some()
                && (*slot == 0 || all.iter().all(|other| other.channel != channel))
        };
        let slots = (0..puppet.width()).take_while(is_its_own).count();
        let puppet = puppet.fitted_to(slots);

        let tap = |joint: &Joint| {
            let place = |slot| file.place_of(first_channel + slot);
            let input = puppet.inputs.iter().map(|(_, input)| input).find(|input| input.slot == joint.slot);
            Some(Tap {
                joint: *input.unwrap_or(joint),
                places: [place(joint.slot.into())?, place(joint.end() - 1)?],
                is_servo: input.is_some() && puppet.figure.roams() && !joint.step,
                kept_zeros: 0,
            })
        };
        let joints = puppet.figure.joints.iter().take_while(|joint| joint.end() <= puppet.width());
        let taps: Vec<_> = joints.filter_map(tap).collect();
        if taps.is_empty() {
            let (name, channel, channels) = (puppet.name(), first_channel + 1, channels_of(file));
            let cause = format!("{name} cannot start at channel {channel}; the file has channels {channels}");
            return Err(Invalid::field("--map", cause));
        }
        Ok(Self { frame: puppet.rest_frame(), puppet, first_channel, taps, frames: Frames::default() })
    }

    fn cut(&mut self, row: &[u8], zeros: Zeros) {
        for Tap { joint, places: [first, last], is_servo, kept_zeros } in &mut self.taps {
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
        for (input, (name, joint)) in self.puppet.inputs.iter().enumerate() {
            let Some(tap) = self.taps.iter().find(|tap| tap.joint.slot == joint.slot) else {
                absent.push(name);
                continue;
            };
            let last = self.first_channel + joint.end();
            let from = if joint.wide {
                format!("channels {} and {last}", last - 1)
            } else {
                format!("channel {last}")
            };
            clip.mapping.push(self.puppet.wire(from, input));
            // A beak that rests shut is meant to be there.
            if tap.kept_zeros > 0 && joint.rest != Some(joint.min) {
                at_end_stop.push(format!("{name} in {} of {} frames", tap.kept_zeros, self.frames.len()));
            }
        }
        let name = self.puppet.name();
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
        clip.tracks.push(self.puppet.track(self.frames));
    }
}
