//! Keeps a clip and its arms together. An arm can neither jump nor change speed at once, so the clip's time yields.

use super::arm::Course;
use super::arms::Arms;
use super::cue::{ArmPart, Cue};
use super::holder::Holder;
use super::playhead::{Playhead, stride};

pub struct Escort<'a> {
    pub holder: Holder,
    pub cue: &'a Cue,
    pub arms: &'a mut Arms,
}

impl Escort<'_> {
    /// How far the playhead may move in this tick. `None` while it waits for an arm to get there.
    ///
    /// An arm that a higher source holds is left to it, and is waited for when it comes back.
    pub fn pace(&mut self, playhead: &Playhead) -> Option<i64> {
        let (holder, cue) = (self.holder, self.cue);
        let mut is_missing = |part: &ArmPart| {
            self.arms.claim(&part.mechanism.id, holder).is_some_and(|arm| !arm.is_with(holder))
        };
        let must_wait = cue.arms.iter().fold(false, |any, part| is_missing(part) | any);
        let mut pace = if must_wait || playhead.paused { 0 } else { stride(playhead.speed) };
        for part in cue.arms.iter().filter(|_| playhead.is_under_way()) {
            if let Some(arm) = self.arms.claim(&part.mechanism.id, holder).filter(|arm| arm.is_with(holder)) {
                pace = arm.pace(&course(cue, part, playhead), pace);
            }
        }
        if !must_wait || pace > 0 {
            return Some(pace);
        }
        let mut are_there = true;
        for part in &cue.arms {
            if let Some(arm) = self.arms.claim(&part.mechanism.id, holder).filter(|arm| !arm.is_with(holder))
            {
                are_there &= !playhead.paused && arm.reach(&course(cue, part, playhead).pose());
            }
        }
        are_there.then_some(0)
    }

    /// Sends the arms that are with it to where the playhead now is.
    pub fn lead(&mut self, playhead: &Playhead) {
        for part in &self.cue.arms {
            if let Some(arm) =
                self.arms.claim(&part.mechanism.id, self.holder).filter(|arm| arm.is_with(self.holder))
            {
                arm.follow(course(self.cue, part, playhead));
            }
        }
    }

    /// For when the playhead jumps.
    pub fn part(&mut self) {
        for part in &self.cue.arms {
            self.arms.get_mut(&part.mechanism.id).into_iter().for_each(|arm| arm.part_from(self.holder));
        }
    }
}

fn course(cue: &Cue, part: &ArmPart, playhead: &Playhead) -> Course {
    Course {
        trajectory: part.trajectory.clone(),
        lap_ns: playhead.lap_ns(&cue.animation),
        time_ns: playhead.shown_ns(),
        stride_ns: playhead.last_stride(),
    }
}
