//! Gets a stop to the server that runs the station, whichever was asked.

use std::time::Duration;

use menagerie_engine::{Engine, Latch};

use super::Station;
use super::beacon::Beacon;
use crate::show::{Failover, Fault, Result, Stations};

/// Long enough for a takeover that is under way.
const CONFIRMING: Duration = Duration::from_secs(2);

impl Station {
    /// The stop is kept, and sent again and again, until another server has it or it is reset here.
    pub fn note_stop(&self, latch: &Latch) {
        self.unconfirmed.send_modify(|unconfirmed| unconfirmed.get_or_insert_default().add(latch));
        self.repeat_stop();
    }

    pub(super) fn repeat_stop(&self) {
        if let Some(latch) = self.unconfirmed.borrow().clone().filter(|_| !self.is_sending()) {
            self.tell(Beacon::Stop { station: self.config.name.clone(), latch });
        }
    }

    pub(super) fn with_unconfirmed(&self, mut latch: Latch) -> Latch {
        if let Some(unconfirmed) = &*self.unconfirmed.borrow() {
            latch.add(unconfirmed);
        }
        latch
    }

    /// Forgets our unconfirmed stop if another server's latch includes it.
    pub(super) fn confirm(&self, theirs: &Latch) {
        self.unconfirmed.send_if_modified(|ours| ours.take_if(|ours| theirs.includes(ours)).is_some());
    }

    /// Keeps only as much of our unconfirmed stop as a reset has left.
    pub fn note_reset(&self, left: &Latch) {
        self.unconfirmed.send_modify(|unconfirmed| {
            if let Some(latch) = unconfirmed {
                latch.stopped &= left.stopped;
                latch.figures.retain(|figure| left.holds(figure));
            }
        });
    }
}

impl Failover {
    /// Answers without waiting for the disk.
    pub(super) async fn change_latch(&self, change: impl FnMut(&mut Engine) + Send + 'static) -> Result<()> {
        self.runtime.urgent_permit().await?.command(change).await?;
        self.saver.save_latch_soon();
        Ok(())
    }
}

impl Stations {
    /// Fails if another server may be running the station, and has not been heard to stop.
    pub(in crate::show) async fn await_confirmation(&self) -> Result<()> {
        let Some(station) = self.station.as_ref().filter(|_| self.is_off_duty()) else { return Ok(()) };
        let mut unconfirmed = station.unconfirmed.subscribe();
        let is_confirmed =
            tokio::time::timeout(CONFIRMING, unconfirmed.wait_for(Option::is_none)).await.is_ok();
        let refusal = self.check_on_duty().err().filter(|_| !is_confirmed);
        refusal.map_or(Ok(()), |error| {
            Err(Fault::Elsewhere
                .because(format!("the stop is latched here, but no other server has confirmed it: {error}")))
        })
    }
}
