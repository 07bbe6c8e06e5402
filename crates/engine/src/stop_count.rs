//! A stop beats everything that was asked for before it, even what is still being loaded or planned.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use menagerie_model::{FigureId, Id, Universe, limits};

use crate::rig::Rig;
use crate::sources::Targets;
use crate::{Engine, Refusal};

/// How many stops of any kind had been asked for at some moment. Every start and every reset carries one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct StopCount(pub(crate) u64);

/// The engine shares its counter with its caller, since both make stops: a robot can stop by itself.
#[derive(Clone, Default)]
pub struct StopCounter(Arc<AtomicU64>);

impl StopCounter {
    pub fn now(&self) -> StopCount {
        StopCount(self.0.load(SeqCst))
    }

    /// Counts a stop that is being asked for, and gives its count.
    pub fn raise(&self) -> StopCount {
        StopCount(self.0.fetch_add(1, SeqCst) + 1)
    }
}

/// What a stop was of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StopScope {
    Show,
    Figure(FigureId),
    Queue(FigureId),
    Sequence(Id),
    /// `None` stands for any playlist, or any universe.
    Playlist(Option<Id>, Option<Universe>),
    Player,
    /// The key of a file's name, or `None` for all.
    Sounds(Option<String>),
    /// One of a fixture's patterns, or `None` for any.
    Pattern(FigureId, Option<Id>),
    /// A termination.
    Universe(Universe),
    Closing,
}

/// The count of each scope's last stop.
#[derive(Default)]
pub struct StopLog {
    pub counter: StopCounter,
    last: BTreeMap<StopScope, StopCount>,
}

impl StopLog {
    pub fn record(&mut self, scope: StopScope, count: StopCount) {
        // Deleted documents stay in the log. One stop of everything stands for them all, and voids no less.
        if self.last.len() > 2 * limits::FIGURES {
            self.last = BTreeMap::from([(StopScope::Show, self.counter.now())]);
        }
        let last = self.last.entry(scope).or_default();
        *last = count.max(*last);
    }

    /// Records a stop that the engine makes by itself.
    pub fn record_now(&mut self, scope: StopScope) {
        self.record(scope, self.counter.raise());
    }

    pub fn last(&self, scope: &StopScope) -> StopCount {
        self.last.get(scope).copied().unwrap_or_default()
    }

    pub fn check(&self, scope: StopScope, asked_at: StopCount) -> Result<(), Refusal> {
        if self.last(&scope) > asked_at { Err(Refusal::Overtaken(scope)) } else { Ok(()) }
    }

    /// Refuses a reset that would undo a later stop.
    pub fn check_reset(&self, figure: Option<&FigureId>, asked_at: StopCount) -> Result<(), Refusal> {
        let is_undone = |scope: &&StopScope| match scope {
            StopScope::Show => true,
            StopScope::Figure(stopped) => figure.is_none_or(|figure| figure == stopped),
            // The other stops do not latch.
            _ => false,
        };
        self.last.keys().filter(is_undone).try_for_each(|scope| self.check(scope.clone(), asked_at))
    }
}

impl Rig {
    /// Refuses a start that a later stop, closing or termination would have ended, had it been running.
    pub fn check_start(&self, targets: Targets, asked_at: StopCount) -> Result<(), Refusal> {
        let check = |scope| self.stops.check(scope, asked_at);
        let check_place = |figure: &FigureId, universe: Option<Universe>| {
            check(StopScope::Figure(figure.clone()))?;
            universe.or_else(|| self.home_of(figure)).map_or(Ok(()), |it| check(StopScope::Universe(it)))
        };
        check(StopScope::Show)?;
        check(StopScope::Closing)?;
        targets.robots().try_for_each(|robot| check(StopScope::Figure(robot.id.clone())))?;
        if targets.are_all(|figure, universe| check_place(figure, universe).is_err()) {
            targets.figures().try_for_each(|(figure, universe)| check_place(figure, universe))?;
        }
        Ok(())
    }
}

impl Engine {
    pub fn stop_counter(&self) -> &StopCounter {
        &self.rig.stops.counter
    }
}
