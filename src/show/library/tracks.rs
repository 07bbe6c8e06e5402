//! Turns stored tracks, which name their joints, into tracks in their figures' present layouts, and back.

use std::collections::BTreeSet;
use std::sync::Arc;

use menagerie_model::{
    Animation, AnimationSummary, Creature, Figure, Fixture, FrameBudget, Id, Invalid, Kind, Patch, Reference,
    Track,
};

use super::{Entry, Library};
use crate::show::{Fault, Result, SharedLibrary, off_thread};
use crate::store::Revision;

impl Library {
    pub fn figure_of(&self, track: &Track) -> Option<&Arc<Figure>> {
        if track.fixture_id.is_empty() {
            Some(&self.creatures.find(&track.creature_id).ok()?.derived)
        } else {
            Some(&self.fixtures.find(&track.fixture_id).ok()?.derived)
        }
    }

    /// An animation's revision changes with its figures' layouts, since frames that were read before no longer fit.
    pub(super) fn revision_of(&self, animation: &Entry<AnimationSummary>) -> Revision {
        let layouts = animation.references().filter_map(|reference| match reference {
            Reference::Document(Kind::Creature, name) => {
                Some(&self.creatures.find(name).ok()?.derived.layouts)
            }
            Reference::Document(Kind::Fixture, name) => Some(&self.fixtures.find(name).ok()?.derived.layouts),
            _ => None,
        });
        let changed = layouts.filter(|layouts| layouts.present != layouts.first);
        animation.revision.in_layouts(changed.fold(0, |sum, it| it.present.shape().wrapping_add(sum)))
    }

    /// Has tracks that come with their joints' names use the keys that are stored.
    pub fn find_joints(&self, animation: &mut Animation) {
        for track in &mut animation.tracks {
            track.find_joints(self.figure_of(track).map(Arc::as_ref));
        }
    }

    /// Readies a stored animation to be stored again. A track from before tracks named their joints would otherwise be
    /// taken for one in the present layout.
    pub(super) fn name_joints(&self, stored: &mut Animation) {
        for track in stored.tracks.iter_mut().filter(|track| track.layout.is_unknown()) {
            if let Some(figure) = self.figure_of(track) {
                track.layout = figure.layouts.first.clone();
            }
        }
    }

    /// See [`Animation::settle`].
    pub(super) fn settle(
        &self,
        animation: &mut Animation,
        stored: Option<&Animation>,
        budget: &mut FrameBudget,
    ) -> Result<(), Invalid> {
        animation.settle(|track| self.figure_of(track).map(Arc::as_ref), stored, budget)
    }

    /// Readies a valid animation from a file to be played. The keys of a figure that is missing make no frames.
    pub(in crate::show) fn take_in(&self, animation: &mut Animation) -> Result<(), Invalid> {
        self.find_joints(animation);
        if !animation.has_keys() {
            return Ok(());
        }
        for track in animation.tracks.iter_mut().filter(|track| self.figure_of(track).is_none()) {
            track.keys = Patch::Cleared;
        }
        self.settle(animation, None, &mut FrameBudget::default())
    }
}

impl SharedLibrary {
    /// A stored animation as the API has it.
    pub async fn present(&self, stored: impl Into<Arc<Animation>>) -> Result<Animation> {
        self.with_each_track(stored.into(), Track::show).await
    }

    /// An animation for a file, which stays right when its figures change.
    pub async fn exported(&self, stored: Arc<Animation>) -> Result<Animation> {
        self.with_each_track(stored, Track::export).await
    }

    async fn with_each_track(
        &self,
        stored: Arc<Animation>,
        change: fn(&mut Track, Option<&Figure>),
    ) -> Result<Animation> {
        let library = self.with_deleted_figures(&stored.tracks).await?;
        off_thread(move || {
            let mut animation = Arc::unwrap_or_clone(stored);
            for track in &mut animation.tracks {
                change(track, library.figure_of(track).map(Arc::as_ref));
            }
            animation
        })
        .await
    }

    /// The library, with those figures from the trash that these tracks drive. Their layouts still hold.
    pub(super) async fn with_deleted_figures(
        &self,
        tracks: impl IntoIterator<Item = &Track>,
    ) -> Result<Library> {
        let mut library = self.read().clone();
        let orphans = tracks.into_iter().filter(|track| library.figure_of(track).is_none());
        for (is_creature, target) in
            BTreeSet::from_iter(orphans.map(|it| (it.fixture_id.is_empty(), it.target())))
        {
            // Its own id and name may be another's by now. A damaged figure counts as none.
            let (id, name) = (uuid::Uuid::new_v4().into(), target.to_owned());
            if is_creature && let Some(it) = self.database.last_deleted::<Creature>(target, target).await? {
                let _ = library.add(Creature { id, name, ..it });
            } else if !is_creature
                && let Some(it) = self.database.last_deleted::<Fixture>(target, target).await?
            {
                let _ = library.add(Fixture { id, name, ..it });
            }
        }
        Ok(library)
    }

    /// The stored animation that a save of this id replaces, ready to be changed and stored again. A damaged one counts
    /// as none, so that a save mends it.
    pub(in crate::show) async fn forerunner(&self, id: &Id) -> Result<Option<Arc<Animation>>> {
        if self.read().animations.get(id).is_none() {
            return Ok(None);
        }
        let mut stored = match self.stored_animation(id.as_str()).await {
            Ok(stored) => stored,
            Err(error) if error.fault == Fault::DatabaseUnavailable => return Err(error),
            Err(_) => return Ok(None),
        };
        if stored.tracks.iter().any(|track| track.layout.is_unknown()) {
            let library = self.with_deleted_figures(&stored.tracks).await?;
            stored = off_thread(move || {
                library.name_joints(Arc::make_mut(&mut stored));
                stored
            })
            .await?;
        }
        Ok(Some(stored))
    }
}
