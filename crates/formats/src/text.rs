//! Text files as editors and shells really save them.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::UTF_8;
use menagerie_model::Invalid;

/// A file that should be Unicode, and is not.
#[derive(Debug, thiserror::Error)]
#[error("line {line} is not UTF-8 text; save the file as UTF-8")]
pub struct NotUnicode {
    pub line: usize,
}

impl From<NotUnicode> for Invalid {
    fn from(cause: NotUnicode) -> Self {
        Self::new(cause)
    }
}

/// Reads UTF-8, or UTF-16 with its byte order mark, which Windows PowerShell writes by default.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotUnicode> {
    match UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, _, true) => {
            Err(NotUnicode { line: 1 + lines(&text).take_while(|line| !line.contains('\u{FFFD}')).count() })
        }
    }
}

/// Reads enough to tell what kind of file this is, with U+FFFD for whatever is not Unicode.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// Reads another tool's file, which may also be in a legacy code page, as Excel's CSV is.
pub fn decode_any(bytes: &[u8]) -> Cow<'_, str> {
    /// A Western domain makes Windows-1252 the choice where a few accents could be any code page's.
    const WESTERN: &[u8] = b"fr";

    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(Some(WESTERN), Utf8Detection::Allow).decode(bytes).0
}

/// Lines that end in LF, CRLF or CR.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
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
            assert_eq!(decode_any(&bytes), "Krähe 🦉");
        }
    }

    #[test]
    fn what_is_not_unicode_is_refused_with_its_line() {
        assert_eq!(decode(b"{\n\"Kr\xE4he\"").unwrap_err().line, 2);
        assert_eq!(decode(b"\xFF\xFE{\0\n\0\n\0}").unwrap_err().line, 3);
    }

    #[test]
    fn a_short_file_with_one_accent_reads_as_windows_1252() {
        let words = "Krähe Grün Öl Fuß Café tête lèvre mâchoire œil façade Noël Épaule muñeca mandíbula cabeça mão \
                     pálpebra perché più øje næb tå Þór 90° µs 5€ m² it’s";
        let misread = words.split_whitespace().flat_map(|word| {
            let files =
                [format!("t;{word}\n0;9"), format!("time,{word},jaw\r\n0,1,2"), format!("{word}.mp3")];
            files.into_iter().filter(|file| {
                decode_any(&encoding_rs::WINDOWS_1252.encode(file).0) != *file
                    || decode_any(file.as_bytes()) != *file
            })
        });
        assert_eq!(misread.collect::<Vec<_>>(), [""; 0]);
    }
}
