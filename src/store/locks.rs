//! PostgreSQL's advisory locks, which say who owns what for as long as the owner keeps talking.

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgConnection};
use sqlx::{ConnectOptions, Executor};

use super::connection::{Database, DatabaseError};

/// The database ends a session that has been silent for this long, and so frees a dead or frozen owner's locks.
const LEASE: &str = "SET idle_session_timeout = '1200ms'";

/// All or none. The first goes alone, so that of two who want the same set one gets it.
const TAKE: &str = "SELECT CASE WHEN pg_try_advisory_lock(($1::bigint[])[1])
    THEN (SELECT bool_and(pg_try_advisory_lock(key)) FROM unnest($1) key) ELSE false END";

const PATIENCE: Duration = Duration::from_secs(2);

pub struct Locks {
    options: PgConnectOptions,
    /// The connection, and whether it holds the locks.
    session: Option<(PgConnection, bool)>,
}

impl Database {
    /// `None` for a database that is not shared.
    pub fn locks(&self) -> Option<Locks> {
        Some(Locks { options: (*self.postgres()?.connect_options()).clone(), session: None })
    }
}

impl Locks {
    /// Says whether the locks are held. They lapse unless this runs several times a second, with the same keys or none.
    pub async fn keep(&mut self, keys: Option<&[i64]>) -> Result<bool, DatabaseError> {
        // After a failure the session is gone, and its locks with it.
        let session = self.session.take();
        let talk = async {
            let (mut connection, was_held) = match session {
                Some(session) => session,
                None => {
                    let mut connection = self.options.connect().await?;
                    connection.execute(LEASE).await?;
                    (connection, false)
                }
            };
            let is_held = match keys {
                Some(_) if was_held => true,
                Some(keys) => sqlx::query_scalar(TAKE).bind(keys).fetch_one(&mut connection).await?,
                None => false,
            };
            connection.execute(if is_held { "SELECT 1" } else { "SELECT pg_advisory_unlock_all()" }).await?;
            Ok::<_, DatabaseError>((connection, is_held))
        };
        let session = tokio::time::timeout(PATIENCE, talk).await.map_err(|_| DatabaseError::TimedOut)??;
        Ok(self.session.insert(session).1)
    }
}
