//! What the show tells whoever is listening, and what it does when the engine tells it something.

use tokio::sync::broadcast;

use super::{Error, Show};
use crate::engine::Event;
use crate::model::Kind;
use crate::runtime::Report;

/// A listener that falls further behind than this misses news. It never holds up the show.
pub(super) const BACKLOG: usize = 1024;

#[derive(Clone, Debug)]
pub enum News {
    /// A document of this kind was stored or deleted.
    Changed(Kind),
    Notice(String),
}

impl Show {
    pub fn subscribe(&self) -> broadcast::Receiver<News> {
        self.news.subscribe()
    }

    pub(super) fn announce(&self, news: News) {
        // Nobody need be listening.
        let _ = self.news.send(news);
    }

    pub(super) fn warn(&self, message: String) {
        tracing::warn!("{message}");
        self.announce(News::Notice(message));
    }

    pub(super) fn hear(&self, report: Report) {
        match report {
            Report::Event(Event::Ended(playback)) => {
                tracing::debug!(session = %playback.session, "{:?} has ended", playback.cue.animation.metadata.title);
            }
            Report::Event(Event::Overlap { universe, figures: [visitor, other], shared }) => {
                self.warn(format!(
                    "{} overlaps {} on {shared} of universe {universe}",
                    visitor.name, other.name
                ));
            }
            Report::StreamRefused { console, figure, universe, refusal } => {
                let name =
                    self.library.read().creatures.get(figure.id()).map(|creature| creature.name.clone());
                let (name, error) = (name.unwrap_or_else(|| figure.id().to_string()), Error::from(refusal));
                let message = format!("frames for {name} on universe {universe} are ignored: {error}");
                self.consoles.tell(console, error.fault.because(message));
            }
        }
    }
}
