//! How outputs and sound sinks are doing, in the one shape that the status, the metrics and the doctor read.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = OutputHealth)]
pub struct Health {
    pub name: String,
    /// Whether what is sent gets through.
    pub connected: bool,
    /// Rounds a second. A sound sink has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<u32>,
    /// What is wrong now. An output recovers by itself when the cause goes away.
    pub problems: Vec<String>,
}

impl Health {
    /// The problems, each with the output's name.
    pub fn faults(&self) -> Vec<String> {
        self.problems.iter().map(|problem| format!("{}: {problem}", self.name)).collect()
    }
}

/// Reads an output's health, on any thread but the frame thread.
pub trait Probe: Send + Sync {
    fn health(&self) -> Health;

    /// The problems that the doctor does not find by an examination of its own.
    fn faults(&self) -> Vec<String> {
        self.health().faults()
    }
}

/// The probes of all outputs. One leaves the list when its output is dropped.
#[derive(Clone, Default)]
pub struct Probes(Arc<Mutex<Vec<Weak<dyn Probe>>>>);

impl Probes {
    pub fn add(&self, probe: &Arc<dyn Probe>) {
        let mut probes = self.0.lock();
        probes.retain(|probe| probe.strong_count() > 0);
        probes.push(Arc::downgrade(probe));
    }

    pub fn all(&self) -> Vec<Arc<dyn Probe>> {
        self.0.lock().iter().filter_map(Weak::upgrade).collect()
    }
}
