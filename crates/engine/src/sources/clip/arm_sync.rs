//! Keeps a clip and its arms together. An arm can neither jump nor change speed at once, so the clip's time yields.

use super::playhead::Playhead;
use crate::arm::{Arms, Contact, TrajectoryCursor};
use crate::sources::SourceId;
use crate::{ArmPart, Cue, stride};

pub struct ArmSync<'a> {
    pub id: SourceId,
    pub cue: &'a Cue,
    pub arms: &'a mut Arms,
}

impl ArmSync<'_> {
    /// How far the playhead may move in this tick, or `None` while it waits for an arm to get there.
    ///
    /// An arm that a higher source holds is left to it, and is waited for when it comes back.
    pub fn pace(&mut self, playhead: &Playhead) -> Option<i64> {
        let must_wait = !self.gather(None);
        let mut pace = if must_wait || playhead.paused { 0 } else { stride(playhead.speed) };
        for part in self.cue.arms.iter().filter(|_| playhead.is_under_way()) {
            if let Some(arm) = self.arms.joined(&part.mechanism.id, self.id) {
                pace = arm.pace(&cursor(self.cue, part, playhead), pace);
            }
        }
        // The missing arms set out only when the others have come to rest, since the goal moves until then.
        (!must_wait || pace > 0 || self.gather(Some(playhead).filter(|it| !it.paused))).then_some(pace)
    }

    /// Claims the arms, and gives whether none is missing. With a playhead, the missing ones approach its pose.
    fn gather(&mut self, playhead: Option<&Playhead>) -> bool {
        let mut are_there = true;
        for part in &self.cue.arms {
            let goal = |_: &_| Some(cursor(self.cue, part, playhead?).pose());
            are_there &= !matches!(self.arms.join(&part.mechanism.id, self.id, goal), Contact::Approaching);
        }
        are_there
    }

    /// Sends the arms that are with the clip to where the playhead now is.
    pub fn lead(&mut self, playhead: &Playhead) {
        for part in &self.cue.arms {
            if let Some(arm) = self.arms.joined(&part.mechanism.id, self.id) {
                arm.follow(cursor(self.cue, part, playhead));
            }
        }
    }

    /// Has the arms approach afresh, because the playhead has jumped.
    pub fn part(&mut self) {
        for arm in self.arms.iter_mut() {
            arm.part_from(self.id);
        }
    }
}

fn cursor(cue: &Cue, part: &ArmPart, playhead: &Playhead) -> TrajectoryCursor {
    TrajectoryCursor {
        trajectory: part.trajectory.clone(),
        lap_ns: playhead.lap_ns(cue),
        time_ns: playhead.shown_ns(),
        stride_ns: playhead.last_stride(),
    }
}
