//! Text files as editors and shells really save them.

use std::borrow::Cow;

use csv::StringRecord;
use encoding_rs::{UTF_8, WINDOWS_1252};
use menagerie_model::Invalid;

/// Reads UTF-8, or UTF-16 with its byte order mark, which Windows PowerShell writes by default.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Invalid> {
    match bytes {
        [0xFF, 0xFE, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => str::from_utf8(rest).map(Cow::from).map_err(|_| {
            let line = undecodable_line(rest).unwrap_or(1);
            Invalid::new(format!("line {line} is not UTF-8 text; save the file as UTF-8"))
        }),
    }
}

/// The same, but takes what is neither for the code page in which Excel saves CSV in the West.
pub fn decode_any(bytes: &[u8]) -> Cow<'_, str> {
    let unmarked = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    unmarked.decode(bytes).0
}

/// The first line that is not UTF-8, from 1.
pub fn undecodable_line(bytes: &[u8]) -> Option<usize> {
    let valid = str::from_utf8(bytes).err()?.valid_up_to();
    Some(1 + bytes[..valid].iter().filter(|byte| **byte == b'\n').count())
}

/// Lines that end in LF, CRLF or CR.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// The line of a CSV record. Its own position is before the blank lines that lead up to it.
pub fn line_of(record: &StringRecord, text: &str) -> u64 {
    record.position().map_or(1, |start| {
        let blank = text.bytes().skip(start.byte() as usize).take_while(|byte| *byte == b'\n');
        start.line() + blank.count() as u64
    })
}

/// A name as a CSV cell that no spreadsheet splits, or runs as a formula. Readers drop a first apostrophe.
pub fn cell(name: &str) -> String {
    let guard = if name.trim_start().starts_with(['=', '+', '-', '@', '\'']) { "'" } else { "" };
    // Spreadsheets in many countries split cells at semicolons.
    if name.contains([',', ';', '"', '\t', '\r', '\n']) {
        format!("\"{guard}{}\"", name.replace('"', "\"\""))
    } else {
        format!("{guard}{name}")
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'_, str>, Invalid> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let text = char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>();
    let text = text.ok().filter(|_| odd_byte.is_empty());
    text.map(Cow::from).ok_or_else(|| Invalid::new("the file is damaged UTF-16 text; save it as UTF-8"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_marked_encoding_reads_the_same() {
        let units = || "\u{FEFF}Krähe 🦉".encode_utf16();
        let (little, big) = (units().flat_map(u16::to_le_bytes), units().flat_map(u16::to_be_bytes));
        for bytes in
            ["Krähe 🦉".into(), "\u{FEFF}Krähe 🦉".into(), little.collect(), big.collect::<Vec<u8>>()]
        {
            assert_eq!(decode(&bytes).unwrap(), "Krähe 🦉");
        }
    }

    #[test]
    fn an_unmarked_legacy_encoding_is_refused_with_its_line() {
        assert!(decode(b"{\n\"Kr\xE4he\"").unwrap_err().to_string().starts_with("line 2 is not UTF-8"));
    }
}
