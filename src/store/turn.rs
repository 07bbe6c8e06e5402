//! Servers that share a database take turns to edit, since an edit is worked out from the library in memory.

use sqlx::{Executor, Postgres, Transaction};
use uuid::Uuid;

use super::connection::{Database, DatabaseError, in_time};

/// The database takes the turn from a server that has died or frozen with it. A lock with two keys is none of a station's.
const TAKE: &str = "SET LOCAL lock_timeout = '4s'; SET LOCAL idle_in_transaction_session_timeout = '10s';
    SELECT pg_advisory_xact_lock(0, 0)";

/// No other server edits until this is dropped.
pub struct Turn {
    _lock: Transaction<'static, Postgres>,
    /// `None` until any server has edited.
    pub last_editor: Option<Uuid>,
}

impl Database {
    /// `None` for a database that is not shared.
    pub async fn take_turn(&self) -> Result<Option<Turn>, DatabaseError> {
        let Some(pool) = self.postgres() else { return Ok(None) };
        let take = async {
            let mut lock = pool.begin().await?;
            (&mut *lock).execute(TAKE).await?;
            let last: Option<String> =
                sqlx::query_scalar("SELECT cid FROM last_editor").fetch_optional(&mut *lock).await?;
            Ok(Some(Turn { _lock: lock, last_editor: last.map(|cid| cid.parse().unwrap_or_default()) }))
        };
        in_time(0, take).await
    }

    /// This is committed by itself, so the next server learns of it however the turn ends.
    pub async fn note_editor(&self, cid: Uuid) -> Result<(), DatabaseError> {
        const UPSERT: &str = "INSERT INTO last_editor (id, cid) VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET cid = excluded.cid";
        let Some(pool) = self.postgres() else { return Ok(()) };
        in_time(0, async { Ok(sqlx::query(UPSERT).bind(cid.to_string()).execute(pool).await.map(drop)?) })
            .await
    }
}
