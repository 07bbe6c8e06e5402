//! Listens to the wire and the database, and has the show do what the judge decides.

use std::collections::BTreeSet;
use std::future::pending;
use std::sync::Arc;
use std::time::{Duration, Instant};

use menagerie_engine::{Latch, Pose};
use menagerie_formats::sacn::Levels;
use tokio::sync::watch;
use tokio::time::{MissedTickBehavior, interval};
use uuid::Uuid;

use super::beacon::{Beacon, MOST_BYTES};
use super::judge::{Duty, Judge, Rank, Verdict};
use super::ownership::hold_locks;
use super::{FORGOTTEN_AFTER, Station};
use crate::os;
use crate::output::sacn::{Flow, GROUPS_A_SOCKET, Interface, SideChannel, Sockets};
use crate::show::{Result, Show};
use crate::store::Handover;

const PERIOD: Duration = Duration::from_millis(100);

/// Far more servers than a station has.
const MOST_PEERS: usize = 64;

struct Keeper<'a> {
    show: &'a Arc<Show>,
    station: &'a Station,
    judge: Judge,
    /// What the show has been told.
    duty: Duty,
    /// The CIDs of the station's other servers. Any other source, such as a desk, is none of our business.
    peers: BTreeSet<Uuid>,
    /// While we do not send, those of other stations that have something of ours.
    rivals: BTreeSet<Uuid>,
    sockets: Sockets,
    /// What they are open for, and whether on all our universes.
    joined: Option<(Interface, bool)>,
    wants_lock: watch::Sender<bool>,
    verdicts: watch::Receiver<Verdict>,
    /// The count of ticks, and when it last moved.
    pulse: (u64, Duration),
    looks: u64,
}

impl Show {
    pub(in crate::show) async fn keep_station(self: Arc<Self>) {
        let (Some(station), Some(locks)) = (&self.station, self.database.locks()) else { return };
        let ((wants_lock, is_wanted), (verdict, verdicts)) =
            (watch::channel(false), watch::channel(Verdict::default()));
        tokio::spawn(hold_locks(locks, station.config.clone(), is_wanted, verdict));
        tokio::spawn(self.clone().store_handovers());
        let keeper = Keeper {
            show: &self,
            station,
            judge: Judge::new(Rank { priority: self.config.priority, cid: station.cid }, os::now()),
            duty: Duty::Standby,
            peers: BTreeSet::new(),
            rivals: BTreeSet::new(),
            sockets: Sockets::default(),
            joined: None,
            wants_lock,
            verdicts,
            pulse: (0, os::now()),
            looks: 0,
        };
        // It ends only when the frame thread has.
        let _ = keeper.run().await;
    }
}

