//! The log of renames.
//!
//! A rename writes one row here, however many documents and versions name what was renamed. Each of those has the
//! serial of the last rename before it was saved, and follows the later ones when it is read.

use std::collections::BTreeMap;

use menagerie_model::{Follows, FormerNames, Kind, Rename, with_kind};

use super::connection::{Database, DatabaseError, on_either};
use super::documents::{decode, encode};

pub(super) const INSERT_RENAME: &str =
    "INSERT INTO renaming (serial, body) VALUES ($1, $2) ON CONFLICT DO NOTHING";
pub(super) const SELECT_RENAMES: &str = "SELECT serial, body FROM renaming ORDER BY serial";

/// Gives no row for an older server's library, which a backup and the doctor read without migrating it.
pub(super) const HAS_HISTORY: &str = "SELECT version FROM _sqlx_migrations WHERE description = 'history'";

/// Stores a write's rename, if it has one, in its transaction and before its document.
macro_rules! note_rename {
    ($is_shared:expr, $transaction:expr, $rename:expr) => {
        if let Some(rename) = $rename {
            let (insert, body) =
                ($crate::store::renames::INSERT_RENAME, serde_json::json!(rename).to_string());
            if $crate::store::connection::execute!($transaction, insert, rename.serial, body) == 0 {
                return Err($crate::store::DatabaseError::Outdated);
            }
            $crate::store::changes::announce!($is_shared, $transaction, $crate::store::Change::Everything);
        }
    };
}
pub(super) use note_rename;

/// In their order.
#[derive(Default)]
pub struct Renames(Vec<Rename>);

impl Renames {
    /// A damaged row is left out, and what it would have mended shows as a missing reference.
    pub(super) fn read(rows: Vec<(i64, String)>) -> Self {
        let read = |(serial, body): (i64, String)| {
            let mut rename: Rename = serde_json::from_str(&body).ok()?;
            rename.serial = serial;
            Some(rename)
        };
        Self(rows.into_iter().filter_map(read).collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn after(&self, serial: i64) -> &[Rename] {
        &self.0[self.0.partition_point(|rename| rename.serial <= serial)..]
    }
}

/// What each row of a snapshot has yet to follow.
#[derive(Default)]
pub struct Backlog {
    pub(super) renames: Renames,
    /// By kind, id and version. The row in `document` has version 0.
    pub(super) serials: BTreeMap<(String, String, i64), i64>,
}

impl Backlog {
    pub fn of(&self, kind: &str, id: &str, version: i64) -> &[Rename] {
        self.serials.get(&(kind.into(), id.into(), version)).map_or(&[], |serial| self.renames.after(*serial))
    }

    /// A row's body with today's names. One that cannot be read stays as it is.
    pub fn follow(&self, kind: &str, id: &str, version: i64, body: String) -> String {
        let renames = self.of(kind, id, version);
        let followed = || {
            with_kind!(Kind::from_noun(kind).filter(|_| !renames.is_empty())?, D => {
                let mut document: D = decode(id, &body).ok()?;
                document.catch_up(renames)?;
                encode(&document).ok()
            })
        };
        followed().unwrap_or(body)
    }
}

impl Database {
    pub(super) async fn renames(&self) -> Result<Renames, DatabaseError> {
        on_either!(self, 0, |pool| {
            if sqlx::query(HAS_HISTORY).fetch_optional(pool).await?.is_none() {
                return Ok(Renames::default());
            }
            Ok(Renames::read(sqlx::query_as(SELECT_RENAMES).fetch_all(pool).await?))
        })
    }

    pub async fn former_names(&self) -> Result<FormerNames, DatabaseError> {
        let mut names = FormerNames::default();
        self.renames().await?.0.iter().for_each(|rename| names.note(rename));
        Ok(names)
    }

    /// The renames since a version of an animation was saved, or since its latest was.
    pub(super) async fn renames_since(
        &self,
        id: &str,
        version: Option<i64>,
    ) -> Result<Vec<Rename>, DatabaseError> {
        const SELECT: &str = "SELECT serial, body FROM renaming WHERE serial > (
                SELECT MAX(renames) FROM animation_version WHERE animation_id = $1 AND version = COALESCE($2, version)
            ) ORDER BY serial";
        on_either!(self, 0, |pool| {
            Ok(Renames::read(sqlx::query_as(SELECT).bind(id).bind(version).fetch_all(pool).await?).0)
        })
    }

    /// The serial for the next rename. If a server has lost its turn and another takes it, the write fails as outdated.
    pub async fn next_rename(&self) -> Result<i64, DatabaseError> {
        const SELECT: &str = "SELECT COALESCE(MAX(serial), 0) + 1 FROM renaming";
        on_either!(self, 0, |pool| { Ok(sqlx::query_scalar(SELECT).fetch_one(pool).await?) })
    }
}
