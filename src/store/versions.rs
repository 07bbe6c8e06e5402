//! The kept versions of every kind of document. The highest is the one in use.

use jiff::Timestamp;
use menagerie_model::{Follows, Id};

use super::connection::{Database, DatabaseError, on_either};
use super::documents::decode;

/// Keeps a document's row as its next version, unless it is the latest already. An animation's versions are
/// written with their frames.
pub(super) const KEEP_VERSION: &str = "WITH latest AS (
        SELECT version, body, renames FROM document_version WHERE kind = $1 AND id = $2 ORDER BY version DESC LIMIT 1
    )
    INSERT INTO document_version (kind, id, version, saved_at, body, renames)
    SELECT kind, id, COALESCE((SELECT version FROM latest), 0) + 1, $3, body, renames FROM document
    WHERE kind = $1 AND id = $2 AND kind <> 'animation'
        AND NOT EXISTS (SELECT 1 FROM latest WHERE latest.body = document.body AND latest.renames = document.renames)";

/// Keeps `$3` versions besides the latest.
pub(super) const DROP_OLD_VERSIONS: &str = "DELETE FROM document_version WHERE kind = $1 AND id = $2
    AND version < (SELECT MAX(version) FROM document_version WHERE kind = $1 AND id = $2) - $3";

// In each of these lists, the statements for the table that does not hold the kind `$1` do nothing.

pub(super) const DELETE_VERSIONS: [&str; 2] = [
    "DELETE FROM document_version WHERE kind = $1 AND id = $2",
    "DELETE FROM animation_version WHERE $1 = 'animation' AND animation_id = $2",
];

/// From the id `$2` to `$3`. A track's version must exist throughout, so an animation's are copied first.
pub(super) const MOVE_VERSIONS: [&str; 4] = [
    "UPDATE document_version SET id = $3 WHERE kind = $1 AND id = $2",
    "INSERT INTO animation_version (animation_id, version, saved_at, body, renames)
        SELECT $3, version, saved_at, body, renames FROM animation_version WHERE $1 = 'animation' AND animation_id = $2",
    "UPDATE track SET animation_id = $3 WHERE $1 = 'animation' AND animation_id = $2",
    "DELETE FROM animation_version WHERE $1 = 'animation' AND animation_id = $2 AND animation_id <> $3",
];

pub(super) const REWRITE_VERSION: [&str; 2] = [
    "UPDATE document_version SET body = $4 WHERE kind = $1 AND id = $2 AND version = $3",
    "UPDATE animation_version SET body = $4 WHERE $1 = 'animation' AND animation_id = $2 AND version = $3",
];

pub(super) const LIST_VERSIONS: &str = "SELECT version, saved_at, body, renames FROM kept_version WHERE kind = $1 AND id = $2 ORDER BY version DESC";

pub(super) type VersionRow = (i64, i64, String, i64);

pub struct Version<T> {
    pub number: i64,
    pub saved_at: Timestamp,
    pub document: T,
}

impl Database {
    /// The latest first. A damaged one is left out.
    pub async fn versions<T: Follows>(&self, id: &Id) -> Result<Vec<Version<T>>, DatabaseError> {
        let (renames, id) = (self.renames().await?, id.row_key());
        let rows = self.version_rows(T::KIND.noun(), &id).await?;
        let version = |(number, saved_at, body, serial): VersionRow| {
            let mut document: T = decode(&id, &body).ok()?;
            document.catch_up(renames.after(serial));
            Some(Version { number, saved_at: Timestamp::from_second(saved_at).unwrap_or_default(), document })
        };
        Ok(rows.into_iter().filter_map(version).collect())
    }

    pub(super) async fn version_rows(&self, kind: &str, id: &str) -> Result<Vec<VersionRow>, DatabaseError> {
        on_either!(self, 0, |pool| {
            Ok(sqlx::query_as(LIST_VERSIONS).bind(kind).bind(id).fetch_all(pool).await?)
        })
    }

    /// Gives the versions that a migration has made the time of that migration. Otherwise it writes nothing.
    pub(super) async fn date_first_versions(&self) -> Result<(), DatabaseError> {
        const ANY: &str = "SELECT version FROM document_version WHERE saved_at = 0 LIMIT 1";
        const UPDATE: &str = "UPDATE document_version SET saved_at = $1 WHERE saved_at = 0";
        on_either!(self, 0, |pool| {
            if sqlx::query(ANY).fetch_optional(pool).await?.is_some() {
                sqlx::query(UPDATE).bind(Timestamp::now().as_second()).execute(pool).await?;
            }
            Ok(())
        })
    }
}
