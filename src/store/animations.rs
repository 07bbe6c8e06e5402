//! Animations: versions of a document without frames or keys, and a row of bytes for each of their tracks.

use std::mem::take;

use jiff::Timestamp;
use menagerie_model::{
    Animation, AnimationSummary, Curves, Follows, Frames, JointTrack, Kind, Patch, limits,
};
use serde::{Deserialize, Serialize};

use super::changes::{Change, announce};
use super::connection::{Database, DatabaseError, execute, on_either};
use super::documents::{Revision, UPSERT, Write, check_basis, decode, encode};
use super::renames::note_rename;

const NEXT_VERSION: &str =
    "SELECT COALESCE(MAX(version), 0) + 1 FROM animation_version WHERE animation_id = $1";
pub(super) const INSERT_VERSION: &str =
    "INSERT INTO animation_version (animation_id, version, saved_at, body, renames)
    VALUES ($1, $2, $3, $4, (SELECT COALESCE(MAX(serial), 0) FROM renaming))";
pub(super) const INSERT_TRACK: &str =
    "INSERT INTO track (animation_id, version, position, shape, frames) VALUES ($1, $2, $3, $4, $5)";
const DELETE_NEWEST_VERSION: &str = "DELETE FROM animation_version WHERE animation_id = $1
    AND version = (SELECT MAX(version) FROM animation_version WHERE animation_id = $1)";
const DELETE_VERSIONS_BEFORE: &str = "DELETE FROM animation_version WHERE animation_id = $1 AND version < $2";

/// This is one statement, so that a save cannot come between its parts. The row at position -1 is the document.
const SELECT: &str = "WITH wanted AS (
        SELECT COALESCE($2, MAX(version)) AS version FROM animation_version WHERE animation_id = $1
    )
    SELECT position, shape, frames FROM track JOIN wanted USING (version) WHERE animation_id = $1
    UNION ALL SELECT -1, body, NULL FROM animation_version JOIN wanted USING (version) WHERE animation_id = $1";

/// Time limits assume this size where the true size is not known beforehand.
const BYTES_PER_FRAME: usize = 128;

/// An estimate of a version's size.
pub fn bytes_of(summary: &AnimationSummary) -> usize {
    (summary.metadata.number_of_frames as usize).saturating_mul(BYTES_PER_FRAME)
}

/// A track's shape, as JSON, and its bytes.
pub(super) type TrackRow = (String, Vec<u8>);

/// The shape of a track that has keys. They are kept here so that the library loads without them.
#[derive(Serialize, Deserialize)]
struct Keyed {
    runs: Vec<(usize, usize)>,
    keys: Curves,
}

fn joint_tracks(tracks: &mut Patch<Vec<JointTrack>>) -> &mut [JointTrack] {
    if let Patch::Set(tracks) = tracks { tracks } else { &mut [] }
}

/// Empties every track. Joint tracks come last, each as [`JointTrack::take_numbers`] gives it.
pub(super) fn take_tracks(animation: &mut Animation) -> Vec<TrackRow> {
    fn row((shape, bytes): (impl Serialize, Vec<u8>)) -> TrackRow {
        (serde_json::json!(shape).to_string(), bytes)
    }
    let frames = animation.tracks.iter_mut().map(|track| {
        let (runs, bytes) = take(&mut track.frames).into_parts();
        match take(&mut track.keys) {
            Patch::Set(keys) => row((Keyed { runs, keys }, bytes)),
            Patch::LeftOut | Patch::Cleared => row((runs, bytes)),
        }
    });
    frames
        .chain(joint_tracks(&mut animation.joint_tracks).iter_mut().map(|track| row(track.take_numbers())))
        .collect()
}

pub(super) fn with_tracks(
    mut animation: Animation,
    mut rows: impl Iterator<Item = TrackRow>,
) -> Result<Animation, DatabaseError> {
    let mut fill = || {
        for track in &mut animation.tracks {
            let (shape, bytes) = rows.next()?;
            let Keyed { runs, keys } = match shape.starts_with('{') {
                true => serde_json::from_str(&shape).ok()?,
                false => Keyed { runs: serde_json::from_str(&shape).ok()?, keys: Curves::new() },
            };
            track.frames = Frames::from_parts(&runs, bytes)?;
            track.set_curves(keys);
        }
        joint_tracks(&mut animation.joint_tracks).iter_mut().try_for_each(|track| {
            let (shape, bytes) = rows.next()?;
            track.put_numbers(serde_json::from_str(&shape).ok()?, &bytes)
        })
    };
    match fill() {
        Some(()) => Ok(animation),
        None => Err(DatabaseError::Damaged(
            format!("animation {:?}", animation.id.key()),
            "a track lacks frames".into(),
        )),
    }
}

