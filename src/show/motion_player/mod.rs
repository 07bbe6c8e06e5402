//! The motion player's parameters, under Motorcortex's names.

pub mod routes;

use std::sync::Arc;

use derive_new::new;
use menagerie_engine::{Engine, MotionCue, PlayerChange, PlayerCommand, PlayerState, PlayerView, StopCount};
use menagerie_model::Invalid;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::robots::world::check_file_is_clear;
use super::{Error, Result, Robots, SharedLibrary, Stations, Stops, off_thread};
use crate::runtime::Runtime;
use crate::store::{MotionFiles, MotionFolder, SkippedFile};

const FASTEST: f64 = 1000.0;

#[derive(new)]
pub struct MotionPlayer {
    library: Arc<SharedLibrary>,
    runtime: Arc<Runtime>,
    stations: Arc<Stations>,
    stops: Arc<Stops>,
    robots: Arc<Robots>,
    pub folder: MotionFolder,
    /// The robot that the stock link means.
    pub machine: Option<String>,
    /// Held while the engine is told of a change, with the cue that it was last given.
    #[new(default)]
    sent: tokio::sync::Mutex<Option<Arc<MotionCue>>>,
    #[new(default)]
    written: Mutex<Written>,
}

#[derive(Clone)]
struct Written {
    files: Arc<MotionFiles>,
    profile_id: i64,
    time_scale: f64,
    command: u8,
    reloading: bool,
}

impl Default for Written {
    fn default() -> Self {
        Self { files: Arc::default(), profile_id: 0, time_scale: 1.0, command: 0, reloading: false }
    }
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = MotionPlayer)]
pub struct PlayerReport {
    #[serde(rename = "profileID")]
    profile_id: i64,
    /// The last that was written, or 0.
    command: u8,
    time_scale_factor: f64,
    /// 0 stopped, 1 playing, 2 paused, 3 finished, 4 reloading.
    state: u8,
    /// 0 none, 1 no file is selected, 2 no file has the selected id.
    error: u8,
    /// -1 without one.
    #[serde(rename = "activeProfileID")]
    active_profile_id: i64,
    active_profile_timestamp: f64,
    active_profile_end_time: f64,
    fraction_complete: f64,
    number_of_profiles: usize,
    /// The row that is being played, before gain and offset.
    output: Vec<f64>,
}

/// Written in this order.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schema(as = MotionPlayerChange)]
pub struct PlayerRequest {
    #[serde(rename = "profileID")]
    profile_id: Option<i64>,
    time_scale_factor: Option<f64>,
    /// 1 play, 2 pause, 3 stop, 4 reload.
    pub command: Option<u8>,
}

impl PlayerRequest {
    pub const STOP: Self = Self { profile_id: None, time_scale_factor: None, command: Some(3) };
}

#[derive(Serialize, ToSchema)]
pub struct ProfileList {
    count: usize,
    items: Vec<Profile>,
    skipped: Vec<SkippedFile>,
    /// How many links are in force. With none, a file plays and moves nothing.
    links: usize,
    /// About the folder and the link file.
    warnings: Vec<String>,
    /// How long the folder took to load.
    load_ms: f64,
}

#[derive(Serialize, ToSchema)]
struct Profile {
    id: u32,
    file: String,
    #[serde(rename = "loop")]
    looping: bool,
    rows: usize,
    columns: usize,
    /// Seconds.
    end_time: f64,
}

fn describe(SkippedFile { file, reason, line }: &SkippedFile) -> String {
    let line = line.map(|line| format!("line {line}: ")).unwrap_or_default();
    format!("the motion player skips {file:?}: {line}{reason}")
}

fn seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 / 1e9
}

impl MotionPlayer {
    pub fn files(&self) -> Arc<MotionFiles> {
        self.written.lock().files.clone()
    }

