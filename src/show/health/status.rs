//! How the server is doing.

use menagerie_model::Kind;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::output::sacn::Health;
use crate::output::sound::Health as SoundHealth;
use crate::runtime::Stats;
use crate::show::{InputHealth, Problem, RobotStatus, Show, StationStatus};

/// The limit on `problems` and on `warnings`, since consoles ask for the status all the time.
const MOST_LISTED: usize = 32;

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = ServerStatus)]
pub struct Status {
    pub version: String,
    /// Whether the stop is latched.
    pub stopped: bool,
    /// False outside opening hours.
    pub open: bool,
    /// The names of the creatures that are stopped by themselves.
    pub stopped_creatures: Vec<String>,
    pub robots: Vec<RobotStatus>,
    /// Whether it is enabled.
    pub motion_player: bool,
    /// On a server that runs a part of the show, or stands by for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub station: Option<StationStatus>,
    /// Every output and sound sink. `sacn` and `sound` say more of those two.
    pub outputs: Vec<crate::output::Health>,
    pub sacn: Health,
    pub sound: SoundHealth,
    pub inputs: InputHealth,
    pub database: DatabaseStatus,
    /// Whether the frame thread has real-time priority.
    pub real_time: bool,
    pub ticks: u64,
    pub missed_ticks: u64,
    pub universes: u64,
    pub streams: u64,
    pub playbacks: u64,
    pub consoles: usize,
    pub creatures: usize,
    pub animations: usize,
    pub fixtures: usize,
    pub playlists: usize,
    /// How many `GET /problem` lists.
    pub problem_count: usize,
    /// The first of them.
    pub problems: Vec<Problem>,
    /// Damaged state files and the motion player's links, and then the messages of `problems`.
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct DatabaseStatus {
    pub location: String,
    pub available: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl Show {
    pub fn stats(&self) -> &Stats {
        self.runtime.stats()
    }

    pub fn outputs(&self) -> Vec<crate::output::Health> {
        self.runtime.outputs()
    }

    pub fn network(&self) -> Health {
        (self.network)()
    }

    pub async fn status(&self) -> Status {
        let problem = self.editor.check_database().await.err().map(|error| error.to_string());
        let (mut robots, problems) = tokio::join!(self.robots.statuses(), self.problems.current());
        // What the list tells of a robot, such as an unknown shape, is not told beside the robot too.
        for robot in &mut robots {
            robot.runtime.problem.take_if(|cause| problems.iter().any(|it| it.message == *cause));
        }
        let (stats, library) = (self.stats(), self.library.read());
        Status {
            version: env!("CARGO_PKG_VERSION").into(),
            stopped: stats.is_stopped(),
            open: self.day.is_open(),
            stopped_creatures: self
                .stops
                .stopped_figures()
                .iter()
                .filter(|figure| figure.kind() == Kind::Creature)
                .map(|figure| library.name_of(figure))
                .collect(),
            robots,
            motion_player: self.motion_player.is_some(),
            station: self.stations.status(),
            outputs: self.outputs(),
            sacn: self.network(),
            sound: self.mixer.health(),
            inputs: self.inputs.lock().clone(),
            database: DatabaseStatus {
                location: self.config.location().to_string(),
                available: problem.is_none(),
                problem,
            },
            real_time: stats.is_real_time(),
            ticks: stats.ticks.get(),
            missed_ticks: stats.missed_ticks.get(),
            universes: stats.universes.get(),
            streams: stats.streams.get(),
            playbacks: stats.playbacks.get(),
            consoles: self.consoles.count(),
            creatures: library.creatures.len(),
            animations: library.animations.len(),
            fixtures: library.fixtures.len(),
            playlists: library.playlists.len(),
            problem_count: problems.len(),
            problems: problems.iter().take(MOST_LISTED).cloned().collect(),
            warnings: self
                .folder
                .damage()
                .into_iter()
                .chain(self.motion_player.iter().flat_map(|player| player.warnings()))
                .chain(self.stations.warning_of_stations())
                .chain(problems.iter().map(|problem| problem.message.clone()))
                .take(MOST_LISTED)
                .collect(),
        }
    }
}
