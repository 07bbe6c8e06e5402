//! Documents, stored as JSON by kind and id.

use futures_util::TryStreamExt;
use jiff::Timestamp;
use menagerie_model::{Document, Follows, Id, Kind, Named, Rename, limits, upgrade};
use serde::de::DeserializeOwned;
use sqlx::AssertSqlSafe;

use super::changes::{Change, announce};
use super::connection::{Database, DatabaseError, execute, on_either};
use super::renames::note_rename;
use super::versions::{DROP_OLD_VERSIONS, KEEP_VERSION};

/// This changes no row unless it has the revision in the last parameter, if that is not NULL.
pub(super) const UPSERT: &str = "INSERT INTO document (kind, id, body, revision, renames)
    VALUES ($1, $2, $3, $4, (SELECT COALESCE(MAX(serial), 0) FROM renaming))
    ON CONFLICT (kind, id) DO UPDATE SET body = excluded.body, revision = excluded.revision, renames = excluded.renames
    WHERE document.revision = COALESCE($5, document.revision)";

/// Every save makes a new one, and so does every rename that the document follows.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct Revision {
    pub(super) stored: i64,
    last_rename: Option<i64>,
    layouts: u64,
}

impl Revision {
    /// No stored document has it.
    pub const ABSENT: Self = Self { stored: -1, last_rename: None, layouts: 0 };

    pub fn new() -> Self {
        Self {
            stored: (uuid::Uuid::new_v4().as_u64_pair().0 >> 1).cast_signed(),
            last_rename: None,
            layouts: 0,
        }
    }

    /// An animation's, as it is read with its figures in the layouts that have this hash.
    pub fn in_layouts(self, layouts: u64) -> Self {
        Self { layouts, ..self }
    }

    /// A number that only a save changes.
    pub fn of_save(self) -> i64 {
        self.stored
    }

    pub fn after(self, rename: &Rename) -> Self {
        Self { last_rename: Some(rename.serial), ..self }
    }
}

impl std::fmt::Display for Revision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{:016x}",
            self.stored.wrapping_add(self.last_rename.unwrap_or(0)).cast_unsigned() ^ self.layouts
        )
    }
}

#[derive(Clone, Copy)]
pub struct Write<'a> {
    pub revision: Revision,
    /// The only one that it may replace. Another server may know a newer one than we do.
    pub replaces: Option<Revision>,
    pub rename: Option<&'a Rename>,
}

pub(super) fn check_basis(rows_changed: u64, basis: Option<Revision>) -> Result<(), DatabaseError> {
    if rows_changed == 0 && basis.is_some() { Err(DatabaseError::Outdated) } else { Ok(()) }
}

pub(super) fn encode(document: &impl Document) -> Result<String, DatabaseError> {
    document.to_row().map_err(|error| DatabaseError::Sql(error.to_string()))
}

pub(super) fn decode<T: Named + DeserializeOwned>(id: &str, body: &str) -> Result<T, DatabaseError> {
    upgrade::read_row(body)
        .map_err(|cause| DatabaseError::Damaged(format!("{} {id:?}", T::KIND), cause.to_string()))
}

/// The id, the body, the revision, and the serial of the last rename before it was saved.
type Row = (String, String, i64, i64);

impl Database {
    /// Every document of one kind, or the one with this id. A damaged row is its own error, so that it cannot keep the
    /// show from starting.
    pub async fn documents<T: Follows>(
        &self,
        only: Option<&Id>,
    ) -> Result<Vec<Result<(T, Revision), DatabaseError>>, DatabaseError> {
        let (renames, mut documents) = (self.renames().await?, Vec::new());
        let mut add = |(id, body, stored, serial): Row| {
            documents.push(decode(&id, &body).map(|mut document: T| {
                let last_rename = document.catch_up(renames.after(serial));
                (document, Revision { stored, last_rename, layouts: 0 })
            }));
        };
        self.rows(T::KIND, only, !renames.is_empty(), &mut add).await?;
        Ok(documents)
    }

    /// A damaged document counts.
    pub async fn has_documents(&self) -> Result<bool, DatabaseError> {
        on_either!(self, 0, |pool| {
            Ok(sqlx::query("SELECT kind FROM document LIMIT 1").fetch_optional(pool).await?.is_some())
        })
    }

    async fn rows(
        &self,
        kind: Kind,
        only: Option<&Id>,
        has_renames: bool,
        visit: &mut (dyn FnMut(Row) + Send),
    ) -> Result<(), DatabaseError> {
        // An older server's library has no such column.
        let serial = if has_renames { "renames" } else { "CAST(0 AS BIGINT)" };
        let filter = if only.is_some() { "AND id = $2" } else { "" };
        let select = format!("SELECT id, body, revision, {serial} FROM document WHERE kind = $1 {filter}");
        on_either!(self, if only.is_some() { 0 } else { 30 * limits::MIB }, |pool| {
            let mut select = sqlx::query_as(AssertSqlSafe(select)).bind(kind.noun());
            if let Some(id) = only {
                select = select.bind(id.row_key());
            }
            let mut rows = select.fetch(pool);
            while let Some(row) = rows.try_next().await? {
                visit(row);
            }
            Ok(())
        })
    }

    pub async fn put<T: Document>(
        &self,
        document: &T,
        write: Write<'_>,
        is_new_version: bool,
    ) -> Result<(), DatabaseError> {
        self.put_row((T::KIND, document.id()), &encode(document)?, write, is_new_version).await
    }

    async fn put_row(
        &self,
        (kind, id): (Kind, &Id),
        body: &str,
        write: Write<'_>,
        is_new_version: bool,
    ) -> Result<(), DatabaseError> {
        let (noun, key, basis) = (kind.noun(), id.row_key(), write.replaces.map(|old| old.stored));
        on_either!(self, body.len(), |pool| {
            let mut transaction = pool.begin().await?;
            note_rename!(self.is_shared(), transaction, write.rename);
            check_basis(
                execute!(transaction, UPSERT, noun, &key, body, write.revision.stored, basis),
                write.replaces,
            )?;
            if is_new_version {
                execute!(transaction, KEEP_VERSION, noun, &key, Timestamp::now().as_second());
                execute!(transaction, DROP_OLD_VERSIONS, noun, &key, limits::VERSIONS);
            }
            announce!(self.is_shared(), transaction, Change::Document(kind, id.clone()));
            Ok(transaction.commit().await?)
        })
    }
}
