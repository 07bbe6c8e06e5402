//! Reading JSON with errors that name the field, in users' words.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::error::Category;
use serde_json::{Map, Value};

use super::{Id, Invalid, limits};

/// Keys that we do not know. They are stored, and exported again.
pub type Extra = Map<String, Value>;

/// The same in a word of memory while there are none, for documents of which a show may have thousands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Extra", into = "Extra")]
pub struct RareExtra(Option<Box<Extra>>);

impl From<Extra> for RareExtra {
    fn from(keys: Extra) -> Self {
        Self((!keys.is_empty()).then(|| keys.into()))
    }
}

impl From<RareExtra> for Extra {
    fn from(keys: RareExtra) -> Self {
        keys.0.map(|keys| *keys).unwrap_or_default()
    }
}

impl RareExtra {
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.as_ref()?.get(key)
    }

    pub fn remove(&mut self, key: &str) {
        self.0.take_if(|keys| keys.shift_remove(key).is_some() && keys.is_empty());
    }
}

const BOM: &[u8] = b"\xEF\xBB\xBF";

/// Reads one JSON object.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T, Invalid> {
    let json = json.strip_prefix(BOM).unwrap_or(json);
    match json.trim_ascii_start().first() {
        Some(b'{') => check_shape(json)?,
        Some(_) => return Err(Invalid::new("expected a JSON object, starting with {")),
        None => return Err(Invalid::new("expected a JSON object, but there is nothing")),
    }
    let mut reader = serde_json::Deserializer::from_slice(json);
    let value = serde_path_to_error::deserialize(&mut reader).map_err(explain)?;
    reader.end().map_err(|error| Invalid::new(format!("malformed JSON: {error}")))?;
    Ok(value)
}

/// Reads a document that has a `name`: without the keys that only answers and database dumps carry, and
/// with an id derived from the name if it has none.
pub fn parse_document(json: &[u8]) -> Result<Extra, Invalid> {
    let mut object: Extra = parse(json)?;
    object.shift_remove("_id");
    object.shift_remove("runtime");
    if object.get("id").is_none_or(|id| id.is_null() || id == "") {
        let name = object.get("name").and_then(Value::as_str).unwrap_or_default();
        object.insert("id".into(), Id::derived_from(name).as_str().into());
    }
    Ok(object)
}

pub fn from_object<T: DeserializeOwned>(object: Extra) -> Result<T, Invalid> {
    serde_path_to_error::deserialize(Value::Object(object)).map_err(explain)
}

/// For `deserialize_with`: Creature Server writes unset fields as `null`.
pub fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Bounds what parsing will cost. A value that we keep without knowing it takes some 100 bytes of memory.
fn check_shape(json: &[u8]) -> Result<(), Invalid> {
    /// The depth of a list within a track.
    const FRAMES_DEPTH: usize = 4;
    const CURVES: [&str; 3] = ["\"times\"", "\"positions\"", "\"velocities\""];

    let (mut depth, mut values, mut numbers) = (0_usize, 0, 0);
    let (mut in_string, mut in_frames, mut in_joint_tracks, mut in_curve) = (false, false, false, false);
    let mut bytes = json.iter().enumerate();
    while let Some((index, byte)) = bytes.next() {
        let before = || json[..index].trim_ascii_end();
        match (byte, in_string) {
            (b'\\', true) => drop(bytes.next()),
            (b'"', _) => in_string = !in_string,
            (b'{' | b'[', false) if depth == limits::NESTING => {
                return Err(Invalid::new(format!("the JSON is nested more than {depth} levels deep")));
            }
            (b'{' | b'[', false) => {
                let key = before().strip_suffix(b":").unwrap_or_default().trim_ascii_end();
                let is_under = |name: &str| key.ends_with(name.as_bytes());
                (depth, values) = (depth + 1, values + usize::from(!in_curve));
                in_frames = depth == FRAMES_DEPTH && is_under("\"frames\"");
                in_joint_tracks = if depth == 2 { is_under("\"joint_tracks\"") } else { in_joint_tracks };
                in_curve |= in_joint_tracks && depth == FRAMES_DEPTH && CURVES.into_iter().any(is_under);
            }
            (b'}' | b']', false) => {
                (depth, in_frames) = (depth.saturating_sub(1), false);
                in_curve &= depth >= FRAMES_DEPTH;
            }
            (b',', false) if in_curve => numbers += 1,
            (b',', false) if !(in_frames && before().ends_with(b"\"")) => values += 1,
            _ => {}
        }
    }
    Invalid::check_count("numbers in joint_tracks", numbers, limits::TRACK_NUMBERS)?;
    Invalid::check_count("JSON values besides frames", values, limits::VALUES)
}

fn explain(error: serde_path_to_error::Error<serde_json::Error>) -> Invalid {
    let (path, error) = (error.path().to_string(), error.into_inner());
    if error.classify() != Category::Data {
        return Invalid::new(format!("malformed JSON: {error}"));
    }
    let cause = in_plain_words(&error.to_string());
    if path == "." { Invalid::new(cause) } else { Invalid::field(excerpt(&path), cause) }
}

/// Rewrites serde's names for Rust's types.
pub fn in_plain_words(message: &str) -> String {
    const WORDS: [(&str, &str); 8] = [
        ("expected u8", "expected a whole number from 0 to 255"),
        ("expected u16", "expected a whole number from 0 to 65535"),
        ("expected u32", "expected a whole number from 0 to 4294967295"),
        ("expected u64", "expected a whole number from 0 up"),
        ("expected i64", "expected a whole number"),
        ("expected f64", "expected a number"),
        ("expected a sequence", "expected a list"),
        ("expected struct ", "expected an object: "),
    ];
    excerpt(&WORDS.iter().fold(message.to_owned(), |text, (rust, plain)| text.replace(rust, plain)))
}

/// Drops the middle of a long text, so that a message never echoes megabytes of input.
pub fn excerpt(text: &str) -> String {
    const EACH_END: usize = 300;
    if text.len() <= 2 * EACH_END {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(EACH_END), text.ceil_char_boundary(text.len() - EACH_END));
    format!("{}…{}", &text[..head], &text[tail..])
}
