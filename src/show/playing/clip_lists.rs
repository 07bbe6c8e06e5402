//! Keeps the clips of running playlists and of idles loaded, and in step with the library.
//!
//! The engine then needs nothing from us to go on from clip to clip, even with the database away.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use derive_new::new;
use menagerie_engine::{ClipItem, ClipList, Cue, Engine};
use menagerie_model::{FigureId, Id, Mode, Playlist, Speed, Universe};
use tokio::sync::Mutex;

use super::cues::Casting;
use crate::runtime::Runtime;
use crate::show::robots::world::Stretch;
use crate::show::{Cues, Fault, Notifier, Result, Robots, SharedLibrary, Stations, Stops, Tally};

/// What the engine has.
#[derive(Default)]
pub struct Sent {
    idles: BTreeMap<FigureId, LoadedClips>,
    pub playlists: BTreeMap<Universe, LoadedClips>,
}

pub struct LoadedClips {
    pub clips: Arc<ClipList>,
    pub subject: String,
    pub troubles: Vec<String>,
    /// Where a clip that is left to another station plays.
    pub elsewhere: Option<crate::show::Error>,
    /// For a playlist the one that its request named, and for an idle the creature's home.
    universe: Option<Universe>,
}

/// Playlists, and creatures' idles.
#[derive(new)]
pub struct Playlists {
    pub(super) library: Arc<SharedLibrary>,
    pub(super) runtime: Arc<Runtime>,
    pub(super) notifier: Arc<Notifier>,
    pub(super) tally: Arc<Tally>,
    pub(super) stations: Arc<Stations>,
    pub(super) stops: Arc<Stops>,
    robots: Arc<Robots>,
    cues: Arc<Cues>,
    #[new(default)]
    pub(super) sent: Mutex<Sent>,
    /// What is being skipped or is silent, by the playlist's or idle's description.
    #[new(default)]
    troubles: parking_lot::Mutex<BTreeMap<String, Vec<String>>>,
    /// The universes of the playlists whose requests named none.
    #[new(default)]
    unnamed: parking_lot::Mutex<BTreeSet<Universe>>,
}

impl Playlists {
    pub fn note_request(&self, universe: Universe, is_named: bool) {
        let mut unnamed = self.unnamed.lock();
        if is_named {
            unnamed.remove(&universe)
        } else {
            unnamed.insert(universe)
        };
    }

    /// What the request for the playlist on this universe named.
    pub fn named_universe(&self, universe: Universe) -> Option<Universe> {
        Some(universe).filter(|universe| !self.unnamed.lock().contains(universe))
    }

    pub fn troubles(&self) -> Vec<String> {
        self.troubles.lock().values().flatten().cloned().collect()
    }

    /// The engine drops a deleted creature's idle, so one that is stored again must be sent again.
    pub async fn forget(&self, figure: &FigureId) {
        self.sent.lock().await.idles.remove(figure);
    }
}

pub fn seed() -> u64 {
    uuid::Uuid::new_v4().as_u64_pair().1
}

impl Playlists {
    /// On a failure, what has not been refreshed goes on as it is.
    pub(in crate::show) async fn refresh(&self) -> Result<()> {
        let mut sent = self.sent.lock().await;
        let (idles, playlists) =
            (self.refresh_idles(&mut sent).await, self.refresh_playlists(&mut sent).await);
        self.report_troubles(&sent);
        idles.and(playlists)
    }

    /// Each is told once.
    pub(in crate::show) fn report_troubles(&self, sent: &Sent) {
        let troubled =
            sent.idles.values().chain(sent.playlists.values()).filter(|loaded| !loaded.troubles.is_empty());
        let now: BTreeMap<_, _> =
            troubled.map(|loaded| (loaded.subject.clone(), loaded.troubles.clone())).collect();
        let before = std::mem::replace(&mut *self.troubles.lock(), now.clone());
        for (subject, troubles) in now {
            let is_new = |trouble: &String| before.get(&subject).is_none_or(|known| !known.contains(trouble));
            troubles.into_iter().filter(is_new).for_each(|trouble| self.notifier.warn(trouble));
        }
    }

