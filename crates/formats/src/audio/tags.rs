//! The tags that a tagger puts around a file of any format. A FLAC's last frame fails its checksum if one follows it.

use symphonia::core::io::MediaSource;

use super::bytes_at;
use super::spliced::Spliced;

/// The file from its own first byte to its own last.
pub fn without(mut file: Box<dyn MediaSource>) -> Box<dyn MediaSource> {
    let (mut start, mut end) = (0, file.byte_len().unwrap_or(0));
    while let Some(length) = id3v2_length(&mut *file, start, b"ID3") {
        start += length;
    }
    // Other formats say where they end, and may end in a title that looks like a tag's mark.
    let is_open_ended = matches!(bytes_at::<4>(&mut *file, start).as_ref(), Some(b"fLaC" | [0xFF, ..]));
    while let Some(tag) = tag_before(&mut *file, end).filter(|tag| is_open_ended && *tag > start) {
        end = tag;
    }
    Box::new(Spliced::new(file, 0, Vec::new(), start..end))
}

/// The whole tag's length, from its header or its footer.
fn id3v2_length(file: &mut dyn MediaSource, place: u64, mark: &[u8; 3]) -> Option<u64> {
    let header: [u8; 10] = bytes_at(file, place).filter(|header| header.starts_with(mark))?;
    let content = header[6..].iter().fold(0, |size, byte| size << 7 | u64::from(byte & 0x7F));
    let has_footer = header[5] & 0x10 != 0;
    Some(content + if has_footer { 20 } else { 10 })
}

fn ape_length(file: &mut dyn MediaSource, place: u64) -> Option<u64> {
    let footer: [u8; 32] = bytes_at(file, place).filter(|footer| footer.starts_with(b"APETAGEX"))?;
    let (size, has_header) = (u32::from_le_bytes(*footer[12..].first_chunk()?), footer[23] & 0x80 != 0);
    Some(u64::from(size).max(32) + if has_header { 32 } else { 0 })
}

/// Where the APE, ID3v2 or ID3v1 tag starts that ends here.
fn tag_before(file: &mut dyn MediaSource, end: u64) -> Option<u64> {
    let length = ape_length(file, end.checked_sub(32)?)
        .or_else(|| id3v2_length(file, end - 10, b"3DI"))
        .or_else(|| (&bytes_at(file, end.checked_sub(128)?)? == b"TAG").then_some(128))?;
    end.checked_sub(length)
}
