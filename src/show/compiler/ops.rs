//! Finds what each action names, and checks it.

use std::collections::BTreeMap;
use std::sync::Arc;

use menagerie_engine::{Cue, MoveList, Op, PatternStop, Rotation, TICK_SECONDS};
use menagerie_model::{
    Action, AttachAction, Figure, Fixture, Id, Invalid, Kind, MoveAction, MoveKind, Mover, MoverAction,
    MoverCommand, MoverGoal, OffsetAction, PathOffset, PatternAction, PatternCue, RampAction, Speed,
    StopPatternAction, Universe, limits,
};
use menagerie_motion::check_weave;

use super::scripts::ScriptBuilder;
use super::{BuiltCue, Compiler, Tracks, named, universe_for};
use crate::show::robots::world::{Stretch, check_cue_now, check_file_is_clear};
use crate::show::sounds::{play_of, stop_of};
use crate::show::{Fault, Result};

impl ScriptBuilder<'_> {
    /// The moves that one step gives a robot become one op, so that they can blend.
    pub fn ops<'a>(&mut self, actions: impl IntoIterator<Item = &'a Action>) -> Result<Vec<Op>> {
        let mut ops: Vec<Op> = Vec::new();
        let each = actions.into_iter().map(|action| self.ops_of(action)).collect::<Result<Vec<_>>>()?;
        for op in each.into_iter().flatten() {
            // Ramps and riding robots are not planned against obstacles, so no other check would refuse them.
            op.robots().try_for_each(|robot| self.compiler.world().check_shapes(robot))?;
            self.script.commands.extend(op.robots().map(|robot| format!("robot {:?}", robot.name)));
            let is_same_robot = |other: &&mut Op| matches!((&**other, &op), (Op::Moves(one), Op::Moves(other)) if one.robot.id == other.robot.id);
            match (ops.iter_mut().find(is_same_robot), op) {
                (Some(Op::Moves(earlier)), Op::Moves(later)) => earlier.moves.extend(later.moves),
                (_, op) => ops.push(op),
            }
        }
        Ok(ops)
    }

    fn ops_of(&mut self, action: &Action) -> Result<Vec<Op>> {
        let (compiler, library, context) = (self.compiler, &self.compiler.library, self.context);
        let scenery = &context.scenes.scenery;
        let op = match action {
            Action::Play(play) => {
                let speed = play.speed.unwrap_or(Speed::NORMAL);
                let cue = self.cue(&play.animation, play.universe, speed)?;
                let looping = play.looping == Some(true);
                if looping {
                    cue.prepare_to_loop();
                }
                Op::Play { cue, speed, looping, rotation: None }
            }
            Action::PlayOneOf(names) => return self.plays_in_turn(names),
            Action::Sound(sound) => {
                let unplayable =
                    |cause| Invalid::new(format!("{cause}; `menagerie list sounds` has the names"));
                let file = compiler.sound(&sound.file, sound.purpose()).map_err(unplayable)?;
                Op::Sound(play_of(Arc::new(file), sound))
            }
            Action::StopSound(stop) => Op::StopSound(stop_of(stop)),
            Action::StopPattern(stop) => Op::StopPattern(compiler.pattern_stop(stop)?),
            Action::Pattern(PatternAction { fixture, pattern, stop_after_ms }) => {
                let fixture = named(&library.fixtures, fixture)?;
                universe_for(&fixture.derived, None)?;
                Op::Pattern {
                    fixture: fixture.derived.id.clone(),
                    cue: pattern_named(fixture, pattern)?,
                    stop_after_ms: *stop_after_ms,
                }
            }
            Action::MotionFile(file) => {
                let (id, files) = (file.id, &compiler.motion_files);
                let unknown = || {
                    Invalid::unknown(
                        "motion file with the id",
                        &id.to_string(),
                        files.profiles.values().map(|file| file.name.as_str()),
                    )
                };
                let cue = library.motion_cue(
                    id,
                    files.profiles.get(&id).ok_or_else(unknown)?,
                    &files.links,
                    compiler.config.machine_robot.as_deref(),
                )?;
                check_file_is_clear(
                    &context.world_of(cue.arms.iter().map(|route| &route.mechanism)),
                    &cue,
                    &[],
                    false,
                )?;
                Op::MotionFile(Arc::new(cue))
            }
            Action::MoveJ(wanted) => self.planned_move(MoveKind::Joint, wanted)?,
            Action::MoveL(wanted) => self.planned_move(MoveKind::Line, wanted)?,
            Action::MoveC(wanted) => self.planned_move(MoveKind::Arc, wanted)?,
            Action::MoveS(wanted) => self.planned_move(MoveKind::Spline, wanted)?,
            Action::MoveP(wanted) => self.planned_move(MoveKind::Process, wanted)?,
            Action::Ramp(ramp) => self.ramp(ramp)?,
            Action::Set(levels) => Op::Set(
                levels
                    .iter()
                    .map(|(name, level)| Ok((self.written(name)?, *level)))
                    .collect::<Result<_>>()?,
            ),
            Action::PathOffset(OffsetAction { robot, change }) => {
                let robot = &named(&library.robots, robot)?.derived;
                robot.geometry()?;
                if change.enabled == Some(true) {
                    compiler.world().check_shapes(robot)?;
                }
                // What earlier steps have set is not known here, so a bound that this one leaves out does not bind.
                let widest = PathOffset { max_offset: [limits::MILLIMETRES, 180.0], ..PathOffset::default() };
                widest.check(change)?;
                check_weave(robot, &widest.changed(change), TICK_SECONDS)?;
                self.script.commands.insert(format!("robot {:?}", robot.name));
                Op::Offset { robot: robot.id.clone(), change: *change }
            }
            Action::Overlay(overlay) => {
                let creature = named(&library.creatures, &overlay.creature)?;
                Op::Overlay {
                    creature: creature.derived.id.clone(),
                    cue: overlay.cue(creature)?.map(Arc::new),
                }
            }
            Action::Attach(AttachAction { prop: name, robot, link }) => {
                let (prop, robot) = (context.scenes.prop(name)?, scenery.robot_named(robot)?);
                Invalid::check_range(
                    "link",
                    link.unwrap_or(0),
                    0..=scenery.robots[robot].it.geometry()?.joints.len(),
                )?;
                if !self.held.insert(prop) {
                    return Err(
                        Invalid::new(format!("the prop {name:?} is held already; detach it first")).into()
                    );
                }
                Op::Attach { prop, robot, link: *link }
            }
            Action::Detach(detach) => {
                let prop = context.scenes.prop(&detach.prop)?;
                self.held.remove(&prop);
                Op::Detach(prop)
            }
            Action::Mover(MoverAction { name, command }) => {
                let mover = context.scenes.mover(name)?;
                self.script.commands.insert(format!("mover {:?}", scenery.movers[mover].name));
                Op::Command { mover, command: command_for(&scenery.movers[mover], command.clone())? }
            }
            Action::StartPlaylist(start) => {
                let built = compiler.playlist(named(&library.playlists, &start.playlist)?, start.universe);
                self.warnings.extend(built.warnings.iter().cloned());
                match built.universe_to_start_on() {
                    // Every station runs the sequence, and this one has nothing to do for the playlist.
                    Err(error) if error.fault == Fault::Elsewhere => Op::Set(Vec::new()),
                    universe => Op::Playlist { universe: universe?, clips: built.clips },
                }
            }
            Action::StopPlaylist(stop) => {
                stop.playlist.iter().try_for_each(|name| named(&library.playlists, name).map(drop))?;
                Op::StopPlaylist(compiler.playlist_stop(stop)?)
            }
            Action::StartSequence(_) | Action::StopSequence(_) => return Err(Action::not_for_a_step().into()),
        };
        Ok(vec![op])
    }

    fn cue(&mut self, animation: &str, universe: Option<Universe>, speed: Speed) -> Result<Arc<Cue>> {
        named(&self.compiler.library.animations, animation)?;
        // A script keeps time by a play even where other stations have all of its figures.
        let BuiltCue { cue, warning, .. } = self.compiler.cue(animation, &Tracks::All(universe), speed)?;
        check_cue_now(&self.context.world_of(cue.robots()), &cue, Stretch::default(), &[])?;
        self.warnings.extend(warning);
        Ok(cue)
    }

    /// A play for each animation, of which the run skips all but one. Steps with the same animations share their turns.
    fn plays_in_turn(&mut self, names: &[String]) -> Result<Vec<Op>> {
        let mut cues = BTreeMap::new();
        for name in names {
            let cue = self.cue(name, None, Speed::NORMAL)?;
            cues.insert(cue.animation.id.clone(), cue);
        }
        let (rotation, all) = (Rotation::new(cues.keys().cloned().collect()), &mut self.script.rotations);
        let place = all.iter().position(|other| *other == rotation).unwrap_or(all.len());
        all.extend((place == all.len()).then_some(rotation));
        Ok(cues.into_values().map(|cue| Op::play(cue, Some(place))).collect())
    }

    fn planned_move(&self, kind: MoveKind, wanted: &MoveAction) -> Result<Op> {
        let robot = named(&self.compiler.library.robots, &wanted.robot)?;
        Ok(Op::Moves(MoveList {
            robot: robot.derived.clone(),
            moves: vec![wanted.arguments.read(kind)?],
            profile: robot.profile.get().unwrap_or_default(),
            world: self.context.world_of([&robot.derived].into_iter()),
            foreseen: Vec::new(),
        }))
    }

    fn written(&mut self, name: &str) -> Result<usize> {
        let place = self.signal(name)?;
        let signal = &mut self.script.signals[place];
        if signal.initial.is_none() {
            return Err(Invalid::new(format!("{name:?} is a sensor or a mover, and cannot be set")).into());
        }
        // A trigger sets it from outside, as a request does: it neither owns it nor puts it back. No one owns a switch.
        if self.script.kind == Kind::Sequence && self.compiler.library.switch(name).is_none() {
            signal.is_written = true;
            self.script.commands.insert(format!("signal {:?}", Id::key_of(name)));
        }
        Ok(place)
    }

    fn ramp(&self, RampAction { figure: name, targets, duration, universe }: &RampAction) -> Result<Op> {
        let (library, seconds) = (&self.compiler.library, *duration);
        if let Ok(robot) = library.robots.find(name).map(|robot| &robot.derived) {
            let target = |(name, position): (&String, &f64)| {
                let joint = Invalid::find("joint", name, robot.axes.iter().map(|axis| axis.name.as_str()))?;
                let axis = &robot.axes[joint];
                axis.admits(*position)
                    .then_some((joint, position.clamp(axis.min, axis.max)))
                    .ok_or_else(|| Fault::JointLimit.because(axis.out_of_range(*position)))
            };
            return Ok(Op::ArmRamp {
                robot: robot.clone(),
                targets: targets.iter().map(target).collect::<Result<_>>()?,
                seconds,
            });
        }
        let creature =
            library.creatures.find(name).map(|creature| (&creature.derived, creature.named_joints()));
        let found = creature.or_else(|_| {
            library.fixtures.find(name).map(|fixture| (&fixture.derived, fixture.named_joints()))
        });
        let names = library
            .robots
            .iter()
            .map(|robot| robot.name.as_str())
            .chain(library.figures().map(|figure| figure.name.as_str()));
        let (figure, joints): (&Arc<Figure>, _) =
            found.map_err(|_| Invalid::unknown("robot, creature or fixture", name, names))?;
        let target = |(name, value): (&String, &f64)| {
            // A joint that has been renamed still answers to its former name.
            let slot = match figure.layouts.place_of(name) {
                Some(place) if !joints.is_empty() => place.slot,
                _ => {
                    return Err(Invalid::unknown(
                        "joint",
                        name,
                        joints.iter().map(|(name, _)| name.as_str()),
                    )
                    .into());
                }
            };
            let range = figure
                .joints
                .iter()
                .find(|joint| joint.slot == slot)
                .map_or(0.0..=0.0, |joint| joint.min.into()..=joint.max.into());
            Invalid::check_range(name, *value, range)
                .map(|()| (slot, *value))
                .map_err(|cause| Fault::JointLimit.because(cause))
        };
        let universe = universe_for(figure, universe.filter(|_| figure.roams()))?;
        Ok(Op::Ramp {
            figure: figure.id.clone(),
            universe,
            targets: targets.iter().map(target).collect::<Result<_>>()?,
            layout: figure.layouts.present.clone(),
            seconds,
        })
    }
}

