//! Decides whether this server may send its station's universes. It has no I/O and no clock.
//!
//! The wire has the last word: nobody starts while another is heard, and of two that hear each other the lower stops.
//! The database's lock settles what the wire cannot: who is first, and whether silence is only our own deafness.

use std::time::Duration;

use menagerie_formats::sacn::HIGHEST_PRIORITY;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

/// A standby takes over after this much silence.
const SILENCE: Duration = Duration::from_secs(1);

/// A server that was held up or unplugged listens this long before it goes on. A successor is heard well within that.
const LISTENING: Duration = Duration::from_millis(250);

/// The database has no say once it has not answered for this long.
const DATABASE_SILENCE: Duration = Duration::from_millis(1300);

/// The lock may still be a dead predecessor's, or our own old connection's, for this long.
const LONGEST_REFUSAL: Duration = Duration::from_secs(4);

/// A longer gap between two looks means that we have not been listening.
const LONGEST_GAP: Duration = Duration::from_millis(500);

/// Receivers have forgotten a source, and its priority, after this long.
const RECEIVERS_MEMORY: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Duty {
    Standby,
    /// The server was held up or lost its link, and listens for a successor before it sends again.
    Listening,
    Running,
}

/// The greater goes on sending.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Rank {
    pub priority: u8,
    pub cid: Uuid,
}

/// The database's last answer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Verdict {
    /// `None` if the lock was not asked for.
    pub is_ours: Option<bool>,
    pub at: Duration,
}

pub struct Election {
    pub duty: Duty,
    pub rank: Rank,
    /// Another station has something of ours, so the lock is needed even when the database is away.
    pub has_rivals: bool,
    least_priority: u8,
    /// The highest that another server of the station has lately been heard at, and when.
    predecessor: Option<(u8, Duration)>,
    quiet_since: Duration,
    looked_at: Duration,
    has_link: bool,
    refused_since: Option<Duration>,
}

impl Election {
    pub fn new(rank: Rank, now: Duration) -> Self {
        Self {
            duty: Duty::Standby,
            rank,
            has_rivals: false,
            least_priority: rank.priority,
            predecessor: None,
            quiet_since: now,
            looked_at: now,
            has_link: false,
            refused_since: None,
        }
    }

    /// Another server of this station is sending.
    pub fn hear(&mut self, rank: Rank, now: Duration) {
        let before = self.predecessor_at(now).unwrap_or(0);
        (self.predecessor, self.quiet_since) = (Some((rank.priority.max(before), now)), now);
        if self.duty != Duty::Running || rank > self.rank {
            self.duty = Duty::Standby;
        }
    }

    /// Our packets have stopped for long enough that a standby may have started.
    pub fn doubt(&mut self, now: Duration) {
        if self.duty == Duty::Running {
            (self.duty, self.quiet_since) = (Duty::Listening, now);
        }
    }

    /// The database names another as the last to have run the station.
    pub fn learn_of_successor(&mut self) {
        if self.duty == Duty::Listening {
            self.duty = Duty::Standby;
        }
    }

    pub fn wants_lock(&self, now: Duration) -> bool {
        self.has_link && (self.duty != Duty::Standby || now >= self.quiet_since + SILENCE)
    }

    /// Decides on the duty. A long gap between two calls counts as a stall.
    pub fn look(&mut self, now: Duration, has_link: bool, verdict: Verdict) {
        if !has_link {
            self.doubt(now);
        }
        let is_fresh = now < verdict.at + DATABASE_SILENCE;
        let may_be_refused = self.has_rivals && !is_fresh && self.duty != Duty::Running;
        if !has_link || may_be_refused || now > self.looked_at + LONGEST_GAP {
            (self.quiet_since, self.refused_since) = (now, None);
        }
        (self.looked_at, self.has_link) = (now, has_link);

        let is_refused = is_fresh && verdict.is_ours == Some(false);
        self.refused_since = self.refused_since.or(Some(now)).filter(|_| is_refused);
        let has_lock = is_fresh && verdict.is_ours == Some(true) && verdict.at >= self.quiet_since;
        let quiet = now.saturating_sub(self.quiet_since);
        let may_send_after =
            |needed| (has_lock && quiet >= needed) || (!is_fresh && quiet >= DATABASE_SILENCE);
        match self.duty {
            Duty::Standby if may_send_after(SILENCE) => {
                let above = self.predecessor_at(now).map_or(0, |priority| priority.saturating_add(1));
                self.rank.priority = above.clamp(self.least_priority, HIGHEST_PRIORITY);
                (self.duty, self.refused_since) = (Duty::Running, None);
            }
            Duty::Listening if may_send_after(LISTENING) => self.duty = Duty::Running,
            Duty::Listening | Duty::Running
                if self.refused_since.is_some_and(|since| now >= since + LONGEST_REFUSAL) =>
            {
                (self.duty, self.quiet_since) = (Duty::Standby, now);
            }
            _ => {}
        }
    }

