//! The lines that cross between controllers, as Markdown for whoever wires them.

use std::collections::{BTreeMap, BTreeSet};

use menagerie_engine::{Body, LaneKind, Op, Script, Test};
use menagerie_model::{FigureId, Id};

use super::decimal;
use super::markdown::{escaped, table};
use crate::{Timeline, Waveform};

const MOST_SPANS: usize = 24;
const MOST_STEPS: usize = 12;

/// A sequence's name, and that of one of its steps.
type StepName<'a> = (&'a str, &'a str);

/// What a step can command or wait for. Signals go by the keys of their names.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Signal(String),
    Robot(FigureId),
    Mover(usize),
}

#[derive(Default)]
struct Uses<'a> {
    writers: Vec<StepName<'a>>,
    readers: Vec<StepName<'a>>,
}

struct Line<'a> {
    name: String,
    kind: &'static str,
    from: String,
    to: String,
    writers: &'a [StepName<'a>],
    readers: &'a [StepName<'a>],
    activity: Activity,
}

enum Activity {
    High(Vec<[f64; 2]>),
    Starts(Vec<f64>),
    /// Each of the line's writers has a number.
    Numbers,
}

impl Timeline {
    /// `io` pairs tags with lines' names, either way round.
    pub fn handshake_spec(&self, io: &BTreeMap<String, String>) -> String {
        let mut uses = BTreeMap::new();
        for script in &self.scripts {
            gather(script, &mut uses);
        }
        let lines: Vec<_> = uses.iter().flat_map(|(subject, uses)| self.lines(subject, uses)).collect();
        let pairs = io.iter().chain(io.iter().map(|(tag, name)| (name, tag)));
        let tags: BTreeMap<_, _> = pairs.map(|(name, tag)| (Id::key_of(name), escaped(tag))).collect();

        let mut counts = BTreeMap::<_, usize>::new();
        for line in lines.iter() {
            *counts.entry(line.kind).or_default() += 1;
        }
        let counts: String = counts.iter().map(|(kind, count)| format!(", {count} {kind}")).collect();
        let mut text = format!(
            "# Handshake specification: {} ({})\n\nCycle time: {} s. Lines: {} in all{counts}.\n",
            listed(self.scripts.iter().map(|script| escaped(&script.name)), usize::MAX),
            escaped(self.scenario.as_deref().unwrap_or(menagerie_model::BASELINE)),
            decimal(self.duration(), 3),
            lines.len(),
        );
        let tag = |line: &Line| tags.get(&Id::key_of(&line.name)).cloned().unwrap_or_else(|| "none".into());
        let row = |line: &Line| {
            let [writers, readers] = [line.writers, line.readers].map(steps);
            let (from, to) = (line.from.clone(), line.to.clone());
            [escaped(&line.name), line.kind.into(), from, to, writers, readers, line.summary(), tag(line)]
        };
        text += &table(
            ["Line", "Kind", "From", "To", "Writers", "Readers", "Activity", "Tag"],
            lines.iter().map(row),
        );
        text.extend(lines.iter().map(|line| line.section(&tag(line))));
        text
    }

    fn lines<'a>(&self, subject: &Subject, Uses { writers, readers }: &'a Uses) -> Vec<Line<'a>> {
        let lane = |name: &str| self.lanes.iter().find(|lane| Id::key_of(&lane.name) == Id::key_of(name));
        let (machine, noun, busy, starts, [command, answer]) = match subject {
            Subject::Signal(key) => {
                return lane(key)
                    .and_then(|lane| self.signal_line(lane, writers, readers))
                    .into_iter()
                    .collect();
            }
            Subject::Robot(id) => {
                let Some(robot) = self.figures.iter().find(|robot| robot.id == *id) else {
                    return Vec::new();
                };
                let starts = robot.moves.iter().map(|span| span.start).collect();
                (&robot.name, "robot", robot.busy(), starts, ["start", "done"])
            }
            Subject::Mover(mover) => {
                let name = &self.scenery.movers[*mover].name;
                let busy = lane(name).map(|lane| lane.high_spans(self.length())).unwrap_or_default();
                let starts = busy.iter().map(|[start, _]| *start).collect();
                (name, "mover", busy, starts, ["command", "in_position"])
            }
        };
        let far_end = format!("{noun} {}", escaped(machine));
        let order = |kind: &'static str, activity| {
            let (name, from, to) = (format!("{machine}.{kind}"), sequences(writers), far_end.clone());
            Line { name, kind, from, to, writers, readers: &[], activity }
        };
        let mut lines = Vec::new();
        lines.extend((!writers.is_empty()).then(|| order(command, Activity::Starts(starts))));
        lines.extend((noun == "robot" && writers.len() > 1).then(|| order("program", Activity::Numbers)));
        if noun == "robot" || !readers.is_empty() {
            let (from, to) = (far_end.clone(), sequences(if readers.is_empty() { writers } else { readers }));
            lines.push(Line { from, to, writers: &[], readers, ..order(answer, idle(&busy, self.length())) });
        }
        lines
    }

    /// Gives `None` unless one sequence writes it and another reads it.
    fn signal_line<'a>(
        &self,
        lane: &Waveform,
        writers: &'a [StepName],
        readers: &'a [StepName],
    ) -> Option<Line<'a>> {
        let (writer, _) = writers.first().filter(|_| lane.kind == LaneKind::Signal)?;
        let others: Vec<_> = readers.iter().copied().filter(|(reader, _)| reader != writer).collect();
        (!others.is_empty()).then(|| Line {
            name: lane.name.clone(),
            kind: "signal",
            from: sequences(writers),
            to: sequences(&others),
            writers,
            readers,
            activity: Activity::High(lane.high_spans(self.length())),
        })
    }
}

