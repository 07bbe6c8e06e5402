//! The fixture document: a light or an effect, with its patterns and what sets them off.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::document::named;
use super::joint_history::{self, FiledHistory, JointHistory, NamedJoint, always};
use super::json::{self, Extra, null_as_default};
use super::keys::Notes;
use super::{
    Channel, CompiledBinding, Document, Figure, FigureId, FigureKind, FrameLayout, Id, Invalid, Joint, Kind,
    Patch, PatternCue, Place, Reason, Reference, Rename, Safe, SignalChannel, State, Universe, limits,
};

/// A fixture. Keys beyond these are kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(remote = "Self")]
pub struct Fixture {
    /// Derived from the name when left out.
    #[schema(required = false)]
    pub id: Id,
    pub name: String,
    /// `light`, `smoke_machine`, `fogger` or `generic`. It is required, because only a light stays on through a stop.
    #[serde(rename = "type")]
    pub kind: String,
    pub channel_offset: Channel,
    /// A fixture without one is not sent. An upsert that leaves it out keeps the stored one.
    #[serde(default, skip_serializing_if = "Patch::is_unset")]
    #[schema(value_type = Option<Universe>)]
    pub assigned_universe: Patch<Universe>,
    pub channels: Vec<FixtureChannel>,
    #[serde(rename = "menagerie:joints", default, skip_serializing)]
    pub history: JointHistory<FixtureChannel>,
    /// Its joints' former names, and the removed ones. Exports have it, so that another server can tell them apart.
    #[serde(rename = "menagerie:history", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub filed_history: Option<Box<FiledHistory<FixtureChannel>>>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub patterns: Vec<Pattern>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub bindings: Vec<Binding>,
    #[serde(flatten)]
    #[schema(value_type = HashMap<String, Value>)]
    pub extra: Extra,
    #[serde(skip)]
    pub notes: Notes,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FixtureChannel {
    /// The channel's distance from the fixture's `channel_offset`.
    pub offset: u16,
    pub name: String,
    /// The name of the stored channel that this one continues, for a rename and a move in one save. It is not stored.
    #[serde(skip_serializing_if = "always")]
    pub was: Option<String>,
    /// A channel of the kind `pan`, `tilt` or `gobo` is a position, and so has no safe value by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// What it takes on a stop, and when nothing holds it. The default is 0, but `"hold"` on a light.
    #[serde(default, skip_serializing_if = "Patch::is_unset")]
    #[schema(value_type = Option<Safe>)]
    pub safe: Patch<Safe>,
    /// A relay: never faded or interpolated, and by default safe at 0 on a light too.
    #[serde(default, skip_serializing_if = "Patch::is_unset")]
    #[schema(value_type = Option<bool>)]
    pub step: Patch<bool>,
    /// A signal or sensor. While that is high the channel is at `on`, and then it returns to `safe` or 0.
    #[serde(default, skip_serializing_if = "Patch::is_unset")]
    #[schema(value_type = Option<String>)]
    pub signal: Patch<String>,
    /// The default is 255.
    #[serde(default, skip_serializing_if = "Patch::is_unset")]
    #[schema(value_type = Option<u8>)]
    pub on: Patch<u8>,
    #[serde(flatten)]
    #[schema(value_type = HashMap<String, Value>)]
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Pattern {
    pub id: Id,
    pub name: String,
    /// Channels that are not named go to their safe value, or 0.
    pub values: Vec<ChannelValue>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub fade_in_ms: u32,
    #[serde(default, deserialize_with = "null_as_default")]
    pub fade_out_ms: u32,
    /// 0 holds until it is stopped.
    #[serde(default, deserialize_with = "null_as_default")]
    pub hold_ms: u32,
    #[serde(flatten)]
    #[schema(value_type = HashMap<String, Value>)]
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChannelValue {
    /// A channel's name.
    pub channel: String,
    pub value: u8,
    #[serde(flatten)]
    #[schema(value_type = HashMap<String, Value>)]
    pub extra: Extra,
}

/// Runs a pattern while a creature's activity matches. A condition that is left out matches anything.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Binding {
    pub creature_id: String,
    pub pattern_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_reason: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_state: Option<State>,
    /// It matches only during a play, a playlist, a sequence or a stream, and not while the creature idles.
    #[serde(default, skip_serializing_if = "Patch::is_unset")]
    #[schema(value_type = Option<bool>)]
    pub while_performing: Patch<bool>,
    #[serde(flatten)]
    #[schema(value_type = HashMap<String, Value>)]
    pub extra: Extra,
}

impl Binding {
    /// How many of its creature and its pattern another binding with the same conditions shares.
    fn likeness(&self, other: &Self) -> usize {
        let names = [(&self.creature_id, &other.creature_id), (&self.pattern_id, &other.pattern_id)];
        let shared = names.iter().filter(|(ours, theirs)| Id::key_of(ours) == Id::key_of(theirs)).count();
        if (self.on_reason, self.on_state) == (other.on_reason, other.on_state) { shared } else { 0 }
    }

    /// Bindings have no names, so each continues the stored one that is most like it, and that no other continues.
    fn inherit_all(bindings: &mut [Self], stored: &[Self]) {
        let (mut bindings, mut stored) = (Vec::from_iter(bindings), Vec::from_iter(stored));
        for likeness in [2, 1] {
            bindings.retain_mut(|binding| {
                let earlier = stored.iter().position(|old| binding.likeness(old) == likeness);
                earlier
                    .map(|place| binding.while_performing.inherit(&stored.remove(place).while_performing))
                    .is_none()
            });
        }
    }
}

impl FixtureChannel {
    fn joint(&self, is_of_a_light: bool) -> Joint {
        let is_position =
            matches!(self.kind.as_deref().map(Id::key_of).as_deref(), Some("pan" | "tilt" | "gobo"));
        let step = self.step.get().unwrap_or(false);
        let is_switched = !self.signal.is_unset() || (!is_position && (step || !is_of_a_light));
        let safe = self.safe.get().map_or(is_switched.then_some(0), Safe::value);
        let off = safe.or((!is_position).then_some(0));
        Joint { step, rest: safe.or(Some(0)), safe, off, ..Joint::plain(self.offset) }
    }
}

impl NamedJoint for FixtureChannel {
    const LIST: &str = "channels";

    fn name(&self) -> &str {
        &self.name
    }

    fn place(&self, key: &str) -> Place {
        Place::new(key, self.offset, false)
    }

    fn was(&self) -> Option<&str> {
        self.was.as_deref()
    }

    fn inherit(&mut self, stored: &Self) {
        self.safe.inherit(&stored.safe);
        self.step.inherit(&stored.step);
        self.signal.inherit(&stored.signal);
        self.on.inherit(&stored.on);
    }

    fn bare(&self, name: &str) -> Self {
        Self { name: name.into(), was: None, kind: None, extra: Extra::new(), ..self.clone() }
    }

    fn has_limits(&self) -> bool {
        !self.safe.is_unset() || !self.signal.is_unset() || self.step == Patch::Set(true)
    }
}

impl Fixture {
    fn slots(&self) -> usize {
        self.channels.iter().map(|channel| usize::from(channel.offset) + 1).max().unwrap_or(1)
    }

    /// Each channel's name and slot.
    pub fn named_joints(&self) -> Vec<(String, u16)> {
        self.channels.iter().map(|channel| (channel.name.clone(), channel.offset)).collect()
    }

    pub fn figure(&self) -> Figure {
        let (is_light, layouts) = (Id::key_of(&self.kind) == "light", self.history.layouts(&self.channels));
        let joint = |slot: u16| {
            let unnamed =
                Joint { rest: Some(0), safe: (!is_light).then_some(0), off: Some(0), ..Joint::plain(slot) };
            self.channels
                .iter()
                .find(|channel| channel.offset == slot)
                .map_or(unnamed, |it| it.joint(is_light))
        };
        let signal_channel = |channel: &FixtureChannel| {
            let on = channel.on.get().unwrap_or(u8::MAX);
            Some(SignalChannel { signal: channel.signal.get()?, slot: channel.offset, on })
        };
        let react = |binding: &Binding| {
            let pattern = Arc::new(self.cue_in(&layouts.present, self.pattern(&binding.pattern_id)?).ok()?);
            Some(CompiledBinding {
                creature: Id::key_of(&binding.creature_id),
                reason: binding.on_reason,
                state: binding.on_state,
                while_performing: binding.while_performing == Patch::Set(true),
                pattern,
            })
        };
        Figure {
            id: FigureId::Fixture(self.id.clone()),
            name: self.name.clone(),
            start: self.channel_offset,
            home: self.assigned_universe.get(),
            // A light's cue is meant to snap, and patterns bring their own fades.
            handover_ms: 0,
            joints: (0..self.slots() as u16).map(joint).collect(),
            declared_slots: Some(self.slots()),
            overlay: None,
            signal_channels: self.channels.iter().filter_map(signal_channel).collect(),
            kind: FigureKind::Fixture { reactions: self.bindings.iter().filter_map(react).collect() },
            layouts,
        }
    }

    /// Finds a pattern by its id, or else by a name that only one has.
    pub fn pattern(&self, reference: &str) -> Option<&Pattern> {
        let key = Id::key_of(reference);
        let mut named = self.patterns.iter().filter(|pattern| Id::key_of(&pattern.name) == key);
        self.patterns
            .iter()
            .find(|pattern| pattern.id.key() == key)
            .or(named.next().filter(|_| named.next().is_none()))
    }

    pub fn pattern_cue(&self, pattern: &Pattern) -> Result<PatternCue, Invalid> {
        self.cue_in(&self.history.layouts(&self.channels).present, pattern)
    }

    fn cue_in(&self, layout: &FrameLayout, pattern: &Pattern) -> Result<PatternCue, Invalid> {
        let Pattern { fade_in_ms, fade_out_ms, hold_ms, .. } = *pattern;
        Ok(PatternCue {
            id: Some(pattern.id.clone()),
            values: self.resolve(&pattern.values)?,
            layout: layout.clone(),
            fade_in_ms,
            hold_ms,
            fade_out_ms,
        })
    }

    fn channel(&self, name: &str) -> Option<&FixtureChannel> {
        let key = Id::key_of(name);
        self.channels.iter().find(|channel| Id::key_of(&channel.name) == key)
    }

    /// Each value with its channel's offset.
    pub fn resolve(&self, values: &[ChannelValue]) -> Result<Vec<(u16, u8)>, Invalid> {
        Invalid::check_count("values", values.len(), limits::FIXTURE_CHANNELS)?;
        let resolve = |(index, value): (usize, &ChannelValue)| {
            let renamed = || self.channel(self.history.layouts(&self.channels).new_name(&value.channel)?);
            let channel = self.channel(&value.channel).or_else(renamed).ok_or_else(|| {
                let names =
                    self.channels.iter().map(|channel| channel.name.as_str()).collect::<Vec<_>>().join(", ");
                let cause = format!("{} has no channel {:?}; it has {names}", self.name, value.channel);
                Invalid::field(format!("values[{index}].channel"), json::excerpt(&cause))
            })?;
            Ok((channel.offset, value.value))
        };
        values.iter().enumerate().map(resolve).collect()
    }

    /// Has patterns stay with their channels. One that an upsert has changed is in its own terms, or has former names.
    fn follow_channels(&mut self, stored: &Self) {
        let now = self.history.layouts(&self.channels);
        let changes = now.changes_since(&stored.history.layouts(&stored.channels));
        for Pattern { id, values, .. } in &mut self.patterns {
            let is_kept = stored.patterns.iter().any(|old| old.id == *id && old.values == *values);
            for ChannelValue { channel, .. } in values {
                if is_kept {
                    changes.rename(channel);
                }
                if let Some(new) = now.new_name(channel) {
                    *channel = new.into();
                }
            }
        }
    }

    fn check_channels(&self) -> Result<(), Invalid> {
        Invalid::check_range("the number of channels", self.channels.len(), 1..=limits::FIXTURE_CHANNELS)?;
        let (mut names, mut offsets) = (BTreeSet::new(), BTreeSet::new());
        for (index, channel) in self.channels.iter().enumerate() {
            let field = |key: &str| format!("channels[{index}].{key}");
            Invalid::check_name(field("name"), &channel.name)?;
            if !names.insert(Id::key_of(&channel.name)) {
                return Err(Invalid::field(
                    field("name"),
                    format!("two channels are named {:?}", channel.name),
                ));
            }
            if !offsets.insert(channel.offset) {
                return Err(Invalid::field(
                    field("offset"),
                    format!("two channels have offset {}", channel.offset),
                ));
            }
            Invalid::check_range(
                field("safe"),
                channel.safe.get().and_then(Safe::value).unwrap_or(0),
                0..=255,
            )?;
            if usize::from(channel.offset) >= self.channel_offset.room() {
                let cause = format!(
                    "from channel_offset {} it is past slot 512, where a universe ends",
                    self.channel_offset
                );
                return Err(Invalid::field(field("offset"), cause));
            }
        }
        Ok(())
    }

    fn check_patterns(&self) -> Result<(), Invalid> {
        Invalid::check_count("patterns", self.patterns.len(), limits::PATTERNS)?;
        let mut ids = BTreeSet::new();
        for (index, pattern) in self.patterns.iter().enumerate() {
            Invalid::check_name(format_args!("patterns[{index}].name"), &pattern.name)?;
            if !ids.insert(&pattern.id) {
                return Err(Invalid::field(
                    format!("patterns[{index}].id"),
                    format!("two patterns have the id {}", pattern.id),
                ));
            }
            self.resolve(&pattern.values)
                .map_err(|cause| Invalid::new(format!("patterns[{index}].{cause}")))?;
        }
        Invalid::check_count("bindings", self.bindings.len(), limits::BINDINGS)?;
        for (index, binding) in self.bindings.iter().enumerate() {
            Invalid::check_name(format_args!("bindings[{index}].creature_id"), &binding.creature_id)?;
            if self.pattern(&binding.pattern_id).is_none() {
                let cause = format!("there is no pattern {:?}", json::excerpt(&binding.pattern_id));
                return Err(Invalid::field(format!("bindings[{index}].pattern_id"), cause));
            }
        }
        Ok(())
    }
}

named!(Fixture);

impl Document for Fixture {
    type Derived = Arc<Figure>;

    const LIMIT: usize = limits::FIGURES;
    const MARKS: &[&str] = &["channels", "patterns", "assigned_universe"];
    const SHARED_MARKS: &[&str] = &["channel_offset"];
    const OWN_KEYS: &[(&str, &[&str])] = &[
        ("", &["assigned_universe"]),
        ("channels", &["safe", "step", "signal", "on"]),
        ("bindings", &["while_performing"]),
    ];

    fn decode(json: &[u8]) -> Result<Self, Invalid> {
        let mut object = json::parse_document(json)?;
        object.shift_remove(joint_history::ROW_KEY);
        let mut fixture: Self = json::from_object(object)?;
        fixture.history = JointHistory::of_upsert(&mut fixture.channels, fixture.filed_history.as_deref());
        fixture.filed_history = fixture.history.filed();
        Ok(fixture)
    }

    fn recall(&mut self, earlier: &Self) {
        self.history = earlier.history.recalled(&earlier.channels);
        self.filed_history = self.history.filed();
    }

    fn to_row(&self) -> serde_json::Result<String> {
        joint_history::row_of(self, &self.history)
    }

    fn inherit(&mut self, stored: &Self) {
        self.id = stored.id.clone();
        self.assigned_universe.inherit(&stored.assigned_universe);
        if self.bindings.len() <= limits::BINDINGS {
            Binding::inherit_all(&mut self.bindings, &stored.bindings);
        }
        let is_a_version = self.history.has_keys();
        self.history.inherit(&mut self.channels, &stored.history, &stored.channels);
        self.filed_history = self.history.filed();
        if !is_a_version {
            self.follow_channels(stored);
        }
    }

    fn validate(&self) -> Result<(), Invalid> {
        Invalid::check_name("name", &self.name)?;
        Invalid::check_name("type", &self.kind)?;
        self.check_channels()?;
        self.history.validate(&self.channels)?;
        self.channels
            .iter()
            .filter_map(|channel| channel.signal.as_ref())
            .try_for_each(|name| Invalid::check_name("signal", name))?;
        self.check_patterns()
    }

    fn derive(&self) -> Result<Arc<Figure>, Invalid> {
        Ok(self.figure().into())
    }

    fn follow(&mut self, rename: &Rename) {
        self.bindings.iter_mut().for_each(|binding| rename.apply(Kind::Creature, &mut binding.creature_id));
        for channel in &mut self.channels {
            if let Patch::Set(signal) = &mut channel.signal {
                rename.apply_to_signal(signal);
            }
        }
    }

    fn references(&self) -> impl Iterator<Item = Reference<'_>> {
        let creatures =
            self.bindings.iter().map(|binding| Reference::Document(Kind::Creature, &binding.creature_id));
        creatures.chain(
            self.channels.iter().filter_map(|channel| Some(Reference::Signal(channel.signal.as_ref()?))),
        )
    }
}
