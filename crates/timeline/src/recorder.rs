//! Turns what the engine does in each tick into a timeline.

use std::collections::BTreeMap;
use std::sync::Arc;

use menagerie_engine::{
    Cue, Engine, Event, Failure, LaneKind, Limit, Op, PlaylistView, SceneSim, Script, SequenceEvent,
};
use menagerie_model::{FigureId, Id, Invalid, Kind, Universe};
use twox_hash::XxHash3_128;

use super::bake::{BakeError, BakeInput, tick_of};
use super::series::Series;
use super::{
    BakedFigure, Branch, ConveyorStall, Grasp, JointValues, LimitHit, OpRuns, Span, Timeline, Waveform,
    seconds,
};

/// An estimate of the memory that a span, an edge or a hit takes.
const BYTES_OF_AN_ENTRY: usize = 96;

pub struct Recorder<'a> {
    input: &'a BakeInput,
    timeline: Timeline,
    figures: BTreeMap<FigureId, usize>,
    /// The robots' places among the figures, in the engine's order.
    robots: Vec<usize>,
    lanes: BTreeMap<String, usize>,
    /// The step that each script is in, and its span.
    open_spans: Vec<Option<(usize, usize)>>,
    /// Each task's planned length if it has one, and each figure and move that it has open.
    open_moves: BTreeMap<u64, (Option<f64>, Vec<[usize; 2]>)>,
    /// Each task's op, and the tick in which it began.
    open_ops: BTreeMap<u64, ([usize; 3], u32)>,
    /// Each prop's open grasp and stall.
    open_grasps: Vec<Option<usize>>,
    open_stalls: Vec<Option<(usize, usize)>>,
    /// The latest hit of each figure and joint.
    last_hits: BTreeMap<[usize; 2], usize>,
    running: usize,
    entries: usize,
}

impl<'a> Recorder<'a> {
    pub fn new(input: &'a BakeInput, scenario: Option<&str>) -> Self {
        let BakeInput { scenery, scripts, members, .. } = input;
        let figure = |id: &FigureId, name: &str, joint_names, body| BakedFigure {
            id: id.clone(),
            name: name.into(),
            joint_names,
            body,
            moves: Vec::new(),
            limit_hits: Vec::new(),
        };
        let robots = scenery.robots.iter().map(|robot| &robot.it).map(|robot| {
            figure(
                &robot.id,
                &robot.name,
                robot.axes.iter().map(|axis| axis.name.clone()).collect(),
                JointValues::Robot(robot.clone(), Series::default()),
            )
        });
        let others = members.iter().map(|member| {
            let (names, slots) = member.joints.iter().cloned().unzip();
            figure(
                &member.figure.id,
                &member.figure.name,
                names,
                JointValues::Dmx(member.figure.clone(), slots, member.figure.home),
            )
        });
        let (mut lanes, mut places) = (Vec::new(), BTreeMap::new());
        let signals =
            scripts.iter().flat_map(|script| &script.signals).filter(|signal| signal.initial.is_some());
        for (name, kind) in
            signals.map(|signal| (signal.name.to_string(), LaneKind::Signal)).chain(scenery.lanes())
        {
            places.entry(Id::key_of(&name)).or_insert_with(|| {
                lanes.push(Waveform { name, kind, edges: Vec::new() });
                lanes.len() - 1
            });
        }
        let timeline = Timeline {
            last_tick: 0,
            end_tick: 0,
            hash: String::new(),
            scenario: scenario.map(Into::into),
            scripts: scripts.clone(),
            scenery: scenery.clone(),
            obstacles: input.obstacles.clone(),
            spans: Vec::new(),
            exits: vec![Vec::new(); scripts.len()],
            branches: Vec::new(),
            lanes,
            figures: robots.chain(others).collect(),
            op_runs: BTreeMap::new(),
            universes: BTreeMap::new(),
            props: scenery.props.iter().map(|_| Series::default()).collect(),
            movers: scenery.movers.iter().map(|_| Series::default()).collect(),
            grasps: Vec::new(),
            stalls: Vec::new(),
            waiting: Vec::new(),
            bytes: 0,
        };
        let figures: BTreeMap<_, _> =
            timeline.figures.iter().map(|figure| figure.id.clone()).zip(0..).collect();
        Self {
            input,
            timeline,
            robots: figures.values().copied().filter(|place| *place < scenery.robots.len()).collect(),
            figures,
            lanes: places,
            open_spans: vec![None; scripts.len()],
            open_moves: BTreeMap::new(),
            open_ops: BTreeMap::new(),
            open_grasps: vec![None; scenery.props.len()],
            open_stalls: vec![None; scenery.props.len()],
            last_hits: BTreeMap::new(),
            running: scripts.len(),
            entries: 0,
        }
    }

