//! Triggers that watch a slot of another source's universe.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use menagerie_formats::sacn::Levels;
use menagerie_formats::sacn_receiver::{Change, Crowded, Receiver};
use menagerie_model::{Id, SacnStimulus, Stimulus, Universe, limits};
use tokio::time::{MissedTickBehavior, interval};
use uuid::Uuid;

use super::log_limiter::LogLimiter;
use super::may_change_triggers;
use crate::output::sacn::{Interface, Sockets};
use crate::show::{Cause, SacnInputHealth, Show};

/// How often the interface is looked for.
const REFRESH: Duration = Duration::from_millis(500);

struct Listener {
    show: Arc<Show>,
    interface: Option<String>,
    own_cid: Uuid,
    started: Instant,
    log_limiter: LogLimiter,
    watched: BTreeMap<Universe, Watched>,
    sockets: Sockets,
    /// The interface's index and the universes that the sockets were opened for.
    joined: Option<(u32, Vec<Universe>)>,
}

#[derive(Default)]
struct Watched {
    receiver: Receiver,
    triggers: Vec<(Id, SacnStimulus)>,
}

/// The listener has no socket and no timer while no trigger needs one.
pub async fn run(show: Arc<Show>, interface: Option<String>) {
    let (mut notifications, mut refreshes, mut buffer) =
        (show.notifier.subscribe(), interval(REFRESH), [0; 1500]);
    refreshes.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut listener = Listener {
        own_cid: show.network().cid,
        show,
        interface,
        started: Instant::now(),
        log_limiter: LogLimiter::new("sACN input"),
        watched: BTreeMap::new(),
        sockets: Sockets::default(),
        joined: None,
    };
    listener.load_triggers();
    loop {
        tokio::select! {
            biased;
            notification = notifications.recv() => if may_change_triggers(&notification) {
                listener.load_triggers();
            },
            _ = refreshes.tick(), if !listener.watched.is_empty() => listener.refresh_network(),
            received = listener.sockets.receive(&mut buffer) => match received {
                Ok(length) => listener.receive(&buffer[..length]),
                Err(error) => listener.log_limiter.log(error),
            },
        }
    }
}

impl Listener {
    /// What is known of sources is kept, so an edit loses no crossing.
    fn load_triggers(&mut self) {
        self.watched.values_mut().for_each(|watched| watched.triggers.clear());
        for (trigger, stimulus) in self.show.triggers.stimuli() {
            if let Stimulus::Sacn(stimulus) = stimulus {
                self.watched.entry(stimulus.universe).or_default().triggers.push((trigger, stimulus));
            }
        }
        self.watched.retain(|_, watched| !watched.triggers.is_empty());
        if self.watched.is_empty() {
            (self.sockets, self.joined) = (Sockets::default(), None);
            self.show.note_inputs(|inputs| inputs.sacn = None);
        }
    }

    fn refresh_network(&mut self) {
        let (problem, now) = (self.join().err(), self.started.elapsed());
        let health = SacnInputHealth {
            interface: self.interface.clone().unwrap_or_else(|| "loopback".into()),
            universes: self.joined.as_ref().map_or(0, |(_, universes)| universes.len()),
            sources: self.watched.values_mut().map(|watched| watched.receiver.count_sources(now)).sum(),
            problem: problem.clone(),
        };
        let before = self.show.note_inputs(|inputs| inputs.sacn.replace(health)).and_then(|old| old.problem);
        match problem {
            _ if problem == before => {}
            Some(problem) => tracing::warn!("sACN input: {problem}"),
            None => tracing::info!("sACN input has recovered"),
        }
    }

    fn join(&mut self) -> Result<(), String> {
        let interface = Interface::find(self.interface.as_deref()).inspect_err(|_| self.joined = None)?;
        let wanted = (interface.index, self.watched.keys().copied().take(limits::INPUT_UNIVERSES).collect());
        if self.joined.as_ref() != Some(&wanted) {
            self.sockets = Sockets::open(wanted.0, &wanted.1)
                .map_err(|error| format!("cannot listen on {}: {error}", interface.name))?;
            self.joined = Some(wanted);
        }
        if self.watched.len() > limits::INPUT_UNIVERSES {
            return Err(format!(
                "only the lowest {} of the triggers' universes are heard",
                limits::INPUT_UNIVERSES
            ));
        }
        if interface.has_link { Ok(()) } else { Err(format!("{} has no link", interface.name)) }
    }

    fn receive(&mut self, datagram: &[u8]) {
        let Some(levels) = Levels::decode(datagram).filter(|levels| levels.cid != self.own_cid) else {
            return;
        };
        let Some(Watched { receiver, triggers }) = self.watched.get_mut(&levels.universe) else { return };
        match receiver.hear(&levels, self.started.elapsed()) {
            Ok(Some(Change { before, after })) => {
                for (trigger, SacnStimulus { slot, threshold, falling, .. }) in triggers {
                    let [was_active, is_active] =
                        [&before, after].map(|slots| (slots[slot.index()] >= *threshold) != *falling);
                    if was_active != is_active {
                        self.show.triggers.stimulate(trigger, is_active, Cause::Sacn);
                    }
                }
            }
            Ok(None) => {}
            Err(Crowded) => self.log_limiter.log(format_args!(
                "a source on universe {} is ignored: there are {} already",
                levels.universe,
                limits::SACN_SOURCES
            )),
        }
    }
}
