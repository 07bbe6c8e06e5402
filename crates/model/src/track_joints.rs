//! A track as it is stored, with the joints that it holds, and as the API has it, in its figure's present layout.

use std::borrow::Cow;

use super::{Figure, FrameLayout, Frames, Joint, Layouts, Patch, Place, SLOTS, Track};

/// Comes before a removed joint's name in a file, so that no joint is given its curve for being on its slot.
const REMOVED: &str = "removed:";

/// A track, and its animation's milliseconds per frame.
pub type Timed<'a> = (&'a Track, u32);

impl Track {
    fn layout_on<'a>(&'a self, figure: &'a Figure) -> &'a FrameLayout {
        self.layout.or(&figure.layouts.first)
    }

    /// The places of the joints that any of its frames has.
    fn held<'a>(&'a self, figure: &'a Figure) -> impl Iterator<Item = &'a Place> {
        let widest = self.frames.widest();
        self.layout_on(figure).places().iter().filter(move |place| place.end() <= widest)
    }

    /// Those of the present places that it holds.
    fn present_places(&self, figure: &Figure) -> Vec<Place> {
        self.held(figure).filter_map(|place| figure.layouts.present.find(place)).cloned().collect()
    }

    /// Its frames in the present layout, in which a joint that it lacks is at rest.
    pub fn present_frames(&self, figure: &Figure) -> Cow<'_, Frames> {
        let (refit, rest) = (figure.refit(&self.layout), figure.rest_frame());
        if !refit.is_needed() {
            return Cow::Borrowed(&self.frames);
        }
        let (mut frames, mut frame) = (Frames::with_room(self.frames.len(), rest.len()), rest.clone());
        for stored in self.frames.iter() {
            frame.copy_from_slice(&rest);
            refit.copy(stored, &mut frame);
            frames.push(&frame);
        }
        Cow::Owned(frames)
    }

    /// Makes a stored track one for the API. Without its figure, it keeps the bytes that it has.
    pub fn show(&mut self, figure: Option<&Figure>) {
        if let Some(Cow::Owned(frames)) = figure.map(|figure| self.present_frames(figure)) {
            self.frames = frames;
        }
        if let Some(Figure { layouts, .. }) = figure {
            let curves = self.curves_in(&layouts.present).into_iter();
            self.set_curves(curves.map(|(key, curve)| (layouts.name_for(&key).into(), curve)));
        }
        self.layout = FrameLayout::default();
    }

    /// Makes a track in the present layout one to store. It keeps what `stored` has that the API did not show.
    pub(super) fn settle(&mut self, period: u32, figure: Option<&Figure>, stored: Option<Timed>) {
        let Some(figure) = figure else {
            // Frames of the same width can only have been made from the stored ones.
            let kept = stored.filter(|(old, _)| old.frames.widest() == self.frames.widest());
            self.layout = kept.map(|(old, _)| old.layout.clone()).unwrap_or_default();
            return;
        };
        self.layout = figure.layouts.present.clone();
        let Some(stored @ (old, _)) = stored.filter(|(old, _)| figure.refit(&old.layout).is_needed()) else {
            return;
        };
        let keyed = self.keys.get().unwrap_or_default();
        if *old.present_frames(figure) == self.frames && old.curves_in(&self.layout) == keyed {
            (self.frames, self.layout) = (old.frames.clone(), old.layout_on(figure).clone());
            let shown = old.curves().filter(|(key, _)| figure.layouts.present.named(key).is_some());
            self.set_curves(shown.map(|(key, curve)| (key.clone(), curve.clone())));
            return;
        }
        let (rest, was_held) = (figure.rest_frame(), FrameLayout::new(old.present_places(figure)));
        let moves = |joint: Joint| {
            self.frames.iter().any(|frame| joint.read(frame).is_some_and(|it| Some(it) != joint.read(&rest)))
        };
        let held = self.held(figure).filter(|place| {
            was_held.find(place).is_some() || keyed.contains_key(&*place.key) || moves(place.joint())
        });
        let held = held.cloned().collect();
        self.keep_removed(period, figure, held, stored);
    }

    /// Has a track in the present layout hold these places, and after them the curves of `old`'s removed joints.
    pub(super) fn keep_removed(
        &mut self,
        period: u32,
        figure: &Figure,
        mut held: Vec<Place>,
        (old, old_period): Timed,
    ) {
        let (rest, present) = (figure.rest_frame(), &figure.layouts.present);
        let (mut removed, mut width) = (Vec::new(), rest.len());
        for place in old.held(figure).filter(|place| place.is_named() && present.find(place).is_none()) {
            let new = Place::new(&place.key, width as u16, place.wide);
            if new.end() <= SLOTS {
                width = new.end();
                removed.push((place.joint(), new.joint()));
                held.push(new);
            }
        }
        self.layout = FrameLayout::new(held);
        if removed.is_empty() {
            return;
        }
        // With as many frames as before, another period is another pace, which the removed curves take too.
        let old_period = if old.frames.len() == self.frames.len() { period } else { old_period.max(1) };
        let (mut frames, mut frame) = (Frames::with_room(self.frames.len(), width), vec![0; width]);
        frame[..rest.len()].copy_from_slice(&rest);
        for (index, given) in (0_u64..).zip(self.frames.iter()) {
            let given = figure.whole_joints(&given[..given.len().min(rest.len())]);
            frame[..given.len()].copy_from_slice(given);
            let before =
                old.frames.held_at((index * u64::from(period) / u64::from(old_period.max(1))) as usize);
            for (from, to) in &removed {
                if let Some(value) = from.read(before) {
                    to.write(value, &mut frame);
                }
            }
            frames.push(&frame);
        }
        self.frames = frames;
    }

    /// Makes a stored track one for a file: in the present layout, with its joints' present names, and with nothing lost.
    pub fn export(&mut self, figure: Option<&Figure>) {
        let Some(figure) = figure else { return };
        if figure.refit(&self.layout).is_needed() {
            let old = self.clone();
            self.show(Some(figure));
            self.keep_removed(1, figure, old.present_places(figure), (&old, 1));
            self.set_curves(old.curves_in(&self.layout));
        } else {
            self.layout = self.layout_on(figure).clone();
        }
        let layouts = &figure.layouts;
        self.rename_joints(|place| {
            let is_removed =
                place.is_named() && !layouts.present.is_unknown() && layouts.present.find(place).is_none();
            format!("{}{}", if is_removed { REMOVED } else { "" }, layouts.name_for(&place.key))
        });
    }

    /// The reverse of [`Self::export`]. The names may be from before a rename. If the figure has never heard of one, the
    /// joint on its slot continues it, as it would in an upsert.
    pub fn find_joints(&mut self, figure: Option<&Figure>) {
        let none = Layouts::default();
        let layouts = figure.map_or(&none, |figure| &figure.layouts);
        let key_for = |place: &Place| {
            let name = place.key.strip_prefix(REMOVED).filter(|_| !layouts.knows(&place.key));
            layouts.key_for(name.unwrap_or(&place.key)).to_owned()
        };
        let named =
            FrameLayout::new(self.layout.places().iter().map(|it| Place::new(&key_for(it), it.slot, false)));
        self.rename_joints(|place| {
            let is_stranger =
                place.is_named() && !place.key.starts_with(REMOVED) && !layouts.knows(&place.key);
            let is_heir = |it: &&Place| {
                is_stranger && it.is_named() && it.slot == place.slot && named.find(it).is_none()
            };
            layouts
                .present
                .at(place.slot)
                .filter(is_heir)
                .map_or_else(|| key_for(place), |heir| heir.key.to_string())
        });
    }

    fn rename_joints(&mut self, rename: impl Fn(&Place) -> String) {
        if !self.layout.is_unknown() {
            if let Patch::Set(curves) = &mut self.keys {
                // A joint that only the keys name is on no slot, and so continues no other.
                let new_name = |name: &str| {
                    rename(self.layout.named(name).unwrap_or(&Place::new(name, SLOTS as u16, false)))
                };
                *curves = std::mem::take(curves)
                    .into_iter()
                    .map(|(name, curve)| (new_name(&name), curve))
                    .collect();
            }
            let places = self.layout.places().iter();
            self.layout = FrameLayout::new(places.map(|it| Place::new(&rename(it), it.slot, it.wide)));
        }
    }

    /// Whether a stored track holds any joint but those that start on these slots.
    pub fn holds_others(&self, figure: &Figure, slots: &[u16]) -> bool {
        let present = &figure.layouts.present;
        let is_other = |place: &Place| present.find(place).is_none_or(|place| !slots.contains(&place.slot));
        match present.is_unknown() {
            true => (0..self.frames.widest() as u16).any(|slot| !slots.contains(&slot)),
            false => self.held(figure).any(|place| place.is_named() && is_other(place)),
        }
    }

    /// Replaces the joints on `slots` in a stored track by those of `new`, which is in the present layout.
    pub fn replace_joints(&mut self, period: u32, figure: &Figure, slots: &[u16], (new, new_period): Timed) {
        let (old, rest) = (self.clone(), figure.rest_frame());
        let kept = old.present_frames(figure);
        let kept_length = if old.holds_others(figure, slots) { kept.len() } else { 0 };
        let new_length =
            (new.frames.len() as u64 * u64::from(new_period)).div_ceil(period.max(1).into()) as usize;
        let blank = [&rest, new.frames.held_at(0).get(rest.len()..).unwrap_or_default()].concat();
        let mut frames = Frames::default();
        for index in 0..kept_length.max(new_length).min(super::limits::FRAMES) {
            let before = figure.whole_joints(kept.held_at(index));
            let mut frame = [before, blank.get(before.len()..).unwrap_or_default()].concat();
            let width = frame.len();
            for joint in figure.joints.iter().take_while(|joint| joint.end() <= width) {
                let is_new = slots.contains(&joint.slot);
                // What has run out holds its last pose, but must not hold a valve open.
                let safe = joint.safe.filter(|_| index >= if is_new { new_length } else { kept.len() });
                let sampled =
                    || is_new.then(|| sample(&new.frames, new_period, joint, index, period)).flatten();
                if let Some(value) = safe.or_else(sampled) {
                    joint.write(value, &mut frame);
                }
            }
            frames.push(&frame);
        }
        (self.frames, self.layout) = (frames, FrameLayout::default());
        if !figure.layouts.present.is_unknown() {
            let driven = slots.iter().filter_map(|slot| figure.layouts.present.at(*slot)).cloned();
            let held = old.present_places(figure).into_iter().chain(driven).collect();
            // The removed curves keep their times, whatever the new length.
            self.keep_removed(period, figure, held, (&old, period));
        }
        let mut curves = self.untouched(&self.layout, period, (&old, period));
        curves.extend(self.untouched(&self.layout, period, (new, new_period)));
        self.set_curves(curves);
    }
}

/// A joint's value in frame `index` of another period. A `step` joint is not blended, and loses no pulse.
fn sample(frames: &Frames, own_period: u32, joint: &Joint, index: usize, period: u32) -> Option<u16> {
    let (own_period, period) = (u64::from(own_period.max(1)), u64::from(period));
    let (ms, at) = (index as u64 * period, |frame: u64| joint.read(frames.held_at(frame as usize)));
    let (here, before) = (ms / own_period, ms.saturating_sub(period) / own_period);
    let value = at(here)?;
    if joint.step {
        let pulse = (before + 1..here).filter_map(at).find(|it| *it != value && Some(*it) != at(before));
        return pulse.or(Some(value));
    }
    let (from, to) = (f64::from(value), f64::from(at(here + 1)?));
    Some((from + (to - from) * (ms % own_period) as f64 / own_period as f64).round() as u16)
}
