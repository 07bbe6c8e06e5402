//! Keeps the engine's latch in step with the ledger that a station's server shares with all others.

use std::sync::Arc;

use menagerie_engine::{Engine, Latch};
use menagerie_model::FigureId;

use crate::runtime::{Permit, Unavailable};
use crate::show::{HistoryKind, Notification, Result, StopControl};
use crate::store::{LatchChange, Site, StopLedger};

impl StopControl {
    /// Stops our engine, and tells the other servers. Says whether that is more than a repeat.
    pub(in crate::show) async fn stop_everywhere(&self, stopped: Latch) -> Result<bool> {
        let permit = self.runtime.urgent_permit().await?;
        let applied = match self.stations.own() {
            Some(station) => station.note_stop(&stopped, |change| self.apply(permit, change)),
            None => self.apply(permit, LatchChange { stopped, freed: Latch::default() }),
        };
        Ok(applied.await?)
    }

    /// Only the engine can tell that a stop is a repeat: a reset may be on its way there.
    fn apply(
        &self,
        permit: Permit,
        change: LatchChange,
    ) -> impl Future<Output = Result<bool, Unavailable>> + use<> {
        let count = self.note_stop(&change.stopped);
        permit.command(move |engine: &mut Engine| {
            let is_new = change.stopped.without(engine.latch()) != Latch::default();
            for figure in change.stopped.scopes() {
                engine.stop_as_of(figure, count);
            }
            if change.freed != Latch::default() {
                engine.set_latch(&engine.latch().without(&change.freed));
            }
            is_new
        })
    }

    /// A robot has stopped by itself. In the ledger, a reset on any server frees it, and a successor keeps it stopped.
    pub(in crate::show) fn note_own_stop(self: &Arc<Self>, robot: FigureId) {
        // A server that may have been replaced must not stop its successor's arm.
        if self.stations.own().is_none() || self.stations.is_off_duty() {
            return self.save_soon(false);
        }
        let this = self.clone();
        tokio::spawn(async move {
            let _ = this.stop_everywhere(Latch { stopped: false, figures: [robot].into() }).await;
            this.save_soon(false);
        });
    }

    /// Takes what the database has of the other servers.
    pub(in crate::show) async fn take_site(self: &Arc<Self>, site: Site) -> Result<()> {
        for report in &site.reports {
            self.take_ledger(&report.ledger).await?;
        }
        self.stations.set_site(site);
        Ok(())
    }

    /// Obeys the stops and resets in another server's ledger. It does not wait for the disk.
    pub(in crate::show) async fn take_ledger(self: &Arc<Self>, theirs: &StopLedger) -> Result<()> {
        let Some(station) = self.stations.own().filter(|own| own.has_news_in(theirs)) else { return Ok(()) };
        let permit = self.runtime.urgent_permit().await?;
        let (has_reset, applied) = station
            .merge_stops(theirs, |change| (change.freed != Latch::default(), self.apply(permit, change)));
        let has_stopped = applied.await?;
        station.report_stops();
        if has_stopped {
            self.notifier.warn_of(HistoryKind::Stop, "show", "a stop has come from another server".into());
        }
        if has_reset {
            let notice = "a reset has come from another server";
            tracing::info!("{notice}");
            self.notifier.history.note(HistoryKind::Stop, "show", notice);
            self.notifier.announce(Notification::Notice(notice.into()));
        }
        if has_stopped || has_reset {
            self.save_soon(has_reset);
        }
        Ok(())
    }

    /// Saves a change of the latch that nobody waits for.
    pub(in crate::show) fn save_soon(self: &Arc<Self>, has_reset: bool) {
        let this = self.clone();
        tokio::spawn(async move {
            let Ok(mut saving) = this.saver.lock().await else { return };
            let saved = if has_reset {
                this.save_reset(&mut saving).await
            } else {
                this.save_stop(&mut saving).await
            };
            if let Err(error) = saved {
                tracing::error!("{error}");
            }
        });
    }

    /// Adds to an outcome the stations that have confirmed it, or fails with those that have not.
    pub(super) async fn await_stations(&self, done_here: &str, outcome: String) -> Result<String> {
        let Some(station) = self.stations.own() else { return Ok(outcome) };
        match self.stations.await_confirmation(station).await {
            Ok(names) => Ok(format!("{outcome} (stations: {names})")),
            Err(unconfirmed) => {
                let mut saving = self.saver.lock().await?;
                if saving.is_behind() {
                    saving.save(None, "a restart would forget to tell the other stations").await?;
                }
                Err(unconfirmed.fault.because(format!("{done_here}, but {unconfirmed}")))
            }
        }
    }
}
