//! Decodes sounds a packet at a time, so that length costs no memory.

mod codec;
mod mp4;
mod mpeg;
mod packets;
mod spliced;
mod tags;
#[cfg(test)]
mod tests;
mod wav;

use std::io::SeekFrom;

use menagerie_model::Invalid;
use symphonia::core::io::MediaSource;

use packets::Packets;

/// Compressed frames lean on those before, so a seek decodes this many frames first and drops them.
const RUN_UP: i64 = 8192;

/// Headers are often out by a packet, so a loss of up to this much is no flaw.
const SLACK_SECONDS: f64 = 0.1;

const JOINED: &str = "it is several files joined end to end, of which only the first plays";

const REMEDY: &str = "export it again as one WAV or MP3 file";

pub struct Decoder {
    pub sample_rate: u32,
    /// How many [`Self::read`] gives. It starts as the first part's, and a part with another number is mixed to it.
    pub channels: usize,
    /// Whether the file can be served as an MP3.
    pub is_mp3: bool,
    packets: Packets,
    /// Frames before this one are dropped.
    first_wanted: i64,
    samples: Vec<f32>,
}

/// What a whole file holds.
#[derive(Debug)]
pub struct Extent {
    pub frames: u64,
    /// The most that any part has.
    pub channels: usize,
    /// Why only a part of it plays, and the remedy.
    pub flaw: Option<String>,
}

impl Decoder {
    /// Recognises the format by its content.
    pub fn open(source: impl MediaSource + 'static) -> Result<Self, Invalid> {
        let packets = Packets::open(Box::new(source))?;
        let (sample_rate, channels, is_mp3) = (packets.sample_rate, packets.channels, packets.is_mp3);
        Ok(Self { sample_rate, channels, is_mp3, packets, first_wanted: 0, samples: Vec::new() })
    }

    /// Decodes nothing, but reads through a file whose header may not tell its length.
    pub fn measure(mut self) -> Extent {
        let frames = self.packets.trusted_length().unwrap_or_else(|| {
            while self.packets.next().is_some() {}
            self.packets.end
        });
        let flaw = self.packets.flaw.map(|flaw| format!("{flaw}; {REMEDY}"));
        Extent { frames: frames.max(0).unsigned_abs(), channels: self.packets.channels, flaw }
    }

    /// Decodes the whole file, and refuses one that would play only in part.
    pub fn verify(mut self) -> Result<(), Invalid> {
        let (mut heard, mut damage) = (0, None);
        while let Some(timed) = self.packets.next() {
            if let Some(channels) = self.packets.codec.decode(&timed.packet, &mut self.samples) {
                heard += (self.samples.len() / channels) as i64;
            }
            if self.packets.seconds(self.packets.end - heard) > SLACK_SECONDS {
                damage.get_or_insert(self.packets.seconds(heard));
            }
        }
        let damage = damage.map(|seconds| format!("it is damaged after {seconds:.1} s"));
        let emptiness = (heard == 0).then(|| "it holds no audio".to_owned());
        let flaw = self.packets.flaw.take().or(emptiness).or(damage);
        let flaw = if self.packets.finds_another_file() { Some(JOINED.into()) } else { flaw };
        flaw.map_or(Ok(()), |flaw| Err(Invalid::new(format!("{flaw}; {REMEDY}"))))
    }

    /// Goes to exactly this frame of a decoder that has just been opened.
    pub fn skip_to(&mut self, frame: u64) {
        self.first_wanted = i64::try_from(frame).unwrap_or(i64::MAX);
        if self.first_wanted > RUN_UP {
            self.packets.seek(self.first_wanted - RUN_UP);
        }
    }

    /// The next frames, interleaved. A damaged packet is silence, so that what follows stays in time.
    pub fn read(&mut self) -> Option<&[f32]> {
        loop {
            let timed = self.packets.next()?;
            if timed.frames.end < self.first_wanted - RUN_UP {
                continue;
            }
            let length = count(timed.frames.start, timed.frames.end);
            match self.packets.codec.decode(&timed.packet, &mut self.samples) {
                Some(channels) if channels == self.channels => {}
                Some(channels) => self.samples = remixed(&self.samples, channels, self.channels),
                None => self.samples = vec![0.0; length.min(1 << 16) * self.channels],
            }
            if let Some(last) = self.packets.last {
                self.samples.truncate(count(timed.frames.start, last).saturating_mul(self.channels));
            }
            // Float files can hold anything, and one NaN would silence the whole mix.
            self.samples
                .iter_mut()
                .for_each(|sample| *sample = if sample.is_nan() { 0.0 } else { sample.clamp(-1.0, 1.0) });
            let first = self.first_wanted.max(self.packets.part_start);
            let start = count(timed.frames.start, first).saturating_mul(self.channels);
            if start < self.samples.len() {
                self.first_wanted = 0;
                return Some(&self.samples[start..]);
            }
        }
    }
}

fn bytes_at<const N: usize>(file: &mut dyn MediaSource, place: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    file.seek(SeekFrom::Start(place)).and_then(|_| file.read_exact(&mut bytes)).ok().map(|()| bytes)
}

/// The number of frames from one to another, or 0 if the other is earlier.
fn count(from: i64, to: i64) -> usize {
    usize::try_from(to.saturating_sub(from)).unwrap_or(0)
}

/// The mean of each frame, on every channel.
fn remixed(samples: &[f32], from: usize, to: usize) -> Vec<f32> {
    let mean = |frame: &[f32]| frame.iter().sum::<f32>() / from as f32;
    samples.chunks(from).flat_map(|frame| std::iter::repeat_n(mean(frame), to)).collect()
}

fn unknown_coding() -> Invalid {
    Invalid::new(format!(
        "its sound is in a coding that cannot be decoded, such as AC-3, GSM or MP2; {REMEDY}"
    ))
}

fn unreadable<T>(_: T) -> Invalid {
    Invalid::new(format!(
        "it is not WAV, AIFF, FLAC, MP3, AAC, ALAC, Vorbis or Opus audio, or it is damaged or cut short; {REMEDY}"
    ))
}
