//! Every signal and sensor, by name.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use menagerie_model::{Id, limits};

use crate::{Event, Refusal};

/// Changes from outside that may wait for their tick. It is even, so that dropping a pulse keeps the level.
const MOST_PENDING: u8 = 16;

#[derive(Default)]
pub struct Signals {
    places: BTreeMap<String, usize>,
    all: Vec<Signal>,
    has_pending: bool,
}

struct Signal {
    name: Arc<str>,
    level: bool,
    /// Changes that have yet to happen. Each gets a tick of its own, so a short pulse is still seen.
    pending: u8,
    /// Until a signal is declared, its level is only the default.
    is_declared: bool,
    is_stuck: bool,
}

impl Signals {
    /// `initial` counts only the first time that one is given.
    pub fn place_of(&mut self, name: &str, initial: Option<bool>) -> Result<usize, Refusal> {
        let (key, count) = (Id::key_of(name), self.all.len());
        if !self.places.contains_key(&key) {
            Refusal::check_room("signals", count, limits::SIGNALS)?;
            self.all.push(Signal {
                name: name.into(),
                level: false,
                pending: 0,
                is_declared: false,
                is_stuck: false,
            });
        }
        let place = *self.places.entry(key).or_insert(count);
        if let Some(level) = initial.filter(|_| !self.all[place].is_declared) {
            (self.all[place].level, self.all[place].is_declared) = (level, true);
        }
        Ok(place)
    }

    pub fn level(&self, place: usize) -> bool {
        self.all[place].level
    }

    /// Whether a change from outside is waiting for its tick.
    pub fn is_changing(&self, place: usize) -> bool {
        self.all[place].pending > 0
    }

    pub fn levels(&self) -> Vec<(Arc<str>, bool)> {
        self.all.iter().map(|signal| (signal.name.clone(), signal.level)).collect()
    }

    /// Sets a level without an event, for the start of a scenario.
    pub fn preset(&mut self, place: usize, level: bool, is_stuck: bool) {
        (self.all[place].level, self.all[place].is_stuck) = (level, is_stuck);
    }

    pub fn write(&mut self, place: usize, level: bool, tick: u64, events: &mut VecDeque<Event>) {
        let signal = &mut self.all[place];
        if signal.level != level && !signal.is_stuck {
            // Changes that are waiting still end on the level that was asked for.
            (signal.level, signal.pending) = (level, signal.pending.saturating_sub(1));
            events.push_back(Event::Signal(signal.name.clone(), level, tick));
        }
    }

    /// Queues a change from outside.
    pub fn ask(&mut self, place: usize, level: bool) {
        let signal = &mut self.all[place];
        if !signal.is_stuck && signal.level ^ (signal.pending % 2 == 1) != level {
            signal.pending =
                if signal.pending < MOST_PENDING { signal.pending + 1 } else { MOST_PENDING - 1 };
            self.has_pending = true;
        }
    }

    pub fn take_pending(&mut self, tick: u64, events: &mut VecDeque<Event>) {
        for place in 0..if std::mem::take(&mut self.has_pending) { self.all.len() } else { 0 } {
            if self.all[place].pending > 0 {
                self.write(place, !self.all[place].level, tick, events);
                self.has_pending |= self.all[place].pending > 0;
            }
        }
    }
}
