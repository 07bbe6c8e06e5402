//! The commands that start, steer and end animations, playlists, idles and sounds.

use std::sync::Arc;

use menagerie_model::{FigureId, Id, Sound, Speed, Universe};

use super::holder::{Holder, Layer};
use super::playback::{Role, Tick};
use super::playhead::stride;
use super::{
    Adjustment, Engine, Play, PlaybackView, Refusal, Repertoire, SessionId, Sounding, TICK_MS, VoiceId,
};

impl Engine {
    /// Starts an animation on the next step, or after the lead-in if it has a sound.
    pub fn play(&mut self, play: &Play) -> Result<(), Refusal> {
        if play.interrupt.is_none() {
            return self.playbacks.start(play, Role::Play, self.lead_in, &mut self.stage);
        }
        let is_streamed = |(figure, universe): &(&FigureId, Universe)| {
            self.stage.find(figure, *universe).is_some_and(|actor| self.streams.holds(actor))
        };
        if let Some((figure, _)) = play.cue.places().find(is_streamed) {
            return Err(Refusal::Streaming(figure.clone()));
        }
        self.playbacks.start(play, Role::Interrupt, self.lead_in, &mut self.stage)
    }

    /// For a source that starts it after this tick's offers have been made.
    pub(super) fn play_at_once(&mut self, play: &Play) -> Result<(), Refusal> {
        self.play(play).map(|()| self.offer_newest_of(Layer::Foreground))
    }

    pub(super) fn offer_newest_of(&mut self, layer: Layer) {
        let tick =
            &mut Tick { elapsed: 1, lead_in: self.lead_in, stage: &mut self.stage, sounds: &mut self.sounds };
        self.playbacks.offer_newest_of(layer, tick);
    }

    pub fn adjust(&mut self, session: SessionId, adjustment: Adjustment) -> Result<PlaybackView, Refusal> {
        self.playbacks.adjust(session, adjustment, &mut self.stage)
    }

    pub fn end(&mut self, session: SessionId) -> Result<(), Refusal> {
        self.playbacks.end(session, &mut self.stage)
    }

    pub fn start_playlist(
        &mut self,
        universe: Universe,
        clips: &Arc<Repertoire>,
        seed: u64,
    ) -> Result<(), Refusal> {
        self.playbacks.start_playlist(universe, clips, seed, &mut self.stage)
    }

    pub fn update_playlist(&mut self, universe: Universe, clips: &Arc<Repertoire>) {
        self.playbacks.update_playlist(universe, clips, &mut self.stage);
    }

    pub fn stop_playlist(&mut self, universe: Universe, let_finish: bool) {
        if let Some(playlist) = self.playbacks.playlist_on(universe).filter(|_| !let_finish) {
            self.sounds.end_those_of(playlist);
        }
        self.playbacks.stop_playlist(universe, let_finish, &mut self.stage);
    }

    /// On every universe on which it is running.
    pub fn stop_playlist_by_id(&mut self, playlist: &Id, let_finish: bool) {
        for view in self.playlists().iter().filter(|view| view.playlist.as_ref() == Some(playlist)) {
            self.stop_playlist(view.universe, let_finish);
        }
    }

    /// Sets what a creature plays on a universe whenever nothing else wants it. It outlasts a stop.
    pub fn set_idle(&mut self, creature: &FigureId, idle: Option<(Universe, &Arc<Repertoire>)>, seed: u64) {
        self.playbacks.set_idle(creature, idle, seed, &mut self.stage);
    }

    /// Plays a sound by itself, from its very start.
    pub fn play_sound(&mut self, sound: Arc<Sound>, looping: bool) -> Result<(), Refusal> {
        self.start_sound(sound, looping, 1).map(drop)
    }

    /// `advances` is how often sounds move on before the tick in which it is first heard of.
    pub(super) fn start_sound(
        &mut self,
        sound: Arc<Sound>,
        looping: bool,
        advances: u32,
    ) -> Result<Holder, Refusal> {
        self.stage.latch().check(std::iter::empty())?;
        let id = VoiceId(self.stage.new_holder(Layer::Foreground), 0);
        let position_ns = -i64::from(self.lead_in + advances) * stride(Speed::NORMAL);
        let lap_ms = looping.then_some(sound.duration_ms.max(TICK_MS));
        self.sounds.add(Sounding { id, sound, position_ns, speed: 1.0, lap_ms }, Speed::NORMAL).map(|()| id.0)
    }

    /// Ends the sounds that no animation is playing.
    pub fn silence(&mut self) {
        self.sounds.clear();
    }
}