impl Compiler {
    pub(in crate::show) fn pattern_stop(&self, stop: &StopPatternAction) -> Result<PatternStop> {
        let fixture = named(&self.library.fixtures, &stop.fixture)?;
        let cue = stop.pattern.as_ref().map(|name| pattern_named(fixture, name)).transpose()?;
        Ok(PatternStop { fixture: fixture.derived.id.clone(), pattern: cue.and_then(|cue| cue.id) })
    }
}

fn pattern_named(fixture: &Fixture, name: &str) -> Result<PatternCue, Invalid> {
    let unknown =
        || Invalid::unknown("pattern", name, fixture.patterns.iter().map(|pattern| pattern.name.as_str()));
    fixture.pattern_cue(fixture.pattern(name).ok_or_else(unknown)?)
}

fn command_for(mover: &Mover, command: MoverCommand<MoverGoal>) -> Result<MoverCommand<f64>, Invalid> {
    let [least, most] = mover.range();
    Ok(match command {
        MoverCommand::Start => MoverCommand::Start,
        MoverCommand::Stop => MoverCommand::Stop,
        MoverCommand::SetSpeed(speed) => Mover::check_speed(speed).map(|()| MoverCommand::SetSpeed(speed))?,
        MoverCommand::Advance(distance) => MoverCommand::Advance(distance),
        MoverCommand::MoveTo(MoverGoal::Position(position)) => {
            Invalid::check_range("value", position, least..=most).map(|()| MoverCommand::MoveTo(position))?
        }
        MoverCommand::MoveTo(MoverGoal::Stop(name)) => {
            let stops: Vec<_> = mover.stop_positions().collect();
            MoverCommand::MoveTo(stops[Invalid::find("stop", &name, stops.iter().map(|(name, _)| *name))?].1)
        }
    })
}
