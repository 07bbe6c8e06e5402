//! The state of running playlists.

use menagerie_engine::{Engine, PlaylistView};
use menagerie_model::{Id, Kind, Universe};
use serde::Serialize;
use utoipa::ToSchema;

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
    /// Refuses another station's universe. A playlist of robots alone counts as the first universe's, on any station.
    pub(in crate::show) async fn check_is_ours(&self, universe: Universe) -> Result<()> {
        match self.stations.check_universe(universe) {
            Err(elsewhere) if !self.lock().await.playlists.contains_key(&universe) => Err(elsewhere),
            _ => Ok(()),
        }
    }

    /// Lists the playlists that are running.
    pub async fn statuses(&self) -> Result<Vec<PlaylistStatus>> {
        self.tally.count(Counter::PlaylistStatusRequests);
        let mut views = self.runtime.permit()?.inspect(Engine::playlists).await?;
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
        // A sequence's step can start a playlist with no request.
        self.notifier.note_turnover();
        if let Some((animation, playlist)) = view.animation.as_ref().zip(view.playlist.as_ref()) {
            self.tally.count(Counter::AnimationsPlayed);
            let library = self.library.read();
            let [title, by] = [(Kind::Animation, animation), (Kind::Playlist, playlist)]
                .map(|(kind, id)| library.look_up(kind, id.as_str()).map_or(id.as_str(), |(_, name)| name));
            self.notifier.history.note_play(title, by);
        }
        if view.playlist.is_none() {
            self.tally.count(Counter::PlaylistsStopped);
            // Its clips need not stay loaded.
            self.notifier.note_clips_outdated();
        }
        self.notifier.announce(Notification::Playlist(view.into()));
    }
}