    fn predecessor_at(&self, now: Duration) -> Option<u8> {
        self.predecessor
            .filter(|(_, heard_at)| now < *heard_at + RECEIVERS_MEMORY)
            .map(|(priority, _)| priority)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Copy, PartialEq)]
    enum Lock {
        Free,
        Taken,
        Unreachable,
    }

    struct Trial {
        election: Election,
        now: Duration,
        verdict: Verdict,
        has_link: bool,
    }

    fn rank(priority: u8, cid: u128) -> Rank {
        Rank { priority, cid: Uuid::from_u128(cid) }
    }

    impl Trial {
        fn new() -> Self {
            let now = Duration::from_secs(100);
            Self {
                election: Election::new(rank(100, 5), now),
                now,
                verdict: Verdict::default(),
                has_link: true,
            }
        }

        fn running() -> Self {
            let mut trial = Self::new();
            assert_eq!(trial.watch(Lock::Free, None), Some((Duty::Running, 1000)));
            trial
        }

        /// The first change of duty within a minute, and after how many milliseconds.
        fn watch(&mut self, lock: Lock, heard: Option<Rank>) -> Option<(Duty, u64)> {
            let before = self.election.duty;
            (1..600).find_map(|look| {
                self.now += Duration::from_millis(100);
                heard.into_iter().for_each(|rank| self.election.hear(rank, self.now));
                if lock != Lock::Unreachable {
                    let is_ours = self.election.wants_lock(self.now).then_some(lock == Lock::Free);
                    self.verdict = Verdict { is_ours, at: self.now };
                }
                self.election.look(self.now, self.has_link, self.verdict);
                (self.election.duty != before).then_some((self.election.duty, look * 100))
            })
        }
    }

    #[test]
    fn a_standby_waits_for_silence_and_then_sends_above_what_it_heard() {
        for (lock, milliseconds) in [(Lock::Free, 1000), (Lock::Unreachable, 1300)] {
            let mut trial = Trial::new();
            assert_eq!(trial.watch(lock, Some(rank(120, 1))), None);
            assert!(!trial.election.wants_lock(trial.now));
            assert_eq!(trial.watch(lock, None), Some((Duty::Running, milliseconds)));
            assert_eq!(trial.election.rank.priority, 121);
        }
    }

    #[test]
    fn silence_is_not_enough_while_another_has_the_lock_or_we_cannot_hear() {
        assert_eq!(Trial::new().watch(Lock::Taken, None), None);
        assert_eq!(Trial { has_link: false, ..Trial::new() }.watch(Lock::Unreachable, None), None);
        let mut contested = Trial::new();
        contested.election.has_rivals = true;
        assert_eq!(contested.watch(Lock::Unreachable, None), None);
        assert_eq!(contested.watch(Lock::Free, None), Some((Duty::Running, 1000)));
        let mut suspended = Trial::new();
        suspended.now += Duration::from_secs(5);
        assert_eq!(suspended.watch(Lock::Unreachable, None), Some((Duty::Running, 1400)));
    }

    #[test]
    fn a_running_server_yields_to_its_successor_and_never_to_a_lost_database() {
        assert_eq!(Trial::running().watch(Lock::Unreachable, Some(rank(99, 9))), None);
        assert_eq!(Trial::running().watch(Lock::Free, Some(rank(100, 4))), None);
        assert_eq!(Trial::running().watch(Lock::Free, Some(rank(100, 6))), Some((Duty::Standby, 100)));
        assert_eq!(Trial::running().watch(Lock::Unreachable, Some(rank(101, 1))), Some((Duty::Standby, 100)));
        assert_eq!(Trial::running().watch(Lock::Taken, None), Some((Duty::Standby, 4100)));
    }

    #[test]
    fn after_losing_its_link_it_gives_up_the_lock_and_listens_first() {
        for (heard, outcome) in [(None, (Duty::Running, 300)), (Some(rank(1, 1)), (Duty::Standby, 100))] {
            let mut trial = Trial { has_link: false, ..Trial::running() };
            assert_eq!(trial.watch(Lock::Free, None), Some((Duty::Listening, 100)));
            assert_eq!((trial.watch(Lock::Free, None), trial.election.wants_lock(trial.now)), (None, false));
            trial.has_link = true;
            assert_eq!((trial.watch(Lock::Free, heard), trial.election.rank.priority), (Some(outcome), 100));
        }
    }

    #[test]
    fn the_priority_never_passes_the_highest() {
        let mut trial = Trial::new();
        trial.watch(Lock::Free, Some(rank(200, 1)));
        trial.watch(Lock::Free, None);
        assert_eq!(trial.election.rank.priority, 200);
    }
}