    pub fn warnings(&self) -> Vec<String> {
        let files = self.files();
        let skipped = files.skipped.iter().filter(|skipped| skipped.file.ends_with(".csv"));
        files.warnings.iter().cloned().chain(skipped.map(describe)).collect()
    }

    async fn load(&self) -> Result<()> {
        let folder = self.folder.clone();
        self.written.lock().reloading = true;
        let loaded = off_thread(move || folder.load()).await;
        let mut written = self.written.lock();
        written.reloading = false;
        written.files = Arc::new(loaded?);
        written.files.skipped.iter().for_each(|skipped| tracing::warn!("{}", describe(skipped)));
        written.files.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        Ok(())
    }

    fn report(&self, view: &PlayerView) -> PlayerReport {
        let Written { files, profile_id, time_scale, command, reloading } = self.written.lock().clone();
        let times = view.active.as_ref().map_or(&[0][..], |cue| &cue.file.times);
        let end = times.last().copied().unwrap_or(0);
        let has_file = u32::try_from(profile_id).is_ok_and(|id| files.profiles.contains_key(&id));
        let unplayed =
            || view.active.as_ref().map(|cue| vec![0.0; cue.file.rows.width()]).unwrap_or_default();
        PlayerReport {
            profile_id,
            command,
            time_scale_factor: time_scale,
            state: match view.state {
                _ if reloading => 4,
                PlayerState::Stopped => 0,
                PlayerState::Playing => 1,
                PlayerState::Paused => 2,
                PlayerState::Finished => 3,
            },
            error: match has_file {
                true => 0,
                false if profile_id < 0 || files.profiles.is_empty() => 1,
                false => 2,
            },
            active_profile_id: view.active.as_ref().map_or(-1, |cue| cue.id.into()),
            active_profile_timestamp: seconds(times[view.row()]),
            active_profile_end_time: seconds(end),
            fraction_complete: match view.state {
                PlayerState::Finished => 1.0,
                _ => (view.time_ns as f64 / end.max(1) as f64).min(1.0),
            },
            number_of_profiles: files.profiles.len(),
            output: view.output.as_ref().map_or_else(unplayed, |(file, row)| file.rows.row(*row).to_vec()),
        }
    }

    pub async fn state(&self) -> Result<PlayerReport> {
        Ok(self.report(&self.runtime.permit()?.inspect(Engine::player).await?))
    }

    pub fn profiles(&self) -> ProfileList {
        let files = self.written.lock().files.clone();
        let profiles = files.profiles.iter().map(|(id, loaded)| Profile {
            id: *id,
            file: loaded.name.clone(),
            looping: loaded.file.looping,
            rows: loaded.file.times.len(),
            columns: loaded.file.rows.width(),
            end_time: seconds(loaded.file.times.last().copied().unwrap_or(0)),
        });
        ProfileList {
            count: files.profiles.len(),
            items: profiles.collect(),
            skipped: files.skipped.clone(),
            links: files.links.len(),
            warnings: files.warnings.clone(),
            load_ms: files.load_time.as_secs_f64() * 1000.0,
        }
    }