impl Database {
    /// Stores the animation as a new version, whole or not at all, and gives it back. If it `amends` the newest
    /// version, that one is not kept.
    pub async fn put_animation(
        &self,
        mut animation: Animation,
        write: Write<'_>,
        amends: bool,
    ) -> Result<Animation, DatabaseError> {
        let tracks = take_tracks(&mut animation);
        let (body, id, now) = (encode(&animation)?, &animation.id.row_key(), Timestamp::now().as_second());
        let bytes =
            body.len() + tracks.iter().map(|(shape, bytes)| shape.len() + bytes.len() + 1000).sum::<usize>();
        on_either!(self, bytes, |pool| {
            let mut transaction = pool.begin().await?;
            note_rename!(self.is_shared(), transaction, write.rename);
            let upsert = sqlx::query(UPSERT)
                .bind(Kind::Animation.noun())
                .bind(id)
                .bind(&body)
                .bind(write.revision.stored);
            let done = upsert.bind(write.replaces.map(|old| old.stored)).execute(&mut *transaction).await?;
            check_basis(done.rows_affected(), write.replaces)?;
            announce!(self.is_shared(), transaction, Change::Document(Kind::Animation, animation.id.clone()));
            if amends {
                sqlx::query(DELETE_NEWEST_VERSION).bind(id).execute(&mut *transaction).await?;
            }
            let version: i64 = sqlx::query_scalar(NEXT_VERSION).bind(id).fetch_one(&mut *transaction).await?;
            sqlx::query(DELETE_VERSIONS_BEFORE)
                .bind(id)
                .bind(version - limits::VERSIONS)
                .execute(&mut *transaction)
                .await?;
            sqlx::query(INSERT_VERSION)
                .bind(id)
                .bind(version)
                .bind(now)
                .bind(&body)
                .execute(&mut *transaction)
                .await?;
            for (position, (shape, bytes)) in (0_i64..).zip(&tracks) {
                let insert = sqlx::query(INSERT_TRACK).bind(id).bind(version).bind(position);
                insert.bind(shape).bind(bytes).execute(&mut *transaction).await?;
            }
            Ok(transaction.commit().await?)
        })?;
        with_tracks(animation, tracks.into_iter())
    }

    /// Stores animations whose ids are free, all or none.
    pub async fn add_animations(&self, animations: Vec<(Animation, Revision)>) -> Result<(), DatabaseError> {
        let (mut rows, mut bytes, now) = (Vec::new(), 0, Timestamp::now().as_second());
        for (mut animation, revision) in animations {
            let (tracks, body) = (take_tracks(&mut animation), encode(&animation)?);
            bytes += body.len()
                + 10_000
                + tracks.iter().map(|(shape, bytes)| shape.len() + bytes.len() + 1000).sum::<usize>();
            rows.push((animation.id, revision.stored, body, tracks));
        }
        let (noun, absent) = (Kind::Animation.noun(), Revision::ABSENT);
        on_either!(self, bytes, |pool| {
            let mut transaction = pool.begin().await?;
            for (id, revision, body, tracks) in &rows {
                let key = &id.row_key();
                check_basis(
                    execute!(transaction, UPSERT, noun, key, body, *revision, absent.stored),
                    Some(absent),
                )?;
                execute!(transaction, INSERT_VERSION, key, 1_i64, now, body);
                for (position, (shape, bytes)) in (0_i64..).zip(tracks) {
                    execute!(transaction, INSERT_TRACK, key, 1_i64, position, shape, bytes);
                }
                announce!(self.is_shared(), transaction, Change::Document(Kind::Animation, id.clone()));
            }
            Ok(transaction.commit().await?)
        })
    }

    /// The latest version, unless another is named.
    pub async fn animation(
        &self,
        summary: &AnimationSummary,
        version: Option<i64>,
    ) -> Result<Option<Animation>, DatabaseError> {
        let id = &summary.id.row_key();
        let mut rows: Vec<(i64, String, Option<Vec<u8>>)> = on_either!(self, bytes_of(summary), |pool| {
            Ok(sqlx::query_as(SELECT).bind(id).bind(version).fetch_all(pool).await?)
        })?;
        rows.sort_by_key(|(position, ..)| *position);
        let mut rows = rows.into_iter();
        let Some((-1, body, _)) = rows.next() else { return Ok(None) };
        let tracks = rows.map(|(_, shape, bytes)| (shape, bytes.unwrap_or_default()));
        let mut animation = with_tracks(decode(id, &body)?, tracks)?;
        if version.is_some() || summary.last_rename.is_some() {
            let mut renames = self.renames_since(id, version).await?;
            // The latest must name its figures as the library that has this summary does.
            renames.retain(|rename| version.is_some() || Some(rename.serial) <= summary.last_rename);
            animation.catch_up(&renames);
        }
        Ok(Some(animation))
    }
}
