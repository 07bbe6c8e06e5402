//! Bakes on a server, and the timelines that it keeps in memory.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use menagerie_model::{Invalid, Playlist, Sequence, json, limits};
use menagerie_timeline::Timeline;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::Semaphore;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::show::studio::{BakeReport, BakeRequest, Rehearsal, SetReport, Subject, Wants};
use crate::show::{Fault, Result, Show, off_thread};

static BAKES: Semaphore = Semaphore::const_new(2);

/// For one request, its wait for a turn included.
const LONGEST: Duration = Duration::from_secs(600);

#[derive(Serialize, ToSchema)]
pub struct TimelineSummary {
    pub id: Uuid,
    pub duration: f64,
    pub hash: String,
    pub scenario: Option<String>,
    pub sequences: Vec<String>,
}

struct Kept {
    timeline: Arc<Timeline>,
    report: Arc<BakeReport>,
}

/// Oldest first.
#[derive(Default)]
pub struct Timelines(Mutex<VecDeque<(Uuid, Kept)>>);

impl Timelines {
    fn keep(&self, timeline: Timeline, report: &mut BakeReport) {
        let id = *report.id.insert(Uuid::new_v4());
        let new = Kept { timeline: timeline.into(), report: report.clone().into() };
        let mut kept = self.0.lock();
        kept.push_back((id, new));
        let bytes =
            |kept: &VecDeque<(Uuid, Kept)>| kept.iter().map(|(_, kept)| kept.timeline.bytes).sum::<usize>();
        while kept.len() > limits::TIMELINES || (kept.len() > 1 && bytes(&kept) > limits::TIMELINE_BYTES) {
            kept.pop_front();
        }
    }

    fn with<T>(&self, id: &str, use_it: impl FnOnce(&mut VecDeque<(Uuid, Kept)>, usize) -> T) -> Result<T> {
        let (wanted, mut kept) = (Uuid::parse_str(id).ok(), self.0.lock());
        let gone = || {
            Fault::NotFound.because(format!(
                "there is no timeline {:?}; only the newest are kept, until a restart",
                json::excerpt(id)
            ))
        };
        let place = kept.iter().position(|(id, _)| Some(*id) == wanted).ok_or_else(gone)?;
        Ok(use_it(&mut kept, place))
    }
}

impl Show {
    pub async fn bake(self: &Arc<Self>, subject: Subject, request: BakeRequest) -> Result<BakeReport> {
        if request.scenarios.is_some() {
            return Err(Invalid::field("scenarios", "is for bake_set; name one as scenario").into());
        }
        let show = self.clone();
        self.rehearse(subject, request, move |rehearsal, request, goes_on| {
            let timeline = rehearsal.bake(request.scenario.as_deref(), goes_on)?;
            let mut report = rehearsal.report(&timeline);
            show.timelines.keep(timeline, &mut report);
            Ok(report)
        })
        .await
    }

    pub async fn bake_set(self: &Arc<Self>, subject: Subject, request: BakeRequest) -> Result<SetReport> {
        let show = self.clone();
        self.rehearse(subject, request, move |rehearsal, request, goes_on| {
            let scenarios = request.scenarios.or(request.scenario.map(|only| vec![only]));
            rehearsal.bake_set(scenarios, goes_on, |timeline, report| show.timelines.keep(timeline, report))
        })
        .await
    }

    /// The work is told when nobody waits for it any longer.
    async fn rehearse<T: Send + 'static>(
        &self,
        subject: Subject,
        request: BakeRequest,
        work: impl FnOnce(Rehearsal, BakeRequest, &dyn Fn() -> bool) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        match &subject {
            Subject::Sequences(names) => {
                names.iter().take(1).try_for_each(|name| self.find::<Sequence>(name).map(drop))?
            }
            Subject::Animation(name) => self.library.read().animations.find(name).map(drop)?,
            Subject::Playlist(name) => self.find::<Playlist>(name).map(drop)?,
        }
        let (deadline, waiter) = (Instant::now() + LONGEST, Arc::new(()));
        let turn = BAKES.acquire().await.map_err(|closed| Fault::Internal.because(closed))?;
        let (studio, awaited) =
            (self.studio(|library| Wants::of_bake(&subject, library)).await?, Arc::downgrade(&waiter));
        off_thread(move || {
            let (_turn, rehearsal) = (turn, studio.rehearsal(&subject, &request)?);
            work(rehearsal, request, &|| awaited.strong_count() > 0 && Instant::now() < deadline)
        })
        .await?
    }

    pub fn timelines(&self) -> Vec<TimelineSummary> {
        let summary = |(id, Kept { report, .. }): &(Uuid, Kept)| TimelineSummary {
            id: *id,
            duration: report.duration,
            hash: report.hash.clone(),
            scenario: report.scenario.clone(),
            sequences: report.sequences.clone(),
        };
        self.timelines.0.lock().iter().map(summary).collect()
    }

    pub fn bake_report(&self, id: &str) -> Result<Arc<BakeReport>> {
        self.timelines.with(id, |kept, place| kept[place].1.report.clone())
    }

    /// Works on a timeline where that cannot delay live frames.
    pub async fn study<T: Send + 'static>(
        &self,
        id: &str,
        work: impl FnOnce(&Timeline) -> Result<T, Invalid> + Send + 'static,
    ) -> Result<T> {
        let timeline = self.timelines.with(id, |kept, place| kept[place].1.timeline.clone())?;
        Ok(off_thread(move || work(&timeline)).await??)
    }

    pub fn delete_timeline(&self, id: &str) -> Result<()> {
        self.timelines.with(id, |kept, place| kept.remove(place)).map(drop)
    }
}
