//! Where a figure stands, in a form that outlasts the process.

use serde::{Deserialize, Serialize};

use crate::model::{FigureId, Universe};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    pub figure: FigureId,
    pub universe: Universe,
    /// From the figure's starting channel on, with `None` in slots that it has never written.
    pub frame: Vec<Option<u8>>,
}
