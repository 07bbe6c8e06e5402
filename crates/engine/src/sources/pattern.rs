//! A fixture's pattern, or its live values. A fixture runs one at a time.

use std::sync::Arc;

use menagerie_model::{Figure, FigureId, Id, PatternCue, SLOTS};

use super::table::AnySource;
use super::{Description, End, Layer, Progress, Scope, Source, SourceId, Sources, Targets, Tick};
use crate::rig::{PatternState, Rig, SlotSet};
use crate::{Engine, HeldBy, Refusal, StopCount, StopScope, TICK_MS};

pub struct PatternStop {
    pub fixture: FigureId,
    /// With this, any other pattern goes on.
    pub pattern: Option<Id>,
}

pub struct PatternSource {
    fixture: FigureId,
    cue: Arc<PatternCue>,
    is_live: bool,
    age_ms: u64,
    /// The age at which the fade out begins.
    release_ms: u64,
}

impl PatternState {
    fn note_stop(&mut self, figure: &Figure) {
        for joint in figure.joints.iter().filter(|joint| joint.safe.is_some()) {
            self.made_safe.insert(joint.slot);
        }
    }
}

impl Source for PatternSource {
    fn targets(&self) -> Targets<'_> {
        Targets::Fixture(&self.fixture)
    }

    fn offer(&mut self, Tick { id, elapsed, rig, .. }: &mut Tick) -> Progress {
        // A creature that is stopped or paused holds no effect on through its bindings.
        let bound_to = rig.fixture_mut(&self.fixture).and_then(|(_, pattern)| pattern.bound_to);
        let creature = bound_to.and_then(|key| rig.actor(key));
        let (is_stopped, is_paused) = creature.map_or((false, false), |it| (it.is_stopped(), it.is_paused()));
        let Some((actor, pattern)) = rig.fixture_mut(&self.fixture) else { return Progress::Ended };
        if actor.is_frozen() || is_stopped {
            pattern.note_stop(&actor.figure);
        }
        // The first tick counts as one however late it is, so that a short flash is not lost.
        self.age_ms += if self.age_ms == 0 { TICK_MS } else { *elapsed * TICK_MS };
        let share =
            |part: u64, whole: u32| if part >= whole.into() { 1.0 } else { part as f64 / f64::from(whole) };
        let faded_in = share(self.age_ms.min(self.release_ms), self.cue.fade_in_ms);
        let is_released = self.age_ms > self.release_ms;
        let faded_out =
            if is_released { share(self.age_ms - self.release_ms, self.cue.fade_out_ms) } else { 0.0 };
        let mut frame = [0; SLOTS];
        for joint in actor.figure.joints.iter() {
            joint.write(joint.rest.unwrap_or(0), &mut frame);
        }
        if faded_out == 1.0 {
            actor.leave(*id, |joint| joint.read(&frame));
            if actor.is_frozen() {
                actor.switch_off(|_| true);
            }
            return Progress::Ended;
        }
        for (slot, value) in self.cue.values_on(&actor.figure).filter(|(slot, _)| usize::from(*slot) < SLOTS)
        {
            frame[usize::from(slot)] = value;
        }
        actor.offer_pausable(*id, SLOTS, is_paused, |joint| {
            let [from, to, rest] =
                [joint.read(&pattern.start_frame)?, joint.read(&frame)?, joint.rest?].map(f64::from);
            let value = match (joint.step, is_released) {
                (true, true) => rest,
                (true, false) => to,
                (false, _) => rest + (from + (to - from) * faded_in - rest) * (1.0 - faded_out),
            };
            (!pattern.made_safe.contains(joint.slot)).then_some(value)
        });
        Progress::Running
    }

    fn end(&mut self, _: SourceId, why: End, rig: &mut Rig) -> Progress {
        match why {
            End::Cancelled => {
                self.release_ms = self.release_ms.min(self.age_ms.max(TICK_MS));
                Progress::Running
            }
            // A work light waits out a stop, and its time runs on.
            End::Stop => {
                Progress::running_if(rig.fixture_mut(&self.fixture).is_some_and(|(actor, pattern)| {
                    pattern.note_stop(&actor.figure);
                    actor.figure.joints.iter().any(|joint| joint.safe.is_none())
                }))
            }
            End::Closing | End::Terminated | End::RobotLost(_) | End::Replaced => Progress::Ended,
        }
    }

    fn describe(&self) -> Description {
        let held_by = if self.is_live { HeldBy::Stream } else { HeldBy::Pattern };
        Description { held_by, is_mid_scene: false, has_run_out: false }
    }
}

impl Sources {
    /// The pattern or the live values that a fixture is running.
    pub fn pattern_on(&self, fixture: &FigureId, rig: &mut Rig) -> Option<SourceId> {
        rig.fixture_mut(fixture)?.1.source.filter(|id| self.describe(*id).is_some())
    }

    /// Takes the place of the fixture's pattern. Gives `None` if live values are in the way.
    pub fn start_pattern(
        &mut self,
        fixture: &FigureId,
        cue: Arc<PatternCue>,
        stop_after_ms: Option<u32>,
        layer: Layer,
        rig: &mut Rig,
    ) -> Option<SourceId> {
        if let Some(old) = self.pattern_on(fixture, rig) {
            if old.is_on(Layer::Stream) {
                return None;
            }
            self.end(Scope::Source(old), End::Replaced, rig);
        }
        let id = rig.new_source_id(layer);
        let (actor, pattern) = rig.fixture_mut(fixture)?;
        (pattern.source, pattern.made_safe, pattern.bound_to) = (Some(id), SlotSet::NONE, None);
        pattern.start_frame.copy_from_slice(actor.read(&mut [0; SLOTS]));
        let held_until = (cue.hold_ms > 0).then(|| u64::from(cue.fade_in_ms) + u64::from(cue.hold_ms));
        let release_ms = held_until.into_iter().chain(stop_after_ms.map(u64::from)).min();
        let source = PatternSource {
            fixture: fixture.clone(),
            cue,
            is_live: layer == Layer::Stream,
            age_ms: 0,
            release_ms: release_ms.unwrap_or(u64::MAX).max(TICK_MS),
        };
        Some(self.insert(id, AnySource::Pattern(source)))
    }

