//! Fixture channels that follow signals.

use std::sync::Arc;

use menagerie_model::{Figure, FigureId};

use super::holder::{Holder, Layer};
use super::sequence::Signals;
use super::stage::Stage;

#[derive(Default)]
pub struct Relays(Vec<RelayState>);

struct RelayState {
    figure: Arc<Figure>,
    /// Among the figure's relays, and among the signals.
    index: usize,
    signal: usize,
    was_high: bool,
    holder: Option<Holder>,
}

impl Relays {
    pub fn cast(&mut self, figure: &Arc<Figure>, signals: &mut Signals) {
        self.dismiss(&figure.id);
        for (index, relay) in figure.relays.iter().enumerate() {
            let new =
                |signal| RelayState { figure: figure.clone(), index, signal, was_high: false, holder: None };
            self.0.extend(signals.place_of(&relay.signal, None).ok().map(new));
        }
    }

    pub fn dismiss(&mut self, figure: &FigureId) {
        self.0.retain(|state| state.figure.id != *figure);
    }

    /// Every channel waits for a new rise.
    pub fn let_go(&mut self) {
        self.0.iter_mut().for_each(|state| state.holder = None);
    }

    /// A channel is held while its signal is high. After a stop it waits for a new rise, so that fog stays off.
    pub fn offer(&mut self, signals: &Signals, stage: &mut Stage) {
        for RelayState { figure, index, signal, was_high, holder } in &mut self.0 {
            let (relay, is_high) = (&figure.relays[*index], signals.level(*signal));
            if is_high && !*was_high {
                *holder = Some(stage.new_holder(Layer::Foreground));
            }
            *was_high = is_high;
            let Some(claim) = *holder else { continue };
            let actor = figure
                .home
                .and_then(|home| stage.find(&figure.id, home))
                .and_then(|key| stage.actor_mut(key));
            *holder = holder.filter(|_| is_high && actor.as_ref().is_some_and(|actor| !actor.is_frozen()));
            let value = f64::from(if is_high { relay.on } else { relay.off });
            actor
                .into_iter()
                .for_each(|actor| actor.offer(claim, 0, |joint| (joint.slot == relay.slot).then_some(value)));
        }
    }
}
