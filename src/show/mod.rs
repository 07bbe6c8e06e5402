//! The use cases. Every way in, HTTP or WebSocket, ends in a method of [`Show`].

mod animations;
mod backup;
mod config;
mod date;
mod day;
mod demo;
mod doctor;
mod error;
mod health;
mod library;
mod live;
mod motion_player;
mod news;
mod playing;
mod restart;
mod robots;
mod sequences;
mod sounds;
mod station;
mod stop;
mod studio;
mod triggers;

use std::sync::Arc;

use anyhow::Context;
use parking_lot::RwLock;
use tokio::sync::{Mutex, broadcast, watch};
use tokio::task::JoinHandle;

pub use animations::VersionReport;
pub use animations::interchange::{ImportProgress, ImportReport, ImportedAnimation, dropped_tracks};
pub use animations::lip_sync::LipSyncRequest;
pub use animations::recording::{RecordingReport, RecordingRequest};
pub use backup::{Backup, BackupReport, back_up_folder, restore_folder};
pub use config::Config;
pub use date::Date;
pub use day::Outlook;
pub use doctor::{Check, Finding, Severity, examine_folder};
pub use error::{Error, Fault, Result};
pub use health::counters::{Counter, Counters};
pub use health::inputs::{InputHealth, MqttHealth, SacnInputHealth};
pub use health::status::Status;
pub use health::universes::{FigureReport, HolderKind, UniverseReport, UniverseSummary};
pub use library::creatures::CreatureReport;
pub use library::revision::Basis;
pub use library::validation::{CreatureVerdict, FixtureVerdict};
pub use live::console::{Console, Rebuff};
pub use live::faders::Faders;
pub use live::jog::Jog;
pub use live::sensors::{SENSOR_METRICS, SensorKind};
pub use motion_player::{PlayerReport, PlayerRequest, ProfileList};
pub use news::News;
pub use playing::activity::{ActivityReport, CreatureRuntime};
pub use playing::fixtures::{FixtureReport, Preview};
pub use playing::playback::{PlayRequest, PlaybackChange, PlaybackReport};
pub use playing::playlists::PlaylistStatus;
pub use robots::move_log::MoveNews;
pub use robots::moves::{MoveAnswer, MoveRequest};
pub use robots::offsets::OffsetReport;
pub use robots::queue::QueueReport;
pub use robots::{Geometry, Placement, RobotReport, RobotRuntime, RobotStatus};
pub use sequences::run_log::SequenceStatus;
pub use sequences::timelines::TimelineSummary;
pub use sequences::{SequenceVerdict, SignalReport, StartRequest};
pub use sounds::mixer::MixerChange;
pub use sounds::{SoundReport, SoundRequest, examine_sound, most_bytes_for};
pub use station::{Duty, StationConfig, StationReport, StationStatus};
pub use stop::StopRequest;
pub use studio::{BakeReport, BakeRequest, Rehearsal, SetReport, Studio, Subject};
pub use triggers::{Cause, FireRequest, Firing, TriggerStatus};

pub use crate::store::Revision;

use menagerie_engine::Engine;
use menagerie_formats::sacn::Identity;
use menagerie_model::Trouble;
use menagerie_motion::World;

use crate::output::sacn;
use crate::runtime::{Links, Outputs, Runtime};
use crate::store::{DataFolder, Database, Handover};
use library::Library;

pub struct Show {
    config: Config,
    library: RwLock<Library>,
    database: Database,
    /// What each station's server has last stored, the latest first.
    roster: RwLock<Vec<Handover>>,
    station: Option<station::Station>,
    /// Held from reading a stored document to replacing it, so that memory and database change in one order.
    editing: Mutex<()>,
    /// Written while a backup or a restore is under way.
    archiving: Arc<tokio::sync::RwLock<()>>,
    folder: Arc<DataFolder>,
    stops: stop::Stops,
    runtime: Runtime,
    network: sacn::Watch,
    watches: robots::Watches,
    move_logs: robots::move_log::MoveLogs,
    runs: sequences::run_log::Runs,
    timelines: sequences::timelines::Timelines,
    world: RwLock<Arc<World>>,
    motion_player: Option<motion_player::MotionPlayer>,
    sounds: Arc<sounds::Sounds>,
    sound_sharing: sounds::sharing::SoundSharing,
    imports: animations::interchange::Imports,
    mixer: sounds::mixer::Mixer,
    consoles: live::console::Consoles,
    inputs: parking_lot::Mutex<InputHealth>,
    rotas: playing::rotas::Rotas,
    recordings: animations::recording::Recordings,
    activities: playing::activity::Activities,
    tally: health::counters::Tally,
    triggers: triggers::Triggers,
    day: day::Day,
    restart: restart::Restart,
    /// Changes whenever a play, a playlist or a sequence may have begun or ended.
    turnover: watch::Sender<()>,
    news: broadcast::Sender<News>,
}

