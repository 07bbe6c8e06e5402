//! An MP4's index. Symphonia passes over its edit lists, which cut off the encoder's delay and whatever a phone has
//! trimmed, and refuses a file for a picture that it does not understand.

use std::io::{Read, SeekFrom};
use std::ops::Range;

use symphonia::core::io::MediaSource;

use super::spliced::Spliced;

/// The index of many hours of video is smaller.
const MOST_INDEX_BYTES: u64 = 64 << 20;

/// The content of the `moov` box, and where in the file it starts.
pub struct Movie {
    content: Vec<u8>,
    place: u64,
}

/// A stretch of a track that is played.
#[derive(Clone, Copy)]
pub struct Edit {
    /// In the track's own time base.
    pub start: i64,
    /// `None` if it runs to the track's end.
    pub seconds: Option<f64>,
}

fn number(bytes: &[u8], at: usize, size: usize) -> Option<u64> {
    Some(bytes.get(at..at + size)?.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
}

/// The contents of the boxes with this name.
fn boxes<'a>(mut bytes: &'a [u8], name: &'static [u8; 4]) -> impl Iterator<Item = &'a [u8]> {
    let all = std::iter::from_fn(move || {
        let whole;
        (whole, bytes) = bytes.split_at_checked(number(bytes, 0, 4)? as usize)?;
        whole.split_at_checked(8)
    });
    all.filter(move |(header, _)| header.ends_with(name)).map(|(_, content)| content)
}

/// How many bytes a time takes in a box of this version.
fn time_size(content: &[u8]) -> usize {
    if content.first() == Some(&1) { 8 } else { 4 }
}

/// The number after a header's two dates: the movie's time scale, or a track's id.
fn after_dates(parent: &[u8], name: &'static [u8; 4]) -> Option<u64> {
    let header = boxes(parent, name).next()?;
    number(header, 4 + 2 * time_size(header), 4)
}

impl Movie {
    /// Gives `None` for any other kind of file.
    pub fn read(file: &mut dyn MediaSource) -> Option<Self> {
        let (mut place, mut header) = (0, [0; 16]);
        loop {
            file.seek(SeekFrom::Start(place)).and_then(|_| file.read_exact(&mut header)).ok()?;
            let size = number(&header, 0, 4).filter(|size| *size != 1).or(number(&header, 8, 8))?;
            if size < 8 || (place == 0 && &header[4..8] != b"ftyp") {
                return None;
            }
            if &header[4..8] == b"moov" {
                let mut content = Vec::new();
                file.seek(SeekFrom::Start(place + 8)).ok()?;
                file.take(MOST_INDEX_BYTES.min(size - 8)).read_to_end(&mut content).ok()?;
                return Some(Self { content, place: place + 8 });
            }
            place = place.checked_add(size)?;
        }
    }

    /// Whether more follows than its index tells of.
    pub fn is_fragmented(&self) -> bool {
        boxes(&self.content, b"mvex").next().is_some()
    }

    /// The file with every track but its first sound marked as free space. Fragments need all their tracks.
    pub fn only_sound(&self, file: Box<dyn MediaSource>) -> Box<dyn MediaSource> {
        let is_sound = |track: &[u8]| {
            let mut handlers = boxes(track, b"mdia").flat_map(|media| boxes(media, b"hdlr"));
            handlers.any(|handler| handler.get(8..12) == Some(b"soun"))
        };
        let (mut content, tracks) = (self.content.clone(), || boxes(&self.content, b"trak"));
        let kept = tracks().position(is_sound);
        for (_, track) in
            tracks().enumerate().filter(|(index, _)| Some(*index) != kept && !self.is_fragmented())
        {
            let start = track.as_ptr().addr() - self.content.as_ptr().addr();
            content[start - 4..start].copy_from_slice(b"free");
        }
        let after = self.place + content.len() as u64..file.byte_len().unwrap_or(0);
        Box::new(Spliced::new(file, self.place, content, after))
    }

    /// What lies between the encoder's delay and its padding. Apple's encoders say so in a tag, and not in an edit.
    pub fn gapless(&self) -> Option<Range<u64>> {
        let meta = boxes(boxes(&self.content, b"udta").next()?, b"meta").next()?;
        let tag = boxes(boxes(meta.get(4..)?, b"ilst").next()?, b"----")
            .find(|tag| boxes(tag, b"name").any(|name| name.ends_with(b"iTunSMPB")))?;
        let text = str::from_utf8(boxes(tag, b"data").next()?.get(8..)?).ok()?;
        let field = |index| u64::from_str_radix(text.split_whitespace().nth(index)?, 16).ok();
        let (delay, length) = (field(1)?, field(3)?);
        Some(delay..delay.checked_add(length)?)
    }

    /// An edit that only delays the track against the picture is left out.
    pub fn edits(&self, track: u32) -> Option<Vec<Edit>> {
        let scale = after_dates(&self.content, b"mvhd").filter(|scale| *scale > 0)? as f64;
        let track =
            boxes(&self.content, b"trak").find(|it| after_dates(it, b"tkhd") == Some(track.into()))?;
        let list = boxes(boxes(track, b"edts").next()?, b"elst").next()?;
        let size = time_size(list);
        let edit = |entry: &[u8]| {
            let start = number(entry, size, size).filter(|_| entry[size] < 0x80)?.cast_signed();
            let length = number(entry, 0, size).filter(|length| *length > 0 && !self.is_fragmented());
            Some(Edit { start, seconds: length.map(|length| length as f64 / scale) })
        };
        Some(list.get(8..)?.chunks_exact(2 * size + 4).filter_map(edit).collect())
    }
}
