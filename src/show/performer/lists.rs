//! Performs a list of actions in one tick. All of it is compiled before anything is touched.
//!
//! Stops come first, so that no start that the engine refuses can keep them from acting. Then all scripts start or none, and then playlists.

use std::collections::BTreeSet;
use std::sync::Arc;

use menagerie_engine::{RobotView, Script, StopCount};
use menagerie_model::{Action, Control, Id, Kind, Reference, StopPlaylistAction};

use super::Performer;
use super::commands::{Command, Started};
use crate::show::compiler::{BuiltClips, Compiler, preplan};
use crate::show::playing::clip_lists::seed;
use crate::show::sounds::stop_of;
use crate::show::{Error, Fault, Memory, Result, off_thread};

/// Who a list belongs to: a trigger, a schedule or a request.
pub struct Owner {
    pub id: Id,
    pub name: String,
}

impl Owner {
    /// An owner that has no other list.
    pub fn one_off(name: &str) -> Self {
        Self { id: Id::derived_from(&uuid::Uuid::new_v4().to_string()), name: name.into() }
    }
}

#[derive(Default)]
struct CompiledList {
    commands: Vec<Command>,
    /// The clips of each playlist that the commands start, in their order.
    playlists: Vec<BuiltClips>,
    warnings: BTreeSet<String>,
    /// Why a playlist cannot start. The commands before it run all the same.
    unplayable: Option<Error>,
}

fn is_stop(action: &Action) -> bool {
    matches!(
        action,
        Action::StopSequence(_) | Action::StopPlaylist(_) | Action::StopSound(_) | Action::StopPattern(_)
    )
}

impl Performer {
    /// Counts a list when it is asked for. Its stops and starts share the count, so that its stops void earlier
    /// requests and not its own starts.
    pub(in crate::show) fn count_list<'a>(&self, actions: impl IntoIterator<Item = &'a Action>) -> StopCount {
        if actions.into_iter().any(is_stop) { self.stops.raise() } else { self.stops.count() }
    }

    /// `running` is what the owner has started, before and after: the list takes its place. Gives what playlists skip.
    pub(in crate::show) async fn perform_list(
        &self,
        owner: Owner,
        mut actions: Vec<Action>,
        count: StopCount,
        running: &mut Option<Started>,
    ) -> Result<Vec<String>> {
        let started: Vec<_> = actions.iter().flat_map(Action::starts).collect();
        let starts = |kind: Kind| {
            started.iter().any(|it| matches!(it, Reference::Document(other, _) if *other == kind))
        };
        let has_scripts = starts(Kind::Sequence) || actions.iter().any(|it| it.control().is_none());
        let only_stops = !has_scripts && started.is_empty();
        // Every station performs a longer list, and the rest of it may be ours.
        if let [Action::StopPlaylist(StopPlaylistAction { universe: Some(universe), .. })] = &actions[..] {
            self.playlists.check_is_ours(*universe).await?;
        }
        if only_stops { self.stations.check_on_duty() } else { self.stops.check_may_start().map(drop) }?;

        // An edit that comes while a playlist is loading is then applied after its start.
        let sent = if starts(Kind::Playlist) { Some(self.playlists.lock().await) } else { None };
        let edits = self.notifier.watch_clips();
        let (compiler, unloaded) = match self.loader.compiler(&started).await {
            Ok(compiler) => (compiler, None),
            // The stops need nothing from the database.
            Err(error) => {
                actions.retain(is_stop);
                (self.loader.compiler(&[]).await?, Some(error))
            }
        };
        // Asking takes a tick, which a show without arms need not wait.
        let has_arms = has_scripts && compiler.library.robots.len() > 0;
        let robots = if has_arms { self.robots.views().await? } else { Vec::new() };

        let memory = self.memory.clone();
        let CompiledList { commands, playlists, warnings, unplayable } =
            off_thread(move || CompiledList::new(&compiler, &owner, &actions, &robots, &memory)).await??;

        let permit = if only_stops { self.runtime.urgent_permit().await? } else { self.runtime.permit()? };
        let replaced = running.clone().map(Command::End);
        let commands: Vec<_> = replaced.into_iter().chain(commands).collect();
        let (started, outcome) =
            permit.command(move |engine| Command::run_all(&commands, engine, count)).await?;

        let skipped = playlists.iter().flat_map(|built| built.warnings.clone()).collect();
        if let Some(mut sent) = sent {
            for (universe, built) in started.universes().zip(playlists) {
                self.playlists.note_started(&mut sent, universe, built);
            }
        }
        let outcome = outcome.map_err(Error::from).and(unloaded.or(unplayable).map_or(Ok(()), Err));
        *running = (outcome.is_ok() || !started.is_empty()).then_some(started);
        self.notifier.note_turnover();
        self.notifier.repeat_edits_since(&edits);
        outcome?;
        for warning in warnings {
            self.notifier.warn(warning);
        }
        Ok(skipped)
    }
}

