//! Turns what the engine does in each tick into a timeline.

use std::collections::BTreeMap;
use std::sync::Arc;

use menagerie_engine::{
    Cue, Deed, Engine, Event, Failure, Floor, Happening, LaneKind, Limit, PlaylistView, Script,
};
use menagerie_model::{FigureId, Id, Invalid, Universe};
use twox_hash::XxHash3_128;

use super::bake::{BakeError, Production, tick_of};
use super::series::Series;
use super::{Branch, Grasp, Lane, LimitHit, Performance, Performer, Span, Stall, Timeline, seconds};

/// About what a span, an edge or a hit takes.
const BYTES_OF_AN_ENTRY: usize = 96;

pub struct Recorder<'a> {
    production: &'a Production,
    timeline: Timeline,
    performers: BTreeMap<FigureId, usize>,
    /// The robots' places among the performers, in the engine's order.
    robots: Vec<usize>,
    lanes: BTreeMap<String, usize>,
    /// For each script, the span that it is in.
    open_spans: Vec<Option<usize>>,
    /// By task: its planned length if it has one, and each performer and move that it has open.
    open_moves: BTreeMap<u64, (Option<f64>, Vec<[usize; 2]>)>,
    /// For each prop.
    open_grasps: Vec<Option<usize>>,
    open_stalls: Vec<Option<(usize, usize)>>,
    /// By performer and joint, the latest hit.
    last_hits: BTreeMap<[usize; 2], usize>,
    running: usize,
    entries: usize,
}

