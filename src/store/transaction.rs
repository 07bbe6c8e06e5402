//! The whole library in one transaction: read as it was at one moment, or replaced at once.

use menagerie_model::{Animation, Kind, Named, limits};
use sqlx::{Postgres, Sqlite, Transaction};

use super::animations::{INSERT_TRACK, INSERT_VERSION, TrackRow, take_tracks, with_tracks};
use super::changes::{Change, announce};
use super::connection::{Database, DatabaseError, in_time};
use super::documents::{Revision, UPSERT, decode, encode};

/// Dropping a transaction undoes its changes.
pub enum LibraryTransaction {
    Sqlite(Transaction<'static, Sqlite>),
    Postgres(Transaction<'static, Postgres>),
}

/// Time limits assume this size, since any row may be a large one.
const BYTES: usize = limits::ANIMATION_BYTES;

/// `on_either`, for a transaction.
macro_rules! in_either {
    ($whole:expr, |$transaction:ident| $body:block) => {
        in_time(BYTES, async {
            match $whole {
                LibraryTransaction::Sqlite($transaction) => $body,
                LibraryTransaction::Postgres($transaction) => $body,
            }
        })
        .await
    };
}

impl Database {
    /// Later writes do not show in it, and do not wait for it.
    pub async fn snapshot(&self) -> Result<LibraryTransaction, DatabaseError> {
        self.begin("BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await
    }

    /// An empty library to fill, which takes the place of the stored one at [`LibraryTransaction::commit`].
    pub async fn replacement(&self) -> Result<LibraryTransaction, DatabaseError> {
        let mut whole = self.begin("BEGIN IMMEDIATE", "BEGIN").await?;
        for statement in ["DELETE FROM animation_version", "DELETE FROM document"] {
            in_either!(&mut whole, |transaction| {
                Ok(sqlx::query(statement).execute(&mut **transaction).await.map(drop)?)
            })?;
        }
        Ok(whole)
    }

    async fn begin(
        &self,
        sqlite: &'static str,
        postgres: &'static str,
    ) -> Result<LibraryTransaction, DatabaseError> {
        let begun = async {
            Ok(match self {
                Self::Sqlite(pool) => LibraryTransaction::Sqlite(pool.begin_with(sqlite).await?),
                Self::Postgres(pool) => LibraryTransaction::Postgres(pool.begin_with(postgres).await?),
            })
        };
        in_time(0, begun).await
    }
}

impl LibraryTransaction {
    /// The kind and id of everything but animations, whether or not this version knows the kind.
    pub async fn documents(&mut self) -> Result<Vec<(String, String)>, DatabaseError> {
        in_either!(self, |transaction| {
            let select = sqlx::query_as("SELECT kind, id FROM document WHERE kind <> $1 ORDER BY kind, id");
            Ok(select.bind(Kind::Animation.noun()).fetch_all(&mut **transaction).await?)
        })
    }

    pub async fn document(&mut self, kind: &str, id: &str) -> Result<String, DatabaseError> {
        in_either!(self, |transaction| {
            let select = sqlx::query_scalar("SELECT body FROM document WHERE kind = $1 AND id = $2");
            Ok(select.bind(kind).bind(id).fetch_one(&mut **transaction).await?)
        })
    }

    /// Each kept version's animation, number and time.
    pub async fn versions(&mut self) -> Result<Vec<(String, i64, i64)>, DatabaseError> {
        const SELECT: &str = "SELECT animation_id, version, saved_at FROM animation_version ORDER BY 1, 2";
        in_either!(self, |transaction| { Ok(sqlx::query_as(SELECT).fetch_all(&mut **transaction).await?) })
    }

    pub async fn version(&mut self, id: &str, version: i64) -> Result<Animation, DatabaseError> {
        const BODY: &str = "SELECT body FROM animation_version WHERE animation_id = $1 AND version = $2";
        const TRACKS: &str =
            "SELECT shape, frames FROM track WHERE animation_id = $1 AND version = $2 ORDER BY position";
        let (body, tracks): (String, Vec<TrackRow>) = in_either!(self, |transaction| {
            let body = sqlx::query_scalar(BODY).bind(id).bind(version).fetch_one(&mut **transaction).await?;
            Ok((body, sqlx::query_as(TRACKS).bind(id).bind(version).fetch_all(&mut **transaction).await?))
        })?;
        with_tracks(decode(id, &body)?, tracks.into_iter())
    }

    pub async fn put_document(&mut self, kind: &str, id: &str, body: &str) -> Result<(), DatabaseError> {
        in_either!(self, |transaction| {
            Ok(sqlx::query(UPSERT)
                .bind(kind)
                .bind(id)
                .bind(body)
                .bind(Revision::new().0)
                .bind(None::<i64>)
                .execute(&mut **transaction)
                .await
                .map(drop)?)
        })
    }

    /// The last that is put of an animation is the one that plays.
    pub async fn put_version(
        &mut self,
        mut animation: Animation,
        version: i64,
        saved_at: i64,
    ) -> Result<(), DatabaseError> {
        let tracks = take_tracks(&mut animation);
        let (id, body) = (animation.id().key(), encode(&animation)?);
        self.put_document(Kind::Animation.noun(), id, &body).await?;
        in_either!(self, |transaction| {
            let insert = sqlx::query(INSERT_VERSION).bind(id).bind(version).bind(saved_at).bind(&body);
            insert.execute(&mut **transaction).await?;
            for (position, (shape, bytes)) in (0_i64..).zip(&tracks) {
                let insert = sqlx::query(INSERT_TRACK).bind(id).bind(version).bind(position);
                insert.bind(shape).bind(bytes).execute(&mut **transaction).await?;
            }
            Ok(())
        })
    }

    pub async fn commit(self) -> Result<(), DatabaseError> {
        let is_shared = matches!(self, Self::Postgres(_));
        in_either!(self, |transaction| {
            let mut transaction = transaction;
            announce!(is_shared, transaction, Change::Everything);
            Ok(transaction.commit().await?)
        })
    }
}
