//! Gets an animation ready for the engine: frames loaded, tracks matched to figures, sound found.

use std::sync::Arc;

use derive_new::new;
use menagerie_engine::{ArmPart, Cue, Part, TICK_SECONDS};
use menagerie_model::{Animation, Figure, Invalid, Mechanism, Purpose, Speed, Track, Universe};
use menagerie_motion::Trajectory;

use crate::show::library::Library;
use crate::show::{Error, Fault, Result, SharedLibrary, Sounds, Stations, off_thread};

/// Which tracks are played, and where.
#[derive(Clone, Copy)]
pub enum Casting<'a> {
    /// On this universe, or else each on its creature's home.
    All(Option<Universe>),
    /// The same without robots, for what cannot wait for one.
    Dmx(Option<Universe>),
    /// Only this creature's, on its home.
    Only(&'a Figure),
}

/// The universe that a request names, or else the figure's home.
pub fn universe_for(figure: &Figure, named: Option<Universe>) -> Result<Universe> {
    let homeless =
        || Invalid::field("universe", format!("name one, because {} has no home universe", figure.name));
    Ok(named.or(figure.home).ok_or_else(homeless)?)
}

/// Loads animations for the live show.
#[derive(new)]
pub struct Cues {
    library: Arc<SharedLibrary>,
    stations: Arc<Stations>,
    sounds: Arc<Sounds>,
}

impl Cues {
    /// A sound that cannot be played does not hold up the motion. The second value then says why.
    pub(in crate::show) async fn load(
        &self,
        reference: &str,
        casting: Casting<'_>,
        speed: Speed,
    ) -> Result<(Arc<Cue>, Option<String>)> {
        let animation = self.library.animation(reference).await?;
        let parts = self.library.read().parts(&animation, casting)?;
        let has_arms = matches!(casting, Casting::All(_)) && !animation.joint_tracks().is_empty();
        let arms = if has_arms { self.arm_parts(animation.clone()).await? } else { Vec::new() };
        let (metadata, mut silent_because) = (&animation.metadata, None);
        let purpose = if metadata.multitrack_audio { Purpose::Multitrack } else { Purpose::Foreground };
        let mut sound = None;
        if !metadata.sound_file.is_empty() {
            match self.sounds.load(&metadata.sound_file, purpose).await {
                Ok(found) => sound = Some(found),
                Err(cause) => {
                    silent_because = Some(format!("{:?} plays without its sound: {cause}", metadata.title))
                }
            }
        }
        let mut cue = Cue { animation, parts, arms, sound };
        self.stations.keep_own_part(&mut cue)?;
        let cue = Arc::new(cue);
        audit(&cue, speed).await?;
        Ok((cue, silent_because))
    }

    async fn arm_parts(&self, animation: Arc<Animation>) -> Result<Vec<ArmPart>> {
        let robots = self.library.read().robots_of(&animation)?;
        off_thread(move || {
            let tracks = robots.into_iter().zip(animation.joint_tracks());
            tracks
                .map(|(mechanism, track)| ArmPart {
                    mechanism,
                    trajectory: Arc::new(Trajectory::from(track)),
                })
                .collect()
        })
        .await
    }
}

/// Refuses a cue whose joint tracks would break a limit at this speed.
pub async fn audit(cue: &Arc<Cue>, speed: Speed) -> Result<()> {
    if cue.arms.is_empty() {
        return Ok(());
    }
    let cue = cue.clone();
    off_thread(move || audit_now(&cue, speed)).await?
}

/// The same, on this thread.
pub fn audit_now(cue: &Cue, speed: Speed) -> Result<()> {
    let speed = f64::from(speed);
    cue.arms.iter().try_for_each(|ArmPart { mechanism, trajectory }| {
        menagerie_motion::audit(trajectory, &mechanism.axes, speed, TICK_SECONDS).map_err(|breach| {
            let (robot, title) = (&mechanism.name, &cue.animation.metadata.title);
            let at_speed = if speed == 1.0 { String::new() } else { format!(" at speed {speed}") };
            Fault::JointLimit.because(format!("{robot} cannot play {title:?}{at_speed}: {breach}"))
        })
    })
}

impl Library {
    pub fn is_track_of(&self, track: &Track, figure: &Figure) -> bool {
        self.creatures.find(&track.creature_id).is_ok_and(|creature| creature.derived.id == figure.id)
    }

    /// The robot of each joint track.
    pub(in crate::show) fn robots_of(&self, animation: &Animation) -> Result<Vec<Arc<Mechanism>>> {
        let mut robots: Vec<Arc<Mechanism>> = Vec::new();
        for (index, track) in animation.joint_tracks().iter().enumerate() {
            let place = format!("joint_tracks[{index}] of {:?}", animation.metadata.title);
            let found = self.robots.find(&track.robot_id);
            let robot = &found.map_err(|error| error.fault.because(format!("{place}: {error}")))?.derived;
            robot.joints(&format!("{place}: a row"), track.positions.row(0))?;
            if robots.iter().any(|other| other.id == robot.id) {
                return Err(Invalid::field(place, format!("{} has an earlier track too", robot.name)).into());
            }
            robots.push(robot.clone());
        }
        Ok(robots)
    }

    /// Matches every track that is wanted to its figure, or refuses the whole animation.
    pub(in crate::show) fn parts(&self, animation: &Animation, casting: Casting) -> Result<Vec<Part>> {
        let title = &animation.metadata.title;
        if animation.duration_ms() == 0 {
            return Err(Invalid::new(format!("animation {title:?} has no frames")).into());
        }
        let mut parts = Vec::new();
        for (index, track) in animation.tracks.iter().enumerate() {
            let in_track =
                |error: Error| error.fault.because(format!("tracks[{index}] of {title:?}: {error}"));
            let (figure, universe) = match casting {
                Casting::Only(figure) => (figure, figure.home.filter(|_| self.is_track_of(track, figure))),
                Casting::All(named) | Casting::Dmx(named) if track.fixture_id.is_empty() => {
                    let figure = &self.creatures.find(&track.creature_id).map_err(in_track)?.derived;
                    (figure.as_ref(), Some(universe_for(figure, named)?))
                }
                // A fixture plays on its own universe, and sits out if it has none.
                Casting::All(_) | Casting::Dmx(_) => {
                    let figure = &self.fixtures.find(&track.fixture_id).map_err(in_track)?.derived;
                    (figure.as_ref(), figure.home)
                }
            };
            parts.extend(universe.map(|universe| Part { track: index, figure: figure.id.clone(), universe }));
        }
        match casting {
            Casting::Only(figure) if parts.is_empty() => {
                Err(Invalid::new(format!("{title:?} has no track for {}", figure.name)).into())
            }
            _ => Ok(parts),
        }
    }
}
