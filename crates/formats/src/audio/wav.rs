//! Finds where a WAV's samples really end. A program that streams one writes the header before it knows.

use std::io::Read;
use std::ops::Range;

use symphonia::core::io::MediaSource;

use super::spliced::Spliced;
use super::{JOINED, SLACK_SECONDS, bytes_at};

/// Sizes from here up are what programs write for a length that they do not know.
const PLACEHOLDERS: u64 = 0x7F00_0000;

/// The format tag of MP3 frames in a WAV.
const MP3: [u8; 2] = [0x55, 0];

/// More than any format chunk has.
const MOST_FORMAT_BYTES: u64 = 1024;

/// A plain header with the true size, and where the samples are in the file.
pub struct Layout {
    header: Vec<u8>,
    samples: Range<u64>,
    pub flaw: Option<String>,
}

/// A chunk's name and size.
fn chunk_at(file: &mut dyn MediaSource, place: u64) -> Option<([u8; 4], u64)> {
    let name = bytes_at::<4>(file, place).filter(|name| name.iter().all(|byte| (b' '..=b'~').contains(byte)));
    Some((name?, u32::from_le_bytes(bytes_at(file, place + 4)?).into()))
}

impl Layout {
    /// Gives `None` for any other kind of file. RF64 is a WAV whose size is in a chunk of its own.
    pub fn read(file: &mut dyn MediaSource) -> Option<Self> {
        let is_riff = matches!(&bytes_at(file, 0)?, b"RIFF" | b"RF64" | b"BW64");
        bytes_at(file, 8).filter(|form| is_riff && form == b"WAVE")?;
        let (mut place, mut format, mut large_size) = (12, Vec::new(), None);
        let size = loop {
            let (name, size) = chunk_at(file, place)?;
            place += 8;
            match &name {
                b"data" => break large_size.unwrap_or(size),
                b"fmt " => drop(file.take(size.min(MOST_FORMAT_BYTES)).read_to_end(&mut format).ok()?),
                b"ds64" => large_size = bytes_at(file, place + 8).map(u64::from_le_bytes),
                _ => {}
            }
            place += size.next_multiple_of(2);
        };
        let bytes_per_second = f64::from(u32::from_le_bytes(*format.get(8..)?.first_chunk()?).max(1));
        let room = file.byte_len()?.checked_sub(place)?;
        let (length, flaw) = if size > room {
            let [has, stated] = [room, size].map(|bytes| bytes as f64 / bytes_per_second);
            let is_cut = size < PLACEHOLDERS && stated - has > SLACK_SECONDS;
            (room, is_cut.then(|| format!("it is cut short at {has:.1} of its {stated:.1} s")))
        } else {
            what_follows(file, place, size, room)
        };
        let header = if format.starts_with(&MP3) { Vec::new() } else { header(format, length) };
        Some(Self { header, samples: place..place + length, flaw })
    }

    pub fn apply(self, file: Box<dyn MediaSource>) -> Box<dyn MediaSource> {
        Box::new(Spliced::new(file, 0, self.header, self.samples))
    }
}

/// The samples' length and any flaw. What comes after the stated size is more samples, unless it is chunks or a tag.
fn what_follows(file: &mut dyn MediaSource, start: u64, size: u64, room: u64) -> (u64, Option<String>) {
    let (mut place, end) = (start + size, start + room);
    let is_tag = bytes_at(file, place).is_some_and(|mark| matches!(&mark, b"ID3" | b"TAG" | b"APE"));
    let mut has_chunks = false;
    // Not every program pads a chunk of odd size.
    while let Some((at, (name, length))) =
        [place + place % 2, place].into_iter().find_map(|at| Some((at, chunk_at(file, at)?)))
    {
        if &name == b"RIFF" {
            return (size, Some(JOINED.into()));
        }
        place = at + 8 + length;
        has_chunks |= place <= end + 1 || &name == b"LIST";
    }
    (if is_tag || has_chunks || room - size < 8 { size } else { room }, None)
}

fn header(mut format: Vec<u8>, length: u64) -> Vec<u8> {
    format.resize(format.len().next_multiple_of(2), 0);
    let size = |bytes: u64| u32::try_from(bytes).unwrap_or(u32::MAX).to_le_bytes();
    [&b"RIFF"[..], &size(u64::MAX), b"WAVEfmt ", &size(format.len() as u64), &format, b"data", &size(length)]
        .concat()
}
