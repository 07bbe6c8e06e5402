//! Where a universe's figures stand, in a form that outlasts the process.

use serde::{Deserialize, Serialize};

use crate::model::{FigureId, Universe};

/// By slot and not by figure, because a motor goes on following slots that its figure has left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    pub universe: Universe,
    /// From slot 1 to the last that has been written, with `None` in those that have not.
    pub slots: Vec<Option<u8>>,
    /// In painting order, so that shared slots keep their winner.
    pub figures: Vec<FigureId>,
}