impl Show {
    /// Loads the library and starts sending. The task ends when the frame thread does.
    pub async fn open(config: Config) -> anyhow::Result<(Arc<Self>, JoinHandle<()>)> {
        let in_folder = || format!("cannot use the data folder {}", config.data_dir.display());
        let folder = DataFolder::open(&config.data_dir).with_context(in_folder)?;
        let cid = folder.cid().with_context(in_folder)?;
        config.sweep_drafts();
        let (location, kept_config) = (config.location(), config.clone());
        let in_database = || format!("cannot open the library in {location}");
        let database = Database::open(&location).await.with_context(in_database)?;
        let changes = database.changes().await.with_context(in_database)?;
        let library = Library::load(&database).await.with_context(in_database)?;
        let roster = database.handovers().await.with_context(in_database)?;

        let mut engine = Engine::new(menagerie_engine::Config::default());
        library.figures().for_each(|figure| engine.cast(figure.clone()));
        let (mut links, watches) = (Links::default(), robots::Watches::default());
        for robot in library.robots.iter() {
            engine.cast_robot(robot.derived.clone());
            if config.station.is_some() {
                engine.set_remote(&robot.derived.id, true);
            } else {
                links.replace(&robot.derived.id, watches.open(&robot.derived));
            }
        }
        let world = library.world(config.clearance);
        engine.set_world(world.clone());
        let mut saved = folder.load();
        let is_a_partners = |last: &&Handover| last.cid != cid;
        if let Some(own) = &config.station
            && roster.iter().find(|last| last.station == own.name).filter(is_a_partners).is_some()
        {
            saved.poses =
                database.poses_of(&own.name).await.with_context(in_database)?.unwrap_or(saved.poses);
        }
        restart::saving::restore(&mut engine, &saved);
        let station =
            config.station.clone().map(|own| station::Station::new(own, cid, config.priority, saved.poses));
        let (mut before, day) = (folder.load_running(), day::Day::new(&library, &config));
        if before.in_use {
            engine.latch_robots(Trouble::Crash);
        }
        if engine.latch().stopped {
            before.ongoing.clear();
        }
        if !day.is_open() {
            engine.park();
        }
        let stops = engine.latch().into();
        let in_sound_dir = format!("cannot use the sound folder {}", config.sound_dir().display());
        let sounds = config.sound_folder().open().context(in_sound_dir)?;
        let (conductor, mixer) = sounds::mixer::Mixer::open(config.sound, config.sound_controls, &folder)
            .context("cannot start the sound thread")?;
        let identity = Identity { cid, name: config.source_name, priority: config.priority };
        let (sender, network) = sacn::open(identity, config.sacn).context("cannot open the sACN sockets")?;
        let licence = station.as_ref().map(station::Station::licence);
        let outputs = Outputs::new(vec![Box::new(sender)], links, conductor, licence);
        let (runtime, mut reports) =
            Runtime::start(engine, outputs).context("cannot start the frame thread")?;

        let show = Arc::new(Self {
            config: kept_config,
            library: RwLock::new(library),
            database,
            roster: roster.into(),
            station,
            sound_sharing: sounds::sharing::SoundSharing::new(&folder),
            editing: Mutex::default(),
            archiving: Arc::default(),
            folder: Arc::new(folder),
            stops,
            runtime,
            network,
            watches,
            move_logs: Default::default(),
            runs: Default::default(),
            timelines: Default::default(),
            world: world.into(),
            motion_player: config
                .motion_player
                .map(|folder| motion_player::MotionPlayer::new(folder, config.machine_robot)),
            sounds: Arc::new(sounds.into()),
            imports: animations::interchange::Imports::default(),
            mixer,
            consoles: Default::default(),
            inputs: Default::default(),
            rotas: Default::default(),
            recordings: Default::default(),
            activities: Default::default(),
            tally: Default::default(),
            triggers: Default::default(),
            day,
            restart: restart::Restart::new(before),
            turnover: watch::Sender::new(()),
            news: broadcast::Sender::new(news::BACKLOG),
        });
        show.reload_motion_player().await?;
        tokio::spawn(show.clone().keep_rotas());
        let listener = show.clone();
        let running = tokio::spawn(async move {
            while let Some(report) = reports.recv().await {
                listener.hear(report);
            }
        });
        if let Some(changes) = changes {
            tokio::spawn(show.clone().follow_database(changes));
            tokio::spawn(show.clone().keep_sounds_shared());
            tokio::spawn(show.clone().keep_station());
        }
        show.keep_for_a_restart();
        show.begin_day().await;
        Ok((show, running))
    }
}

fn shortest_pulse(rate: u32) -> u8 {
    crate::output::shortest_pulse([rate])
}

/// Runs long work where it cannot delay live frames on their way in.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|failure| Fault::Internal.because(failure))
}
