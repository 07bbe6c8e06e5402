//! A track's frames: base64 strings in JSON, one run of bytes in memory and in the database.

use std::fmt;

use base64::display::Base64Display;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::BASE64_STANDARD;
use base64::{DecodeSliceError, Engine, alphabet};
use serde::de::{DeserializeSeed, Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{SLOTS, Slots, limits};

const PADDING_OPTIONAL: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Decodes one base64 frame into `buffer`.
pub fn decode_frame<'a>(base64: &str, buffer: &'a mut Slots) -> Result<&'a [u8], String> {
    match PADDING_OPTIONAL.decode_slice(base64, buffer) {
        Ok(length) => Ok(&buffer[..length]),
        Err(DecodeSliceError::OutputSliceTooSmall) => Err(format!("a frame holds at most {SLOTS} bytes")),
        Err(DecodeSliceError::DecodeError(cause)) => Err(format!("not valid base64 ({cause})")),
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frames {
    bytes: Vec<u8>,
    first_width: usize,
    /// Nearly always none: the width changes only when a take was made with two kinds of joystick.
    later_runs: Vec<Run>,
    count: usize,
}

/// Consecutive frames of one width.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Run {
    first_frame: usize,
    first_byte: usize,
    width: usize,
}

impl Frames {
    /// Reserves room for this many frames, so that pushing them allocates nothing.
    pub fn with_room(frames: usize, width: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(frames * width),
            later_runs: Vec::with_capacity(16),
            ..Self::default()
        }
    }

    /// What one frame takes in a list in JSON.
    pub fn json_bytes(width: usize) -> usize {
        width.div_ceil(3) * 4 + r#""","#.len()
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn push(&mut self, frame: &[u8]) {
        self.begin_run(self.bytes.len(), frame.len());
        self.bytes.extend_from_slice(frame);
        self.count += 1;
    }

    /// Keeps the first `count` frames, and the room of the others.
    pub fn truncate(&mut self, count: usize) {
        self.count = self.count.min(count);
        self.later_runs.retain(|run| run.first_frame < count);
        let run = self.later_runs.last().copied().unwrap_or(self.first_run());
        self.bytes.truncate(run.first_byte + (self.count - run.first_frame) * run.width);
    }

    /// The length of its longest frame.
    pub fn widest(&self) -> usize {
        self.later_runs.iter().map(|run| run.width).fold(self.first_width, usize::max)
    }

    fn last_width(&self) -> usize {
        self.later_runs.last().map_or(self.first_width, |run| run.width)
    }

    fn first_run(&self) -> Run {
        Run { first_frame: 0, first_byte: 0, width: self.first_width }
    }

    /// Does nothing if the last run has this width.
    fn begin_run(&mut self, first_byte: usize, width: usize) {
        if self.count == 0 {
            self.first_width = width;
        } else if width != self.last_width() {
            self.later_runs.push(Run { first_frame: self.count, first_byte, width });
        }
    }

    /// Frame `index`, or the last one for any index past the end. With no frames, no bytes.
    #[inline]
    pub fn held_at(&self, index: usize) -> &[u8] {
        let Some(last) = self.count.checked_sub(1) else { return &[] };
        let index = index.min(last);
        let begun = &self.later_runs[..self.later_runs.partition_point(|run| run.first_frame <= index)];
        let run = begun.last().copied().unwrap_or(self.first_run());
        &self.bytes[run.first_byte + (index - run.first_frame) * run.width..][..run.width]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.count).map(|index| self.held_at(index))
    }

    /// The stored form: the number and width of the frames in each run, and all their bytes.
    pub fn into_parts(self) -> (Vec<(usize, usize)>, Vec<u8>) {
        let runs =
            (self.count > 0).then(|| self.first_run()).into_iter().chain(self.later_runs.iter().copied());
        let ends = self.later_runs.iter().map(|run| run.first_frame).chain([self.count]);
        (runs.zip(ends).map(|(run, end)| (end - run.first_frame, run.width)).collect(), self.bytes)
    }

    /// The reverse of [`Self::into_parts`]; `None` if the two do not fit each other.
    pub fn from_parts(shape: &[(usize, usize)], bytes: Vec<u8>) -> Option<Self> {
        let (mut frames, mut first_byte) = (Self::default(), 0_usize);
        for &(count, width) in shape.iter().filter(|(count, _)| *count > 0) {
            frames.begin_run(first_byte, width);
            frames.count = frames.count.checked_add(count)?;
            first_byte = first_byte.checked_add(count.checked_mul(width)?)?;
        }
        (first_byte == bytes.len()).then_some(Self { bytes, ..frames })
    }
}

impl<F: AsRef<[u8]>> FromIterator<F> for Frames {
    fn from_iter<I: IntoIterator<Item = F>>(frames: I) -> Self {
        let mut all = Self::default();
        frames.into_iter().for_each(|frame| all.push(frame.as_ref()));
        all
    }
}

impl Serialize for Frames {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Encoded<'a>(&'a [u8]);
        impl Serialize for Encoded<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(&Base64Display::new(self.0, &BASE64_STANDARD))
            }
        }
        serializer.collect_seq(self.iter().map(Encoded))
    }
}

impl<'de> Deserialize<'de> for Frames {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(ListReader)
    }
}

/// Decodes each string as it is read, so that an hour of frames never exists as a list of strings.
struct ListReader;

impl<'de> Visitor<'de> for ListReader {
    type Value = Frames;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of base64 frames")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Frames, A::Error> {
        let (mut frames, mut buffer) = (Frames::default(), [0; SLOTS]);
        while list.next_element_seed(FrameReader { frames: &mut frames, buffer: &mut buffer })?.is_some() {
            if frames.len() > limits::FRAMES {
                return Err(Error::custom(format!("a track holds at most {} frames", limits::FRAMES)));
            }
        }
        frames.bytes.shrink_to_fit();
        Ok(frames)
    }
}

struct FrameReader<'a> {
    frames: &'a mut Frames,
    buffer: &'a mut Slots,
}

impl<'de> DeserializeSeed<'de> for FrameReader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for FrameReader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a base64 frame")
    }

    fn visit_str<E: Error>(self, base64: &str) -> Result<(), E> {
        self.frames.push(decode_frame(base64, self.buffer).map_err(E::custom)?);
        Ok(())
    }
}
