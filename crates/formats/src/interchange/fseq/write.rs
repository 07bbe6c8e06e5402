//! Writing version 2.0, which every player reads.

use std::io::Write;
use std::ops::Range;

use flate2::write::ZlibEncoder;
use menagerie_model::{Invalid, SoundName, limits};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::{Compression, HEADER_BYTES};

/// Version 2.0 counts its blocks, and its sparse ranges, in one byte each.
const MOST_ENTRIES: usize = 255;
/// A short first block lets a player start at once.
const FIRST_BLOCK_FRAMES: usize = 10;
const BLOCK_BYTES: usize = 1 << 16;

/// The frames of a file that is being made. They have only the channels that are used.
pub struct Table {
    ranges: Vec<Range<usize>>,
    width: usize,
    bytes: Vec<u8>,
}

impl Table {
    /// All zeros. Channels count from 0.
    pub fn new(mut channels: Vec<Range<usize>>, frames: usize) -> Result<Self, Invalid> {
        channels.sort_by_key(|range| range.start);
        let mut gaps: Vec<_> =
            channels.windows(2).map(|pair| pair[1].start.saturating_sub(pair[0].end)).collect();
        gaps.sort_unstable_by(|one, other| other.cmp(one));
        let widest_bridged = gaps.get(MOST_ENTRIES - 1).copied().unwrap_or(0);
        channels.dedup_by(|next, range| {
            let joins = next.start <= range.end + widest_bridged;
            if joins {
                range.end = range.end.max(next.end);
            }
            joins
        });

        let width = channels.iter().map(Range::len).sum();
        if width == 0 || frames == 0 {
            return Err(Invalid::new("no creature or fixture is driven, and FSEQ cannot hold robots"));
        }
        let last = channels.last().map_or(0, |range| range.end);
        Invalid::check_range("the last FSEQ channel", last, 1..=limits::FSEQ_CHANNELS)?;
        let what = format_args!("bytes in {frames} frames of {width} channels");
        Invalid::check_count(what, frames.saturating_mul(width), limits::IMPORT_BYTES)?;
        Ok(Self { ranges: channels, width, bytes: vec![0; frames * width] })
    }

    /// Some channels of every frame. They must be among those that it was made with.
    pub fn column(&mut self, channels: Range<usize>) -> impl Iterator<Item = &mut [u8]> {
        let before = |range: &Range<usize>| range.end.min(channels.start).saturating_sub(range.start);
        let place: usize = self.ranges.iter().map(before).sum();
        self.bytes.chunks_exact_mut(self.width).map(move |frame| &mut frame[place..][..channels.len()])
    }

    pub fn encode(
        &self,
        step_ms: u8,
        sound: Option<&SoundName>,
        compression: Compression,
    ) -> Result<Vec<u8>, Invalid> {
        let blocks = self.blocks(compression).map_err(Invalid::new)?;
        let is_sparse = self.ranges.len() > 1 || self.ranges[0].start > 0;
        let ranges = if is_sparse { &self.ranges[..] } else { &[] };

        let mut file = vec![0; HEADER_BYTES];
        for (first_frame, bytes) in &blocks {
            file.extend(field::<4>(*first_frame).into_iter().chain(field::<4>(bytes.len())));
        }
        for range in ranges {
            file.extend(field::<3>(range.start).into_iter().chain(field::<3>(range.len())));
        }
        let tables_end = file.len();
        let texts = [
            ("mf", sound.map(SoundName::as_str)),
            ("sp", Some(concat!("Menagerie ", env!("CARGO_PKG_VERSION")))),
        ];
        for (code, text) in texts.into_iter().filter_map(|(code, text)| Some((code, text?))) {
            file.extend(
                field::<2>(text.len() + 5).into_iter().chain(code.bytes()).chain(text.bytes()).chain([0]),
            );
        }
        file.resize(file.len().next_multiple_of(4), 0);

        // The identifier stays 0, so that the same show gives the same bytes.
        let header: [&[u8]; 7] = [
            b"PSEQ",
            &field::<2>(file.len()),
            &[0, 2],
            &field::<2>(tables_end),
            &field::<4>(self.width),
            &field::<4>(self.frames()),
            &[step_ms, 0, compression as u8, blocks.len() as u8, ranges.len() as u8],
        ];
        let header = header.concat();
        file[..header.len()].copy_from_slice(&header);
        match compression {
            Compression::None => file.extend(&self.bytes),
            _ => blocks.iter().for_each(|(_, bytes)| file.extend(bytes)),
        }
        Ok(file)
    }

    fn frames(&self) -> usize {
        self.bytes.len() / self.width
    }

    /// Each with its first frame.
    fn blocks(&self, compression: Compression) -> std::io::Result<Vec<(usize, Vec<u8>)>> {
        let frames = self.frames();
        let stride = (BLOCK_BYTES / self.width).max(frames.div_ceil(MOST_ENTRIES - 1));
        let later = (FIRST_BLOCK_FRAMES..frames).step_by(stride);
        let edges: Vec<_> = [0].into_iter().chain(later).chain([frames]).collect();
        let blocks =
            edges.windows(2).map(|pair| (pair[0], &self.bytes[pair[0] * self.width..pair[1] * self.width]));
        match compression {
            Compression::None => Ok(Vec::new()),
            Compression::Zstd => Ok(blocks
                .map(|(first, raw)| (first, compress_to_vec(raw, CompressionLevel::Fastest)))
                .collect()),
            Compression::Zlib => blocks
                .map(|(first, raw)| {
                    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::default());
                    encoder.write_all(raw)?;
                    Ok((first, encoder.finish()?))
                })
                .collect(),
        }
    }
}

fn field<const BYTES: usize>(number: usize) -> [u8; BYTES] {
    std::array::from_fn(|index| number.to_le_bytes()[index])
}