    /// A sensor or a device can only be stuck, and not set. A signal that only fixtures follow has no lane.
    pub fn check_signal(&self, name: &str, is_stuck: bool) -> Result<(), Invalid> {
        let lanes = self.timeline.lanes.iter().filter(|lane| is_stuck || lane.kind == LaneKind::Signal);
        let channels = self.input.members.iter().flat_map(|member| &member.figure.signal_channels);
        let followed = channels
            .map(|channel| &channel.signal)
            .filter(|name| !self.lanes.contains_key(&Id::key_of(name)));
        Invalid::find("signal", name, lanes.map(|lane| &lane.name).chain(followed).map(String::as_str))
            .map(drop)
    }

    pub fn bytes(&self) -> usize {
        let Timeline { universes, .. } = &self.timeline;
        let slots = universes.values().map(|series| series.records().len());
        self.timeline.all_series().map(Series::bytes).chain(slots).sum::<usize>()
            + self.entries * BYTES_OF_AN_ENTRY
    }

    pub fn is_running(&self) -> bool {
        self.running > 0
    }

    /// Records the step that the engine has just taken.
    pub fn record(&mut self, tick: u32, engine: &mut Engine) -> Result<(), BakeError> {
        let was_running = self.is_running();
        while let Some(event) = engine.events().pop_front() {
            self.on_event(tick, event)?;
        }
        for (universe, slots) in engine.frames() {
            self.timeline.universes.entry(universe).or_default().record(tick, slots);
        }
        for (place, joints) in self.robots.iter().zip(engine.positions()) {
            if let JointValues::Robot(_, series) = &mut self.timeline.figures[*place].body {
                series.record(tick, joints);
            }
        }
        engine.limit_hits(|figure, joint, limit| self.record_hit(tick, figure, joint, limit));
        let scene_sim = engine.scene_sim();
        self.record_scene(tick, scene_sim, was_running);
        // No sequence is left that this could fail.
        if !was_running && let Some((_, failure)) = scene_sim.clash() {
            return Err(BakeError::Failed(format!("at {} s", seconds(tick)), failure));
        }
        Ok(())
    }

    fn on_event(&mut self, tick: u32, event: Event) -> Result<(), BakeError> {
        match event {
            Event::Sequence(script, _, event) => return self.on_sequence_event(tick, &script, event),
            Event::Signal { name, level, .. } => {
                if let Some(edges) = self.edges_of(&name).filter(|edges| !edges.is_empty()) {
                    edges.push((seconds(tick), level));
                }
                self.entries += 1;
            }
            Event::Playlist(view) => self.record_clip(tick, &view),
            Event::Halted(robot, halt, world) => {
                let rejection = halt.explain(&robot, &world).map(Failure::Rejected);
                return rejection.map_or(Ok(()), |failure| {
                    Err(BakeError::Failed(format!("at {} s", seconds(tick)), failure))
                });
            }
            _ => {}
        }
        Ok(())
    }

