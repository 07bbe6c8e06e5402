//! Which figure and joint each slot belongs to, as the server has it.

use anyhow::Result;
use menagerie_model::{Creature, Fixture, Joint, Kind, Universe};

use crate::cli::client::{Client, Refused, segment};
use crate::show::{FigureReport, HolderKind, UniverseReport};

/// Far more than fit on a screen, and each is a request.
const MOST_FIGURES: usize = 128;

#[derive(Default)]
pub struct Labels {
    pub figures: Vec<LabelledFigure>,
    /// Why there are none.
    pub problem: Option<String>,
}

pub struct LabelledFigure {
    pub name: String,
    pub holder: HolderKind,
    /// Each joint's `slot` counts from the universe's start.
    pub joints: Vec<(String, Joint)>,
}

impl Labels {
    pub fn fetch(client: &Client, universe: Universe) -> Self {
        match figures_on(client, universe) {
            Ok(figures) => Self { figures, problem: None },
            Err(error) if error.downcast_ref().is_some_and(|Refused(status)| status.code == 404) => {
                Self::default()
            }
            Err(error) => Self { figures: Vec::new(), problem: Some(format!("No labels: {error}")) },
        }
    }
}

fn figures_on(client: &Client, universe: Universe) -> Result<Vec<LabelledFigure>> {
    let report: UniverseReport = client.get(&format!("/universe/{universe}"))?;
    let mut figures = Vec::new();
    for figure in report.figures.into_iter().take(MOST_FIGURES) {
        let (first, last) = (figure.slots.first.index() as u16, figure.slots.last.index() as u16);
        let mut joints = joints_of(client, &figure)?;
        joints.iter_mut().for_each(|(_, joint)| joint.slot = joint.slot.saturating_add(first));
        if joints.is_empty() {
            joints.extend((first..=last).map(|slot| (format!("byte {}", slot - first), Joint::plain(slot))));
        }
        joints.sort_by_key(|(_, joint)| joint.slot);
        figures.push(LabelledFigure { name: figure.name, holder: figure.holder, joints });
    }
    Ok(figures)
}

fn joints_of(client: &Client, figure: &FigureReport) -> Result<Vec<(String, Joint)>> {
    let id = segment(figure.id.as_str());
    if figure.kind == Kind::Fixture.noun() {
        let channels = client.get::<Fixture>(&format!("/fixture/{id}"))?.channels;
        return Ok(channels
            .into_iter()
            .map(|channel| (channel.name, Joint::plain(channel.offset)))
            .collect());
    }
    let inputs = client.get::<Creature>(&format!("/creature/{id}/export"))?.inputs;
    Ok(inputs
        .iter()
        .map(|input| (input.name.clone(), Joint { wide: input.is_wide(), ..Joint::plain(input.slot) }))
        .collect())
}
