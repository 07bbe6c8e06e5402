//! The end of a day: what is playing runs out, and then everything rests until the next.

use menagerie_model::FigureId;

use super::holder::Layer;
use super::playback::{Playback, Role};
use super::{Engine, Halt, Refusal};

impl Engine {
    /// Playlists end after their present clip, and sequences that repeat for ever after their present lap.
    pub fn wind_up(&mut self) {
        for view in self.playlists() {
            self.stop_playlist(view.universe, true);
        }
        self.set_last_lap(true);
    }

    /// Whether anything is under way that will end by itself. Loops, idles and waits for a guest are not.
    pub fn is_mid_scene(&self) -> bool {
        let will_end = |playback: &Playback| {
            !matches!(playback.role, Role::Idle { .. })
                && playback.view().is_some_and(|view| !view.looping && !view.paused)
        };
        let is_replaying =
            self.player.holder().is_some() && self.player().active.is_some_and(|cue| !cue.file.looping);
        self.playbacks.iter().any(will_end)
            || is_replaying
            || self.queues.values().any(|queue| queue.holder().is_some())
            || self.sounds.iter().any(|sound| sound.lap_ms.is_none())
            || self.has_sequence_mid_scene()
    }

    /// Ends all but live streams, and eases creatures and fixtures to rest. Nothing idles or sways until
    /// [`Self::open`], but whatever is started meanwhile plays as usual.
    pub fn park(&mut self) {
        self.end_sequences(None);
        self.playbacks.cancel_where(&mut self.stage, |playback| {
            !matches!(playback.role, Role::Idle { .. } | Role::Backing)
        });
        self.player.stop(&mut self.stage);
        self.queues.values_mut().for_each(|queue| queue.flush(Halt::Asked, &mut self.stage.events));
        self.stage.arms.iter_mut().for_each(|arm| _ = arm.end_offset());
        self.sounds.clear();
        self.lamps.cancel_where(|_| true);
        self.relays.let_go();
        self.overlay_owners.clear();
        self.stage.park();
    }

    /// Sends an arm straight to its `home`, even one whose controller has a homing of its own.
    pub fn park_robot(&mut self, robot: &FigureId) -> Result<(), Refusal> {
        let arm = self.stage.arms.get(robot).ok_or_else(|| Refusal::NoSuchFigure(robot.clone()))?;
        arm.fitness().map_err(|why| Refusal::Unfit(arm.mechanism().clone(), why))?;
        if self.stage.is_parked() && !self.is_driven(robot) {
            self.going_home.push((robot.clone(), self.stage.new_holder(Layer::Foreground)));
        }
        Ok(())
    }

    /// Undoes [`Self::park`], and takes back a last lap that has not ended.
    pub fn open(&mut self) {
        self.set_last_lap(false);
        self.stage.unpark();
    }
}