    fn edges_of(&mut self, signal: &str) -> Option<&mut Vec<(f64, bool)>> {
        self.lanes.get(&Id::key_of(signal)).map(|lane| &mut self.timeline.lanes[*lane].edges)
    }

    fn on_sequence_event(
        &mut self,
        tick: u32,
        script: &Arc<Script>,
        event: SequenceEvent,
    ) -> Result<(), BakeError> {
        let (scripts, now) = (&self.input.scripts, seconds(tick));
        let place = scripts.iter().position(|other| Arc::ptr_eq(other, script)).unwrap_or(0);
        self.entries += 1;
        match event {
            SequenceEvent::Started(levels) => {
                for (name, level) in levels {
                    if let Some(edges) = self.edges_of(&name).filter(|edges| edges.is_empty()) {
                        edges.push((0.0, level));
                    }
                }
            }
            SequenceEvent::Entered(step) => {
                let name = &script.steps[step].name;
                let name = if scripts.len() > 1 { format!("{}/{name}", script.name) } else { name.clone() };
                self.open_spans[place] = Some((step, self.timeline.spans.len()));
                self.timeline.spans.push(Span { name, start: now, end: f64::INFINITY });
            }
            SequenceEvent::Left => {
                if let Some((step, span)) = self.open_spans[place].take() {
                    self.timeline.exits[place].push((step, now));
                    self.timeline.spans[span].end = now;
                }
            }
            SequenceEvent::Took { step, arm } => {
                self.timeline.branches.push(Branch {
                    sequence: script.name.clone(),
                    step: script.steps[step].name.clone(),
                    arm,
                    place: [place, step],
                });
            }
            SequenceEvent::Began { task, step, op, plan } => {
                let planned = plan.as_ref().map(|plan| plan.seconds());
                let starts = &mut self.timeline.op_runs.entry([place, step, op]).or_default().starts;
                if let Some(start) = plan.map(|plan| plan.at(0.0))
                    && starts.len() < OpRuns::MOST_STARTS
                    && !starts.contains(&start)
                {
                    starts.push(start);
                }
                self.open_ops.insert(task, ([place, step, op], tick));
                let (step, op) = (&script.steps[step], &script.steps[step].body.ops()[op]);
                let (label, length, homes) = match op {
                    Op::Play { cue, .. } => (cue.animation.metadata.title.as_str(), None, places_of(cue)),
                    Op::ArmRamp { seconds, .. } => ("ramp", Some(*seconds), Vec::new()),
                    Op::Ramp { figure, universe, seconds, .. } => {
                        ("ramp", Some(*seconds), vec![(figure, *universe)])
                    }
                    Op::MotionFile(cue) => {
                        let places = cue.creatures.iter().map(|route| (&route.figure, route.universe));
                        (step.name.as_str(), None, places.collect())
                    }
                    Op::Playlist { .. }
                    | Op::StopPlaylist(_)
                    | Op::StopSound(_)
                    | Op::StopPattern(_)
                    | Op::Sound(_)
                    | Op::Pattern { .. }
                    | Op::Moves(_)
                    | Op::Set(_)
                    | Op::Offset { .. }
                    | Op::Overlay { .. }
                    | Op::Attach { .. }
                    | Op::Detach(_)
                    | Op::Command { .. } => (step.name.as_str(), planned, Vec::new()),
                };
                self.begin_moves(
                    task,
                    Span { name: label.into(), start: now, end: f64::INFINITY },
                    length,
                    op.figures(),
                    &homes,
                );
            }
            SequenceEvent::Over { task } => {
                if let Some((op, began)) = self.open_ops.remove(&task) {
                    let runs = self.timeline.op_runs.entry(op).or_default();
                    runs.longest = runs.longest.max(seconds(tick - began));
                }
                self.end_moves(task, tick);
            }
            SequenceEvent::Failed(step, failure) => {
                return Err(BakeError::Failed(
                    format!("at {now} s, step {:?} of {:?}", script.steps[step].name, script.name),
                    failure,
                ));
            }
            SequenceEvent::Finished | SequenceEvent::Stopped => self.running -= 1,
            SequenceEvent::NeedsPlan { .. } | SequenceEvent::Interrupted => {}
        }
        Ok(())
    }

