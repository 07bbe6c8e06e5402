//! What a figure remembers of its joints, so that an edit of it need not touch any track.
//!
//! Each joint has a key, which is the name that it was first stored with. Tracks name joints by key. The history is in
//! the figure's own row, so the two change together, on every server and in every backup.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::json::excerpt;
use super::{FrameLayout, Id, Invalid, Layouts, Place, SLOTS};

/// The history's key in a stored row. No answer has it, and no upsert is believed. Only 0.1.0's rows lack it.
pub(super) const ROW_KEY: &str = "menagerie:joints";

/// These two keep a row small however often its figure is edited. The oldest are forgotten first.
const REMOVED_JOINTS: usize = 256;
const FORMER_NAMES: usize = 4;

/// A creature's input, or a fixture's channel.
pub trait NamedJoint: Clone {
    /// The key of the document's list.
    const LIST: &str;

    fn name(&self) -> &str;

    fn place(&self, key: &str) -> Place;

    fn was(&self) -> Option<&str>;

    /// Takes over those of our own keys that were left out.
    fn inherit(&mut self, stored: &Self);

    /// A copy with this name, without the user's own keys, and without `was`.
    fn bare(&self, name: &str) -> Self;

    fn has_limits(&self) -> bool;
}

/// Empty until a joint is first added, removed, moved, resized or renamed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JointHistory<J>(Option<Box<Past<J>>>);