impl CompiledList {
    fn new(
        compiler: &Compiler,
        owner: &Owner,
        actions: &[Action],
        robots: &[RobotView],
        memory: &Memory,
    ) -> Result<Self> {
        let (mut list, library) = (Self::default(), &compiler.library);
        let (mut step, mut sequences, mut playlists) = (Vec::new(), Vec::new(), Vec::new());
        for action in actions {
            match action.control() {
                None => step.push(action),
                Some(Control::StartPlaylist(start)) => {
                    playlists
                        .push(compiler.playlist(library.playlists.find(&start.playlist)?, start.universe));
                }
                Some(Control::StopPlaylist(stop)) => {
                    list.commands.push(Command::StopPlaylist(compiler.playlist_stop(stop)?));
                }
                Some(Control::StopSound(stop)) => list.commands.push(Command::StopSound(stop_of(stop))),
                Some(Control::StopPattern(stop)) => {
                    list.commands.push(Command::StopPattern(compiler.pattern_stop(stop)?));
                }
                Some(Control::StartSequence(start)) => {
                    library.sequences.find(&start.sequence)?;
                    sequences.extend(
                        compiler.sequences(start.sequences())?.into_iter().map(|it| (it, start.seed)),
                    );
                }
                Some(Control::StopSequence(stop)) => {
                    list.commands
                        .push(Command::StopSequence(library.sequences.find(&stop.sequence)?.id.clone()));
                }
            }
        }
        if !(step.is_empty() && sequences.is_empty()) {
            let (context, mut scripts) = (compiler.script_context(), Vec::new());
            // One bake takes one seed. This one is short enough for any client's numbers.
            let fresh = seed() >> 32;
            if !step.is_empty() {
                // The actions that a step could take run as a script of one step. A sequence may have the owner's id.
                let id = Id::derived_from(&format!("actions\n{}", owner.id.key()));
                let script = compiler.one_step(id, &owner.name, &step, &context, &mut list.warnings)?;
                scripts.push(Script { seed: fresh, ..script });
            }
            for (sequence, seed) in sequences {
                let script = compiler.sequence(&sequence, &context, &mut list.warnings)?;
                scripts.push(Script { seed: seed.or(sequence.seed).unwrap_or(fresh), ..script });
            }
            for script in &mut scripts {
                memory.recall(script);
                preplan(script, robots.iter().map(|view| (view.mechanism.id.clone(), view.on_path)))?;
            }
            let scripts = scripts.into_iter().map(Arc::new).collect();
            list.commands.push(Command::StartScripts(scripts, context.scenes.scenery.clone()));
        }
        for built in playlists {
            match built.universe_to_start_on() {
                Ok(universe) => {
                    list.commands.push(Command::StartPlaylist {
                        universe,
                        clips: built.clips.clone(),
                        seed: seed(),
                    });
                    list.playlists.push(built);
                }
                // Every station performs the list, and the rest of it may be ours.
                Err(error) if error.fault == Fault::Elsewhere && actions.len() > 1 => {}
                Err(error) => return Ok(Self { unplayable: Some(error), ..list }),
            }
        }
        Ok(list)
    }
}
