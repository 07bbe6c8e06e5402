//! Performs a list of actions in its order and in one tick. All of it is compiled before anything is touched.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use menagerie_engine::{RobotView, Script};
use menagerie_model::{Action, Control, Id, Kind, Reference, StopPlaylistAction};

use super::Performer;
use super::commands::{Command, Started};
use crate::show::compiler::{BuiltClips, Compiler, ScriptContext, preplan};
use crate::show::playing::clip_lists::seed;
use crate::show::{Fault, Result, off_thread};

/// Who a list belongs to: a trigger, or a request.
pub struct Owner {
    pub id: Id,
    pub name: String,
}

struct ListBuilder {
    compiler: Compiler,
    context: OnceCell<ScriptContext>,
    owner: Owner,
    robots: Vec<RobotView>,
    list: CompiledList,
}

#[derive(Default)]
struct CompiledList {
    commands: Vec<Command>,
    /// The clips of each playlist that the commands start, in their order.
    playlists: Vec<BuiltClips>,
    warnings: BTreeSet<String>,
}

impl Performer {
    /// `running` is what the owner has started, before and after: the list takes its place. Gives what playlists skip.
    pub(in crate::show) async fn perform_list(
        &self,
        owner: Owner,
        actions: Vec<Action>,
        running: &mut Option<Started>,
    ) -> Result<Vec<String>> {
        // The list's stops and starts share one count, so its stops void earlier requests and not its own starts.
        let stops_a_sequence = actions.iter().any(|action| matches!(action, Action::StopSequence(_)));
        let count = if stops_a_sequence { self.stops.raise() } else { self.stops.count() };
        let started: Vec<_> = actions.iter().flat_map(Action::starts).collect();
        let starts = |kind: Kind| {
            started.iter().any(|it| matches!(it, Reference::Document(other, _) if *other == kind))
        };
        let has_scripts = starts(Kind::Sequence) || actions.iter().any(|it| it.control().is_none());
        let only_stops = !has_scripts && started.is_empty();
        for action in &actions {
            if let Action::StopPlaylist(StopPlaylistAction { universe: Some(universe), .. }) = action {
                self.playlists.check_is_ours(*universe).await?;
            }
        }
        if only_stops { self.stations.check_on_duty() } else { self.stops.check_may_start().map(drop) }?;

        // An edit that comes while a playlist is loading is then applied after its start.
        let sent = if starts(Kind::Playlist) { Some(self.playlists.lock().await) } else { None };
        let compiler = self.loader.compiler(&started).await?;
        // Asking takes a tick, which a show without arms need not wait.
        let has_arms = has_scripts && compiler.library.robots.len() > 0;
        let robots = if has_arms { self.robots.views().await? } else { Vec::new() };
        let builder =
            ListBuilder { compiler, context: OnceCell::new(), owner, robots, list: Default::default() };
        let CompiledList { commands, playlists, warnings } =
            off_thread(move || builder.build(&actions)).await??;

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
        *running = (outcome.is_ok() || !started.is_empty()).then_some(started);
        self.notifier.note_turnover();
        outcome?;
        for warning in warnings {
            self.notifier.warn(warning);
        }
        Ok(skipped)
    }
}

impl ListBuilder {
    fn build(mut self, actions: &[Action]) -> Result<CompiledList> {
        // Actions that a step could take run as a script of one step, which begins with the next tick.
        let mut step = Vec::new();
        for (index, action) in actions.iter().enumerate() {
            let library = &self.compiler.library;
            match action.control() {
                None => step.push(action),
                Some(Control::StartPlaylist(start)) => {
                    let built =
                        self.compiler.playlist(library.playlists.find(&start.playlist)?, start.universe);
                    let universe = match built.universe_to_start_on() {
                        // Every station performs the list, and the rest of it may be ours.
                        Err(error) if error.fault == Fault::Elsewhere && actions.len() > 1 => continue,
                        universe => universe?,
                    };
                    let clips = built.clips.clone();
                    self.list.commands.push(Command::StartPlaylist { universe, clips, seed: seed() });
                    self.list.playlists.push(built);
                }
                Some(Control::StopPlaylist(StopPlaylistAction { playlist, universe, finish })) => {
                    let playlist = playlist.as_ref().map(|name| library.playlists.find(name)).transpose()?;
                    let (playlist, finish) = (playlist.map(|it| it.id.clone()), *finish == Some(true));
                    self.list.commands.push(Command::StopPlaylist { playlist, universe: *universe, finish });
                }
                Some(Control::StartSequence(start)) => {
                    library.sequences.find(&start.sequence)?;
                    // The newest source wins, so the actions before the sequence must start before it.
                    self.start_step(index, &std::mem::take(&mut step))?;
                    for sequence in self.compiler.sequences(start.sequences())? {
                        let context = self.context.get_or_init(|| self.compiler.script_context());
                        let script = self.compiler.sequence(&sequence, context, &mut self.list.warnings)?;
                        self.start(Script { seed: start.seed.unwrap_or(script.seed), ..script })?;
                    }
                }
                Some(Control::StopSequence(stop)) => {
                    let sequence = library.sequences.find(&stop.sequence)?.id.clone();
                    self.list.commands.push(Command::StopSequence(sequence));
                }
            }
        }
        self.start_step(actions.len(), &step)?;
        Ok(self.list)
    }

    fn start_step(&mut self, place: usize, actions: &[&Action]) -> Result<()> {
        if actions.is_empty() {
            return Ok(());
        }
        // A sequence may have the owner's id, and a list may have several of these scripts.
        let id = Id::derived_from(&format!("actions\n{place}\n{}", self.owner.id.key()));
        let context = self.context.get_or_init(|| self.compiler.script_context());
        let script =
            self.compiler.one_step(id, &self.owner.name, actions, context, &mut self.list.warnings)?;
        self.start(script)
    }

    fn start(&mut self, mut script: Script) -> Result<()> {
        preplan(&mut script, self.robots.iter().map(|view| (view.mechanism.id.clone(), view.on_path)))?;
        // The engine starts all the scripts of one command, or none.
        if let Some(Command::StartScripts(scripts, _)) = self.list.commands.last_mut() {
            scripts.push(Arc::new(script));
        } else {
            let scenery = self.context.get_or_init(|| self.compiler.script_context()).scenes.scenery.clone();
            self.list.commands.push(Command::StartScripts(vec![Arc::new(script)], scenery));
        }
        Ok(())
    }
}