    /// A file that cannot play is refused when it would: on a play, or when it is queued behind another.
    pub async fn change(self: &Arc<Self>, request: &PlayerRequest) -> Result<PlayerReport> {
        self.stations.check_on_duty()?;
        let time_scale = request.time_scale_factor;
        time_scale
            .iter()
            .try_for_each(|scale| Invalid::check_range("timeScaleFactor", *scale, 0.0..=FASTEST))?;
        let command = match request.command {
            None | Some(0 | 4) => None,
            Some(1) => Some(PlayerCommand::Play),
            Some(2) => Some(PlayerCommand::Pause),
            Some(3) => Some(PlayerCommand::Stop),
            Some(_) => {
                return Err(
                    Invalid::field("command", "use 1 to play, 2 to pause, 3 to stop or 4 to reload").into()
                );
            }
        };
        let is_halt = matches!(request.command, Some(2 | 3));
        let count = if is_halt { self.stops.raise() } else { self.stops.count() };
        if request.profile_id.is_none() && is_halt {
            // These must not wait for a reload.
            return self
                .tell_player(request, count, PlayerChange { select: None, time_scale, command })
                .await;
        }
        let mut sent = self.sent.lock().await;
        if request.command == Some(4) {
            self.load().await?;
        }
        let (cue, refusal) =
            self.motion_cue(request.profile_id, command == Some(PlayerCommand::Play), &sent).await?;
        if let Some(refusal) = refusal {
            let is_under_way = self.runtime.permit()?.inspect(Engine::player).await?.is_under_way();
            let is_queued = request.profile_id.is_some() && command != Some(PlayerCommand::Stop);
            if if is_under_way { is_queued } else { command == Some(PlayerCommand::Play) } {
                return Err(refusal);
            }
        }
        sent.clone_from(&cue);
        self.tell_player(request, count, PlayerChange { select: Some(cue), time_scale, command }).await
    }

    async fn tell_player(
        &self,
        request: &PlayerRequest,
        count: StopCount,
        change: PlayerChange,
    ) -> Result<PlayerReport> {
        let permit = self.runtime.permit_in_turn().await?;
        let outcome = permit.command(move |engine| engine.change_player(&change, count)).await?;
        {
            let mut written = self.written.lock();
            written.profile_id = request.profile_id.unwrap_or(written.profile_id);
            written.time_scale = request.time_scale_factor.unwrap_or(written.time_scale);
            written.command = request.command.filter(|_| outcome.is_ok()).unwrap_or(written.command);
        }
        outcome?;
        self.state().await
    }

    pub(super) async fn reload(self: &Arc<Self>) -> Result<()> {
        self.load().await?;
        self.refresh().await
    }

    /// Matches the selected file to the library again, since it may start by itself at the end of another.
    pub(super) async fn refresh(self: &Arc<Self>) -> Result<()> {
        let mut sent = self.sent.lock().await;
        let (cue, _) = self.motion_cue(None, false, &sent).await?;
        if cue != *sent {
            let (permit, change) =
                (self.runtime.permit()?, PlayerChange { select: Some(cue.clone()), ..Default::default() });
            // Only a play can be refused.
            permit.tell(move |engine| drop(engine.change_player(&change, StopCount::default())));
            *sent = cue;
        }
        Ok(())
    }

    /// The file with this id, or else the selected one, and why it cannot play. If nothing has changed it is `sent`.
    async fn motion_cue(
        self: &Arc<Self>,
        profile_id: Option<i64>,
        is_starting: bool,
        sent: &Option<Arc<MotionCue>>,
    ) -> Result<(Option<Arc<MotionCue>>, Option<Error>)> {
        let (this, sent) = (self.clone(), sent.clone());
        let (written, machine) = (self.written.lock().clone(), self.machine.clone());
        let Ok(id) = u32::try_from(profile_id.unwrap_or(written.profile_id)) else { return Ok((None, None)) };
        let (world, views) = (self.robots.world(), self.robots.views().await?);
        off_thread(move || {
            let Some(loaded) = written.files.profiles.get(&id) else { return (None, None) };
            let routed = this.library.read().motion_cue(id, loaded, &written.files.links, machine.as_deref());
            let routed =
                routed.and_then(|cue| check_file_is_clear(&world, &cue, &views, is_starting).map(|()| cue));
            let routed =
                routed.map_err(|error| error.fault.because(format!("{} cannot play: {error}", loaded.name)));
            let refusal = routed.as_ref().err().cloned();
            let refused = |_| MotionCue {
                id,
                file: loaded.file.clone(),
                playable: false,
                arms: vec![],
                creatures: vec![],
            };
            let cue = routed.unwrap_or_else(refused);
            (Some(sent.filter(|sent| **sent == cue).unwrap_or_else(|| Arc::new(cue))), refusal)
        })
        .await
    }
}
