//! What went on the wire, for FPP and xLights.

use menagerie_engine::TICK_MS;
use menagerie_formats::interchange::fseq::{ExportOptions, Table};
use menagerie_model::{Invalid, SLOTS};

use crate::Timeline;

impl Timeline {
    /// A frame for each tick, with every slot of every universe.
    pub fn fseq(&self, options: &ExportOptions) -> Result<Vec<u8>, Invalid> {
        if !options.map.is_empty() {
            return Err(Invalid::field("--map", "a timeline is exported as whole universes"));
        }
        let starts = self.universes.keys().map(|universe| options.channel_of(*universe));
        let channels =
            starts.map(|start| start.map(|start| start..start + SLOTS)).collect::<Result<Vec<_>, _>>()?;
        let mut table = Table::new(channels.clone(), self.last_tick as usize + 1)?;
        for (series, channels) in self.universes.values().zip(channels) {
            let mut frames = table.column(channels);
            series.replay(self.last_tick, |_, slots| {
                if let Some(frame) = frames.next() {
                    frame.copy_from_slice(slots);
                }
            });
        }
        table.encode(TICK_MS as u8, None, options.compression)
    }
}