fn gather<'a>(script: &'a Script, uses: &mut BTreeMap<Subject, Uses<'a>>) {
    for step in &script.steps {
        let tests = match &step.body {
            Body::Do { until, .. } => vec![until],
            Body::Select(arms) => arms.iter().map(|(guard, _)| guard).collect(),
            Body::Choose(_) | Body::Repeat(..) => Vec::new(),
        };
        let (ops, name) = (step.body.ops(), (script.name.as_str(), step.name.as_str()));
        for subject in ops.iter().flat_map(|op| commanded(script, op)).collect::<BTreeSet<_>>() {
            uses.entry(subject).or_default().writers.push(name);
        }
        for subject in tests.iter().flat_map(|test| awaited(script, ops, test)).collect::<BTreeSet<_>>() {
            uses.entry(subject).or_default().readers.push(name);
        }
    }
}

fn signal(script: &Script, place: usize) -> Subject {
    Subject::Signal(Id::key_of(&script.signals[place].name))
}

fn commanded(script: &Script, op: &Op) -> Vec<Subject> {
    match op {
        Op::Set(levels) => levels.iter().map(|(place, _)| signal(script, *place)).collect(),
        Op::Command { mover, .. } => vec![Subject::Mover(*mover)],
        Op::Playlist { .. }
        | Op::StopPlaylist(_)
        | Op::StopSound(_)
        | Op::StopPattern(_)
        | Op::Sound(_)
        | Op::Pattern { .. }
        | Op::Ramp { .. }
        | Op::Offset { .. }
        | Op::Overlay { .. }
        | Op::Attach { .. }
        | Op::Detach(_) => Vec::new(),
        Op::Play { .. } | Op::MotionFile(_) | Op::Moves(_) | Op::ArmRamp { .. } => {
            let robots = op.figures().into_iter().filter(|figure| matches!(figure, FigureId::Robot(_)));
            robots.cloned().map(Subject::Robot).collect()
        }
    }
}

fn awaited(script: &Script, ops: &[Op], test: &Test) -> Vec<Subject> {
    match test {
        Test::Immediately | Test::Elapsed(_) => Vec::new(),
        Test::Done | Test::Quiet => {
            ops.iter().filter(|op| has_an_end(op)).flat_map(|op| commanded(script, op)).collect()
        }
        Test::Level(place, _) | Test::Edge(place, _) => vec![signal(script, *place)],
        Test::RobotDone(robot) => vec![Subject::Robot(robot.id.clone())],
        Test::DeviceDone(mover) => vec![Subject::Mover(*mover)],
        Test::AllOf(tests) | Test::AnyOf(tests) => {
            tests.iter().flat_map(|test| awaited(script, ops, test)).collect()
        }
    }
}

fn has_an_end(op: &Op) -> bool {
    use menagerie_model::MoverCommand::{SetSpeed, Start, Stop};

    !matches!(op, Op::Set(_) | Op::Command { command: Start | Stop | SetSpeed(_), .. })
}

/// The gaps between busy spans. A machine that finishes at the very end is done then, too.
fn idle(busy: &[[f64; 2]], duration: f64) -> Activity {
    let starts = [0.0].into_iter().chain(busy.iter().map(|[_, end]| *end));
    let ends = busy.iter().map(|[start, _]| *start).chain([duration]);
    Activity::High(starts.zip(ends).filter(|(_, end)| *end > 0.0).map(<[f64; 2]>::from).collect())
}

fn listed(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let (count, shown) = (items.len(), items.take(most).collect::<Vec<_>>().join(", "));
    match count {
        0 => "none".into(),
        _ if count > most => format!("{shown} and {} more", count - most),
        _ => shown,
    }
}

fn step((sequence, step): &StepName) -> String {
    escaped(&format!("{sequence}/{step}"))
}

fn steps(names: &[StepName]) -> String {
    listed(names.iter().map(step), MOST_STEPS)
}

fn sequences(steps: &[StepName]) -> String {
    let names: BTreeSet<_> = steps.iter().map(|(sequence, _)| *sequence).collect();
    listed(names.into_iter().map(|name| format!("sequence {}", escaped(name))), MOST_STEPS)
}

impl Line<'_> {
    fn summary(&self) -> String {
        match &self.activity {
            Activity::High(spans) => {
                let total = spans.iter().map(|[start, end]| end - start).sum();
                format!("{} × high, {} s in all", spans.len(), decimal(total, 3))
            }
            Activity::Starts(times) => format!("{} × started", times.len()),
            Activity::Numbers => format!("1 to {}", self.writers.len()),
        }
    }

    fn section(&self, tag: &str) -> String {
        let Self { kind, from, to, .. } = self;
        let mut text = format!(
            "\n## {}\n\n- Kind: {kind}\n- From: {from}\n- To: {to}\n- Tag: {tag}\n",
            escaped(&self.name)
        );
        for (verb, names) in [("Written", self.writers), ("Read", self.readers)] {
            text.extend((!names.is_empty()).then(|| format!("- {verb} by: {}\n", steps(names))));
        }
        let (label, details) = match &self.activity {
            Activity::High(spans) => {
                let span = |span: &[f64; 2]| format!("{}–{} s", decimal(span[0], 3), decimal(span[1], 3));
                ("High", listed(spans.iter().map(span), MOST_SPANS))
            }
            Activity::Starts(times) => {
                ("Starts", listed(times.iter().map(|time| decimal(*time, 3) + " s"), MOST_SPANS))
            }
            Activity::Numbers => {
                let number = |(index, name)| format!("{} for {}", index + 1, step(name));
                ("Numbers", listed(self.writers.iter().enumerate().map(number), usize::MAX))
            }
        };
        text + &format!("- {label}: {details}\n")
    }
}
