//! Keeps the schedule's show running through one opening.
//!
//! Each of its actions is started, tried again and ended by itself. So a missing sound does not hold up the playlist,
//! and an edit leaves alone what it has not changed.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use jiff::Timestamp;
use menagerie_model::{
    Action, Actions, Id, Reference, Rename, Schedule, Sequence, StopPatternAction, StopPlaylistAction,
    StopSequenceAction, StopSoundAction,
};
use tokio::time::Instant;

use crate::show::library::Entry;
use crate::show::performer::{Owner, Started};
use crate::show::sequences::run_log::SequenceState;
use crate::show::{Fault, HistoryKind, Library, Result, Scheduler};

const RETRY: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Opening {
    /// The `finish_ms` of the last schedule that was open, if any was.
    finish_ms: Option<Option<u32>>,
    /// The last schedule that chose a show. That goes on under another that chooses none.
    chosen_by: Option<Id>,
    pieces: Vec<Piece>,
}

/// One of the opener's parts.
#[derive(Default)]
struct Piece {
    written: Actions,
    /// The same by id, which a rename does not change. It is `None` until all that it names has been found.
    by_id: Option<Actions>,
    /// Once it has been started, whatever ends it has had the last word, until a reset.
    has_begun: bool,
    started: Option<Started>,
    retry_at: Option<Instant>,
    /// Each is told once.
    trouble: String,
}

impl Opening {
    /// A show that had no hours is closed by a schedule that has just been stored, which is `newcomer`.
    pub fn time_to_finish(&self, newcomer: Option<&Schedule>) -> Duration {
        let finish_ms = self.finish_ms.unwrap_or(newcomer.and_then(|schedule| schedule.finish_ms));
        Duration::from_millis(finish_ms.unwrap_or(300_000).into())
    }

    /// Has every piece start anew, in the place of whatever is left of it.
    pub fn rewind(&mut self) {
        self.pieces.iter_mut().for_each(|piece| piece.has_begun = false);
    }

    pub async fn finish(self, parts: &Scheduler) {
        for piece in self.pieces {
            piece.lower_signals(parts).await;
        }
    }

    pub async fn keep(
        &mut self,
        chooser: Option<&Entry<Schedule>>,
        now: Timestamp,
        parts: &Scheduler,
    ) -> Result<()> {
        self.finish_ms = chooser.map(|schedule| schedule.finish_ms);
        if parts.runtime.stats().is_stopped() || parts.stations.is_off_duty() {
            return Ok(());
        }
        let [was_stopped, was_reset] =
            [&parts.day.was_stopped, &parts.day.was_reset].map(|flag| flag.swap(false, SeqCst));
        if was_stopped {
            self.rewind();
        }
        let Some((schedule, opener)) = chooser.and_then(|it| Some((it, it.start.as_ref()?))) else {
            if chooser.is_some_and(|schedule| self.chosen_by.as_ref() == Some(&schedule.id)) {
                self.revise(Vec::new(), parts).await?;
            } else if self.has_lost_its_schedule(parts) {
                // No closing will come to end its fog or its music. A playlist or a sequence goes on, as without hours.
                let is_a_show = |it: &Actions| it.iter().any(|action| action.control().is_some());
                let kept = self.pieces.iter().map(|piece| piece.written.clone()).filter(is_a_show).collect();
                self.revise(kept, parts).await?;
            }
            parts.restart.resume().await;
            return Ok(());
        };
        parts.restart.resume_only_sounds().await;
        self.chosen_by = Some(schedule.id.clone());
        self.revise(opener.parts(), parts).await?;

        // A restart, a reset or a takeover must not undo what an operator has switched since the opening.
        let has_switched = |span| parts.memory.has_opened_within(&span);
        let may_switch = !schedule.derived.spans(now, 1).filter(|span| span.contains(&now)).any(has_switched);
        for piece in &mut self.pieces {
            piece.follow_sequence(was_reset, parts);
            if !piece.has_begun && piece.retry_at.is_none_or(|time| time <= Instant::now()) {
                piece.begin(&schedule.name, may_switch, parts).await;
            }
        }
        let sets = |piece: &&Piece| piece.written.iter().any(|action| matches!(action, Action::Set(_)));
        let setters = Vec::from_iter(self.pieces.iter().filter(sets));
        if may_switch && !setters.is_empty() && setters.iter().all(|piece| piece.has_begun) {
            parts.memory.note_opening(now);
        }
        Ok(())
    }

    fn has_lost_its_schedule(&self, parts: &Scheduler) -> bool {
        let library = parts.library.read();
        self.chosen_by.as_ref().is_some_and(|id| library.schedules.get(id).is_none_or(|it| !it.is_enabled()))
    }

