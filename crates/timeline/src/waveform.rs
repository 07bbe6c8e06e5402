//! One signal's waveform.

use menagerie_engine::LaneKind;
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[schema(as = Lane)]
pub struct Waveform {
    pub name: String,
    pub kind: LaneKind,
    /// Times and levels. The first is the level at the start, and each of the others a change.
    #[schema(value_type = Vec<[serde_json::Value; 2]>)]
    pub edges: Vec<(f64, bool)>,
}

impl Waveform {
    /// The level is false before the start.
    pub fn value_at(&self, time: f64) -> bool {
        self.edges[..self.edges.partition_point(|(at, _)| *at <= time + 1e-12)]
            .last()
            .is_some_and(|(_, level)| *level)
    }

    /// The times at which the level changes to `level`.
    pub fn changes_to(&self, level: bool) -> Vec<f64> {
        self.edges.iter().skip(1).filter(|(_, new)| *new == level).map(|(time, _)| *time).collect()
    }

    /// A span that is still open ends at `end`.
    pub fn high_spans(&self, end: f64) -> Vec<[f64; 2]> {
        let ends = self.edges.iter().skip(1).map(|(time, _)| *time).chain([end]);
        self.edges
            .iter()
            .zip(ends)
            .filter(|((_, level), _)| *level)
            .map(|((start, _), end)| [*start, end])
            .collect()
    }
}
