//! Which stored figures are bound to share slots.

use std::collections::BTreeMap;

use super::{Figure, Universe};

/// Figures by home. One with no home rests on every universe, so it is everybody's neighbour.
pub struct Neighbours<'a>(BTreeMap<Option<Universe>, Vec<&'a Figure>>);

impl<'a> Neighbours<'a> {
    /// Enough to show the mistake, however many figures start on one channel.
    const MOST_NAMED: usize = 8;

    pub fn new(figures: impl IntoIterator<Item = &'a Figure>) -> Self {
        let mut by_home: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for figure in figures {
            by_home.entry(figure.home).or_default().push(figure);
        }
        Self(by_home)
    }

    /// A sentence for each neighbour whose slots `figure` overlaps.
    pub fn overlaps(&self, figure: &Figure) -> Vec<String> {
        let groups: Vec<_> = match figure.home {
            Some(_) => [figure.home, None].iter().filter_map(|home| self.0.get(home)).collect(),
            None => self.0.values().collect(),
        };
        let describe = |other: &&Figure| {
            let shared =
                figure.footprint().shared_with(other.footprint()).filter(|_| other.id != figure.id)?;
            let place =
                figure.home.or(other.home).map_or("every universe".into(), |u| format!("universe {u}"));
            Some(format!("{} overlaps {} on {shared} of {place}", figure.name, other.name))
        };
        groups.into_iter().flatten().filter_map(describe).take(Self::MOST_NAMED).collect()
    }
}
