//! The loop that keeps the beat: commands, live frames, one step, packets, and only then the rest.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use menagerie_engine::{Engine, TICK_MS};

use super::beat::Beat;
use super::courier::{Outbox, Parcel};
use super::feed::Tap;
use super::head_start::HeadStart;
use super::lane::{Job, Jobs, When};
use super::{Links, QUEUE, Report, Stats};
use crate::os;
use crate::output::sacn::{Flow, Sender};
use crate::output::sound::Conductor;

/// How long ordinary commands may delay a tick's packets. The rest wait for the next tick.
const COMMAND_BUDGET: Duration = Duration::from_millis(2);

/// How long queries may take after the packets, which leaves the processor free well before the next tick.
const QUERY_BUDGET: Duration = Duration::from_millis(4);

/// Ordinary packets between the last tick and the termination, whose values receivers ignore. They carry safe values.
const PARTING_ROUNDS: usize = 3;

/// What jobs may touch.
pub struct Rig {
    pub engine: Engine,
    pub links: Links,
    /// Boxed, so that a closed one leaves without an allocation.
    #[expect(clippy::vec_box)]
    pub taps: Vec<Box<Tap>>,
    /// The deadline of the tick in hand.
    pub due: Duration,
}

pub struct FrameThread {
    rig: Rig,
    sender: Sender,
    conductor: Conductor,
    ordinary: Jobs,
    urgent: Jobs,
    queries: VecDeque<Box<dyn Job>>,
    outbox: Outbox,
    stats: Arc<Stats>,
}

impl FrameThread {
    pub fn new(
        rig: Rig,
        sender: Sender,
        conductor: Conductor,
        lanes: [Jobs; 2],
        outbox: Outbox,
        stats: Arc<Stats>,
    ) -> Self {
        let [ordinary, urgent] = lanes;
        Self {
            rig,
            sender,
            conductor,
            ordinary,
            urgent,
            queries: VecDeque::with_capacity(QUEUE),
            outbox,
            stats,
        }
    }

    /// Packets have a beat of their own, so that a lower `rate` spaces them evenly.
    pub fn run(mut self, rate: u32) {
        self.stats.real_time.store(os::prioritise_this_thread(), Relaxed);
        let origin = os::now();
        let (mut ticks, mut rounds) = (Beat::new(origin, (1000 / TICK_MS) as u32), Beat::new(origin, rate));
        let mut head_start = HeadStart::default();
        // How long the step took, while its tick's deadline has not come.
        let mut stepped: Option<Duration> = None;
        while !self.stats.closing.load(Relaxed) {
            let step_at = ticks.due().saturating_sub(head_start.get());
            os::sleep_until(rounds.due().min(if stepped.is_some() { ticks.latest() } else { step_at }));
            let woke = os::now();
            if stepped.is_none()
                && woke >= step_at
                // After a stall the tick that is overdue comes first, or its round would carry the next one twice.
                && let Some(elapsed) = ticks.take(woke.max(ticks.due()))
            {
                self.rig.due = ticks.latest();
                self.step(woke, elapsed);
                if rounds.due() <= ticks.latest() {
                    self.sender.prepare(self.rig.engine.frames());
                }
                let done = os::now();
                head_start.learn(done.saturating_sub(step_at));
                self.stats.missed_ticks.add(elapsed - 1);
                stepped = Some(done.saturating_sub(woke));
                continue;
            }
            if rounds.take(woke).is_some() {
                self.sender.prepare(self.rig.engine.frames());
                self.sender.send(os::now());
            }
            if let Some(step_time) = stepped.take_if(|_| woke >= ticks.latest()) {
                if !self.sender.has_stalled(os::now()) {
                    self.rig.links.send(&self.rig.engine);
                }
                self.stats.work.record(step_time + os::now().saturating_sub(woke));
                self.stats.lateness.record(woke.saturating_sub(ticks.latest()));
                self.wind_up();
            }
        }
        let mut parting_rounds = PARTING_ROUNDS;
        while !self.sender.is_silent() {
            os::sleep_until(rounds.due());
            if rounds.take(os::now()).is_some() {
                self.sender.prepare(self.rig.engine.frames().filter(|_| parting_rounds > 0));
                self.sender.send(os::now());
                parting_rounds = parting_rounds.saturating_sub(1);
            }
        }
        self.rig.links.close();
    }

    fn step(&mut self, woke: Duration, elapsed: u64) {
        self.rig.engine.set_lead_in(self.conductor.lead_in_ms());
        while let Ok(job) = self.ordinary.pop() {
            self.accept(job);
            if os::now() > woke + COMMAND_BUDGET {
                break;
            }
        }
        // Last, so that a stop overrules whatever arrived with it.
        while let Ok(job) = self.urgent.pop() {
            self.accept(job);
        }
        for (universe, held) in self.sender.review() {
            self.rig.engine.go_on_from(universe, held.iter().copied().map(Some));
        }
        self.drain_taps();
        self.rig.links.sense(&mut self.rig.engine);
        self.rig.engine.step(elapsed);
        // Now, since sending empties the caches. A standby's idles are not to be heard.
        let is_heard = self.sender.flow() == Flow::Open;
        self.conductor.publish(self.rig.due, self.rig.engine.sounds().take_while(|_| is_heard));
        self.stats.count(&self.rig.engine);
    }

    fn accept(&mut self, job: Box<dyn Job>) {
        match job.when() {
            When::BeforeStep => self.perform(job),
            When::AfterSend => self.queries.push_back(job),
        }
    }

    fn perform(&mut self, mut job: Box<dyn Job>) {
        job.run(&mut self.rig);
        self.outbox.waiting.push_back(Parcel::Done(job));
    }

    fn drain_taps(&mut self) {
        let (Rig { engine, taps, .. }, waiting) = (&mut self.rig, &mut self.outbox.waiting);
        let mut index = 0;
        while let Some(tap) = taps.get_mut(index) {
            if tap.drain(engine, self.stats.ticks.get(), |report| waiting.push_back(Parcel::Report(report))) {
                index += 1;
            } else {
                // Keeps the order, so that of two consoles in one tick the first holds the figure.
                waiting.push_back(Parcel::Closed(taps.remove(index)));
            }
        }
    }

    fn wind_up(&mut self) {
        crate::fail_point::pass("frames");
        self.stats.ticks.add(1);
        let events = self.rig.engine.events().drain(..);
        self.outbox.waiting.extend(events.map(|event| Parcel::Report(Report::Event(event))));
        let deadline = os::now() + QUERY_BUDGET;
        while let Some(query) = self.queries.pop_front() {
            self.perform(query);
            if os::now() > deadline {
                break;
            }
        }
        self.outbox.flush();
    }
}
