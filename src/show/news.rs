//! What the show tells whoever is listening, and what it does when the engine tells it something.

use std::sync::Arc;

use menagerie_engine::Event;
use menagerie_model::{Id, Kind};
use tokio::sync::broadcast;

use super::{ActivityReport, Counter, Error, Firing, MoveNews, PlaylistStatus, Rebuff, SequenceStatus, Show};
use crate::runtime::Report;

/// A listener that falls further behind than this misses news. It never holds up the show.
pub(super) const BACKLOG: usize = 1024;

#[derive(Clone, Debug)]
pub enum News {
    /// A document of this kind was stored or deleted.
    Changed(Kind),
    SoundsChanged,
    Notice(String),
    Firing(Firing),
    /// Opening hours have begun or ended.
    Opening(bool),
    Playlist(PlaylistStatus),
    Move(MoveNews),
    Sequence(SequenceStatus),
    Signal {
        name: String,
        value: bool,
    },
    Activity {
        creature: Id,
        name: String,
        activity: ActivityReport,
    },
    Idle {
        creature: Id,
        enabled: bool,
    },
}

impl Show {
    pub fn subscribe(&self) -> broadcast::Receiver<News> {
        self.news.subscribe()
    }

    pub(super) fn announce(&self, news: News) {
        // Nobody need be listening.
        let _ = self.news.send(news);
    }

    /// To be called after every edit, since any may change what a playlist or an idle plays.
    pub(super) fn changed(&self, kind: Kind) {
        self.announce(News::Changed(kind));
        self.rotas.review();
        if kind == Kind::Schedule {
            self.day.review();
        }
    }

    /// Wakes whoever follows which plays, playlists and sequences are running.
    pub(super) fn note_turnover(&self) {
        self.turnover.send_replace(());
    }

    pub(super) fn warn(&self, message: String) {
        tracing::warn!("{message}");
        self.announce(News::Notice(message));
    }

    pub(super) fn hear(self: &Arc<Self>, report: Report) {
        self.count(Counter::EventsProcessed);
        match report {
            // These came back to be freed.
            Report::Event(Event::Spent(memory)) => drop(memory),
            Report::Event(Event::Ended(playback)) => {
                drop(playback);
                self.note_turnover();
            }
            Report::Event(Event::Latched(robot, trouble)) => {
                self.warn(format!(
                    "{} has stopped because {trouble}, and does not move until a reset",
                    robot.name
                ));
                tokio::spawn(self.clone().save_latch());
            }
            Report::Event(Event::Halted(robot, halt, world)) => self.note_halt(&robot, halt, &world),
            Report::Event(Event::Move(robot, index, state)) => self.note_move(&robot, index, state),
            Report::Event(Event::Sequence(script, tick, happening)) => {
                self.note_sequence(script, tick, happening)
            }
            Report::Event(Event::Signal(name, level, tick)) => {
                self.note_signal(&name, level, tick);
                self.stimulate_by_signal(&name, level);
            }
            Report::Event(Event::Activity(activity)) => self.note_activity(activity),
            Report::Event(Event::Playlist(view)) => self.note_playlist(view),
            Report::Event(Event::Overlap { universe, figures: [visitor, other], shared }) => {
                self.warn(format!(
                    "{} overlaps {} on {shared} of universe {universe}",
                    visitor.name, other.name
                ));
            }
            Report::StreamRefused { console, figure, universe, refusal } => {
                let (name, error) = (self.library.read().name_of(&figure), Error::from(refusal));
                let message = format!("frames for {name} on universe {universe} are ignored: {error}");
                self.consoles.tell(console, Rebuff { figure, error: error.fault.because(message) });
            }
        }
    }
}