    async fn refresh_idles(&self, sent: &mut Sent) -> Result<()> {
        let idlers: BTreeMap<_, _> = {
            let library = self.library.read();
            let idlers = library.creatures.iter().filter(|creature| {
                creature.idles() && creature.idle_animation_ids.iter().flatten().next().is_some()
            });
            idlers
                .filter_map(|creature| {
                    Some((creature.derived.id.clone(), (creature.clone(), creature.derived.home?)))
                })
                .filter(|(_, (_, home))| self.stations.share().is_none_or(|share| share.has_universe(*home)))
                .collect()
        };
        for figure in
            sent.idles.keys().filter(|figure| !idlers.contains_key(figure)).cloned().collect::<Vec<_>>()
        {
            let ticket = self.runtime.ticket()?;
            sent.idles.remove(&figure);
            ticket.tell(move |engine| engine.set_idle(&figure, None, 0));
        }
        for (figure, (creature, home)) in idlers {
            let items = creature
                .idle_animation_ids
                .iter()
                .flatten()
                .map(|reference| (reference.as_str(), 1))
                .collect();
            let (subject, empty) =
                (format!("the idle of {}", creature.name), blank(&creature.id, Mode::Shuffle, 0));
            let mut loaded =
                self.load_clips(subject, empty, items, Casting::Only(&creature.derived), Some(home)).await?;
            match sent.idles.get(&figure).filter(|old| old.clips == loaded.clips) {
                Some(unchanged) => loaded.clips = unchanged.clips.clone(),
                None => {
                    let (figure, clips, seed) = (figure.clone(), loaded.clips.clone(), seed());
                    self.runtime
                        .ticket()?
                        .tell(move |engine| engine.set_idle(&figure, Some((home, &clips)), seed));
                }
            }
            sent.idles.insert(figure, loaded);
        }
        Ok(())
    }

    async fn refresh_playlists(&self, sent: &mut Sent) -> Result<()> {
        if sent.playlists.is_empty() {
            return Ok(());
        }
        let running = self.runtime.ticket()?.inspect(Engine::playlists).await?;
        sent.playlists.retain(|universe, _| running.iter().any(|view| view.universe == *universe));
        for (&universe, old) in &mut sent.playlists {
            let Some(playlist) = self.library.read().playlists.get(&old.clips.id).cloned() else {
                self.runtime.ticket()?.tell(move |engine| engine.stop_playlist(universe, true));
                continue;
            };
            let mut loaded = self.load_playlist(&playlist, old.universe).await?;
            if loaded.clips == old.clips {
                loaded.clips = old.clips.clone();
            } else {
                let clips = loaded.clips.clone();
                self.runtime.ticket()?.tell(move |engine| engine.update_playlist(universe, &clips));
            }
            *old = loaded;
        }
        Ok(())
    }

    pub(in crate::show) async fn load_playlist(
        &self,
        playlist: &Playlist,
        universe: Option<Universe>,
    ) -> Result<LoadedClips> {
        let empty =
            blank(&playlist.id, playlist.mode.get().unwrap_or_default(), playlist.gap_ms.get().unwrap_or(0));
        let items = playlist.items.iter().map(|item| (item.animation_id.as_str(), item.weight)).collect();
        self.load_clips(
            format!("playlist {:?}", playlist.name),
            empty,
            items,
            Casting::All(universe),
            universe,
        )
        .await
    }

    /// Nobody knows where arms will be when its turn comes, so only its own path is checked for collisions.
    async fn clip(&self, reference: &str, casting: Casting<'_>) -> Result<(Arc<Cue>, Option<String>)> {
        let (cue, silent_because) = self.cues.load(reference, casting, Speed::NORMAL).await?;
        self.robots.check_cue_is_clear(&cue, Stretch::default(), Vec::new()).await?;
        Ok((cue, silent_because))
    }

    /// Leaves out the items that cannot be played, and says why.
    async fn load_clips(
        &self,
        subject: String,
        mut clip_list: ClipList,
        items: Vec<(&str, u32)>,
        casting: Casting<'_>,
        universe: Option<Universe>,
    ) -> Result<LoadedClips> {
        const MOST_TROUBLES: usize = 16;

        let (mut troubles, mut elsewhere) = (Vec::new(), None);
        for (place, &(reference, weight)) in items.iter().enumerate() {
            if weight == 0 {
                continue;
            }
            match self.clip(reference, casting).await {
                Ok((cue, silent_because)) => {
                    troubles.extend(silent_because);
                    clip_list.clips.push(ClipItem { cue, weight, place });
                }
                Err(error) if error.fault == Fault::DatabaseUnavailable => return Err(error),
                Err(error) if error.fault == Fault::Elsewhere => elsewhere = Some(error),
                Err(error) => troubles.push(format!("{subject} cannot play a clip: {error}")),
            }
        }
        troubles.dedup();
        troubles.truncate(MOST_TROUBLES);
        Ok(LoadedClips { clips: Arc::new(clip_list), subject, troubles, elsewhere, universe })
    }
}

fn blank(id: &Id, mode: Mode, gap_ms: u32) -> ClipList {
    ClipList { id: id.clone(), clips: Vec::new(), mode, gap_ms }
}
