//! What has been heard of one universe lately.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::time::{Duration, Instant};

use menagerie_formats::sacn::Levels;
use menagerie_model::{SLOTS, Slots, Universe};
use uuid::Uuid;

use crate::output::sacn::Listener;

/// After this much silence, E1.31 counts a source as lost.
const SOURCE_TIMEOUT: Duration = Duration::from_millis(2500);

const MOST_SOURCES: usize = 16;

/// Arrivals kept for working out a rate.
const ARRIVALS: usize = 100;

pub struct Wire {
    pub universe: Universe,
    pub interface: String,
    listener: Listener,
    sources: BTreeMap<Uuid, Source>,
}

pub struct Source {
    pub name: String,
    pub priority: u8,
    pub slots: Slots,
    /// Packets that the sequence numbers show to be missing.
    pub lost: u64,
    sequence: Option<u8>,
    arrivals: VecDeque<Instant>,
}

impl Wire {
    pub fn open(universe: Universe, interface: Option<&str>) -> io::Result<Self> {
        let listener = Listener::open(universe, interface, Duration::from_millis(10))?;
        Ok(Self {
            universe,
            interface: interface.unwrap_or("loopback").into(),
            listener,
            sources: BTreeMap::new(),
        })
    }

    pub fn listen(&mut self, time: Duration) -> io::Result<()> {
        let started = Instant::now();
        while started.elapsed() < time {
            let Some(levels) = self.listener.receive()? else { continue };
            if levels.terminated {
                self.sources.remove(&levels.cid);
            } else if self.sources.len() < MOST_SOURCES || self.sources.contains_key(&levels.cid) {
                self.sources.entry(levels.cid).or_insert_with(Source::new).hear(&levels);
            }
        }
        self.sources
            .retain(|_, source| source.arrivals.back().is_some_and(|last| last.elapsed() < SOURCE_TIMEOUT));
        Ok(())
    }

    /// The highest priority first.
    pub fn sources(&self) -> Vec<&Source> {
        let mut sources: Vec<_> = self.sources.values().collect();
        sources.sort_by_key(|source| std::cmp::Reverse(source.priority));
        sources
    }
}

impl Source {
    fn new() -> Self {
        Self {
            name: String::new(),
            priority: 0,
            slots: [0; SLOTS],
            lost: 0,
            sequence: None,
            arrivals: VecDeque::new(),
        }
    }

    fn hear(&mut self, levels: &Levels) {
        match self.sequence.map_or(1, |last| levels.sequence.wrapping_sub(last).cast_signed()) {
            -19..=0 => return,
            step => self.lost += u64::try_from(i16::from(step) - 1).unwrap_or(0),
        }
        // Anyone on the network chooses this text, and it goes to a terminal.
        self.name = String::from_utf8_lossy(levels.name).replace(char::is_control, " ");
        (self.priority, self.sequence) = (levels.priority, Some(levels.sequence));
        self.slots[..levels.slots.len()].copy_from_slice(levels.slots);
        if self.arrivals.len() == ARRIVALS {
            self.arrivals.pop_front();
        }
        self.arrivals.push_back(Instant::now());
    }

    pub fn packets_a_second(&self) -> f64 {
        match (self.arrivals.front(), self.arrivals.back()) {
            (Some(first), Some(last)) if last > first => {
                (self.arrivals.len() - 1) as f64 / (*last - *first).as_secs_f64()
            }
            _ => 0.0,
        }
    }
}