    fn begin_moves(
        &mut self,
        task: u64,
        span: Span,
        length: Option<f64>,
        figures: Vec<&FigureId>,
        homes: &[(&FigureId, Universe)],
    ) {
        let mut open = Vec::new();
        for &place in figures.into_iter().filter_map(|figure| self.figures.get(figure)) {
            let BakedFigure { id, body, moves, .. } = &mut self.timeline.figures[place];
            if let (JointValues::Dmx(.., universe), true) = (body, moves.is_empty()) {
                *universe =
                    homes.iter().find(|(figure, _)| *figure == id).map(|(_, there)| *there).or(*universe);
            }
            open.push([place, moves.len()]);
            moves.push(span.clone());
        }
        self.entries += open.len();
        self.open_moves.insert(task, (length, open));
    }

    /// A move that took just the ticks that it needed ended between two of them.
    fn end_moves(&mut self, task: u64, tick: u32) {
        let (length, open) = self.open_moves.remove(&task).unwrap_or_default();
        for [figure, index] in open {
            let span = &mut self.timeline.figures[figure].moves[index];
            span.end = length
                .map(|length| span.start + length)
                .filter(|end| tick_of(*end) == tick)
                .unwrap_or(seconds(tick));
        }
    }

    /// Each clip of a playlist is a move of its figures. In the playlist's own bake it is also a span.
    fn record_clip(&mut self, tick: u32, view: &PlaylistView) {
        let (scripts, now) = (&self.input.scripts, seconds(tick));
        let is_alone = scripts.iter().all(|script| script.kind == Kind::Playlist);
        // No task's number is as high as this.
        let task = u64::MAX - u64::from(view.universe.number());
        self.end_moves(task, tick);
        if is_alone && let [_, .., span] = &mut self.timeline.spans[..] {
            span.end = span.end.min(now);
        }
        let lists = scripts.iter().flat_map(|script| script.ops()).filter_map(|op| match op {
            Op::Playlist { universe, clips } if *universe == view.universe => Some(&clips.clips),
            _ => None,
        });
        if let Some(clip) =
            lists.flatten().find(|clip| view.animation.as_ref() == Some(&clip.cue.animation.id))
        {
            let span =
                Span { name: clip.cue.animation.metadata.title.clone(), start: now, end: f64::INFINITY };
            self.timeline.spans.extend(is_alone.then(|| span.clone()));
            self.begin_moves(task, span, None, clip.cue.figures().collect(), &places_of(&clip.cue));
        }
    }

    fn record_hit(&mut self, tick: u32, figure: &FigureId, joint: usize, limit: Limit) {
        let Some(&place) = self.figures.get(figure) else { return };
        let BakedFigure { body, limit_hits, .. } = &mut self.timeline.figures[place];
        let named = |slots: &[u16]| slots.iter().position(|slot| usize::from(*slot) == joint);
        let Some(joint) = (if let JointValues::Dmx(_, slots, _) = body { named(slots) } else { Some(joint) })
        else {
            return;
        };
        let limit = match limit {
            Limit::Range => "range",
            Limit::Speed => "speed",
            Limit::Acceleration => "acceleration",
            Limit::Offset => "max_offset",
        };
        let last = self.last_hits.get(&[place, joint]).map(|last| &mut limit_hits[*last]);
        match last.filter(|hit| hit.limit == limit && hit.end >= seconds(tick.saturating_sub(1))) {
            Some(hit) => hit.end = seconds(tick),
            None => {
                self.last_hits.insert([place, joint], limit_hits.len());
                limit_hits.push(LimitHit { joint, limit, start: seconds(tick), end: seconds(tick) });
                self.entries += 1;
            }
        }
    }