    /// Starts a pattern that has been asked for, which brings the fixture's universe back if it was terminated.
    pub fn show_pattern(
        &mut self,
        fixture: &FigureId,
        cue: &PatternCue,
        stop_after_ms: Option<u32>,
        rig: &mut Rig,
    ) -> Result<Option<SourceId>, Refusal> {
        enter(fixture, rig)?;
        Ok(self.start_pattern(fixture, Arc::new(cue.clone()), stop_after_ms, Layer::Foreground, rig))
    }

    /// Fades a pattern out, and voids its starts that are still being prepared. Live values stay.
    pub fn stop_pattern(
        &mut self,
        PatternStop { fixture, pattern }: &PatternStop,
        count: StopCount,
        rig: &mut Rig,
    ) {
        rig.stops.record(StopScope::Pattern(fixture.clone(), pattern.clone()), count);
        let is_named =
            |running: &PatternSource| !running.is_live && (pattern.is_none() || *pattern == running.cue.id);
        if let Some(id) = self.pattern_on(fixture, rig).filter(|id| self.get(*id).is_some_and(is_named)) {
            self.end(Scope::Source(id), End::Cancelled, rig);
        }
    }
}

impl Rig {
    /// Refuses a start that a later stop of the pattern would have ended.
    pub fn check_pattern_start(
        &self,
        fixture: &FigureId,
        cue: &PatternCue,
        asked_at: StopCount,
    ) -> Result<(), Refusal> {
        self.stops.check(StopScope::Pattern(fixture.clone(), None), asked_at)?;
        self.stops.check(StopScope::Pattern(fixture.clone(), cue.id.clone()), asked_at)
    }
}

fn enter(fixture: &FigureId, rig: &mut Rig) -> Result<(), Refusal> {
    rig.latch().check([fixture])?;
    let home = rig.figure(fixture).filter(|figure| !figure.roams()).and_then(|figure| figure.home);
    rig.enter(fixture, home.ok_or_else(|| Refusal::NoSuchFigure(fixture.clone()))?).map(drop)
}

impl Engine {
    /// Runs a pattern on a fixture. Gives false if live values are in its way.
    pub fn show_pattern(
        &mut self,
        fixture: &FigureId,
        cue: &PatternCue,
        stop_after_ms: Option<u32>,
        asked_at: StopCount,
    ) -> Result<bool, Refusal> {
        self.rig.check_start(Targets::Fixture(fixture), asked_at)?;
        self.rig.check_pattern_start(fixture, cue, asked_at)?;
        Ok(self.sources.show_pattern(fixture, cue, stop_after_ms, &mut self.rig)?.is_some())
    }

    pub fn stop_pattern(&mut self, stop: &PatternStop, count: StopCount) {
        self.sources.stop_pattern(stop, count, &mut self.rig);
    }

    /// Takes the place of any pattern. Values add to those before, and all drop to their rest after the timeout.
    pub fn set_live(
        &mut self,
        fixture: &FigureId,
        values: &[(u16, u8)],
        timeout_ms: u32,
        asked_at: StopCount,
    ) -> Result<(), Refusal> {
        self.rig.check_start(Targets::Fixture(fixture), asked_at)?;
        let Self { sources, rig, .. } = self;
        enter(fixture, rig)?;
        let running = sources.pattern_on(fixture, rig).filter(|id| id.is_on(Layer::Stream));
        let id = running.or_else(|| sources.start_pattern(fixture, Arc::default(), None, Layer::Stream, rig));
        let made_safe =
            rig.fixture_mut(fixture).map_or(SlotSet::NONE, |(_, it)| std::mem::take(&mut it.made_safe));
        if let Some(live) = id.and_then(|id| sources.get_mut::<PatternSource>(id))
            && let Some(figure) = rig.figure(fixture)
        {
            let mut all: Vec<_> = live.cue.values_on(figure).collect();
            all.retain(|(old, _)| !made_safe.contains(*old) && values.iter().all(|(new, _)| new != old));
            all.extend(values);
            let layout = figure.layouts.present.clone();
            *Arc::make_mut(&mut live.cue) = PatternCue { values: all, layout, ..PatternCue::default() };
            (live.age_ms, live.release_ms) = (0, u64::from(timeout_ms).max(TICK_MS));
        }
        Ok(())
    }

    /// Fades out a fixture's pattern, or drops its live values or whatever it has been left at.
    pub fn release_pattern(&mut self, fixture: &FigureId) {
        let Self { sources, rig, .. } = self;
        let is_left =
            rig.fixture_mut(fixture).is_some_and(|(actor, _)| actor.holder().is_none() && !actor.is_frozen());
        if let Some(running) = sources.pattern_on(fixture, rig) {
            self.cancel(running);
        } else if is_left {
            sources.start_pattern(fixture, Arc::default(), Some(0), Layer::Foreground, rig);
        }
    }
}
