//! Storing fixtures, and running their patterns and live values.

use std::sync::Arc;

use derive_new::new;
use menagerie_model::{ChannelValue, Fixture, Invalid, Neighbours, Patch, PatternCue, Universe, limits};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::runtime::Runtime;
use crate::show::library::Entry;
use crate::show::library::edits::Save;
use crate::show::{Editor, Notifier, Performer, Precondition, Result, Saved, SharedLibrary, Stations, Stops};

#[derive(Serialize, ToSchema)]
pub struct FixtureReport {
    #[serde(flatten)]
    pub fixture: Fixture,
    pub runtime: FixtureRuntime,
}

#[derive(Serialize, ToSchema)]
pub struct FixtureRuntime {
    /// The stored figures whose slots it overlaps, and why a pattern did not run.
    pub warnings: Vec<String>,
}

/// A pattern that is not stored.
#[derive(Deserialize, ToSchema)]
pub struct Preview {
    pub values: Vec<ChannelValue>,
    pub fade_in_ms: Option<u32>,
    pub fade_out_ms: Option<u32>,
    pub hold_ms: Option<u32>,
    pub stop_after_ms: Option<u32>,
}

fn report(entry: &Entry<Fixture>, neighbours: &Neighbours) -> FixtureReport {
    FixtureReport {
        fixture: entry.document.clone(),
        runtime: FixtureRuntime { warnings: neighbours.overlaps(&entry.derived) },
    }
}

fn resolve(fixture: &Fixture, values: &[ChannelValue]) -> Result<Vec<(u16, u8)>, Invalid> {
    if values.is_empty() {
        Err(Invalid::field("values", "must name at least one channel"))
    } else {
        fixture.resolve(values)
    }
}

/// Fixtures as their routes give and take them.
#[derive(new)]
pub struct Fixtures {
    library: Arc<SharedLibrary>,
    runtime: Arc<Runtime>,
    notifier: Arc<Notifier>,
    stations: Arc<Stations>,
    stops: Arc<Stops>,
    editor: Arc<Editor>,
    performer: Arc<Performer>,
}

impl Fixtures {
    fn report_fixture(&self, entry: &Entry<Fixture>) -> FixtureReport {
        report(entry, &self.library.read().neighbours_of(&entry.derived))
    }

    pub fn list(&self) -> Vec<FixtureReport> {
        let library = self.library.read();
        let neighbours = library.neighbours();
        library.fixtures.by_name().iter().map(|entry| report(entry, &neighbours)).collect()
    }

    pub fn get(&self, reference: &str) -> Result<FixtureReport> {
        Ok(self.report_fixture(&*self.library.find::<Fixture>(reference)?))
    }

    /// Without `force`, a fixture that has lost a pattern which is in use is refused.
    pub async fn put(
        &self,
        fixture: Fixture,
        precondition: &Precondition,
        force: bool,
    ) -> Result<Saved<FixtureReport>> {
        Ok(self.report_placed(&*self.editor.put_as(Save::forced_if(force), fixture, precondition).await?))
    }

    pub async fn assign(
        &self,
        reference: &str,
        universe: Option<Universe>,
        precondition: &Precondition,
    ) -> Result<Saved<FixtureReport>> {
        let assign =
            |fixture: &mut Fixture| fixture.assigned_universe = universe.map_or(Patch::Cleared, Patch::Set);
        Ok(self.report_placed(&*self.editor.amend(reference, precondition, assign).await?))
    }

    fn report_placed(&self, entry: &Entry<Fixture>) -> Saved<FixtureReport> {
        let mut report = self.report_fixture(entry);
        if let Some(overlap) = report.runtime.warnings.first() {
            self.notifier.warn(overlap.clone());
        }
        if let Some(dropped) = entry.history.warning(&entry.name) {
            self.notifier.warn(dropped.clone());
            report.runtime.warnings.push(dropped);
        }
        entry.saved(report)
    }

    pub async fn preview_pattern(&self, reference: &str, preview: &Preview) -> Result<FixtureReport> {
        let entry = self.library.find::<Fixture>(reference)?;
        let [fade_in_ms, hold_ms, fade_out_ms] =
            [preview.fade_in_ms, preview.hold_ms, preview.fade_out_ms].map(Option::unwrap_or_default);
        let (values, layout) = (resolve(&entry, &preview.values)?, entry.derived.layouts.present.clone());
        let cue = PatternCue { id: None, values, layout, fade_in_ms, hold_ms, fade_out_ms };
        let stop_after_ms = preview.stop_after_ms;
        Invalid::check_range("stop_after_ms", stop_after_ms.unwrap_or(1), 1..=limits::FIXTURE_TIMEOUT_MS)?;
        let warning = self.performer.show_pattern(&entry, cue, stop_after_ms).await?;
        let mut report = self.report_fixture(&entry);
        report.runtime.warnings.extend(warning);
        Ok(report)
    }

    pub async fn set_live(
        &self,
        reference: &str,
        values: &[ChannelValue],
        timeout_ms: u32,
    ) -> Result<FixtureReport> {
        let asked_at = self.stops.count();
        let entry = self.library.find::<Fixture>(reference)?;
        Invalid::check_range("timeout_ms", timeout_ms, 1..=limits::FIXTURE_TIMEOUT_MS)?;
        let (figure, values) = (entry.derived.id.clone(), resolve(&entry, values)?);
        self.stations.check_fixture(&entry)?;
        self.runtime
            .permit()?
            .command(move |engine| engine.set_live(&figure, &values, timeout_ms, asked_at))
            .await??;
        Ok(self.report_fixture(&entry))
    }

    pub async fn stop_pattern(&self, reference: &str) -> Result<FixtureReport> {
        let entry = self.library.find::<Fixture>(reference)?;
        entry.derived.home.iter().try_for_each(|home| self.stations.check_universe(*home))?;
        let figure = entry.derived.id.clone();
        self.runtime.permit_in_turn().await?.command(move |engine| engine.release_pattern(&figure)).await?;
        Ok(self.report_fixture(&entry))
    }
}
