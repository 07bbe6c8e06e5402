//! Animations: a document without frames, and a row of bytes for each track.

use std::mem::take;

use super::connection::{Database, DatabaseError, on_either};
use super::documents::{DELETE, UPSERT, decode, encode};
use crate::model::{Animation, Frames, Id, Kind, Synopsis};

const DELETE_TRACKS: &str = "DELETE FROM track WHERE animation_id = $1";

/// One statement, so that it sees one version. The row at position -1 is the document.
const SELECT: &str = "SELECT position, shape, frames FROM track WHERE animation_id = $1
    UNION ALL SELECT -1, body, NULL FROM document WHERE kind = 'animation' AND id = $1";

/// For time limits, where the true size is not known beforehand.
const BYTES_PER_FRAME: usize = 128;

impl Database {
    /// Stores the animation whole or not at all, and gives it back.
    pub async fn put_animation(&self, mut animation: Animation) -> Result<Animation, DatabaseError> {
        let tracks: Vec<_> =
            animation.tracks.iter_mut().map(|track| take(&mut track.frames).into_parts()).collect();
        let (body, id) = (encode(&animation)?, animation.id.key());
        let bytes = body.len() + tracks.iter().map(|(_, bytes)| bytes.len() + 1000).sum::<usize>();
        on_either!(self, bytes, |pool| {
            let mut transaction = pool.begin().await?;
            sqlx::query(UPSERT)
                .bind(Kind::Animation.noun())
                .bind(id)
                .bind(&body)
                .execute(&mut *transaction)
                .await?;
            sqlx::query(DELETE_TRACKS).bind(id).execute(&mut *transaction).await?;
            for (position, (shape, bytes)) in (0_i64..).zip(&tracks) {
                sqlx::query(
                    "INSERT INTO track (animation_id, position, shape, frames) VALUES ($1, $2, $3, $4)",
                )
                .bind(id)
                .bind(position)
                .bind(serde_json::json!(shape).to_string())
                .bind(bytes)
                .execute(&mut *transaction)
                .await?;
            }
            Ok(transaction.commit().await?)
        })?;
        for (track, (shape, bytes)) in animation.tracks.iter_mut().zip(tracks) {
            track.frames = Frames::from_parts(&shape, bytes).unwrap_or_default();
        }
        Ok(animation)
    }

    pub async fn animation(&self, synopsis: &Synopsis) -> Result<Option<Animation>, DatabaseError> {
        let id = synopsis.id.key();
        let mut rows: Vec<(i64, String, Option<Vec<u8>>)> =
            on_either!(self, synopsis.metadata.number_of_frames as usize * BYTES_PER_FRAME, |pool| {
                Ok(sqlx::query_as(SELECT).bind(id).fetch_all(pool).await?)
            })?;
        rows.sort_by_key(|(position, ..)| *position);
        let mut rows = rows.into_iter();
        let Some((-1, body, _)) = rows.next() else { return Ok(None) };
        let mut animation: Animation = decode(id, &body)?;
        for (position, track) in animation.tracks.iter_mut().enumerate() {
            let frames = rows.next().and_then(|(_, shape, bytes)| {
                Frames::from_parts(&serde_json::from_str::<Vec<_>>(&shape).ok()?, bytes.unwrap_or_default())
            });
            let damaged = || {
                DatabaseError::Damaged(format!("animation {id:?}"), format!("track {position} lacks frames"))
            };
            track.frames = frames.ok_or_else(damaged)?;
        }
        Ok(Some(animation))
    }

    pub async fn delete_animation(&self, id: &Id) -> Result<(), DatabaseError> {
        on_either!(self, 0, |pool| {
            let mut transaction = pool.begin().await?;
            sqlx::query(DELETE)
                .bind(Kind::Animation.noun())
                .bind(id.key())
                .execute(&mut *transaction)
                .await?;
            sqlx::query(DELETE_TRACKS).bind(id.key()).execute(&mut *transaction).await?;
            Ok(transaction.commit().await?)
        })
    }
}
