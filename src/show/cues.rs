//! Gets an animation ready for the engine: frames loaded, tracks matched to figures, sound found.

use std::sync::Arc;

use super::library::Library;
use super::{Error, Result, Show};
use crate::engine::{Cue, Part};
use crate::model::{Animation, Figure, Invalid, Purpose, Track, Universe};

/// Which tracks are played, and where.
#[derive(Clone, Copy)]
pub enum Casting<'a> {
    /// On this universe, or else each on its creature's home.
    All(Option<Universe>),
    /// Only this creature's, on its home.
    Only(&'a Figure),
}

/// The universe that a request names, or else the figure's home.
pub fn universe_for(figure: &Figure, named: Option<Universe>) -> Result<Universe> {
    let homeless =
        || Invalid::field("universe", format!("name one, because {} has no home universe", figure.name));
    Ok(named.or(figure.home).ok_or_else(homeless)?)
}

impl Show {
    /// A sound that cannot be played does not hold up the motion. The second value then says why.
    pub(super) async fn cue(
        &self,
        reference: &str,
        casting: Casting<'_>,
    ) -> Result<(Arc<Cue>, Option<String>)> {
        let animation = self.animation(reference).await?;
        let parts = self.library.read().parts(&animation, casting)?;
        let (metadata, mut silent_because) = (&animation.metadata, None);
        let purpose = if metadata.multitrack_audio { Purpose::Multitrack } else { Purpose::Foreground };
        let mut sound = None;
        if !metadata.sound_file.is_empty() {
            match self.sound(&metadata.sound_file, purpose).await {
                Ok(found) => sound = Some(found),
                Err(cause) => {
                    silent_because = Some(format!("{:?} plays without its sound: {cause}", metadata.title))
                }
            }
        }
        Ok((Arc::new(Cue { animation, parts, sound }), silent_because))
    }
}

impl Library {
    pub fn is_track_of(&self, track: &Track, figure: &Figure) -> bool {
        self.creatures.find(&track.creature_id).is_ok_and(|creature| creature.derived.id == figure.id)
    }

    /// Matches every track that is wanted to its figure, or refuses the whole animation.
    fn parts(&self, animation: &Animation, casting: Casting) -> Result<Vec<Part>> {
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
                Casting::All(named) if track.fixture_id.is_empty() => {
                    let figure = &self.creatures.find(&track.creature_id).map_err(in_track)?.derived;
                    (figure.as_ref(), Some(universe_for(figure, named)?))
                }
                // A fixture plays on its own universe, and sits out if it has none.
                Casting::All(_) => {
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
