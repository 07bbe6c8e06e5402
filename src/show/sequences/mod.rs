//! Sequences in the live show, and their signals.

pub mod run_log;
pub mod timelines;

use std::sync::Arc;

use derive_new::new;
use menagerie_engine::{Engine, LaneKind, Op, Scenery, Script, StopCount};
use menagerie_model::{Document, Id, Invalid, Joints, Purpose, Sequence};
use menagerie_motion::Flaw;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::library::Library;
use super::studio::{Studio, Wants};
use super::triggers::TriggerEntry;
use super::{
    Config, Fault, MotionPlayer, Notifier, Result, Robots, SharedLibrary, Sounds, Stations, Stops, off_thread,
};
use crate::runtime::Runtime;
use run_log::SequenceStatus;

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StartRequest {
    /// Other sequences that start in the same tick.
    pub with: Option<Vec<String>>,
    /// For weighted choices. By default the sequence's own, as in a bake.
    pub seed: Option<u64>,
}

#[derive(Serialize, ToSchema)]
pub struct SignalReport {
    pub name: String,
    pub kind: LaneKind,
    pub value: bool,
}

#[derive(Serialize, ToSchema)]
pub struct SequenceVerdict {
    valid: bool,
    /// The first mistake, with its step.
    error_messages: Vec<String>,
}

/// Scripts that start in the same tick.
pub struct Programme {
    pub scripts: Vec<Arc<Script>>,
    scenery: Arc<Scenery>,
    pub asked_at: StopCount,
}

impl SignalReport {
    /// The others are the stage's sensors and movers.
    pub fn can_be_set(&self) -> bool {
        matches!(self.kind, LaneKind::Signal)
    }
}

/// Runs sequences, and sets signals.
#[derive(new)]
pub struct Sequences {
    config: Arc<Config>,
    library: Arc<SharedLibrary>,
    runtime: Arc<Runtime>,
    notifier: Arc<Notifier>,
    stations: Arc<Stations>,
    stops: Arc<Stops>,
    sounds: Arc<Sounds>,
    robots: Arc<Robots>,
    motion_player: Option<Arc<MotionPlayer>>,
    #[new(default)]
    runs: run_log::Runs,
}

impl Sequences {
    /// A copy of the library, with the animations and sounds that are wanted of it.
    pub(super) async fn studio(&self, wants: impl FnOnce(&Library) -> Wants) -> Result<Studio> {
        let mut studio = Studio {
            library: self.library.read().clone(),
            animations: Default::default(),
            sounds: Default::default(),
            motion_files: self.motion_player.as_ref().map(|player| player.files()).unwrap_or_default(),
            machine_robot: self.motion_player.as_ref().and_then(|player| player.machine.clone()),
            clearance: self.config.clearance,
            share: None,
            shortest_pulse: super::shortest_pulse(self.config.sacn.rate),
        };
        let Wants { animations, mut sounds } = wants(&studio.library);
        // What is unknown is left for the studio to report, since it knows the step.
        let known = animations.iter().filter(|name| studio.library.animations.find(name).is_ok());
        for reference in known.collect::<Vec<_>>() {
            let animation = self.library.animation(reference).await?;
            sounds.insert(animation.metadata.sound_file.clone());
            studio.animations.insert(animation.id.clone(), animation);
        }
        for name in sounds {
            if let Ok(sound) = self.sounds.load(&name, Purpose::Foreground).await {
                studio.add_sound(&name, Arc::unwrap_or_clone(sound));
            }
        }
        Ok(studio)
    }

    /// Finds what a bake from home would refuse before its first tick, and stores nothing.
    pub async fn validate(&self, json: &[u8]) -> Result<SequenceVerdict> {
        let check = async || {
            let sequence = self.library.identify(Sequence::read(json)?, json)?;
            let mut studio = self.studio(|_| Wants::of_actions(sequence.actions())).await?;
            off_thread(move || {
                studio.library.add(sequence.clone())?;
                let homes =
                    studio.library.robots.iter().map(|robot| (robot.derived.id.clone(), robot.derived.home));
                Studio::foresee(&mut studio.compile(&sequence, &studio.setting()?)?, homes)
            })
            .await?
        };
        match check().await {
            Err(error) if matches!(error.fault, Fault::DatabaseUnavailable | Fault::Internal) => Err(error),
            outcome => Ok(SequenceVerdict {
                valid: outcome.is_ok(),
                error_messages: outcome.err().into_iter().map(|error| error.message).collect(),
            }),
        }
    }

    pub async fn start(&self, reference: &str, request: StartRequest) -> Result<SequenceStatus> {
        self.library.find::<Sequence>(reference)?;
        let names: Vec<_> =
            [reference.to_owned()].into_iter().chain(request.with.into_iter().flatten()).collect();
        self.start_programme(self.programme(names, None).await?, request.seed).await?;
        self.status(reference).await
    }

