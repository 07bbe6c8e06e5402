//! Which stored document one that comes without an id stands for.

use menagerie_model::{Document, Id, Kind};

use crate::show::{Result, SharedLibrary};

impl SharedLibrary {
    /// Gives a document that `json` gave no id the one under which it replaces its namesake, and nothing else.
    pub fn identify<D: Document>(&self, mut document: D, json: &[u8]) -> Result<D> {
        if *document.id() == Id::derived_from(document.name()) && !D::has_id(json) {
            document.adopt(self.id_for(D::KIND, document.name())?);
        }
        Ok(document)
    }

    fn id_for(&self, kind: Kind, name: &str) -> Result<Id> {
        let library = self.read();
        match kind {
            Kind::Creature => library.creatures.id_for(name),
            Kind::Fixture => library.fixtures.id_for(name),
            Kind::Robot => library.robots.id_for(name),
            Kind::Obstacle => library.obstacles.id_for(name),
            Kind::Animation => library.animations.id_for(name),
            Kind::Playlist => library.playlists.id_for(name),
            Kind::Scene => library.scenes.id_for(name),
            Kind::Sequence => library.sequences.id_for(name),
            Kind::Trigger => library.triggers.id_for(name),
            Kind::Schedule => library.schedules.id_for(name),
        }
    }
}
