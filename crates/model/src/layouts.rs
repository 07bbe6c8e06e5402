//! A figure's joints by their names, and what an edit has made of those names.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{FrameLayout, Id, Place};

/// How a figure's frames are laid out, and what its joints are called.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layouts {
    /// A creature that no longer declares inputs keeps the last that it had, since its wiring is the same.
    pub present: FrameLayout,
    /// The layout of tracks that name no joints. They are from before tracks did, or before the figure had joints.
    pub first: FrameLayout,
    /// Each name that a joint has or had, with its key. Its name comes before another's former name.
    pub(super) keys: BTreeMap<String, String>,
    /// The name of each key, and whether that joint has 16 bits.
    pub(super) joints: BTreeMap<String, (String, bool)>,
}

impl Layouts {
    pub(super) fn key_for<'a>(&'a self, name: &'a str) -> &'a str {
        self.keys.get(&Id::key_of(name)).map_or(name, String::as_str)
    }

    pub(super) fn name_for<'a>(&'a self, key: &'a str) -> &'a str {
        self.joints.get(&Id::key_of(key)).map_or(key, |(name, _)| name)
    }

    /// Whether any joint has or had this name, even a removed one.
    pub(super) fn knows(&self, name: &str) -> bool {
        self.keys.contains_key(&Id::key_of(name)) || self.place_of(name).is_some()
    }

    /// Where the joint that has or had this name is now.
    pub fn place_of(&self, name: &str) -> Option<&Place> {
        self.present.named(self.key_for(name))
    }

    /// What the joint that had this name is called now, unless it still has the name or has been removed.
    pub(super) fn new_name(&self, former: &str) -> Option<&str> {
        Some(self.name_for(&self.place_of(former)?.key)).filter(|name| Id::key_of(name) != Id::key_of(former))
    }

    /// Whether the joint with this key has 16 bits, or had when it was removed. `None` if there has been no such joint.
    pub(super) fn is_wide(&self, key: &str) -> Option<bool> {
        let known = self.joints.get(&Id::key_of(key)).map(|(_, wide)| *wide);
        known.or_else(|| Some(self.place_of(key)?.wide))
    }

    fn full_scale(&self, key: &str) -> Option<u16> {
        Some(if self.is_wide(key)? { u16::MAX } else { u8::MAX.into() })
    }

    /// `old` is the same figure's before an edit.
    pub fn changes_since(&self, old: &Self) -> JointChanges {
        let placed = old.present.places().iter().filter(|place| place.is_named()).map(|place| &*place.key);
        let change = |name: &str| {
            let key = old.key_for(name);
            // A figure from the trash has never had the joints that came after its time.
            let before = old.full_scale(key)?;
            let (new_name, full_scales) =
                (self.name_for(key), [before, self.full_scale(key).unwrap_or(before)]);
            let is_same = full_scales[0] == full_scales[1]
                && Id::key_of(new_name) == Id::key_of(old.name_for(key))
                && Id::key_of(self.key_for(name)) == Id::key_of(key);
            (!is_same).then(|| (Id::key_of(name), JointChange { name: new_name.into(), full_scales }))
        };
        JointChanges(old.keys.keys().map(String::as_str).chain(placed).filter_map(change).collect())
    }
}

/// The joints that one edit has renamed or resized, under every name that they answered to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JointChanges(BTreeMap<String, JointChange>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct JointChange {
    name: String,
    /// Before and after.
    full_scales: [u16; 2],
}

impl JointChanges {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Rewrites a joint's name from before the edit.
    pub(super) fn rename(&self, name: &mut String) {
        if let Some(change) = self.0.get(&Id::key_of(name)) {
            name.clone_from(&change.name);
        }
    }

    /// A value from before the edit at the same share of the travel, if the joint that had this name has been resized.
    pub(super) fn resized(&self, name: &str, value: f64) -> Option<f64> {
        let [before, after] = self.0.get(&Id::key_of(name))?.full_scales;
        (before != after).then(|| value * f64::from(after) / f64::from(before))
    }
}