    /// Compiles these sequences, after a trigger's own actions if it has any, and plans their moves.
    pub(super) async fn programme(
        &self,
        sequences: Vec<String>,
        trigger: Option<Arc<TriggerEntry>>,
    ) -> Result<Programme> {
        // A trigger's firing may stop sequences too, so it counts as a stop.
        let asked_at = if trigger.is_some() { self.stops.raise() } else { self.stops.count() };
        let trigger = trigger.filter(|trigger| !trigger.derived.actions.is_empty());
        let wants = |library: &Library| {
            let mut wants = Wants::default();
            wants.add_sequences(&sequences, library);
            trigger.iter().for_each(|trigger| wants.add_orders(&trigger.derived, library));
            wants
        };
        self.stations.check_on_duty()?;
        let studio = Studio { share: self.stations.share().cloned(), ..self.studio(wants).await? };
        // Asking takes a tick, which a scene without arms need not wait.
        let robots = if studio.library.robots.len() == 0 { Vec::new() } else { self.robots.views().await? };
        off_thread(move || {
            let (setting, sequences) = (studio.setting()?, studio.sequences(&sequences)?);
            let own = trigger
                .iter()
                .map(|trigger| studio.compile_trigger(trigger, &trigger.derived.actions, &setting));
            let foresee = |script: Result<Script>| {
                let mut script = script?;
                Studio::foresee(
                    &mut script,
                    robots.iter().map(|view| (view.mechanism.id.clone(), view.on_path)),
                )?;
                Ok(Arc::new(script))
            };
            let scripts = own.chain(sequences.iter().map(|sequence| studio.compile(sequence, &setting)));
            Ok(Programme {
                scripts: scripts.map(foresee).collect::<Result<_>>()?,
                scenery: setting.scenes.scenery,
                asked_at,
            })
        })
        .await?
    }

    pub(super) async fn start_programme(&self, programme: Programme, seed: Option<u64>) -> Result<()> {
        let start = move |engine: &mut Engine| {
            engine.start_sequences(&programme.scripts, &programme.scenery, seed, programme.asked_at)
        };
        self.runtime.ticket()?.command(start).await??;
        self.notifier.note_turnover();
        Ok(())
    }

    pub async fn stop(&self, reference: &str) -> Result<String> {
        let entry = self.library.find::<Sequence>(reference)?;
        self.stations.check_on_duty()?;
        let (id, count) = (entry.id.clone(), self.stops.raise());
        self.runtime.urgent_ticket().await?.command(move |engine| engine.stop_sequence(&id, count)).await?;
        Ok(entry.name.clone())
    }

    pub async fn status(&self, reference: &str) -> Result<SequenceStatus> {
        let entry = self.library.find::<Sequence>(reference)?;
        let views = self.runtime.ticket()?.inspect(Engine::sequences).await?;
        Ok(match views.iter().find(|view| view.script.id == entry.id) {
            Some(view) => SequenceStatus::running(&view.script, view.step),
            None => self.runs.status(&entry.document),
        })
    }

    /// For a move whose start could not be foreseen.
    pub(super) async fn plan_late(
        self: Arc<Self>,
        script: Arc<Script>,
        task: u64,
        [step, op]: [usize; 2],
        start: Box<Joints>,
    ) -> Result<()> {
        let plan = move || {
            crate::fail_point::pass("planner");
            match &script.steps[step].body.ops()[op] {
                Op::Moves(list) => Some(list.plan(&start)),
                _ => None,
            }
        };
        // Without an answer the step would wait for ever.
        let failed = |error| Some(Err(Flaw::Internal.because(error)));
        if let Some(plan) = off_thread(plan).await.unwrap_or_else(failed) {
            self.runtime.urgent_ticket().await?.tell(move |engine| engine.deliver_plan(task, &plan));
        }
        Ok(())
    }

    /// Those that sequences, fixtures and triggers name, and then the stage's.
    pub async fn signals(&self) -> Result<Vec<SignalReport>> {
        let levels = self.runtime.ticket()?.inspect(Engine::signal_levels).await?;
        let levels: std::collections::BTreeMap<_, _> =
            levels.iter().map(|(name, level)| (Id::key_of(name), *level)).collect();
        let library = self.library.read().clone();
        let written = library.signals().into_values().map(|(name, level)| (name, LaneKind::Signal, level));
        let lanes = library.join_scenes().scenery.lanes();
        let all = written.chain(lanes.into_iter().map(|(name, kind)| (name, kind, false)));
        let report = |(name, kind, initial): (String, _, _)| SignalReport {
            value: levels.get(&Id::key_of(&name)).copied().unwrap_or(initial),
            name,
            kind,
        };
        Ok(all.map(report).collect())
    }

    pub async fn set_signal(&self, name: &str, value: bool) -> Result<SignalReport> {
        let mut signals = self.library.read().signals();
        let Some((name, initial)) = signals.remove(&Id::key_of(name)) else {
            let unknown = Invalid::unknown(
                "signal that can be set and is named",
                name,
                signals.values().map(|(name, _)| name.as_str()),
            );
            return Err(Fault::NotFound.because(unknown));
        };
        let report = SignalReport { name: name.clone(), kind: LaneKind::Signal, value };
        self.runtime
            .ticket()?
            .command(move |engine| engine.set_signal(&name, Some(initial), value))
            .await??;
        Ok(report)
    }
}