    /// Ends the pieces that are no longer wanted, and keeps the state of those that still are.
    async fn revise(&mut self, wanted: Vec<Actions>, parts: &Scheduler) -> Result<()> {
        let mut old = std::mem::take(&mut self.pieces);
        for written in wanted {
            let by_id = by_id(&written, &parts.library.read());
            let is_same = |piece: &Piece| {
                mean_the_same(&piece.written, &written)
                    || piece
                        .by_id
                        .as_ref()
                        .zip(by_id.as_ref())
                        .is_some_and(|(old, new)| mean_the_same(old, new))
            };
            let piece = old.iter().position(is_same).map(|place| old.remove(place)).unwrap_or_default();
            self.pieces.push(Piece { written, by_id: by_id.or(piece.by_id), ..piece });
        }
        while let Some(mut piece) = old.pop() {
            // What it started may have been deleted. Only a stop that could not be sent is tried again.
            if let Err(error) = piece.end(parts).await
                && error.fault == Fault::Busy
            {
                self.pieces.extend(old.into_iter().chain([piece]));
                return Err(error);
            }
        }
        Ok(())
    }
}

impl Piece {
    fn follow_sequence(&mut self, was_reset: bool, parts: &Scheduler) {
        let Some(Action::StartSequence(start)) = self.written.iter().next() else { return };
        let Ok(sequence) = parts.library.find::<Sequence>(&start.sequence) else { return };
        match parts.sequences.last_status(&sequence).state {
            SequenceState::Running => self.has_begun = true,
            // A failed run waits for a reset, since someone may have taken its arm.
            SequenceState::Failed if was_reset => self.has_begun = false,
            _ => {}
        }
    }

    /// The actions take the place of what the piece has started before.
    async fn perform(&mut self, name: &str, actions: Vec<Action>, parts: &Scheduler) -> Result<()> {
        let (owner, count) = (Owner::one_off(name), parts.performer.count_list(&actions));
        parts.performer.perform_list(owner, actions, count, &mut self.started).await.map(drop)
    }

    async fn begin(&mut self, schedule: &str, may_switch: bool, parts: &Scheduler) {
        let mut actions = Vec::from_iter(self.written.iter().cloned());
        if let [Action::Set(levels)] = &mut actions[..] {
            levels.retain(|signal, _| may_switch || parts.library.read().switch(signal).is_none());
        }
        let outcome = self.perform(schedule, actions, parts).await;
        // A stop that came while it was loading has ended it, as one a moment later would have.
        let failure = outcome.err().filter(|error| error.fault != Fault::Cancelled);
        self.has_begun = failure.is_none();
        let Some(error) = failure else { return };
        self.retry_at = Some(Instant::now() + RETRY);
        let is_news = std::mem::replace(&mut self.trouble, error.message.clone()) != error.message;
        // Where every station keeps the schedule, some of its actions are for the others.
        if is_news && error.fault != Fault::Elsewhere {
            let message = format!("the schedule's show cannot start, and will be tried again: {error}");
            parts.notifier.warn_of(HistoryKind::Problem, schedule, message);
        }
    }

    /// An effect must not stay on, and comes on again only by a rise. Switches keep their levels.
    async fn lower_signals(&self, parts: &Scheduler) {
        let Some(Action::Set(levels)) = self.written.iter().next() else { return };
        for signal in levels.keys().filter(|it| levels[*it]).cloned().collect::<Vec<_>>() {
            if parts.library.read().switch(&signal).is_some() {
                continue;
            }
            if let Err(error) = parts.performer.lower_signal(&signal).await {
                tracing::debug!("a signal of the opening stays high: {error}");
            }
        }
    }

    async fn end(&mut self, parts: &Scheduler) -> Result<()> {
        self.lower_signals(parts).await;
        let stops = match self.by_id.as_ref().unwrap_or(&self.written).iter().next() {
            Some(Action::StartPlaylist(start)) => {
                // Its clip may finish.
                self.started = None;
                let playlist = Some(start.playlist.clone());
                vec![Action::StopPlaylist(StopPlaylistAction {
                    playlist,
                    universe: None,
                    finish: Some(true),
                })]
            }
            Some(Action::StartSequence(start)) => Vec::from_iter(
                start
                    .sequences()
                    .map(|name| Action::StopSequence(StopSequenceAction { sequence: name.to_string() })),
            ),
            Some(Action::Sound(sound)) if sound.looping == Some(true) => {
                vec![Action::StopSound(StopSoundAction { file: Some(sound.file.clone()), fade_ms: None })]
            }
            Some(Action::Pattern(start)) => {
                let (fixture, pattern) = (start.fixture.clone(), Some(start.pattern.clone()));
                vec![Action::StopPattern(StopPatternAction { fixture, pattern })]
            }
            _ => Vec::new(),
        };
        self.perform("schedule", stops, parts).await
    }
}

/// A form may spell out an action's short form, so what has been parsed is compared, by its printed form.
fn mean_the_same(one: &Actions, other: &Actions) -> bool {
    one == other || format!("{:?}", one.checked()) == format!("{:?}", other.checked())
}

/// Gives `None` if a document that they name cannot be found.
fn by_id(actions: &Actions, library: &Library) -> Option<Actions> {
    let (mut rename, mut renamed) = (Rename::default(), actions.clone());
    for reference in actions.iter().flat_map(Action::references) {
        if let Reference::Document(kind, name) = reference {
            rename.add(reference, library.look_up(kind, name).ok()?.0.as_str());
        }
    }
    renamed.follow(&rename);
    Some(renamed)
}