impl Keeper<'_> {
    async fn run(mut self) -> Result<()> {
        let (mut looks, mut packet, mut beacon) = (interval(PERIOD), [0; 1500], vec![0; MOST_BYTES]);
        looks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while !self.show.stats().is_closing() {
            let channel = self.station.channel.lock().clone();
            let next_beacon = async {
                if let Some(channel) = &channel {
                    channel.receive(&mut beacon).await
                } else {
                    pending().await
                }
            };
            tokio::select! {
                _ = looks.tick() => self.look(),
                received = self.sockets.receive(&mut packet) => self.hear_packet(&packet[..received.unwrap_or(0)]),
                received = next_beacon => self.hear_beacon(&beacon[..received.unwrap_or(0)]).await?,
            }
            self.obey().await?;
        }
        Ok(())
    }

    fn look(&mut self) {
        let (now, ticks, verdict) = (os::now(), self.show.stats().ticks.get(), *self.verdicts.borrow());
        self.pulse = if ticks == self.pulse.0 { self.pulse } else { (ticks, now) };
        // A frame thread that hangs leaves the wire as silent as a pulled cable does.
        let has_pulse = now < self.pulse.1 + 5 * PERIOD;
        let deafness = self.join().err();
        if self.station.gate.flow() == Flow::Paused {
            self.judge.doubt(now);
        }
        let (stored, rivals) = (self.show.last_handover(self.station), self.show.rivals(self.station));
        let serial = self.station.ours.borrow().as_ref().map(|ours| ours.serial);
        let is_a_successors =
            |stored: &&Handover| stored.cid != self.station.cid && Some(stored.serial) > serial;
        if let Some(theirs) = stored.as_ref().filter(is_a_successors).filter(|_| self.duty == Duty::Listening)
        {
            self.station.confirm(&theirs.latch);
            self.judge.learn_of_successor();
        }
        self.judge.has_rivals = !rivals.is_empty();
        let others = rivals.into_iter().map(|(rival, _)| rival).filter(|_| self.duty != Duty::Running);
        self.rivals = others.map(|rival| rival.cid).collect();
        stored.into_iter().for_each(|handover| self.meet(handover.cid));
        self.judge.look(now, deafness.is_none() && has_pulse, verdict);
        let wants_lock = self.judge.wants_lock(now);
        self.wants_lock.send_if_modified(|wanted| std::mem::replace(wanted, wants_lock) != wants_lock);

        let refusal =
            "another server has this station, or one of its universes or robots, but cannot be heard";
        let is_refused = wants_lock && verdict.is_ours == Some(false) && self.judge.duty == Duty::Standby;
        let problem = deafness.or_else(|| is_refused.then(|| refusal.into()));
        if std::mem::replace(&mut *self.station.problem.lock(), problem.clone()) != problem {
            problem.into_iter().for_each(|problem| tracing::warn!("station: {problem}"));
        }

        self.station.repeat_stop();
        self.looks += 1;
        if self.judge.duty == Duty::Running {
            self.station.announce();
        } else if self.duty == Duty::Standby && self.looks % 10 == 2 {
            let (config, cid) = (&self.station.config, self.station.cid);
            let latch =
                self.station.theirs.borrow().as_ref().map(|theirs| theirs.latch.clone()).unwrap_or_default();
            self.station.tell(Beacon::Standby {
                station: config.name.clone(),
                cid,
                url: config.url.clone(),
                latch,
            });
        }
    }

    /// A standby needs every universe's pose. To notice a successor, a few universes will do.
    fn join(&mut self) -> Result<(), String> {
        let config = &self.show.config.sacn;
        let interface = Interface::find(config.interface.as_deref()).inspect_err(|_| self.joined = None)?;
        let wanted = (interface, self.duty == Duty::Standby);
        if self.joined.as_ref() != Some(&wanted) {
            let (interface, count) = (&wanted.0, if wanted.1 { usize::MAX } else { GROUPS_A_SOCKET });
            let universes: Vec<_> =
                self.station.config.share.universes.0.iter().copied().take(count).collect();
            let deaf = |error| format!("cannot listen on {}: {error}", interface.name);
            self.sockets = Sockets::open(interface.index, &universes).map_err(deaf)?;
            *self.station.channel.lock() =
                Some(SideChannel::open(interface, config.ttl).map_err(deaf)?.into());
        }
        let (interface, _) = self.joined.insert(wanted);
        if interface.has_link { Ok(()) } else { Err(format!("interface {} has no link", interface.name)) }
    }

    fn meet(&mut self, cid: Uuid) {
        if cid != self.station.cid && self.peers.len() < MOST_PEERS {
            self.peers.insert(cid);
        }
    }

    fn hear_packet(&mut self, datagram: &[u8]) {
        let is_a_peers = |levels: &Levels| {
            (self.peers.contains(&levels.cid) || self.rivals.contains(&levels.cid))
                && self.station.config.share.has_universe(levels.universe)
        };
        let Some(Levels { priority, cid, universe, slots, .. }) = Levels::decode(datagram).filter(is_a_peers)
        else {
            return;
        };
        self.judge.hear(Rank { priority, cid }, os::now());
        let mut poses = self.station.poses.lock();
        let pose = poses.entry(universe).or_insert(Pose { universe, slots: Vec::new(), figures: Vec::new() });
        pose.slots.clear();
        pose.slots.extend(slots.iter().copied().map(Some));
    }

    async fn hear_beacon(&mut self, datagram: &[u8]) -> Result<()> {
        let Some(beacon) = Beacon::decode(datagram) else { return Ok(()) };
        match beacon {
            _ if *beacon.station() != self.station.config.name => {
                self.hear_other_station(beacon);
                Ok(())
            }
            Beacon::Running { priority, handover } if handover.cid != self.station.cid => {
                self.meet(handover.cid);
                self.judge.hear(Rank { priority, cid: handover.cid }, os::now());
                self.obey().await?;
                self.follow(handover).await
            }
            Beacon::Standby { cid, url, latch, .. } if cid != self.station.cid => {
                self.meet(cid);
                if self.station.is_sending() {
                    self.station.confirm(&latch);
                }
                let mut standbys = self.station.standbys.lock();
                standbys.retain(|_, (_, heard_at)| heard_at.elapsed() < FORGOTTEN_AFTER);
                if standbys.len() < MOST_PEERS {
                    standbys.insert(cid, (url, Instant::now()));
                }
                Ok(())
            }
            Beacon::Stop { latch, .. } if self.duty != Duty::Standby => self.stop_for_a_peer(latch).await,
            _ => Ok(()),
        }
    }

    /// One that has only a robot of ours cannot be heard on our universes.
    fn hear_other_station(&mut self, beacon: Beacon) {
        if let Beacon::Running { priority, handover } = beacon
            && self.duty != Duty::Running
            && self.station.config.share.overlap_with(&handover.share).is_some()
        {
            self.judge.hear(Rank { priority, cid: handover.cid }, os::now());
        }
    }

    async fn follow(&self, theirs: Handover) -> Result<()> {
        let ours = self.station.ours.borrow().clone();
        *self.station.heard_at.lock() = Some(Instant::now());
        self.station.confirm(&theirs.latch);
        match ours {
            // It was stopped while it could not hear that we had taken over.
            Some(ours) if theirs.serial > ours.serial => self.stop_for_a_peer(theirs.latch).await,
            None if self.station.theirs.borrow().as_ref() != Some(&theirs) => {
                let latch = self.station.with_unconfirmed(theirs.latch.clone());
                self.station.theirs.send_replace(Some(theirs));
                self.show.change_latch(move |engine| engine.set_latch(&latch)).await
            }
            _ => Ok(()),
        }
    }

    async fn stop_for_a_peer(&self, latch: Latch) -> Result<()> {
        if self.station.ours.borrow().as_ref().is_some_and(|ours| ours.latch.includes(&latch)) {
            return Ok(());
        }
        self.show.warn("a stop has come from another server of this station".into());
        self.show.note_stop(latch.stopped);
        self.show.change_latch(move |engine| engine.add_to_latch(&latch)).await
    }

    async fn obey(&mut self) -> Result<()> {
        let (gate, priority) = (&self.station.gate, self.judge.rank.priority);
        match (std::mem::replace(&mut self.duty, self.judge.duty), self.judge.duty) {
            (Duty::Standby, Duty::Running) => self.show.take_over(self.station, priority).await?,
            (Duty::Listening, Duty::Running) => self.show.go_on(self.station, priority).await?,
            (Duty::Running, Duty::Listening) => {
                gate.pause();
                self.show.let_go_of_arms().await?;
            }
            (Duty::Running | Duty::Listening, Duty::Standby) => {
                gate.close();
                self.wants_lock.send_replace(false);
                self.show.stand_down(self.station).await?;
            }
            _ => {}
        }
        Ok(())
    }
}