impl<J> Default for JointHistory<J> {
    fn default() -> Self {
        Self(None)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Past<J> {
    first: FrameLayout,
    present: FrameLayout,
    /// The present joints in the document's order, and then the removed ones, the latest first. No two share a name.
    joints: Vec<Known<J>>,
    /// It is that of a document from outside, whose keys mean nothing to the stored one.
    #[serde(skip)]
    is_foreign: bool,
    /// What is wrong with a `was` of the upsert that has made this history.
    #[serde(skip)]
    mistake: Option<Invalid>,
    /// The names of the joints with limits that this upsert has removed.
    #[serde(skip)]
    dropped: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Known<J> {
    key: String,
    name: String,
    /// The latest first.
    former: Vec<String>,
    /// The last `was` that it came with. A file that keeps saying it must not act twice.
    was: Option<String>,
    /// A joint that has been removed, with the limits that come back with it.
    removed: Option<J>,
}

impl<J> Known<J> {
    fn new(key: String, name: &str) -> Self {
        Self { key, name: name.into(), former: Vec::new(), was: None, removed: None }
    }

    fn former_names(&self) -> impl DoubleEndedIterator<Item = &String> {
        self.former.iter().chain([&self.key])
    }

    /// The keys of its name and its former ones.
    fn all_names(&self) -> impl Iterator<Item = String> {
        self.former.iter().chain([&self.name]).map(|name| Id::key_of(name))
    }

    fn rename(&mut self, name: &str) {
        let old_name = std::mem::replace(&mut self.name, name.into());
        if Id::key_of(&old_name) != Id::key_of(name) {
            self.former.retain(|former| *former != old_name);
            self.former.insert(0, old_name);
            self.former.truncate(FORMER_NAMES);
            self.was = None;
        }
    }
}

/// What a figure's file says of its joints' past, so that another server does not take one joint for another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FiledHistory<J> {
    /// By the name that the joint has now.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    former_names: BTreeMap<String, BTreeSet<String>>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    removed: Vec<J>,
}

impl<J: NamedJoint> JointHistory<J> {
    /// Whether its document has been stored before, as an earlier version has, and so knows its joints' keys.
    pub(super) fn has_keys(&self) -> bool {
        self.0.as_ref().is_some_and(|past| !past.is_foreign)
    }

    /// `joints` are the document's.
    pub(super) fn layouts(&self, joints: &[J]) -> Layouts {
        let Some(past) = &self.0 else {
            let present = FrameLayout::of_figure(joints.iter().map(|joint| joint.place(joint.name())));
            return Layouts { first: present.clone(), present, ..Layouts::default() };
        };
        let known = self.known(joints);
        let former = known.iter().flat_map(|it| it.former_names().map(move |name| (name, it)));
        let called = known.iter().map(|it| (&it.name, it)).chain(former);
        let named = |(index, it): (usize, &Known<J>)| {
            let wide = joints.get(index).or(it.removed.as_ref()).is_some_and(|joint| joint.place("").wide);
            (Id::key_of(&it.key), (it.name.clone(), wide))
        };
        Layouts {
            present: layout_of(joints, &known).or(&past.present).clone(),
            first: past.first.clone(),
            keys: called.rev().map(|(name, it)| (Id::key_of(name), it.key.clone())).collect(),
            joints: known.iter().enumerate().map(named).collect(),
        }
    }

    /// One for each of the document's joints, and then the removed ones.
    fn known(&self, joints: &[J]) -> Vec<Known<J>> {
        let all = self.0.iter().flat_map(|past| &past.joints);
        let present = all.clone().filter(|it| it.removed.is_none());
        let present: BTreeMap<_, _> = present.map(|it| (Id::key_of(&it.name), it)).collect();
        let known = joints.iter().map(|joint| {
            let found = present.get(&Id::key_of(joint.name()));
            found.map_or_else(|| Known::new(joint.name().into(), joint.name()), |it| (*it).clone())
        });
        known.chain(all.filter(|it| it.removed.is_some()).cloned()).collect()
    }

    /// Works out which stored joint each of an upsert's continues, and has it inherit from that one.
    pub(super) fn inherit(&mut self, joints: &mut [J], stored: &Self, stored_joints: &[J]) {
        if joints.len() > SLOTS {
            // The document is about to be refused.
            return;
        }
        let (before, known, own) =
            (stored.layouts(stored_joints), stored.known(stored_joints), self.known(joints));
        let old_joint = |index: usize| stored_joints.get(index).or(known[index].removed.as_ref());
        let (pairs, mistake) = pair_up(joints, (&own, self.has_keys()), &known, stored_joints);

        let mut keys: BTreeSet<_> = known.iter().map(|it| Id::key_of(&it.key)).collect();
        let old_names: BTreeSet<_> = known.iter().flat_map(Known::all_names).collect();
        let mut after = Vec::new();
        for ((joint, pair), own) in joints.iter_mut().zip(&pairs).zip(&own) {
            if let Some(old) = pair.and_then(old_joint) {
                joint.inherit(old);
            }
            let mut it = match pair {
                Some(index) => Known { removed: None, ..known[*index].clone() },
                None => Known::new(unused(joint.name(), &mut keys), joint.was().unwrap_or(joint.name())),
            };
            it.rename(joint.name());
            for name in own.former.iter().filter(|name| !old_names.contains(&Id::key_of(name))) {
                if it.former.len() < FORMER_NAMES && !it.former.contains(name) {
                    it.former.push(name.clone());
                }
            }
            it.was = joint.was().map(Id::key_of).or(it.was);
            after.push(it);
        }
        let gone = (0..known.len()).filter(|index| !pairs.contains(&Some(*index)));
        let mut names: BTreeSet<_> = after.iter().map(|it| Id::key_of(&it.name)).collect();
        for index in gone.clone() {
            // Another joint may have taken its name, and must not be taken for it.
            let mut it = known[index].clone();
            it.rename(&unused(&it.name, &mut names));
            it.removed = old_joint(index).map(|old| old.bare(&it.name));
            after.push(it);
        }
        for it in own[joints.len()..].iter().filter(|it| names.insert(Id::key_of(&it.name))) {
            after.push(Known { key: unused(&it.name, &mut keys), ..it.clone() });
        }
        after.truncate(joints.len() + REMOVED_JOINTS);
        let dropped = gone.filter_map(|index| stored_joints.get(index)).filter(|old| old.has_limits());

        let present = layout_of(joints, &after).or(&before.present).clone();
        let past = Past {
            first: before.first.or(&present).clone(),
            present,
            joints: after,
            is_foreign: false,
            mistake,
            dropped: dropped.map(|old| old.name().into()).collect(),
        };
        let is_plain = |it: &Known<J>| it.former.is_empty() && it.removed.is_none() && it.key == it.name;
        let is_eventful =
            past.first != past.present || past.mistake.is_some() || !past.joints.iter().all(is_plain);
        self.0 = is_eventful.then(|| past.into());
    }

    /// For a document that comes from outside, and may have no stored forerunner. Its `was` are former names.
    pub(super) fn of_upsert(joints: &mut [J], filed: Option<&FiledHistory<J>>) -> Self {
        if filed.is_none() && joints.iter().all(|joint| joint.was().is_none()) {
            return Self::default();
        }
        let is_name = |name: &str| Invalid::check_name("", name).is_ok();
        let known = |name: &str| {
            let former = filed.and_then(|filed| filed.former_names.get(name)).into_iter().flatten();
            let former = former.filter(|name| is_name(name)).take(FORMER_NAMES).cloned().collect();
            Known { former, ..Known::new(name.into(), name) }
        };
        let removed = filed.iter().flat_map(|filed| &filed.removed).filter(|it| is_name(it.name()));
        let mut removed: BTreeMap<_, _> =
            removed.take(REMOVED_JOINTS).map(|it| (Id::key_of(it.name()), it)).collect();
        for joint in joints.iter_mut() {
            if let Some(returning) = removed.remove(&Id::key_of(joint.was().unwrap_or(joint.name()))) {
                joint.inherit(returning);
            }
        }
        let removed =
            removed.into_values().map(|it| Known { removed: Some(it.bare(it.name())), ..known(it.name()) });
        let all = joints.iter().map(|joint| known(joint.name())).chain(removed).collect();
        let mut history = Self::of(Layouts::default(), all);
        history.inherit(joints, &Self::default(), &[]);
        if let Some(past) = &mut history.0 {
            past.is_foreign = true;
        }
        history
    }

    /// A copy that gives each joint's key even if nothing has happened yet, so that [`Self::inherit`] goes by those.
    pub(super) fn recalled(&self, joints: &[J]) -> Self {
        Self::of(self.layouts(joints), self.known(joints))
    }

    fn of(Layouts { present, first, .. }: Layouts, joints: Vec<Known<J>>) -> Self {
        Self(Some(
            Past { first, present, joints, is_foreign: false, mistake: None, dropped: Vec::new() }.into(),
        ))
    }

    /// `None` while no joint has been renamed or removed.
    pub(super) fn filed(&self) -> Option<Box<FiledHistory<J>>> {
        let all = self.0.as_ref()?.joints.iter();
        let renamed = all.clone().filter(|it| !it.former.is_empty());
        let mut filed = FiledHistory {
            former_names: renamed.map(|it| (it.name.clone(), it.former.iter().cloned().collect())).collect(),
            removed: all.filter_map(|it| it.removed.clone()).collect(),
        };
        filed.removed.sort_by(|one, other| one.name().cmp(other.name()));
        (!filed.former_names.is_empty() || !filed.removed.is_empty()).then(|| filed.into())
    }

    pub(super) fn validate(&self, joints: &[J]) -> Result<(), Invalid> {
        for (index, was) in joints.iter().enumerate().filter_map(|(index, it)| Some((index, it.was()?))) {
            Invalid::check_name(format_args!("{}[{index}].was", J::LIST), was)?;
        }
        self.0.as_ref().and_then(|past| past.mistake.clone()).map_or(Ok(()), Err)
    }

    /// Tells of the limits that the last upsert has left without a joint.
    pub fn warning(&self, figure: &str) -> Option<String> {
        let dropped = &self.0.as_ref()?.dropped;
        let example = dropped.first()?;
        Some(format!(
            "{figure} no longer has {}, whose limits and curves now apply to nothing; if that is a rename, save \
             it again with \"was\": {example:?} beside the new name",
            excerpt(&dropped.join(", "))
        ))
    }
}

fn layout_of<J: NamedJoint>(joints: &[J], known: &[Known<J>]) -> FrameLayout {
    FrameLayout::of_figure(joints.iter().zip(known).map(|(joint, it)| joint.place(&it.key)))
}

/// The name, with a number after it if it is taken.
fn unused(name: &str, taken: &mut BTreeSet<String>) -> String {
    let numbered = (2..).map(|number| format!("{name}#{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(|it| taken.insert(Id::key_of(it))).unwrap_or_default()
}

/// For each joint, the index of the known one that it continues. `known` starts with one for each of `stored`,
/// and `own`, which is what the upsert knows, with one for each of `joints`.
fn pair_up<J: NamedJoint>(
    joints: &[J],
    (own, has_keys): (&[Known<J>], bool),
    known: &[Known<J>],
    stored: &[J],
) -> (Vec<Option<usize>>, Option<Invalid>) {
    let index_by = |names: &dyn Fn(&Known<J>) -> Vec<&String>| -> BTreeMap<String, usize> {
        let all = known.iter().enumerate().rev();
        all.flat_map(|(index, it)| names(it).into_iter().map(move |name| (Id::key_of(name), index))).collect()
    };
    let (by_key, by_name) = (index_by(&|it| vec![&it.key]), index_by(&|it| vec![&it.name]));
    let by_former = index_by(&|it| it.former_names().collect());
    let find = |index: &BTreeMap<String, usize>, name: &str| index.get(&Id::key_of(name)).copied();
    let slot_of = |joint: &J| joint.place("").slot;

    let given_away: BTreeSet<_> = joints.iter().filter_map(J::was).map(Id::key_of).collect();
    // A `was` has done its work if the joint came with it before. Only a swap of names can be asked for twice.
    let unspent_was = |joint: &J| {
        let was = Id::key_of(joint.was()?);
        let is_spent =
            find(&by_name, joint.name()).filter(|index| *index < stored.len()).is_some_and(|index| {
                let has_stayed = slot_of(&stored[index]) == slot_of(joint);
                known[index].was.as_ref() == Some(&was)
                    && (has_stayed || !given_away.contains(&Id::key_of(joint.name())))
            });
        (!is_spent).then_some(was)
    };
    let ever_named = |name: &str| find(&by_name, name).or(find(&by_former, name));
    let named_by_was = |joint: &J| ever_named(&unspent_was(joint)?);
    let is_news = |it: &&Known<J>| find(&by_name, &it.name).is_none_or(|index| index < stored.len());
    let removed_since = own[joints.len()..].iter().filter(is_news);
    let removed_since: BTreeSet<_> = removed_since.flat_map(Known::all_names).collect();
    let may_go_on = |old: &J| !removed_since.contains(&Id::key_of(old.name()));
    type Rule<'a, J> = &'a dyn Fn(usize, &J) -> Option<usize>;
    let rules: [Rule<J>; 6] = [
        &|index, _| find(&by_key, &own[index].key).filter(|_| has_keys),
        &|_, joint| named_by_was(joint),
        // It has been renamed on another server.
        &|index, joint| {
            own[index]
                .former
                .iter()
                .find_map(|name| ever_named(name))
                .filter(|_| ever_named(joint.name()).is_none())
        },
        &|_, joint| find(&by_name, joint.name()),
        &|_, joint| find(&by_former, joint.name()),
        &|_, joint| stored.iter().position(|old| slot_of(old) == slot_of(joint) && may_go_on(old)),
    ];
    let (mut pairs, mut taken) = (vec![None; joints.len()], BTreeSet::new());
    for rule in rules {
        for (index, (joint, pair)) in joints.iter().zip(&mut pairs).enumerate() {
            *pair = pair.or_else(|| rule(index, joint).filter(|found| taken.insert(*found)));
        }
    }

    let mistake = joints.iter().zip(&pairs).enumerate().find_map(|(index, (joint, pair))| {
        let cause = match (unspent_was(joint)?, named_by_was(joint)) {
            (was, Some(wanted)) if *pair != Some(wanted) => {
                Invalid::new(format!("two continue {:?}", excerpt(&was)))
            }
            // A name that is stored has its limits already, and a new figure has none to lose.
            (was, None) if !stored.is_empty() && find(&by_name, joint.name()).is_none() => {
                Invalid::unknown("stored joint", &was, stored.iter().map(J::name))
            }
            _ => return None,
        };
        Some(Invalid::field(format!("{}[{index}].was", J::LIST), cause))
    });
    (pairs, mistake)
}

/// A figure's row: its document, and its history.
pub(super) fn row_of<J: NamedJoint + Serialize>(
    document: &impl Serialize,
    history: &JointHistory<J>,
) -> serde_json::Result<String> {
    let mut row = serde_json::to_value(document)?;
    row[ROW_KEY] = serde_json::to_value(history)?;
    Ok(row.to_string())
}

/// For `skip_serializing_if`, on a key that an upsert takes and no answer gives.
pub(super) fn always<T>(_: &T) -> bool {
    true
}
