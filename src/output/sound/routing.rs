//! Which of a device's outputs each channel of a sound reaches.

use std::collections::BTreeMap;

use menagerie_model::{MUSIC_CHANNEL, Purpose, Sound};

/// One channel into one output, both from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Send {
    pub channel: usize,
    pub output: usize,
    pub gain: f32,
    pub is_music: bool,
}

pub struct Routing {
    /// Channels and outputs count from 1 here, as in the settings.
    pub map: BTreeMap<usize, Vec<usize>>,
    pub outputs: usize,
}

impl Routing {
    pub fn sends(&self, sound: &Sound) -> Vec<Send> {
        let (mut sends, volume) = (Vec::new(), sound.placement.as_ref().map_or(1.0, |it| it.volume as f32));
        let mixed_down = 1.0 / sound.channels as f32;
        for channel in 0..sound.channels {
            let (outputs, gain, is_music) = match sound.purpose {
                Purpose::Multitrack => (self.speakers_of(channel + 1), 1.0, channel + 1 >= MUSIC_CHANNEL),
                Purpose::Voice(speaker) => (self.speakers_of(speaker), mixed_down, false),
                Purpose::Foreground | Purpose::Background => {
                    let (room, is_music) = (self.room(), sound.purpose == Purpose::Background);
                    if room.len() == sound.channels {
                        (vec![room[channel]], 1.0, is_music)
                    } else {
                        (room, mixed_down, is_music)
                    }
                }
            };
            let gain = gain * volume;
            sends.extend(outputs.into_iter().map(|output| Send { channel, output, gain, is_music }));
        }
        sends
    }

    /// The outputs that the map gives a channel, as far as the device has them.
    fn mapped(&self, channel: usize) -> Option<Vec<usize>> {
        let outputs = self.map.get(&channel)?.iter().filter_map(|output| output.checked_sub(1));
        Some(outputs.filter(|output| *output < self.outputs).collect::<Vec<_>>())
            .filter(|outputs| !outputs.is_empty())
    }

    /// The speakers for music, and for anything without one of its own, so that nothing goes unheard.
    fn room(&self) -> Vec<usize> {
        self.mapped(MUSIC_CHANNEL).unwrap_or_else(|| (0..self.outputs).collect())
    }

    fn speakers_of(&self, channel: usize) -> Vec<usize> {
        let has_its_own = self.map.is_empty() && self.outputs > 2 && (1..=self.outputs).contains(&channel);
        self.mapped(channel).or_else(|| has_its_own.then(|| vec![channel - 1])).unwrap_or_else(|| self.room())
    }
}
