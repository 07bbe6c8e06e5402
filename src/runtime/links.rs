//! The frame thread's ends of the robots' links.

use menagerie_engine::Engine;
use menagerie_model::FigureId;

use crate::output::robot::Port;

#[derive(Default)]
pub struct Links(Vec<(FigureId, Port)>);

impl Links {
    /// Gives back the robot's old port.
    pub fn replace(&mut self, robot: &FigureId, port: Option<Port>) -> Option<Port> {
        let old =
            self.0.iter().position(|(other, _)| other == robot).map(|index| self.0.swap_remove(index).1);
        self.0.extend(port.map(|port| (robot.clone(), port)));
        old
    }

    pub(super) fn close(self) {
        Port::close_all(self.0.into_iter().map(|(_, port)| port));
    }

    pub(super) fn sense(&mut self, engine: &mut Engine) {
        for (robot, port) in &mut self.0 {
            if let Some(feedback) = port.feedback() {
                engine.sense(robot, feedback);
            }
        }
    }

    pub(super) fn send(&mut self, engine: &Engine) {
        for (robot, port) in &mut self.0 {
            if let Some(demand) = engine.demand(robot) {
                port.send(&demand);
            }
        }
    }
}
