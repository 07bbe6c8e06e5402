//! One of an animation's `sounds`: a file, its place in time, and whose voice it is.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::json::{self, RareExtra};
use super::{Invalid, Kind, Patch, Placement, Reference, Rename, SoundName, keys, limits};

/// A sound within an animation. Times are in seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AnimationSound {
    pub file: String,
    /// When it starts in the animation; 0 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<f64>,
    /// The id or name of the creature from whose speaker it comes, and whose mouth follows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub creature: Option<String>,
    /// A factor; 1 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub volume: Option<f64>,
    /// Where in the file it starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<f64>,
    /// Where in the file it ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<f64>,
    #[serde(flatten)]
    #[schema(value_type = HashMap<String, Value>)]
    notes: RareExtra,
}

impl AnimationSound {
    pub fn placement(&self) -> Placement {
        Placement {
            at: self.at.unwrap_or(0.0),
            from: self.from.unwrap_or(0.0),
            to: self.to.unwrap_or(f64::INFINITY),
            volume: self.volume.unwrap_or(1.0),
            creature: None,
        }
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = Reference<'_>> {
        let creature = self.creature.as_deref().map(|name| Reference::Document(Kind::Creature, name));
        [Reference::Sound(&self.file)].into_iter().chain(creature)
    }

    pub(crate) fn follow_all(sounds: &mut Patch<Vec<Self>>, rename: &Rename) {
        if let Patch::Set(sounds) = sounds {
            for creature in sounds.iter_mut().filter_map(|sound| sound.creature.as_mut()) {
                rename.apply(Kind::Creature, creature);
            }
        }
    }

    pub(crate) fn validate_all(sounds: &[Self]) -> Result<(), Invalid> {
        Invalid::check_count("sounds", sounds.len(), limits::ANIMATION_SOUNDS)?;
        sounds.iter().enumerate().try_for_each(|(index, sound)| {
            sound.validate().map_err(|cause| Invalid::field(format_args!("sounds[{index}]"), cause))
        })
    }

    /// Whether a stored value is a list of these, and not something that a user once kept under the same key.
    pub(crate) fn is_list(value: &Value) -> bool {
        json::from_value::<Vec<Self>>(value.clone()).is_ok_and(|sounds| Self::validate_all(&sounds).is_ok())
    }

    fn validate(&self) -> Result<(), Invalid> {
        let others = serde_json::to_string(&self.notes).map_err(Invalid::new)?;
        keys::check_among(&others, &["file", "at", "creature", "volume", "from", "to"])?;
        SoundName::new(&self.file)?.check_is_audio()?;
        if let Some(creature) = &self.creature {
            Invalid::check_name("creature", creature)?;
        }
        for (key, seconds) in [("at", self.at), ("from", self.from), ("to", self.to)] {
            Invalid::check_range(key, seconds.unwrap_or(0.0), 0.0..=limits::TRACK_SECONDS)?;
        }
        let Placement { from, to, volume, .. } = self.placement();
        if to <= from {
            return Err(Invalid::field("to", format!("must be later than `from`, which is {from}")));
        }
        Invalid::check_range("volume", volume, 0.0..=limits::SOUND_VOLUME)
    }
}

#[cfg(test)]
mod tests {
    use menagerie_testing::bytes_of;
    use serde_json::json;

    use super::*;
    use crate::upgrade::read_row;
    use crate::{Animation, AnimationSummary, Document};

    fn talk(in_metadata: Option<Value>, at_top: Option<Value>) -> Value {
        let mut talk =
            json!({"id": "a", "metadata": {"title": "talk", "milliseconds_per_frame": 20}, "tracks": []});
        if let Some(sounds) = in_metadata {
            talk["metadata"]["sounds"] = sounds;
        }
        if let Some(sounds) = at_top {
            talk["sounds"] = sounds;
        }
        talk
    }

    fn read(json: &Value) -> Result<Animation, Invalid> {
        Animation::read(&bytes_of(json))
    }

    #[test]
    fn sounds_stay_where_they_were_written_until_a_save_names_them() {
        let line = json!([{"file": "a.wav", "at": 1.5, "creature": "owl", "x-take": 3}]);
        for written in [talk(Some(line.clone()), None), talk(None, Some(line.clone()))] {
            let stored = read(&written).unwrap();
            assert_eq!(json!(AnimationSummary::from(&stored).metadata)["sounds"], line);
            let saved = |json: Value| {
                let mut animation = read(&json).unwrap();
                animation.inherit(&stored);
                animation
            };
            let kept = json!(saved(talk(None, None)));
            assert_eq!(kept["sounds"], written["sounds"]);
            assert_eq!(kept["metadata"]["sounds"], written["metadata"]["sounds"]);
            assert_eq!(saved(talk(Some(json!([])), None)).sounds(), []);
            assert_eq!(saved(talk(None, Some(Value::Null))).sounds(), []);
        }
        let twice = read(&talk(Some(line.clone()), Some(line))).unwrap_err();
        assert!(twice.to_string().contains("not in both"), "{twice}");
    }

    #[test]
    fn a_mistake_names_its_sound_and_its_key() {
        for (sound, words) in [
            (json!({"file": "../a.wav"}), "file name"),
            (json!({"file": "a.txt"}), "not a sound"),
            (json!({"file": "a.wav", "at": -1}), "at: -1 is out of range"),
            (json!({"file": "a.wav", "from": 2, "to": 2}), "to: must be later"),
            (json!({"file": "a.wav", "volume": 50}), "volume: 50 is out of range"),
            (json!({"file": "a.wav", "gain": 2}), "gain"),
        ] {
            let error = read(&talk(Some(json!([{"file": "b.wav"}, sound])), None)).unwrap_err().to_string();
            assert!(error.contains("sounds[1]") && error.contains(words), "{error}");
        }
    }

    #[test]
    fn a_users_own_sounds_key_opens_as_a_note() {
        let row = talk(Some(json!("a hoot")), Some(json!(["a.wav"]))).to_string();
        let opened = json!(read_row::<Animation>(&row).unwrap());
        assert_eq!(opened["metadata"]["x-sounds"], "a hoot");
        assert_eq!(opened["x-sounds"], json!(["a.wav"]));
        assert_eq!(read_row::<AnimationSummary>(&row).unwrap().references().count(), 0);
    }
}