    fn record_scene(&mut self, tick: u32, scene_sim: &SceneSim, movers_run: bool) {
        let Timeline { props, movers, grasps, stalls, scenery, .. } = &mut self.timeline;
        for (series, mover) in movers.iter_mut().zip(&scene_sim.movers) {
            series.record(tick, &[mover.position]);
        }
        for (prop, state) in scene_sim.props.iter().enumerate() {
            let mut row = [f64::from(!state.is_stowed); 13];
            state.pose.write_cols_to_slice(&mut row);
            props[prop].record(tick, &row);

            let (grip, open) = (state.grip.map(|grip| (grip.robot, grip.link)), &mut self.open_grasps[prop]);
            if open.map(|grasp| (grasps[grasp].robot, grasps[grasp].link)) != grip {
                if let Some(grasp) = *open {
                    grasps[grasp].end = Some(tick);
                }
                *open = grip.map(|_| grasps.len());
                grasps.extend(grip.map(|(robot, link)| Grasp { prop, robot, link, start: tick, end: None }));
            }
            let open = &mut self.open_stalls[prop];
            *open = state.stalled_on.filter(|_| movers_run).map(|mover| {
                open.filter(|(other, _)| *other == mover).unwrap_or_else(|| {
                    let (object, device) =
                        (scenery.props[prop].it.name.clone(), scenery.movers[mover].name.clone());
                    stalls.push(ConveyorStall {
                        object,
                        device,
                        start: seconds(tick.saturating_sub(1)),
                        end: 0.0,
                    });
                    (mover, stalls.len() - 1)
                })
            });
            if let Some((_, stall)) = *open {
                stalls[stall].end = seconds(tick);
            }
        }
    }

    /// Drops what was recorded after `last_tick`.
    pub fn finish(self, [end_tick, last_tick]: [u32; 2], waiting: Vec<String>) -> Timeline {
        let mut timeline = Timeline { end_tick, last_tick, waiting, bytes: self.bytes(), ..self.timeline };
        timeline.truncate();

        let mut hash = XxHash3_128::new();
        hash.write(&last_tick.to_le_bytes());
        for (universe, series) in &timeline.universes {
            hash.write(format!("{universe}:{}:", series.records().len()).as_bytes());
            hash.write(series.records());
        }
        for series in timeline.all_series() {
            series.digest(&mut hash);
        }
        hash.write(
            &serde_json::to_vec(&(&timeline.spans, &timeline.branches, &timeline.lanes)).unwrap_or_default(),
        );
        timeline.hash = format!("{:032x}", hash.finish_128());
        timeline
    }
}

impl Timeline {
    fn truncate(&mut self) {
        let (last_tick, end) = (self.last_tick, self.length());
        let cut = |spans: &mut Vec<Span>| {
            spans.retain(|span| span.start <= end);
            for span in spans {
                span.end = span.end.min(end);
            }
        };
        cut(&mut self.spans);
        for BakedFigure { body, moves, limit_hits, .. } in &mut self.figures {
            cut(moves);
            limit_hits.retain(|hit| hit.start <= end);
            for hit in limit_hits {
                hit.end = hit.end.min(end);
            }
            if let JointValues::Robot(_, series) = body {
                series.truncate(last_tick);
            }
        }
        for lane in &mut self.lanes {
            lane.edges.retain(|(time, _)| *time <= end);
        }
        for series in self.props.iter_mut().chain(&mut self.movers) {
            series.truncate(last_tick);
        }
        for series in self.universes.values_mut() {
            series.truncate(last_tick);
        }
    }
}

fn places_of(cue: &Cue) -> Vec<(&FigureId, Universe)> {
    cue.parts.iter().map(|part| (&part.figure, part.universe)).collect()
}
