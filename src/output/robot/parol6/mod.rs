//! A PAROL6 arm, through its controller's UDP protocol.
//!
//! The controller follows any target, homed or not, and carries on by itself after an emergency stop. So those are
//! guarded here.

mod arm;
mod client;
mod homing;
mod status_feed;

use std::net::SocketAddrV4;

use menagerie_formats::parol6::{Reply, Request};
use menagerie_model::{Demand, Endpoint, LatchCause};

use super::controller::{Controller, RobotState};
use super::interlock::Interlock;
use super::resolve::resolve;
use arm::Arm;
use client::Client;
use homing::Homing;
use status_feed::StatusFeed;

pub struct Parol6 {
    client: Client,
    /// `None` if this machine cannot listen there.
    status: Option<StatusFeed>,
    arm: Arm,
    homing: Option<Homing>,
    /// The demand before this one.
    previous: Option<Demand>,
    streaming: bool,
    owes_stop: bool,
    /// The controller's own latch may be set. It swallows targets without a word.
    owes_clearing: bool,
    /// Commands alternate with questions, so that a late acknowledgement is not taken for the next command's.
    just_commanded: bool,
}

impl Parol6 {
    pub fn connect(controller: &Endpoint, status: SocketAddrV4) -> Result<Self, String> {
        let client = Client::open(resolve(controller)?)?;
        let status = StatusFeed::open(status, client.controller.ip(), client.local.ip())
            .inspect_err(|error| tracing::debug!("cannot listen for a PAROL6's status on {status}: {error}"));
        Ok(Self {
            client,
            status: status.ok(),
            arm: Arm::default(),
            homing: None,
            previous: None,
            streaming: false,
            owes_stop: false,
            owes_clearing: false,
            just_commanded: false,
        })
    }

    fn has_status(&self) -> bool {
        self.status.as_ref().is_some_and(StatusFeed::is_live)
    }

    fn read_status(&mut self, interlock: &mut Interlock) -> Result<(), String> {
        let Some(feed) = &mut self.status else { return Ok(()) };
        while let Some(status) = feed.receive()? {
            self.homing.take_if(|homing| homing.is_completed_in(&status));
            self.arm.note_status(status, interlock);
        }
        Ok(())
    }

    fn note(&mut self, reply: Reply, request: Option<Request>, interlock: &mut Interlock) {
        match reply {
            Reply::Done if request == Some(Request::Stop) => self.owes_stop = false,
            Reply::Done if request == Some(Request::ClearLatch) => self.owes_clearing = false,
            Reply::Done => {}
            Reply::Queued { index } => {
                if let Some(homing) = &mut self.homing {
                    homing.queued(index);
                }
            }
            Reply::Refused(failure) if interlock.is_clear() => arm::fail(&failure, interlock),
            Reply::Refused(_) => {}
            Reply::Pong { has_arm } => self.arm.has_hardware = Some(has_arm),
            Reply::IsSimulator(is_simulated) => self.arm.is_simulated = Some(is_simulated),
            // The status is at least as new as these.
            _ if self.has_status() => {}
            Reply::Inputs { emergency_stop } => self.arm.emergency_stop = Some(emergency_stop),
            Reply::StandingError(error) => self.arm.note_error(error, interlock),
            Reply::Angles(angles) => {
                self.arm.angles = Some(angles);
                self.arm.homed |= self.homing.take_if(|homing| homing.has_settled(&angles)).is_some();
            }
        }
        self.arm.guard(interlock);
    }

    fn is_able(&self) -> bool {
        self.arm.is_known() && self.arm.homed && self.homing.is_none() && !self.owes_clearing
    }

    fn end_motion(&mut self) {
        self.owes_stop |= std::mem::take(&mut self.streaming) | self.homing.take().is_some();
    }

    fn begin_homing(&mut self) {
        self.end_motion();
        (self.homing, self.owes_clearing, self.arm.homed) = (Some(Homing::new()), true, false);
    }

    fn next_command(&mut self, interlock: &Interlock) -> Option<Request> {
        let is_latched = !interlock.is_clear() || self.previous.is_none_or(|demand| demand.stopped);
        if self.owes_stop {
            Some(Request::Stop)
        } else if is_latched {
            None
        } else if self.owes_clearing {
            Some(Request::ClearLatch)
        } else {
            self.homing.as_mut()?.should_ask().then_some(Request::Home)
        }
    }

    fn ask_next(&mut self, interlock: &Interlock) -> Result<(), String> {
        if !self.client.is_free() {
            return Ok(());
        }
        let command = if self.just_commanded { None } else { self.next_command(interlock) };
        let has_status = self.has_status();
        self.just_commanded = command.is_some();
        self.client.ask(command.unwrap_or_else(|| self.arm.next_question(has_status)))
    }
}

impl Controller for Parol6 {
    fn listen(&mut self, interlock: &mut Interlock) -> Result<(), String> {
        self.read_status(interlock)?;
        while let Some((reply, request)) = self.client.receive()? {
            self.note(reply, request, interlock);
        }
        if self.arm.is_missing() {
            return Err("the controller has no arm; check the arm's power and its serial port".into());
        }
        if self.homing.as_ref().is_some_and(Homing::is_overdue) {
            interlock.trip(LatchCause::Controller("its homing did not finish"));
        }
        if self.streaming && !self.arm.homed {
            interlock.trip(LatchCause::Controller("it lost its homing"));
        }
        if !interlock.is_clear() {
            self.end_motion();
        }
        self.ask_next(interlock)
    }

    fn obey(&mut self, demand: &Demand, interlock: &mut Interlock) -> Result<(), String> {
        let Some(previous) = self.previous.replace(*demand) else {
            // The connection before this one may have been lost with the arm under way.
            self.owes_stop = interlock.cause() == Some(LatchCause::LinkLost);
            return Ok(());
        };
        if !interlock.is_clear() || (demand.stopped && !demand.follow) {
            self.end_motion();
            self.owes_clearing = true;
        } else if demand.homings != previous.homings && !demand.stopped && self.arm.is_known() {
            self.begin_homing();
        } else if demand.follow && self.is_able() {
            (self.streaming, self.owes_stop) = (true, false);
            self.client.stream(&demand.joints)?;
        } else if self.streaming || demand.stopped {
            self.end_motion();
        }
        Ok(())
    }

    fn report(&self) -> Option<RobotState> {
        let problem = if self.arm.emergency_stop == Some(true) {
            Some("its emergency stop is pressed; release it, then reset it")
        } else if self.arm.homed || self.homing.is_some() || self.owes_clearing {
            None
        } else if self.has_status() {
            Some("it is not homed; home it")
        } else {
            Some("no status arrives to say that it is homed; home it, or check link.status_address")
        };
        Some(RobotState {
            measured: self.arm.angles.filter(|_| self.arm.is_known())?,
            homed: self.arm.homed,
            homing: self.homing.is_some(),
            able: self.is_able(),
            problem: problem.map(str::to_owned),
        })
    }

    fn halt(mut self) {
        self.end_motion();
        if self.owes_stop {
            self.client.stop_for_good();
        }
    }
}
