//! Storing and finding creatures.

use menagerie_model::{Creature, Id, Neighbours, Own, Universe};
use serde::Serialize;
use utoipa::ToSchema;

use super::edits::Shelved;
use crate::show::{CreatureRuntime, News, Result, Show};

/// A creature with every key that Creature Console needs, and what the server knows of it now.
#[derive(Serialize, ToSchema)]
pub struct CreatureReport {
    #[serde(flatten)]
    pub creature: Creature,
    pub runtime: CreatureRuntime,
}

impl Show {
    fn report(&self, entry: &Shelved<Creature>, neighbours: &Neighbours) -> CreatureReport {
        let runtime =
            CreatureRuntime { warnings: neighbours.overlaps(&entry.derived), ..self.runtime_of(entry) };
        CreatureReport { creature: entry.with_defaults(), runtime }
    }

    pub fn creatures(&self) -> Vec<CreatureReport> {
        let library = self.library.read();
        let neighbours = library.neighbours();
        library.creatures.by_name().iter().map(|entry| self.report(entry, &neighbours)).collect()
    }

    pub fn creature(&self, reference: &str) -> Result<CreatureReport> {
        let library = self.library.read();
        Ok(self.report(library.creatures.find(reference)?, &library.neighbours()))
    }

    /// Every creature's runtime, without what may be long.
    pub fn runtimes(&self) -> Vec<(Id, CreatureRuntime)> {
        let brief = |entry: &Shelved<Creature>| {
            (entry.id.clone(), CreatureRuntime { sensors: Default::default(), ..self.runtime_of(entry) })
        };
        self.library.read().creatures.iter().map(|entry| brief(entry)).collect()
    }

    pub async fn put_creature(&self, creature: Creature) -> Result<CreatureReport> {
        let idled = self.library.read().creatures.get(&creature.id).map(|stored| stored.idles());
        let entry = self.put(creature).await?;
        if idled.is_some_and(|idled| idled != entry.idles()) {
            self.announce_idle(&entry);
        }
        let report = self.report(&entry, &self.library.read().neighbours());
        if let Some(overlap) = report.runtime.warnings.first() {
            self.warn(overlap.clone());
        }
        Ok(report)
    }

    /// A controller's own config, with the universe that it listens to as the creature's home.
    pub async fn register(&self, mut creature: Creature, universe: Universe) -> Result<CreatureReport> {
        // Controllers register on every connection, and their files seldom know which animations we have.
        if let Some(stored) = self.library.read().creatures.get(&creature.id) {
            creature.idle_animation_ids =
                creature.idle_animation_ids.or_else(|| stored.idle_animation_ids.clone());
            creature.speech_loop_animation_ids =
                creature.speech_loop_animation_ids.or_else(|| stored.speech_loop_animation_ids.clone());
            creature.mouth_input = creature.mouth_input.or_else(|| stored.mouth_input.clone());
        }
        let report = self.put_creature(Creature { universe: Own::Set(universe), ..creature }).await?;
        tracing::info!("the controller of {} has registered, on universe {universe}", report.creature.name);
        Ok(report)
    }

    /// Answers once it has taken effect.
    pub async fn set_idle(&self, reference: &str, enabled: bool) -> Result<CreatureReport> {
        let entry = self
            .amend(reference, |creature: &mut Creature| creature.idle_enabled = Own::Set(enabled))
            .await?;
        self.announce_idle(&entry);
        // The setting is stored. If its clips cannot be loaded now, they are tried again.
        if self.refresh_rotas().await.is_ok() {
            self.runtime.ticket()?.inspect(|_| ()).await?;
        }
        self.creature(entry.id.as_str())
    }

    fn announce_idle(&self, creature: &Creature) {
        self.activities.update(&creature.id, |record| record.counters.idle_toggles_total += 1);
        self.announce(News::Idle { creature: creature.id.clone(), enabled: creature.idles() });
    }
}
