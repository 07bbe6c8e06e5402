//! Animations from and for other tools: xLights and FPP, Blender, Bottango and spreadsheets.

pub mod blender;
pub mod bottango;
pub mod fseq;
mod options;
mod puppet;
mod servos;
pub mod sheet;
mod signal;
#[cfg(test)]
mod tests;

use std::fmt;

use menagerie_model::json::excerpt;
use menagerie_model::{Invalid, Track};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::table::TimedTable;
use super::text;

pub use options::{Options, Placement};
pub use puppet::{Cast, Puppet};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ImportFormat)]
pub enum Format {
    Fseq,
    Blender,
    Bottango,
    Csv,
}

impl Format {
    /// It looks only for telltales, so that a damaged file gets its own reader's error.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        if fseq::is_one(bytes) {
            return Some(Self::Fseq);
        }
        let text = text::decode_lossy(bytes);
        if !text.trim_start().starts_with(['{', '[']) {
            return TimedTable::find(&text).map(|_| Self::Csv);
        }
        let telltales = [(Self::Blender, blender::TELLTALE), (Self::Bottango, bottango::TELLTALE)];
        telltales.into_iter().find(|(_, words)| text.contains(words)).map(|(format, _)| format)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fseq => "FSEQ",
            Self::Blender => "Blender",
            Self::Bottango => "Bottango",
            Self::Csv => "CSV",
        })
    }
}

/// An animation, as far as the file describes it.
#[derive(Debug, Default, PartialEq)]
pub struct Clip {
    pub name: Option<String>,
    pub sound_file: Option<String>,
    pub period_ms: u32,
    pub tracks: Vec<Track>,
    pub mapping: Vec<Wire>,
    pub warnings: Vec<String>,
}

/// What drives one input.
#[derive(Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportMapping)]
pub struct Wire {
    /// A channel, servo or column of the file.
    pub from: String,
    pub figure: String,
    pub input: String,
}

/// `progress` is told the share that is done, from 0 to 1, where the work can be long.
pub fn read(
    bytes: &[u8],
    options: &Options,
    cast: Cast,
    progress: impl FnMut(f32),
) -> Result<(Format, Vec<Clip>), Invalid> {
    let format = Format::of(bytes).ok_or_else(|| unrecognised(bytes))?;
    options.check_suit(format)?;
    let clips = match format {
        Format::Fseq => vec![fseq::read(bytes, options, cast, progress)?],
        Format::Blender => vec![blender::read(bytes, options, cast)?],
        Format::Bottango => bottango::read(bytes, options, cast)?,
        Format::Csv => vec![sheet::read(bytes, options, cast)?],
    };
    Ok((format, clips))
}

/// Why no reader takes it.
pub fn unrecognised(bytes: &[u8]) -> Invalid {
    Invalid::new(match bytes {
        [] => "the file is empty",
        [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            "this is a workbook or an archive; save the sheet as CSV, or unpack the archive"
        }
        _ => {
            "this is not FSEQ, Blender Servo Animation JSON, Bottango JSON, or CSV with a header such as \
             time,neck,jaw"
        }
    })
}

fn from_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Invalid> {
    serde_json::from_str(text).map_err(|error| Invalid::field("malformed JSON", excerpt(&error.to_string())))
}

/// Names for a message, of which a file may have thousands.
fn listed(names: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
    excerpt(&names.join(", ")).replace(char::is_control, " ")
}
