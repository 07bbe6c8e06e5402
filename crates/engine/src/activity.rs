//! What each creature is doing, worked out from who holds it.

use std::sync::Arc;

use menagerie_model::{Figure, Id, Nature, Reason, State, Universe};

use super::actor::{Actor, News};
use super::playbacks::Playbacks;
use super::{Engine, Event, SessionId};

pub struct Activity {
    pub figure: Arc<Figure>,
    pub universe: Universe,
    pub state: State,
    pub reason: Reason,
    /// The session and the animation, while one is running.
    pub clip: Option<(SessionId, Id)>,
}

impl Engine {
    /// Tells bindings and the caller of every creature whose holder or clip changed in this tick.
    pub(super) fn report_activity(&mut self) {
        for index in 0..self.stage.news.len() {
            let (key, news) = self.stage.news[index];
            let Some(actor) = self.stage.actor_mut(key) else { continue };
            let Some(activity) = activity_of(actor, news, &self.playbacks) else { continue };
            actor.activity = (activity.state, activity.reason);
            self.lamps.react(&activity, &mut self.stage);
            self.stage.events.push_back(Event::Activity(activity));
        }
        self.stage.news.clear();
    }
}

fn activity_of(actor: &Actor, news: News, playbacks: &Playbacks) -> Option<Activity> {
    let Nature::Creature { idle_enabled } = actor.figure.nature else { return None };
    let (_, last_reason) = actor.activity;
    let playback = actor.holder().and_then(|holder| playbacks.find(holder));
    let (state, reason) = match playback {
        Some(playback) => (State::Running, playback.reason()),
        _ if actor.is_streamed() => (State::Running, Reason::Streaming),
        // The motion player.
        _ if actor.holder().is_some() => (State::Running, Reason::Play),
        _ if actor.is_frozen() => (State::Stopped, Reason::Cancelled),
        _ if last_reason == Reason::Streaming => (State::Stopped, Reason::Streaming),
        _ if !idle_enabled && (news == News::Finished || last_reason == Reason::Idle) => {
            (State::Disabled, Reason::Disabled)
        }
        _ if news == News::Finished => (State::Idle, last_reason),
        _ => (State::Stopped, Reason::Cancelled),
    };
    let clip =
        playback.and_then(|playback| Some((playback.session()?, playback.cue()?.animation.id.clone())));
    Some(Activity { figure: actor.figure.clone(), universe: actor.universe?, state, reason, clip })
}
