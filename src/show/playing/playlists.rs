//! Storing and running playlists.

use menagerie_engine::{Engine, PlaylistView, StopCount};
use menagerie_model::{FigureId, Id, Invalid, Playlist, Universe};
use serde::Serialize;
use utoipa::ToSchema;

use super::clip_lists::seed;
use crate::show::{Counter, Notification, Playlists, Result};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PlaylistStatus {
    pub universe: Universe,
    /// Its id, or empty.
    pub playlist: String,
    pub playing: bool,
    /// Empty between clips, and during an interrupt.
    pub current_animation: String,
}

impl From<PlaylistView> for PlaylistStatus {
    fn from(view: PlaylistView) -> Self {
        let text = |id: Option<Id>| id.map(|id| id.to_string()).unwrap_or_default();
        Self {
            universe: view.universe,
            playing: view.playlist.is_some(),
            playlist: text(view.playlist),
            current_animation: text(view.animation),
        }
    }
}

impl Playlists {
    /// Without a universe it is the playlist of its first creature's home, or with only robots of the first.
    /// Gives that universe, and what it has to skip.
    pub async fn start(&self, reference: &str, named: Option<Universe>) -> Result<(Universe, Vec<String>)> {
        self.start_as_of(reference, named, self.stops.count()).await
    }

    pub(in crate::show) async fn start_as_of(
        &self,
        reference: &str,
        named: Option<Universe>,
        asked_at: StopCount,
    ) -> Result<(Universe, Vec<String>)> {
        self.stops.check_may_start()?;
        let mut sent = self.sent.lock().await;
        let playlist = self.library.find::<Playlist>(reference)?;
        let loaded = self.load_playlist(&playlist, named).await?;
        if loaded.clips.clips.is_empty() {
            loaded.elsewhere.clone().map_or(Ok(()), Err)?;
            let no_weight = format!("{} has no item with a weight above 0", loaded.subject);
            return Err(Invalid::new(format!(
                "there is nothing to play: {}",
                loaded.troubles.first().unwrap_or(&no_weight)
            ))
            .into());
        }
        let mut parts = loaded.clips.clips.iter().flat_map(|clip| &clip.cue.parts);
        let universe =
            named.or_else(|| Some(parts.find(|part| matches!(part.figure, FigureId::Creature(_)))?.universe));
        let has_robots = loaded.clips.clips.iter().any(|clip| !clip.cue.arms.is_empty());
        let universe = universe
            .or(has_robots.then_some(Universe::FIRST))
            .ok_or_else(|| Invalid::field("universe", "name one, because the playlist moves no creature"))?;

        let (clips, seed, troubles) = (loaded.clips.clone(), seed(), loaded.troubles.clone());
        self.runtime
            .ticket()?
            .command(move |engine| engine.start_playlist(universe, &clips, seed, asked_at))
            .await??;
        sent.playlists.insert(universe, loaded);
        self.note_request(universe, named.is_some());
        self.report_troubles(&sent);
        self.tally.count(Counter::PlaylistsStarted);
        self.notifier.note_turnover();
        Ok((universe, troubles))
    }

    /// Succeeds also when none is running.
    pub async fn stop(&self, universe: Universe, let_finish: bool) -> Result<()> {
        // A playlist of robots alone counts as the first universe's, on any station.
        if let Err(elsewhere) = self.stations.check_universe(universe)
            && !self.sent.lock().await.playlists.contains_key(&universe)
        {
            return Err(elsewhere);
        }
        Ok(self.runtime.ticket()?.command(move |engine| engine.stop_playlist(universe, let_finish)).await?)
    }

    /// Those that are running.
    pub async fn statuses(&self) -> Result<Vec<PlaylistStatus>> {
        self.tally.count(Counter::PlaylistStatusRequests);
        let mut views = self.runtime.ticket()?.inspect(Engine::playlists).await?;
        views.sort_by_key(|view| view.universe);
        Ok(views.into_iter().map(Into::into).collect())
    }

    pub async fn status(&self, universe: Universe) -> Result<PlaylistStatus> {
        self.stations.check_universe(universe)?;
        let running = self.statuses().await?.into_iter().find(|status| status.universe == universe);
        Ok(running.unwrap_or_else(|| PlaylistView { universe, playlist: None, animation: None }.into()))
    }

    pub(in crate::show) fn note_playlist(&self, view: PlaylistView) {
        self.tally.count(Counter::PlaylistsEventsProcessed);
        if view.animation.is_some() {
            self.tally.count(Counter::AnimationsPlayed);
        }
        if view.playlist.is_none() {
            self.tally.count(Counter::PlaylistsStopped);
            // Its clips need not stay loaded.
            self.notifier.note_clips_outdated();
        }
        self.notifier.announce(Notification::Playlist(view.into()));
    }
}
