//! What a compiled list of actions asks of the engine, and what that has started.

use std::sync::Arc;

use menagerie_engine::{
    ClipList, Engine, PatternStop, PlaylistStop, Refusal, Scenery, Script, SoundStop, StopCount,
};
use menagerie_model::{Id, Universe};

pub enum Command {
    StartScripts(Vec<Arc<Script>>, Arc<Scenery>),
    StopSequence(Id),
    StartPlaylist { universe: Universe, clips: Arc<ClipList>, seed: u64 },
    StopPlaylist(PlaylistStop),
    StopSound(SoundStop),
    StopPattern(PatternStop),
    End(Started),
}

/// What one list of actions has started.
#[derive(Clone, Default)]
pub struct Started {
    scripts: Vec<Arc<Script>>,
    playlists: Vec<(Universe, Id)>,
}

impl Command {
    /// Runs the commands up to the first that is refused.
    pub fn run_all(
        commands: &[Self],
        engine: &mut Engine,
        count: StopCount,
    ) -> (Started, Result<(), Refusal>) {
        let mut started = Started::default();
        let outcome = commands.iter().try_for_each(|command| command.run(engine, count, &mut started));
        (started, outcome)
    }

    fn run(&self, engine: &mut Engine, count: StopCount, started: &mut Started) -> Result<(), Refusal> {
        match self {
            Self::StartScripts(scripts, scenery) => {
                engine.start_sequences(scripts, scenery, None, count)?;
                started.scripts.extend_from_slice(scripts);
            }
            Self::StopSequence(sequence) => engine.stop_sequence(sequence, count),
            Self::StartPlaylist { universe, clips, seed } => {
                engine.start_playlist(*universe, clips, *seed, count)?;
                started.playlists.push((*universe, clips.id.clone()));
            }
            Self::StopPlaylist(stop) => engine.stop_playlists(stop, count),
            Self::StopSound(stop) => engine.stop_sounds(stop, count),
            Self::StopPattern(stop) => engine.stop_pattern(stop, count),
            Self::End(earlier) => {
                for script in earlier.running_scripts(engine) {
                    engine.stop_sequence(&script, count);
                }
                for universe in earlier.running_playlists(engine) {
                    engine.stop_playlist(universe, false);
                }
            }
        }
        Ok(())
    }
}

impl Started {
    pub fn is_over(&self, engine: &Engine) -> bool {
        self.running_scripts(engine).is_empty() && self.running_playlists(engine).is_empty()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.scripts.is_empty() && self.playlists.is_empty()
    }

    /// The universes of the playlists, in the order of their starts.
    pub(super) fn universes(&self) -> impl Iterator<Item = Universe> {
        self.playlists.iter().map(|(universe, _)| *universe)
    }

    fn running_scripts(&self, engine: &Engine) -> Vec<Id> {
        let running = self.scripts.iter().filter(|script| engine.is_performing(script));
        running.map(|script| script.id.clone()).collect()
    }

    fn running_playlists(&self, engine: &Engine) -> Vec<Universe> {
        let running = engine.playlists().into_iter().filter_map(|view| Some((view.universe, view.playlist?)));
        running.filter(|playlist| self.playlists.contains(playlist)).map(|(universe, _)| universe).collect()
    }
}
