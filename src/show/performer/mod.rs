//! The one place that performs an action, whichever input has asked for it.

mod commands;
mod input_levels;
mod input_queue;
mod lists;

use std::sync::Arc;

use derive_new::new;
use menagerie_engine::SessionId;
use menagerie_model::json::excerpt;
use menagerie_model::{Action, Creature, Fixture, OverlayAction, PatternAction, PatternCue};

pub use commands::Started;
pub use input_levels::InputLevels;
pub use input_queue::InputQueue;
pub use lists::Owner;

use super::library::Entry;
use super::{
    Fault, Loader, Memory, Notifier, Playbacks, Playlists, Result, Robots, SharedLibrary, Signals, Sounds,
    Stations, Stops,
};
use crate::runtime::Runtime;

#[derive(new)]
pub struct Performer {
    library: Arc<SharedLibrary>,
    runtime: Arc<Runtime>,
    notifier: Arc<Notifier>,
    stations: Arc<Stations>,
    stops: Arc<Stops>,
    loader: Arc<Loader>,
    sounds: Arc<Sounds>,
    robots: Arc<Robots>,
    playbacks: Arc<Playbacks>,
    playlists: Arc<Playlists>,
    memory: Arc<Memory>,
    signals: Arc<Signals>,
    input_levels: Arc<InputLevels>,
}

/// What an input may want to say in its answer.
#[derive(Default)]
pub struct Outcome {
    /// The playback that a play has started.
    pub session: Option<SessionId>,
    /// What was skipped, although the action succeeded.
    pub warnings: Vec<String>,
}

impl Performer {
    /// Performs one action for a request. What it starts has no owner, and runs until it ends or is stopped.
    pub async fn perform(&self, action: Action) -> Result<Outcome> {
        action.validate()?;
        let mut outcome = Outcome::default();
        match &action {
            Action::Play(play) => outcome.session = Some(self.playbacks.play(play).await?),
            Action::Sound(sound) => {
                self.sounds.play(sound).await?;
                self.notifier.history.note_play(&sound.file, "request");
            }
            Action::StopSound(stop) => self.sounds.stop(stop).await?,
            Action::Pattern(pattern) => outcome.warnings.extend(self.run_pattern(pattern).await?),
            Action::Set(levels) => {
                for (name, level) in levels {
                    self.signals.set(name, *level).await?;
                }
            }
            Action::Overlay(overlay) => self.set_overlay(overlay).await?,
            Action::PlayOneOf(_)
            | Action::MotionFile(_)
            | Action::MoveJ(_)
            | Action::MoveL(_)
            | Action::MoveC(_)
            | Action::MoveS(_)
            | Action::MoveP(_)
            | Action::Ramp(_)
            | Action::PathOffset(_)
            | Action::Attach(_)
            | Action::Detach(_)
            | Action::Mover(_)
            | Action::StartPlaylist(_)
            | Action::StopPlaylist(_)
            | Action::StopPattern(_)
            | Action::StartSequence(_)
            | Action::StopSequence(_) => {
                let (owner, count) = (Owner::one_off("request"), self.count_list([&action]));
                outcome.warnings = self.perform_list(owner, vec![action], count, &mut None).await?;
            }
        }
        Ok(outcome)
    }

    /// Unlike `set`, this takes a signal that nothing in the library names any longer.
    pub(super) async fn lower_signal(&self, name: &str) -> Result<()> {
        let name = name.to_owned();
        Ok(self.runtime.permit()?.command(move |engine| engine.set_signal(&name, None, false)).await??)
    }

    async fn run_pattern(&self, action: &PatternAction) -> Result<Option<String>> {
        let fixture = self.library.find::<Fixture>(&action.fixture)?;
        let missing = || {
            let (name, pattern) = (&fixture.name, excerpt(&action.pattern));
            Fault::NotFound.because(format!("{name} has no one pattern with the id or name {pattern:?}"))
        };
        let cue = fixture.pattern_cue(fixture.pattern(&action.pattern).ok_or_else(missing)?)?;
        self.show_pattern(&fixture, cue, action.stop_after_ms).await
    }

    /// Gives a warning if the pattern did not run.
    pub(super) async fn show_pattern(
        &self,
        fixture: &Entry<Fixture>,
        cue: PatternCue,
        stop_after_ms: Option<u32>,
    ) -> Result<Option<String>> {
        self.stations.check_fixture(fixture)?;
        let (figure, asked_at, permit) =
            (fixture.derived.id.clone(), self.stops.count(), self.runtime.permit()?);
        let runs = permit
            .command(move |engine| engine.show_pattern(&figure, &cue, stop_after_ms, asked_at))
            .await??;
        Ok((!runs).then(|| "the pattern did not run, because the fixture has live values".into()))
    }

    async fn set_overlay(&self, action: &OverlayAction) -> Result<()> {
        let creature = self.library.find::<Creature>(&action.creature)?;
        if let Some(home) = creature.derived.home {
            self.stations.check_universe(home)?;
        }
        let (figure, cue) = (creature.derived.id.clone(), action.cue(&creature)?.map(Arc::new));
        Ok(self.runtime.permit()?.command(move |engine| engine.set_overlay(&figure, cue.as_ref())).await?)
    }
}
