//! The show that is built into the binary.

use include_dir::{Dir, include_dir};

use super::{Fault, PlayRequest, Result, Show};
use crate::model::{Animation, Channel, Creature, Document, Figure, Footprint, Universe};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/config/demo");

/// The id of "Evening chatter".
const LOOPED: &str = "demo-evening-chatter";

/// How many slots to leave to a user's creature that declares no inputs.
const UNDECLARED_SLOTS: usize = 32;

fn documents<D: Document>() -> Result<Vec<D>> {
    let files = FILES.get_dir(format!("{}s", D::KIND)).into_iter().flat_map(Dir::files);
    Ok(files.map(|file| D::read(file.contents())).collect::<Result<_, _>>()?)
}

impl Show {
    /// Stores what the library lacks of the demo, and loops one animation. It never replaces a document.
    pub async fn start_demo(&self) -> Result<()> {
        for mut creature in documents::<Creature>()? {
            if self.library.read().creatures.get(&creature.id).is_none() {
                creature.channel_offset = self.free_channel(&creature.figure())?;
                self.put_creature(creature).await?;
            }
        }
        for animation in documents::<Animation>()? {
            if self.library.read().animations.get(&animation.id).is_none() {
                self.put_animation(animation).await?;
            }
        }
        self.play(&PlayRequest {
            animation_id: LOOPED.into(),
            looping: Some(true),
            ..PlayRequest::default()
        })
        .await?;
        Ok(())
    }

    /// Where a demo figure can go without driving the motors of a user's own.
    fn free_channel(&self, figure: &Figure) -> Result<Channel> {
        let library = self.library.read();
        let taken: Vec<_> = library
            .figures()
            .filter(|other| other.home.is_none_or(|home| home == Universe::FIRST))
            .map(|other| Footprint::new(other.start, other.declared_slots.unwrap_or(UNDECLARED_SLOTS)))
            .collect();
        let slots = figure.declared_slots.unwrap_or(1);
        let is_free = |start: &Channel| {
            start.room() >= slots
                && taken.iter().all(|other| other.shared_with(Footprint::new(*start, slots)).is_none())
        };
        [figure.start]
            .into_iter()
            .chain(Channel::all())
            .find(is_free)
            .ok_or_else(|| Fault::LimitReached.because(format!("universe 1 has no room for {}", figure.name)))
    }
}
