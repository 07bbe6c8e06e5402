//! Loads animations and sounds for the compiler.

use std::collections::BTreeMap;
use std::sync::Arc;

use derive_new::new;
use menagerie_engine::Cue;
use menagerie_model::{Animation, Document, Id, Kind, Purpose, Reference, Speed};

use super::compiler::{BuiltCue, Compiler, Dependencies, Tracks};
use super::{
    Config, Fault, Library, MotionPlayer, Result, Robots, SharedLibrary, Sounds, Stations, off_thread,
};

#[derive(new)]
pub struct Loader {
    config: Arc<Config>,
    library: Arc<SharedLibrary>,
    stations: Arc<Stations>,
    sounds: Arc<Sounds>,
    robots: Arc<Robots>,
    motion_player: Option<Arc<MotionPlayer>>,
}

impl Loader {
    /// Gives a compiler that has all that it needs to start these things.
    pub(super) async fn compiler(&self, started: &[Reference<'_>]) -> Result<Compiler> {
        self.library.check_loaded()?;
        let library = self.library.read().clone();
        let dependencies = Dependencies::of(started.iter().copied(), &library);
        self.compiler_for(library, dependencies).await
    }

    pub(super) async fn compiler_for(
        &self,
        library: Library,
        dependencies: Dependencies,
    ) -> Result<Compiler> {
        let animations = self.animations(&dependencies, &library).await?;
        let (mut files, mut sounds) = (dependencies.sounds, BTreeMap::new());
        for reference in animations.values().flatten().flat_map(|animation| animation.references()) {
            if let Reference::Sound(file) = reference {
                files.insert(file.to_owned());
            }
        }
        for file in files {
            let sound = self.sounds.load(&file, Purpose::Foreground).await;
            sounds.insert(Id::key_of(&file), sound.map(Arc::unwrap_or_clone));
        }
        Ok(Compiler {
            library,
            animations,
            sounds,
            motion_files: self.motion_player.as_ref().map(|player| player.files()).unwrap_or_default(),
            world: self.robots.world().into(),
            stations: Some(self.stations.clone()),
            config: self.config.clone(),
        })
    }

    /// Fails only when the database is away. A damaged animation fails what plays it.
    pub(super) async fn animations(
        &self,
        dependencies: &Dependencies,
        library: &Library,
    ) -> Result<BTreeMap<Id, Result<Arc<Animation>>>> {
        let mut animations = BTreeMap::new();
        for entry in dependencies.animations.iter().filter_map(|id| library.animations.get(id)) {
            match self.library.load(entry).await {
                Err(error) if error.fault == Fault::DatabaseUnavailable => return Err(error),
                loaded => animations.insert(entry.id.clone(), loaded),
            };
        }
        Ok(animations)
    }

    /// Gives one animation's cue, and the warning if it has lost its sound.
    pub(super) async fn cue(
        &self,
        reference: &str,
        tracks: Tracks,
        speed: Speed,
    ) -> Result<(Arc<Cue>, Option<String>)> {
        let compiler = self.compiler(&[Reference::Document(Kind::Animation, reference)]).await?;
        let has_arms = compiler.animations.values().flatten().any(|it| !it.joint_tracks().is_empty());
        let reference = reference.to_owned();
        let build = move || compiler.cue(&reference, &tracks, speed);
        // Only joint tracks take long, and plays that stay on this thread keep their order.
        let BuiltCue { cue, warning, elsewhere } = if has_arms { off_thread(build).await? } else { build() }?;
        elsewhere.map_or(Ok((cue, warning)), Err)
    }
}
