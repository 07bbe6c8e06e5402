//! The turns of a `play_one_of`.

use fastrand::Rng;
use menagerie_model::Id;
use serde::{Deserialize, Serialize};

/// Animations that each have a turn before any has another, and none two in a row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rotation {
    animations: Vec<Id>,
    /// Those that have had their turn in this round, the latest last.
    played: Vec<Id>,
}

impl Rotation {
    /// No animation may be listed twice.
    pub fn new(animations: Vec<Id>) -> Self {
        Self { animations, played: Vec::new() }
    }

    pub fn has_the_animations_of(&self, other: &Self) -> bool {
        self.animations.len() == other.animations.len()
            && self.animations.iter().all(|it| other.animations.contains(it))
    }

    /// Goes on from the last of `earlier` that has the same animations. An edited list has none, and goes on from the
    /// last that has played any of them.
    pub fn go_on_from(&mut self, earlier: &[Self]) {
        let shares = |other: &&Self| other.played.iter().any(|it| self.animations.contains(it));
        let same = earlier.iter().rfind(|other| self.has_the_animations_of(other));
        let played =
            same.or_else(|| earlier.iter().rfind(shares)).into_iter().flat_map(|other| &other.played);
        self.played = played.filter(|it| self.animations.contains(it)).cloned().collect();
    }

    pub fn note_turn(&mut self, animation: &Id) {
        if self.played.len() >= self.animations.len() || self.played.contains(animation) {
            self.played.clear();
        }
        self.played.push(animation.clone());
    }

    /// Says whether it is this animation's turn. It is asked for each in their order, and draws at the first.
    pub(super) fn picks(&mut self, animation: &Id, dice: &mut Rng) -> bool {
        if self.animations.first() == Some(animation) {
            let is_round_over = self.played.len() >= self.animations.len();
            let barred = &self.played[if is_round_over { self.played.len() - 1 } else { 0 }..];
            let mut free = self.animations.iter().filter(|it| !barred.contains(it));
            // As a u64, so that a seed gives the same show on 32-bit machines.
            let drawn = dice.u64(..free.clone().count().max(1) as u64);
            let next = free.nth(drawn as usize).unwrap_or(animation).clone();
            self.note_turn(&next);
        }
        self.played.last() == Some(animation)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn rotation(names: &str) -> Rotation {
        Rotation::new(names.split(' ').map(Id::derived_from).collect())
    }

    fn turn(rotation: &mut Rotation, dice: &mut Rng) -> Id {
        let mut picked = rotation.animations.clone();
        picked.retain(|animation| rotation.picks(animation, dice));
        assert_eq!(picked.len(), 1);
        picked.remove(0)
    }

    #[test]
    fn each_plays_before_any_comes_again_and_none_twice_in_a_row() {
        for (seed, names) in (0..30).zip(["a", "a b", "a b c", "a b c d e"].into_iter().cycle()) {
            let (mut rotation, mut dice) = (rotation(names), Rng::with_seed(seed));
            let count = rotation.animations.len();
            let turns: Vec<_> = (0..20 * count).map(|_| turn(&mut rotation, &mut dice)).collect();
            assert!(turns.chunks(count).all(|round| BTreeSet::from_iter(round).len() == count));
            assert!(count == 1 || turns.windows(2).all(|pair| pair[0] != pair[1]));
            assert!(count < 3 || BTreeSet::from_iter(turns.chunks(count)).len() > 1);
        }
    }

    #[test]
    fn an_edited_list_goes_on_with_its_round() {
        for seed in 0..30 {
            let (mut earlier, mut edited) = (rotation("a b c"), rotation("d b a"));
            ["b", "c", "a"].map(Id::derived_from).iter().for_each(|it| earlier.note_turn(it));
            edited.go_on_from(&[earlier, rotation("x y")]);
            assert_eq!(turn(&mut edited, &mut Rng::with_seed(seed)), Id::derived_from("d"));
        }
    }
}
