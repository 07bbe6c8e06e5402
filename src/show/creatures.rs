//! Storing and finding creatures.

use serde::Serialize;
use utoipa::ToSchema;

use super::library::Entry;
use super::{News, Result, Show};
use crate::model::{Creature, Document, Figure, Kind, Neighbours};

/// A creature with every key that Creature Console needs, and what the server knows of it now.
#[derive(Serialize, ToSchema)]
pub struct CreatureReport {
    #[serde(flatten)]
    pub creature: Creature,
    pub runtime: CreatureRuntime,
}

#[derive(Serialize, ToSchema)]
pub struct CreatureRuntime {
    /// The stored figures whose slots it overlaps.
    pub warnings: Vec<String>,
}

impl CreatureReport {
    fn new(creature: &Creature, figure: &Figure, neighbours: &Neighbours) -> Self {
        Self {
            creature: creature.with_defaults(),
            runtime: CreatureRuntime { warnings: neighbours.overlaps(figure) },
        }
    }
}

impl Show {
    pub fn creatures(&self) -> Vec<CreatureReport> {
        let library = self.library.read();
        let neighbours = library.neighbours();
        library
            .creatures
            .by_name()
            .iter()
            .map(|entry| CreatureReport::new(entry, &entry.derived, &neighbours))
            .collect()
    }

    pub fn creature(&self, reference: &str) -> Result<CreatureReport> {
        let library = self.library.read();
        let entry = library.creatures.find(reference)?;
        Ok(CreatureReport::new(entry, &entry.derived, &library.neighbours()))
    }

    /// The document as it is stored.
    pub fn export_creature(&self, reference: &str) -> Result<Creature> {
        Ok(self.library.read().creatures.find(reference)?.document.clone())
    }

    pub async fn put_creature(&self, mut creature: Creature) -> Result<CreatureReport> {
        let _turn = self.turn_to_edit().await?;
        {
            let creatures = &self.library.read().creatures;
            creatures.check_room(&creature.id)?;
            creatures.get(&creature.id).inspect(|stored| creature.inherit(stored));
        }
        creature.validate()?;
        let ticket = self.runtime.ticket()?;
        self.database.put(&creature).await?;

        let entry = Entry::from(creature);
        let (id, figure) = (entry.id.clone(), entry.derived.clone());
        ticket.tell(move |engine| engine.cast(figure.clone()));
        self.library.write().creatures.insert(entry);
        self.announce(News::Changed(Kind::Creature));
        let report = self.creature(id.as_str())?;
        if let Some(overlap) = report.runtime.warnings.first() {
            self.warn(overlap.clone());
        }
        Ok(report)
    }

    /// Its slots keep their values. Gives its name.
    pub async fn delete_creature(&self, reference: &str) -> Result<String> {
        let _turn = self.turn_to_edit().await?;
        let entry = self.library.read().creatures.find(reference)?.clone();
        let ticket = self.runtime.ticket()?;
        self.database.delete(Kind::Creature, &entry.id).await?;

        self.library.write().creatures.remove(&entry.id);
        let figure = entry.derived.clone();
        ticket.tell(move |engine| engine.dismiss(&figure.id));
        self.announce(News::Changed(Kind::Creature));
        Ok(entry.name.clone())
    }
}
