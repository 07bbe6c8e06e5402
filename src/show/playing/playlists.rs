//! Storing and running playlists.

use menagerie_engine::{Engine, PlaylistView};
use menagerie_model::{FigureId, Id, Invalid, Playlist, Universe};
use serde::Serialize;
use utoipa::ToSchema;

use super::rotas::seed;
use crate::show::{Counter, News, Result, Show};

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

impl Show {
    pub fn playlists(&self) -> Vec<Playlist> {
        self.library.read().playlists.by_name().iter().map(|entry| entry.document.clone()).collect()
    }

    /// If it is running, it goes on with the new list after the present clip.
    pub async fn put_playlist(&self, playlist: Playlist) -> Result<Playlist> {
        Ok(self.put(playlist).await?.document.clone())
    }

    /// Without a universe it is the playlist of its first creature's home, or with only robots of the first.
    /// Gives that universe, and what it has to skip.
    pub async fn start_playlist(
        &self,
        reference: &str,
        named: Option<Universe>,
    ) -> Result<(Universe, Vec<String>)> {
        self.check_may_start()?;
        let mut sent = self.rotas.sent.lock().await;
        let playlist = self.find::<Playlist>(reference)?;
        let rota = self.load_playlist(&playlist, named).await?;
        if rota.clips.clips.is_empty() {
            rota.elsewhere.clone().map_or(Ok(()), Err)?;
            let no_weight = format!("{} has no item with a weight above 0", rota.subject);
            return Err(Invalid::new(format!(
                "there is nothing to play: {}",
                rota.troubles.first().unwrap_or(&no_weight)
            ))
            .into());
        }
        let mut parts = rota.clips.clips.iter().flat_map(|clip| &clip.cue.parts);
        let universe =
            named.or_else(|| Some(parts.find(|part| matches!(part.figure, FigureId::Creature(_)))?.universe));
        let has_robots = rota.clips.clips.iter().any(|clip| !clip.cue.arms.is_empty());
        let universe = universe
            .or(has_robots.then_some(Universe::FIRST))
            .ok_or_else(|| Invalid::field("universe", "name one, because the playlist moves no creature"))?;

        let (clips, seed, troubles) = (rota.clips.clone(), seed(), rota.troubles.clone());
        self.runtime.ticket()?.command(move |engine| engine.start_playlist(universe, &clips, seed)).await??;
        sent.playlists.insert(universe, rota);
        self.rotas.note_request(universe, named.is_some());
        self.report_troubles(&sent);
        self.count(Counter::PlaylistsStarted);
        self.note_turnover();
        Ok((universe, troubles))
    }

    /// Succeeds also when none is running.
    pub async fn stop_playlist(&self, universe: Universe, let_finish: bool) -> Result<()> {
        // A playlist of robots alone counts as the first universe's, on any station.
        if let Err(elsewhere) = self.check_universe(universe)
            && !self.rotas.sent.lock().await.playlists.contains_key(&universe)
        {
            return Err(elsewhere);
        }
        Ok(self.runtime.ticket()?.command(move |engine| engine.stop_playlist(universe, let_finish)).await?)
    }

    /// Those that are running.
    pub async fn playlist_statuses(&self) -> Result<Vec<PlaylistStatus>> {
        self.count(Counter::PlaylistStatusRequests);
        let mut views = self.runtime.ticket()?.inspect(Engine::playlists).await?;
        views.sort_by_key(|view| view.universe);
        Ok(views.into_iter().map(Into::into).collect())
    }

    pub async fn playlist_status(&self, universe: Universe) -> Result<PlaylistStatus> {
        self.check_universe(universe)?;
        let running = self.playlist_statuses().await?.into_iter().find(|status| status.universe == universe);
        Ok(running.unwrap_or_else(|| PlaylistView { universe, playlist: None, animation: None }.into()))
    }

    pub(in crate::show) fn note_playlist(&self, view: PlaylistView) {
        self.count(Counter::PlaylistsEventsProcessed);
        if view.animation.is_some() {
            self.count(Counter::AnimationsPlayed);
        }
        if view.playlist.is_none() {
            self.count(Counter::PlaylistsStopped);
            // To let go of its clips.
            self.rotas.review();
        }
        self.announce(News::Playlist(view.into()));
    }
}
