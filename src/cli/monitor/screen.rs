//! One moment of a universe, as JSON or as lines with bars.

use menagerie_model::{Joint, SLOTS, Slots, Universe};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use serde::Serialize;

use super::labels::Labels;
use super::wire::Wire;
use crate::cli::status::condition;
use crate::show::{HolderKind, RobotReport};

const LABEL_WIDTH: usize = 16;

/// What a line needs besides its bar: the label, the slot, the value and the spaces between.
const TEXT_WIDTH: usize = LABEL_WIDTH + 14;

const COLUMN_WIDTH: u16 = 50;

#[derive(Serialize)]
pub struct Snapshot {
    universe: Universe,
    interface: String,
    /// The highest priority first. The values are that one's.
    pub sources: Vec<SourceRow>,
    figures: Vec<Group>,
    robots: Vec<RobotGroup>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

#[derive(Serialize)]
pub struct SourceRow {
    name: String,
    priority: u8,
    hz: f64,
    lost_packets: u64,
}

#[derive(Serialize)]
struct Group {
    name: String,
    holder: Option<HolderKind>,
    joints: Vec<Bar>,
}

#[derive(Serialize)]
struct RobotGroup {
    name: String,
    state: String,
    joints: Vec<RobotBar>,
}

#[derive(Serialize)]
struct RobotBar {
    name: String,
    value: f64,
    min: f64,
    max: f64,
}

#[derive(Serialize)]
struct Bar {
    name: String,
    slot: u16,
    value: u16,
    full_scale: u16,
}

impl Snapshot {
    pub fn new(wire: &Wire, labels: &Labels, robots: &[RobotReport]) -> Self {
        let sources = wire.sources();
        let rows = sources.iter().map(|source| SourceRow {
            name: source.name.clone(),
            priority: source.priority,
            hz: (source.packets_a_second() * 10.0).round() / 10.0,
            lost_packets: source.lost,
        });
        Self {
            universe: wire.universe,
            interface: wire.interface.clone(),
            sources: rows.collect(),
            figures: sources.first().map(|source| groups(&source.slots, labels)).unwrap_or_default(),
            robots: robots.iter().map(Into::into).collect(),
            problem: labels.problem.clone(),
        }
    }

    pub fn lines(&self, width: u16) -> Vec<Line<'_>> {
        [self.heading(), self.bars(width)].concat()
    }

    /// Fills as many columns as it takes and the terminal has room for, then scrolls.
    pub fn draw(&self, frame: &mut Frame, scroll: &mut usize) {
        let heading = self.heading();
        let heights = [Constraint::Length(heading.len() as u16), Constraint::Fill(1), Constraint::Length(1)];
        let [top, body, bottom] = Layout::vertical(heights).areas(frame.area());
        frame.render_widget(Paragraph::new(heading), top);
        frame.render_widget("q quits, arrow keys scroll".dim(), bottom);

        let (rows, count) = (usize::from(body.height.max(1)), self.bars(0).len());
        let columns = count.div_ceil(rows).clamp(1, usize::from(body.width / COLUMN_WIDTH).max(1));
        let areas = Layout::horizontal(vec![Constraint::Fill(1); columns]).spacing(2).split(body);
        let bars = self.bars(areas[0].width.saturating_sub(1));
        *scroll = (*scroll).min(count.saturating_sub(rows * columns));
        for (lines, area) in bars[*scroll..].chunks(rows).zip(areas.iter()) {
            frame.render_widget(Paragraph::new(lines.to_vec()), *area);
        }
    }

