//! What a backup's members are, and their paths in it.

use std::fmt;

use menagerie_formats::motion_file;
use menagerie_model::{Kind, SoundName, limits};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::show::most_bytes_for;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// What file systems allow.
const FILE_NAME_BYTES: usize = 255;

/// An animation's versions sort from the oldest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    Manifest,
    Document {
        kind: String,
        id: String,
    },
    Version {
        id: String,
        number: u32,
    },
    /// A version of any other kind.
    DocumentVersion {
        kind: String,
        id: String,
        number: u32,
    },
    /// What the trash says of a deleted document. Its versions are among the others.
    Trashed(String),
    /// What could not be read when the backup was made. It is never restored.
    Damaged(String),
    Sound(String),
    DeletedSound {
        folder: String,
        name: String,
    },
    /// How long each animation's sound was when the animation was saved.
    SoundLengths,
    MotionFile(String),
    LinkFile,
}

impl Item {
    /// `None` for a path that we would not write. No name that comes out of here can leave its folder.
    pub fn at(path: &str) -> Option<Self> {
        let plain = |text| Some(percent_decode_str(text).decode_utf8().ok()?.into_owned());
        let item = match path.split('/').collect::<Vec<_>>()[..] {
            ["manifest.json"] => Self::Manifest,
            ["link.json"] => Self::LinkFile,
            ["documents", kind, file] => {
                Self::Document { kind: plain(kind)?, id: plain(file.strip_suffix(".json")?)? }
            }
            ["animations", file] => {
                let (id, number) = file.strip_suffix(".json")?.rsplit_once('.')?;
                Self::Version { id: plain(id)?, number: number.parse().ok()? }
            }
            ["versions", kind, file] => {
                let (id, number) = file.strip_suffix(".json")?.rsplit_once('.')?;
                Self::DocumentVersion { kind: plain(kind)?, id: plain(id)?, number: number.parse().ok()? }
            }
            ["trash", file] => Self::Trashed(plain(file.strip_suffix(".json")?)?),
            ["trash", "sounds", folder, file] => {
                Self::DeletedSound { folder: plain(folder)?, name: plain(file)? }
            }
            ["sound-lengths.json"] => Self::SoundLengths,
            ["damaged", file] => Self::Damaged(plain(file)?),
            ["sounds", file] => Self::Sound(plain(file)?),
            ["motionfiles", file] => Self::MotionFile(plain(file)?),
            _ => return None,
        };
        item.most_bytes().filter(|_| item.to_string() == path).and(Some(item))
    }

    /// `None` if its name is not one that a show can have.
    pub fn most_bytes(&self) -> Option<u64> {
        let is_kind = |kind: &str| {
            kind != Kind::Animation.noun()
                && kind.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
        };
        let is_motion_file = |name: &str| {
            name.len() <= FILE_NAME_BYTES
                && !name.contains(['/', '\\', '\0'])
                && motion_file::id_of(name).is_ok()
        };
        let is_trash_folder = |name: &str| {
            (1..=FILE_NAME_BYTES).contains(&name.len())
                && name.bytes().all(|byte| byte.is_ascii_hexdigit() || b"_~".contains(&byte))
        };
        // What is stored can be larger than what was sent, once defaults are filled in or a take is recorded.
        let bytes = match self {
            Self::Manifest | Self::LinkFile | Self::Trashed(_) => limits::DOCUMENT_BYTES,
            Self::Document { kind, .. } | Self::DocumentVersion { kind, .. } => {
                is_kind(kind).then_some(4 * limits::DOCUMENT_BYTES)?
            }
            Self::Version { .. } | Self::Damaged(_) | Self::SoundLengths => 4 * limits::ANIMATION_BYTES,
            Self::MotionFile(name) => is_motion_file(name).then_some(limits::MOTION_FILE_BYTES)?,
            Self::DeletedSound { folder, .. } if !is_trash_folder(folder) => return None,
            Self::Sound(name) | Self::DeletedSound { name, .. } => {
                return most_bytes_for(&SoundName::new(name).ok()?).ok();
            }
        };
        Some(bytes as u64)
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escaped = |text| utf8_percent_encode(text, ESCAPED);
        match self {
            Self::Manifest => f.write_str("manifest.json"),
            Self::LinkFile => f.write_str("link.json"),
            Self::Document { kind, id } => write!(f, "documents/{}/{}.json", escaped(kind), escaped(id)),
            Self::Version { id, number } => write!(f, "animations/{}.{number}.json", escaped(id)),
            Self::DocumentVersion { kind, id, number } => {
                write!(f, "versions/{}/{}.{number}.json", escaped(kind), escaped(id))
            }
            Self::Trashed(id) => write!(f, "trash/{}.json", escaped(id)),
            Self::Damaged(name) => write!(f, "damaged/{}", escaped(name)),
            Self::Sound(name) => write!(f, "sounds/{}", escaped(name)),
            Self::DeletedSound { folder, name } => {
                write!(f, "trash/sounds/{}/{}", escaped(folder), escaped(name))
            }
            Self::SoundLengths => f.write_str("sound-lengths.json"),
            Self::MotionFile(name) => write!(f, "motionfiles/{}", escaped(name)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_id_has_a_path_that_leads_back_to_it() {
        for id in ["..", "a/../b", "100% ü.2", "c:\\d"].map(String::from) {
            for item in
                [Item::Version { id: id.clone(), number: 3 }, Item::Document { kind: "scene".into(), id }]
            {
                assert_eq!(Item::at(&item.to_string()), Some(item));
            }
        }
    }

    #[test]
    fn no_path_leads_out_of_a_folder() {
        let paths = [
            "../cid",
            "/sounds/a.wav",
            "sounds/../a.wav",
            "sounds/..%2Fa.wav",
            "sounds/a.sh",
            "trash/sounds/../a.wav",
            "trash/sounds/1_/..%2Fa.wav",
            "motionfiles/1_%2F..%2F..%2Fa.csv",
            "motionfiles/..",
            "documents/animation/a.json",
            "animations/a.01.json",
        ];
        assert_eq!(paths.map(Item::at), [const { None }; 11]);
    }
}
