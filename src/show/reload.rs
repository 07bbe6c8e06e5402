//! Follows a database that has been changed by something other than an edit here.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::edits::Turn;
use super::library::Library;
use super::{Result, Show};
use crate::model::{Figure, Kind};

/// Figures that are changed in one tick.
const BATCH: usize = 256;

impl Show {
    /// Reads the whole library again and brings the engine in line, as the upserts and deletes that lead there
    /// would. A figure or robot that is the same is not touched.
    pub(super) async fn reload_library(&self, _: &Turn<'_>) -> Result<()> {
        let new = Library::load(&self.database).await?;
        let old = self.library.read().clone();
        let mut gone: BTreeMap<_, _> = old.figures().map(|figure| (figure.id.clone(), figure)).collect();
        let is_changed = |figure: &&Arc<Figure>| gone.remove(&figure.id) != Some(*figure);
        let changed: Vec<_> = new.figures().filter(is_changed).cloned().collect();
        let gone: Vec<_> = gone.into_keys().collect();

        self.follow_robots(&old, &new).await?;
        for batch in gone.chunks(BATCH).map(<[_]>::to_vec) {
            let ticket = self.runtime.ticket_in_turn().await?;
            ticket.command(move |engine| batch.iter().for_each(|figure| engine.dismiss(figure))).await?;
        }
        for batch in changed.chunks(BATCH).map(<[_]>::to_vec) {
            let ticket = self.runtime.ticket_in_turn().await?;
            ticket.command(move |engine| batch.iter().for_each(|figure| engine.cast(figure.clone()))).await?;
        }
        let deleted = old.triggers.iter().filter(|trigger| new.triggers.get(&trigger.id).is_none());
        deleted.for_each(|trigger| self.triggers.forget(&trigger.id));
        *self.library.write() = new;
        self.rebuild_world(self.runtime.ticket_in_turn().await?);
        for figure in &gone {
            self.activities.forget(figure);
            self.rotas.forget(figure).await;
        }
        Kind::ALL.into_iter().for_each(|kind| self.changed(kind));
        Ok(())
    }

    async fn follow_robots(&self, old: &Library, new: &Library) -> Result<()> {
        for robot in old.robots.iter().filter(|robot| new.robots.get(&robot.id).is_none()) {
            // It may have left the engine in an earlier attempt.
            if self.robot_view(&robot.derived.id).await.is_ok() {
                self.halt_robot(&robot.derived.id).await?;
            }
            self.remove_robot(robot.derived.id.clone(), self.runtime.ticket_in_turn().await?);
        }
        for robot in new.robots.iter() {
            let before = old.robots.get(&robot.id).map(|before| before.derived.as_ref());
            if before != Some(&robot.derived) {
                self.enter_robot(robot.derived.clone(), before, self.runtime.ticket_in_turn().await?);
            }
        }
        Ok(())
    }
}
