//! Gets sequences ready to run or to bake. It needs no server: only a library, and what that refers to.

mod compiler;
mod foresight;
mod ops;
mod rehearsal;
mod report;
mod scenery;
mod wants;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use rehearsal::{BakeRequest, Rehearsal, Subject};
pub use report::{BakeReport, SetReport};
pub use wants::Wants;

use menagerie_engine::{ArmPart, Cue};
use menagerie_model::{Animation, Id, Invalid, Named, Purpose, Share, Sound, Speed, Synopsis};
use menagerie_motion::{Trajectory, World};

use super::library::InLibrary;
use super::library::catalog::Catalog;
use super::library::{Entry, Library};
use super::playing::cues::{Casting, audit_now};
use super::robots::world::{Stretch, check_cue_now};
use super::{Fault, Result};
use crate::store::MotionFiles;

pub struct Studio {
    pub(super) library: Library,
    /// Only those that are needed.
    pub(super) animations: BTreeMap<Id, Arc<Animation>>,
    /// By name, as a key.
    pub(super) sounds: BTreeMap<String, Sound>,
    pub(super) motion_files: Arc<MotionFiles>,
    pub(super) machine_robot: Option<String>,
    pub(super) clearance: f64,
    pub(super) shortest_pulse: u8,
    /// For a live run on one station. A bake has the whole show.
    pub(super) share: Option<Share>,
}

/// The error lists the valid names.
fn named<'a, T: Named>(catalog: &'a Catalog<T>, reference: &str) -> Result<&'a Arc<T>> {
    catalog.find(reference).map_err(|error| match error.fault {
        Fault::NotFound => {
            Invalid::unknown(T::KIND.noun(), reference, catalog.iter().map(|item| item.name())).into()
        }
        _ => error,
    })
}

impl Studio {
    /// An empty one, for documents that come from files.
    pub fn new(config: &super::Config) -> Self {
        Self {
            library: Library::default(),
            animations: BTreeMap::new(),
            sounds: BTreeMap::new(),
            motion_files: Arc::new(
                config.motion_player.as_ref().map(|folder| folder.load()).unwrap_or_default(),
            ),
            machine_robot: config.machine_robot.clone(),
            clearance: config.clearance,
            share: None,
            shortest_pulse: super::shortest_pulse(config.sacn.rate),
        }
    }

    pub fn add<D: InLibrary>(&mut self, json: &[u8]) -> Result<(), Invalid> {
        self.library.add(D::parse(json)?)
    }

    pub fn add_animation(&mut self, animation: Animation) {
        self.library.animations.insert(Entry::from(Synopsis::from(&animation)));
        self.animations.insert(animation.id.clone(), Arc::new(animation));
    }

    pub fn add_sound(&mut self, name: &str, sound: Sound) {
        self.sounds.insert(Id::key_of(name), sound);
    }

    fn sound(&self, name: &str, purpose: Purpose) -> Option<Arc<Sound>> {
        self.sounds.get(&Id::key_of(name)).map(|sound| Arc::new(sound.clone().used_as(purpose)))
    }

    /// As anywhere, an animation whose sound is missing plays without it.
    fn cue(
        &self,
        reference: &str,
        casting: Casting,
        speed: Speed,
        world: impl FnOnce(&Cue) -> Arc<World>,
    ) -> Result<Arc<Cue>> {
        let id = &named(&self.library.animations, reference)?.id;
        let animation = self.animations.get(id).ok_or_else(|| {
            Fault::Conflict.because(format!("animation {reference:?} has just been changed"))
        })?;
        let (parts, metadata) = (self.library.parts(animation, casting)?, &animation.metadata);
        let robots =
            if let Casting::All(_) = casting { self.library.robots_of(animation)? } else { Vec::new() };
        let arms = robots.into_iter().zip(animation.joint_tracks());
        let arms = arms
            .map(|(mechanism, track)| ArmPart { mechanism, trajectory: Arc::new(Trajectory::from(track)) })
            .collect();
        let sound = self.sound(
            &metadata.sound_file,
            if metadata.multitrack_audio { Purpose::Multitrack } else { Purpose::Foreground },
        );
        let mut cue = Cue { animation: animation.clone(), parts, arms, sound };
        if let Some(share) = &self.share {
            cue.trim_to(share);
        }
        audit_now(&cue, speed)?;
        check_cue_now(&world(&cue), &cue, Stretch::default(), &[])?;
        Ok(Arc::new(cue))
    }
}