impl<'a> Recorder<'a> {
    pub fn new(production: &'a Production, scenario: Option<&str>) -> Self {
        let Production { scenery, scripts, members, .. } = production;
        let performer = |id: &FigureId, name: &str, joint_names, body| Performer {
            id: id.clone(),
            name: name.into(),
            joint_names,
            body,
            moves: Vec::new(),
            limit_hits: Vec::new(),
        };
        let robots = scenery.robots.iter().map(|robot| &robot.it).map(|robot| {
            performer(
                &robot.id,
                &robot.name,
                robot.axes.iter().map(|axis| axis.name.clone()).collect(),
                Performance::Robot(robot.clone(), Series::default()),
            )
        });
        let others = members.iter().map(|member| {
            let (names, slots) = member.joints.iter().cloned().unzip();
            performer(
                &member.figure.id,
                &member.figure.name,
                names,
                Performance::Dmx(member.figure.clone(), slots, member.figure.home),
            )
        });
        let (mut lanes, mut places) = (Vec::new(), BTreeMap::new());
        let signals =
            scripts.iter().flat_map(|script| &script.signals).filter(|signal| signal.initial.is_some());
        for (name, kind) in
            signals.map(|signal| (signal.name.to_string(), LaneKind::Signal)).chain(scenery.lanes())
        {
            places.entry(Id::key_of(&name)).or_insert_with(|| {
                lanes.push(Lane { name, kind, edges: Vec::new() });
                lanes.len() - 1
            });
        }
        let timeline = Timeline {
            last_tick: 0,
            hash: String::new(),
            scenario: scenario.map(Into::into),
            scripts: scripts.clone(),
            scenery: scenery.clone(),
            obstacles: production.obstacles.clone(),
            spans: Vec::new(),
            branches: Vec::new(),
            lanes,
            performers: robots.chain(others).collect(),
            plans: BTreeMap::new(),
            universes: BTreeMap::new(),
            props: scenery.props.iter().map(|_| Series::default()).collect(),
            movers: scenery.movers.iter().map(|_| Series::default()).collect(),
            grasps: Vec::new(),
            stalls: Vec::new(),
            waiting: Vec::new(),
            bytes: 0,
        };
        let performers: BTreeMap<_, _> =
            timeline.performers.iter().map(|performer| performer.id.clone()).zip(0..).collect();
        Self {
            production,
            timeline,
            robots: performers.values().copied().filter(|place| *place < scenery.robots.len()).collect(),
            performers,
            lanes: places,
            open_spans: vec![None; scripts.len()],
            open_moves: BTreeMap::new(),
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
        let relays = self.production.members.iter().flat_map(|member| &member.figure.relays);
        let followed =
            relays.map(|relay| &relay.signal).filter(|name| !self.lanes.contains_key(&Id::key_of(name)));
        Invalid::find("signal", name, lanes.map(|lane| &lane.name).chain(followed).map(String::as_str))
            .map(drop)
    }

    pub fn bytes(&self) -> usize {
        let Timeline { universes, .. } = &self.timeline;
        let all_series = self
            .timeline
            .all_series()
            .map(Series::bytes)
            .chain(universes.values().map(|series| series.records().len()));
        all_series.sum::<usize>() + self.entries * BYTES_OF_AN_ENTRY
    }

    /// To be called after each step. Says whether any sequence is still running.
    pub fn note(&mut self, tick: u32, engine: &mut Engine) -> Result<bool, BakeError> {
        while let Some(event) = engine.events().pop_front() {
            self.hear(tick, event)?;
        }
        for (universe, slots) in engine.frames() {
            self.timeline.universes.entry(universe).or_default().note(tick, slots);
        }
        for (place, joints) in self.robots.iter().zip(engine.positions()) {
            if let Performance::Robot(_, series) = &mut self.timeline.performers[*place].body {
                series.note(tick, joints);
            }
        }
        engine.limit_hits(|figure, joint, limit| self.note_hit(tick, figure, joint, limit));
        self.note_floor(tick, engine.floor());
        Ok(self.running > 0)
    }

    fn hear(&mut self, tick: u32, event: Event) -> Result<(), BakeError> {
        match event {
            Event::Sequence(script, _, happening) => return self.follow(tick, &script, happening),
            Event::Signal(name, level, _) => {
                let lane =
                    self.lanes.get(&Id::key_of(&name)).map(|lane| &mut self.timeline.lanes[*lane].edges);
                lane.filter(|edges| !edges.is_empty())
                    .into_iter()
                    .for_each(|edges| edges.push((seconds(tick), level)));
                self.entries += 1;
            }
            Event::Playlist(view) => self.note_clip(tick, &view),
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

    fn follow(&mut self, tick: u32, script: &Arc<Script>, happening: Happening) -> Result<(), BakeError> {
        let (scripts, now) = (&self.production.scripts, seconds(tick));
        let place = scripts.iter().position(|other| Arc::ptr_eq(other, script)).unwrap_or(0);
        self.entries += 1;
        match happening {
            Happening::Started(levels) => {
                for (name, level) in levels {
                    let lane =
                        self.lanes.get(&Id::key_of(&name)).map(|lane| &mut self.timeline.lanes[*lane].edges);
                    lane.filter(|edges| edges.is_empty())
                        .into_iter()
                        .for_each(|edges| edges.push((0.0, level)));
                }
            }
            Happening::Entered(step) => {
                let name = &script.steps[step].name;
                let name = if scripts.len() > 1 { format!("{}/{name}", script.name) } else { name.clone() };
                self.open_spans[place] = Some(self.timeline.spans.len());
                self.timeline.spans.push(Span { name, start: now, end: f64::INFINITY });
            }
            Happening::Left => {
                self.open_spans[place].take().into_iter().for_each(|span| self.timeline.spans[span].end = now)
            }
            Happening::Took { step, arm } => {
                self.timeline.branches.push(Branch {
                    sequence: script.name.clone(),
                    step: script.steps[step].name.clone(),
                    arm,
                    place: [place, step],
                });
            }
            Happening::Began { task, step, deed, plan } => {
                let planned = plan.as_ref().map(|plan| plan.seconds());
                plan.into_iter()
                    .for_each(|plan| _ = self.timeline.plans.entry([place, step, deed]).or_insert(plan));
                let (step, deed) = (&script.steps[step], &script.steps[step].body.deeds()[deed]);
                let (label, length, homes) = match deed {
                    Deed::Play { cue, .. } => (cue.animation.metadata.title.as_str(), None, places_of(cue)),
                    Deed::ArmRamp { seconds, .. } => ("ramp", Some(*seconds), Vec::new()),
                    Deed::Ramp { figure, universe, seconds, .. } => {
                        ("ramp", Some(*seconds), vec![(figure, *universe)])
                    }
                    _ => (step.name.as_str(), planned, Vec::new()),
                };
                self.begin_moves(
                    task,
                    Span { name: label.into(), start: now, end: f64::INFINITY },
                    length,
                    deed.figures(),
                    &homes,
                );
            }
            Happening::Over { task } => self.end_moves(task, tick),
            Happening::Failed(step, failure) => {
                return Err(BakeError::Failed(
                    format!("at {now} s, step {:?} of {:?}", script.steps[step].name, script.name),
                    failure,
                ));
            }
            Happening::Finished | Happening::Stopped => self.running -= 1,
            Happening::NeedsPlan { .. } => {}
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
        for &place in figures.into_iter().filter_map(|figure| self.performers.get(figure)) {
            let Performer { id, body, moves, .. } = &mut self.timeline.performers[place];
            if let (Performance::Dmx(.., universe), true) = (body, moves.is_empty()) {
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
        for [performer, index] in open {
            let span = &mut self.timeline.performers[performer].moves[index];
            span.end = length
                .map(|length| span.start + length)
                .filter(|end| tick_of(*end) == tick)
                .unwrap_or(seconds(tick));
        }
    }

    /// In a playlist's own bake, each clip is a span.
    fn note_clip(&mut self, tick: u32, view: &PlaylistView) {
        let (production, now) = (self.production, seconds(tick));
        self.end_moves(u64::MAX, tick);
        self.timeline
            .spans
            .iter_mut()
            .skip(1)
            .next_back()
            .into_iter()
            .for_each(|span| span.end = span.end.min(now));
        let lists = production.scripts.iter().flat_map(|script| script.deeds());
        let mut cues = lists
            .filter_map(
                |deed| if let Deed::Playlist { clips, .. } = deed { Some(&clips.clips) } else { None },
            )
            .flatten();
        if let Some(clip) = cues.find(|clip| view.animation.as_ref() == Some(&clip.cue.animation.id)) {
            let span =
                Span { name: clip.cue.animation.metadata.title.clone(), start: now, end: f64::INFINITY };
            self.timeline.spans.push(span.clone());
            self.begin_moves(u64::MAX, span, None, clip.cue.figures().collect(), &places_of(&clip.cue));
        }
    }

    fn note_hit(&mut self, tick: u32, figure: &FigureId, joint: usize, limit: Limit) {
        let Some(&place) = self.performers.get(figure) else { return };
        let Performer { body, limit_hits, .. } = &mut self.timeline.performers[place];
        let named = |slots: &[u16]| slots.iter().position(|slot| usize::from(*slot) == joint);
        let Some(joint) = (if let Performance::Dmx(_, slots, _) = body { named(slots) } else { Some(joint) })
        else {
            return;
        };
        let limit = match limit {
            Limit::Range => "range",
            Limit::Speed => "speed",
            Limit::Acceleration => "acceleration",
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

    fn note_floor(&mut self, tick: u32, floor: &Floor) {
        let Timeline { props, movers, grasps, stalls, scenery, .. } = &mut self.timeline;
        movers.iter_mut().zip(&floor.movers).for_each(|(series, mover)| series.note(tick, &[mover.position]));
        for (prop, state) in floor.props.iter().enumerate() {
            let mut row = [f64::from(!state.is_stowed); 13];
            state.pose.write_cols_to_slice(&mut row);
            props[prop].note(tick, &row);

            let (grip, open) = (state.grip.map(|grip| (grip.robot, grip.link)), &mut self.open_grasps[prop]);
            if open.map(|grasp| (grasps[grasp].robot, grasps[grasp].link)) != grip {
                open.take().into_iter().for_each(|grasp| grasps[grasp].end = Some(tick));
                *open = grip.map(|_| grasps.len());
                grasps.extend(grip.map(|(robot, link)| Grasp { prop, robot, link, start: tick, end: None }));
            }
            let open = &mut self.open_stalls[prop];
            *open = state.stalled_on.map(|mover| {
                open.filter(|(other, _)| *other == mover).unwrap_or_else(|| {
                    let (object, device) =
                        (scenery.props[prop].it.name.clone(), scenery.movers[mover].name.clone());
                    stalls.push(Stall { object, device, start: seconds(tick.saturating_sub(1)), end: 0.0 });
                    (mover, stalls.len() - 1)
                })
            });
            open.iter().for_each(|(_, stall)| stalls[*stall].end = seconds(tick));
        }
    }

    pub fn finish(self, last_tick: u32, waiting: Vec<String>) -> Timeline {
        let mut timeline = Timeline { last_tick, waiting, bytes: self.bytes(), ..self.timeline };
        let moves = timeline.performers.iter_mut().flat_map(|performer| &mut performer.moves);
        moves.chain(&mut timeline.spans).for_each(|span| span.end = span.end.min(seconds(last_tick)));

        let mut hash = XxHash3_128::new();
        hash.write(&last_tick.to_le_bytes());
        for (universe, series) in &timeline.universes {
            hash.write(format!("{universe}:{}:", series.records().len()).as_bytes());
            hash.write(series.records());
        }
        timeline.all_series().for_each(|series| series.digest(&mut hash));
        hash.write(
            &serde_json::to_vec(&(&timeline.spans, &timeline.branches, &timeline.lanes)).unwrap_or_default(),
        );
        timeline.hash = format!("{:032x}", hash.finish_128());
        timeline
    }
}

fn places_of(cue: &Cue) -> Vec<(&FigureId, Universe)> {
    cue.parts.iter().map(|part| (&part.figure, part.universe)).collect()
}
