//! Chooses the clips of a playlist or an idle. It chooses one ahead, so that the next sound can be on time.

use std::sync::Arc;

use fastrand::Rng;
use menagerie_model::{Id, Mode};

use crate::{ClipItem, ClipList, Cue, SessionId, draw_by_weight};

pub struct ClipPicker {
    pub list: Arc<ClipList>,
    dice: Rng,
    upcoming: Option<usize>,
    /// The place and the animation of the clip that began last.
    last: Option<(usize, Id)>,
    /// Which clips have had their turn in a shuffle.
    played: Vec<bool>,
}

impl ClipPicker {
    pub fn new(list: Arc<ClipList>, seed: u64) -> Self {
        let mut picker = Self {
            list: list.clone(),
            dice: Rng::with_seed(seed),
            upcoming: None,
            last: None,
            played: Vec::new(),
        };
        picker.replace(list);
        picker
    }

    /// Goes on after the same clip in a changed list. Gives back the old one.
    pub fn replace(&mut self, list: Arc<ClipList>) -> Arc<ClipList> {
        self.played.resize(list.clips.len(), false);
        let old = std::mem::replace(&mut self.list, list);
        self.upcoming = self.choose();
        old
    }

    pub fn upcoming(&self) -> Option<&Arc<Cue>> {
        Some(&self.list.clips[self.upcoming?].cue)
    }

    /// Takes the upcoming clip, with a session for it.
    pub fn advance(&mut self) -> Option<(SessionId, Arc<Cue>)> {
        let index = self.upcoming?;
        let ClipItem { cue, place, .. } = &self.list.clips[index];
        let cue = cue.clone();
        (self.last, self.played[index]) = (Some((*place, cue.animation.id.clone())), true);
        self.upcoming = self.choose();
        Some((uuid::Builder::from_random_bytes(self.dice.u128(..).to_be_bytes()).into_uuid(), cue))
    }

    fn choose(&mut self) -> Option<usize> {
        let clips = &self.list.clips;
        clips.first()?;
        match self.list.mode {
            Mode::Weighted => draw_by_weight(&mut self.dice, clips.iter().map(|clip| clip.weight)),
            Mode::Ordered => {
                let is_later =
                    |clip: &ClipItem| self.last.as_ref().is_none_or(|(place, _)| clip.place > *place);
                clips.iter().position(is_later).or(Some(0))
            }
            Mode::Shuffle => self.draw().or_else(|| {
                self.played.fill(false);
                self.draw().or(Some(0))
            }),
        }
    }

    /// Any clip that has not had its turn and is not the animation that played last.
    fn draw(&mut self) -> Option<usize> {
        let is_repeat = |index: &usize| {
            self.last.as_ref().is_some_and(|(_, id)| *id == self.list.clips[*index].cue.animation.id)
        };
        let mut candidates = (0..self.played.len()).filter(|index| !self.played[*index] && !is_repeat(index));
        // As a u64, so that a seed gives the same show on 32-bit machines.
        let count = std::num::NonZeroU64::new(candidates.clone().count() as u64)?;
        candidates.nth(self.dice.u64(..count.get()) as usize)
    }
}
