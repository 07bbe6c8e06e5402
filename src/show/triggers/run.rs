//! Carries out a trigger's orders, and follows what they started to its end.

use std::sync::Arc;
use std::time::Duration;

use menagerie_engine::{Engine, Script, StopCount};
use menagerie_model::{Id, Playlist, Sequence, Universe};

use super::TriggerEntry;
use crate::show::{Result, Triggers};

/// What one firing has started.
#[derive(Clone, Default)]
pub struct Run {
    scripts: Vec<Arc<Script>>,
    playlists: Vec<(Universe, Id)>,
}

impl Run {
    fn running_scripts(&self, engine: &Engine) -> Vec<Id> {
        self.scripts
            .iter()
            .filter(|script| engine.is_performing(script))
            .map(|script| script.id.clone())
            .collect()
    }

    fn running_playlists(&self, engine: &Engine) -> Vec<Universe> {
        let running = engine.playlists().into_iter().filter_map(|view| Some((view.universe, view.playlist?)));
        running.filter(|playlist| self.playlists.contains(playlist)).map(|(universe, _)| universe).collect()
    }

    fn is_over(&self, engine: &Engine) -> bool {
        self.running_scripts(engine).is_empty() && self.running_playlists(engine).is_empty()
    }

    fn end(&self, engine: &mut Engine, count: StopCount) {
        self.running_scripts(engine).iter().for_each(|script| engine.stop_sequence(script, count));
        self.running_playlists(engine).into_iter().for_each(|universe| engine.stop_playlist(universe, false));
    }
}

impl Triggers {
    /// Everything is found and compiled before anything is touched. `run` is what is running, before and after.
    pub(super) async fn carry_out(&self, trigger: &Arc<TriggerEntry>, run: &mut Option<Run>) -> Result<()> {
        let orders = &trigger.derived;
        let playlist = |name: &str| self.library.find::<Playlist>(name).map(|playlist| playlist.id.clone());
        let sequence =
            |name: &String| self.library.find::<Sequence>(name).map(|sequence| sequence.id.clone());
        let to_start = orders.start_playlists.iter().map(|(name, universe)| Ok((playlist(name)?, *universe)));
        let to_stop =
            orders.stop_playlists.iter().map(|(name, let_finish)| Ok((playlist(name)?, *let_finish)));
        let (to_start, to_stop) =
            (to_start.collect::<Result<Vec<_>>>()?, to_stop.collect::<Result<Vec<_>>>()?);
        let sequences_to_stop = orders.stop_sequences.iter().map(sequence).collect::<Result<Vec<_>>>()?;
        let programme =
            self.sequences.programme(orders.start_sequences.clone(), Some(trigger.clone())).await?;

        // Commands keep their order, so these need not be waited for, and no tick falls between old and new.
        let (replaced, count) = (run.clone(), programme.asked_at);
        self.runtime.ticket()?.tell(move |engine| {
            replaced.iter().for_each(|run| run.end(engine, count));
            sequences_to_stop.iter().for_each(|sequence| engine.stop_sequence(sequence, count));
            to_stop
                .iter()
                .for_each(|(playlist, let_finish)| engine.stop_playlist_by_id(playlist, *let_finish));
        });
        *run = None;
        let scripts = programme.scripts.clone();
        self.sequences.start_programme(programme, None).await?;
        let is_empty = scripts.is_empty();
        *run = (!is_empty || to_start.is_empty()).then_some(Run { scripts, playlists: Vec::new() });
        for (playlist, named) in to_start {
            let (universe, _) = self.playlists.start_as_of(playlist.as_str(), named, count).await?;
            run.get_or_insert_default().playlists.push((universe, playlist));
        }
        Ok(())
    }

    pub(super) async fn await_end_of(&self, run: Run) {
        const RETRY: Duration = Duration::from_millis(100);

        let (run, mut turnover) = (Arc::new(run), self.notifier.watch_turnover());
        loop {
            let run = run.clone();
            match async { self.runtime.ticket()?.inspect(move |engine| run.is_over(engine)).await }.await {
                Ok(true) => return,
                Ok(false) => drop(turnover.changed().await),
                Err(_) => tokio::time::sleep(RETRY).await,
            }
        }
    }
}
