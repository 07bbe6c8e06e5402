//! JSON files of documents: one, a list, a server's `{count, items}` answer, or one on each line.

use std::borrow::Cow;
use std::collections::BTreeMap;

use menagerie_model::{Invalid, Kind};
use serde_json::value::RawValue;

use super::text;

/// One document's JSON, and what it looks like.
#[derive(Debug, PartialEq)]
pub struct Entry {
    pub kind: Kind,
    pub json: String,
}

impl Entry {
    /// The JSON as it is written, so that errors give its lines, unless its indentation takes it over the limit.
    pub fn body(&self) -> Cow<'_, str> {
        if self.json.len() <= self.kind.most_bytes() {
            return Cow::from(&self.json);
        }
        self.json.lines().map(str::trim_ascii).collect()
    }
}

/// `folder` is the name of the one that the file is in.
pub fn read(bytes: &[u8], folder: &str) -> Result<Vec<Entry>, Invalid> {
    let text = text::decode(bytes)?;
    if text.trim().is_empty() {
        return Err(Invalid::new("the file is empty"));
    }
    let mut entries = Vec::new();
    for value in serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>() {
        let value = value.map_err(|error| Invalid::new(format!("malformed JSON: {error}")))?;
        let keys = keys_of(value);
        let list = keys.get("items").copied().filter(|_| keys.contains_key("count"));
        match serde_json::from_str::<Vec<&RawValue>>(list.unwrap_or(value).get()) {
            Ok(items) => {
                for item in items {
                    entries.push(recognise(item, &keys_of(item), folder)?);
                }
            }
            Err(_) => entries.push(recognise(value, &keys, folder)?),
        }
    }
    Ok(entries)
}

type Keys<'a> = BTreeMap<String, &'a RawValue>;

/// This reads the whole value, so it is done once for each.
fn keys_of(value: &RawValue) -> Keys<'_> {
    serde_json::from_str(value.get()).unwrap_or_default()
}

fn recognise(value: &RawValue, keys: &Keys, folder: &str) -> Result<Entry, Invalid> {
    let kind = Kind::recognise(value.get().as_bytes(), folder, |key| keys.contains_key(key))?;
    Ok(Entry { kind, json: value.get().to_owned() })
}

#[cfg(test)]
mod tests {
    use menagerie_testing::seeded;
    use proptest::prelude::*;

    use super::*;

    const OWL: &str = r#"{"name": "Owl", "channel_offset": 1}"#;
    const WAVE: &str = r#"{"tracks": []}"#;

    #[test]
    fn lists_answers_and_dumps_hold_the_same_documents() {
        let expected = [
            Entry { kind: Kind::Creature, json: OWL.into() },
            Entry { kind: Kind::Animation, json: WAVE.into() },
        ];
        for file in [
            format!("[{OWL},\t{WAVE}]"),
            format!(r#"{{"count": 2, "items": [{OWL}, {WAVE}]}}"#),
            format!("\u{FEFF}{OWL}\r\n\r\n{WAVE}\r\n"),
        ] {
            assert_eq!(read(file.as_bytes(), "").unwrap(), expected);
        }
    }

    #[test]
    fn other_files_are_refused_with_the_cause() {
        for (file, cause) in [(" ", "empty"), ("{\n\"a\": 1,}", "line 2"), ("[1]", "not a show file")] {
            assert!(read(file.as_bytes(), "").unwrap_err().to_string().contains(cause), "{file}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_truncated_file_is_refused(length in 0..OWL.len() + WAVE.len() + 3) {
            let file = format!("[{OWL},{WAVE}]");
            prop_assert!(read(&file.as_bytes()[..length], "").is_err());
        }
    }
}