    fn heading(&self) -> Vec<Line<'_>> {
        let mut lines = vec![Line::from(format!("Universe {} on {}", self.universe, self.interface)).bold()];
        lines.extend(self.sources.iter().map(|source| {
            let SourceRow { name, priority, hz, lost_packets } = source;
            Line::from(format!("{name}: {hz:.1} Hz, priority {priority}, {lost_packets} lost"))
        }));
        match self.sources.len() {
            0 => lines.push(Line::from("Nothing is sending it.").yellow()),
            1 => {}
            _ => {
                lines.push(Line::from("Several sources: creature controllers will jump between them.").red())
            }
        }
        lines.extend(self.problem.as_deref().map(|problem| Line::from(problem).yellow()));
        lines
    }

    fn bars(&self, width: u16) -> Vec<Line<'_>> {
        let bar_width = usize::from(width).saturating_sub(TEXT_WIDTH);
        let mut lines = Vec::new();
        for group in &self.figures {
            let holder = group.holder.map_or(Span::default(), |holder| match holder {
                HolderKind::Stop => "  stopped".red(),
                HolderKind::Stream => "  live".green(),
                HolderKind::Playback | HolderKind::MotionPlayer | HolderKind::Move => "  playing".cyan(),
                HolderKind::Playlist => "  playlist".cyan(),
                HolderKind::Pattern => "  pattern".cyan(),
                HolderKind::Ramp => "  ramp".cyan(),
                HolderKind::Idle => "  idle".blue(),
                HolderKind::None => "  still".dim(),
            });
            lines.extend([Line::default(), Line::from(vec![group.name.as_str().bold(), holder])]);
            lines.extend(group.joints.iter().map(|bar| {
                let (slot, value) = (format!(" {:3}", bar.slot).dim(), format!(" {:5}  ", bar.value).into());
                bar_line(
                    &bar.name,
                    vec![slot, value],
                    f64::from(bar.value) / f64::from(bar.full_scale),
                    bar_width,
                )
            }));
        }
        for RobotGroup { name, state, joints } in &self.robots {
            lines.extend([
                Line::default(),
                Line::from(vec![name.as_str().bold(), format!("  {state}").into()]),
            ]);
            lines.extend(joints.iter().map(|RobotBar { name, value, min, max }| {
                bar_line(name, vec![format!(" {value:9.1}  ").into()], (value - min) / (max - min), bar_width)
            }));
        }
        lines
    }
}

/// The labelled figures, then any other slot that is not zero.
fn groups(slots: &Slots, labels: &Labels) -> Vec<Group> {
    let bar = |name: &str, joint: &Joint| Bar {
        name: name.into(),
        slot: joint.slot.saturating_add(1),
        value: joint.read(slots).unwrap_or(0),
        full_scale: if joint.wide { u16::MAX } else { u8::MAX.into() },
    };
    let (mut groups, mut labelled) = (Vec::new(), [false; SLOTS]);
    for figure in &labels.figures {
        for (_, joint) in &figure.joints {
            labelled.get_mut(joint.slot.into()..joint.end()).unwrap_or_default().fill(true);
        }
        let joints = figure.joints.iter().map(|(name, joint)| bar(name, joint)).collect();
        groups.push(Group { name: figure.name.clone(), holder: Some(figure.holder), joints });
    }
    let others = Joint::all_plain().iter().zip(labelled).filter(|(_, labelled)| !labelled);
    let joints: Vec<_> = others.map(|(joint, _)| bar("", joint)).filter(|bar| bar.value != 0).collect();
    groups.extend((!joints.is_empty()).then(|| Group { name: "Other slots".into(), holder: None, joints }));
    groups
}

impl From<&RobotReport> for RobotGroup {
    fn from(RobotReport { robot, runtime }: &RobotReport) -> Self {
        let joints = runtime.axes.iter().zip(runtime.measured.as_ref().unwrap_or(&runtime.joints));
        let bars = joints.map(|(axis, value)| RobotBar {
            name: axis.name.clone(),
            value: *value,
            min: axis.min,
            max: axis.max,
        });
        Self { name: robot.name.clone(), state: condition(runtime), joints: bars.collect() }
    }
}

fn bar_line<'a>(name: &str, numbers: Vec<Span<'a>>, fraction: f64, width: usize) -> Line<'a> {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = ((width * 8) as f64 * fraction.clamp(0.0, 1.0)) as usize;
    let bar = [
        ("█".repeat(eighths / 8) + EIGHTHS[eighths % 8]).cyan(),
        "·".repeat(width - eighths.div_ceil(8)).dim(),
    ];
    [format!("  {name:LABEL_WIDTH$.LABEL_WIDTH$}").into()].into_iter().chain(numbers).chain(bar).collect()
}
