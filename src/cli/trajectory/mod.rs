//! Trajectory files for `import`, `export` and `check`, and the units that they are in.

pub mod export;
pub mod import;

use anyhow::Result;
use serde::Deserialize;

use super::client::{Client, segment};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Units {
    /// Radians, and metres on sliding joints
    Rad,
    /// Degrees, and millimetres on sliding joints
    Deg,
}

impl Units {
    /// One of the file's units, in ours.
    fn size_on(self, axis: &Axis) -> f64 {
        match self {
            Self::Deg => 1.0,
            Self::Rad if axis.unit == "mm" => 1000.0,
            Self::Rad => 1_f64.to_degrees(),
        }
    }
}

/// As much of a server's robot as a trajectory needs.
#[derive(Deserialize)]
struct Robot {
    id: String,
    name: String,
    runtime: Runtime,
}

#[derive(Deserialize)]
struct Runtime {
    axes: Vec<Axis>,
}

#[derive(Deserialize)]
struct Axis {
    name: String,
    unit: String,
}

impl Robot {
    fn fetch(client: &Client, reference: &str) -> Result<Self> {
        client.get(&format!("/robot/{}", segment(reference)))
    }

    fn joint_names(&self) -> Vec<String> {
        self.runtime.axes.iter().map(|axis| axis.name.clone()).collect()
    }
}
