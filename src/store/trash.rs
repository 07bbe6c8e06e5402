//! Deleted documents. Their versions move out of the way, so that a new document can take the id.

use jiff::Timestamp;
use menagerie_model::{Document, Id, Kind, Rename, limits};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::changes::{Change, announce};
use super::connection::{Database, DatabaseError, execute, on_either};
use super::documents::{Revision, check_basis, decode};
use super::renames::note_rename;
use super::versions::{
    DELETE_VERSIONS, KEEP_VERSION, LIST_VERSIONS, MOVE_VERSIONS, REWRITE_VERSION, VersionRow,
};

/// No document's row has an id that starts so, since those are in lower case.
const PREFIX: &str = "TRASH/";

pub(super) const INSERT_TRASHED: &str =
    "INSERT INTO trash (id, deleted_at, body) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
pub(super) const SELECT_TRASH: &str = "SELECT deleted_at, body FROM trash";
const DELETE_TRASHED: &str = "DELETE FROM trash WHERE id = $1 AND deleted_at = $2";

#[derive(Clone, Serialize, Deserialize)]
pub struct Trashed {
    /// The document's id, with a suffix if something else in the trash had that.
    pub id: String,
    pub kind: String,
    pub document_id: Id,
    pub name: String,
    /// Seconds since 1970.
    pub deleted_at: i64,
    /// An estimate of one version's size, for time limits.
    pub bytes: u32,
}

impl Trashed {
    pub fn row_key(&self) -> String {
        Id::row_key_of(&self.id)
    }

    pub fn body(&self) -> String {
        serde_json::json!(self).to_string()
    }

    fn versions_key(&self) -> String {
        format!("{PREFIX}{}", self.row_key())
    }

    pub(super) fn read_all(rows: Vec<(i64, String)>) -> Vec<Self> {
        let read = |(deleted_at, body): (i64, String)| {
            Some(Self { deleted_at, ..serde_json::from_str(&body).ok()? })
        };
        rows.into_iter().filter_map(read).collect()
    }

    fn all_bytes(&self) -> usize {
        (self.bytes as usize).saturating_mul(limits::VERSIONS as usize + 1)
    }
}

/// Whether the versions under this id are those of a deleted document.
pub fn is_in_trash(id: &str) -> bool {
    id.starts_with(PREFIX)
}

/// A version's body under another id. A damaged one gives `None`.
fn with_id(body: &str, kind: Kind, id: &Id) -> Option<String> {
    let mut document: Value = serde_json::from_str(body).ok()?;
    *document.get_mut("id")? = id.as_str().into();
    if kind == Kind::Animation {
        *document.pointer_mut("/metadata/animation_id")? = id.as_str().into();
    }
    Some(document.to_string())
}

impl Database {
    pub async fn trash(&self) -> Result<Vec<Trashed>, DatabaseError> {
        on_either!(self, limits::MIB, |pool| {
            Ok(Trashed::read_all(sqlx::query_as(SELECT_TRASH).fetch_all(pool).await?))
        })
    }

    /// What has been deleted under this id or this name, in the order of that.
    pub async fn deleted_as(&self, kind: Kind, id: &str, name: &str) -> Result<Vec<Trashed>, DatabaseError> {
        const SELECT: &str = "SELECT deleted_at, body FROM trash WHERE body LIKE $1";
        let of_kind = format!(r#"%"kind":"{kind}"%"#);
        let mut items = on_either!(self, 0, |pool| {
            Ok(Trashed::read_all(sqlx::query_as(SELECT).bind(&of_kind).fetch_all(pool).await?))
        })?;
        let (id, name) = (Id::key_of(id), Id::key_of(name));
        items.retain(|item| item.document_id.key() == id || Id::has_key(&item.name, &name));
        // Within one second, an id with a suffix is the later.
        items.sort_by_key(|item| (item.deleted_at, item.id.len()));
        Ok(items)
    }

    /// The document that was last deleted under this id or else this name, if the trash has one that can be read.
    pub async fn last_deleted<D: Document>(&self, id: &str, name: &str) -> Result<Option<D>, DatabaseError> {
        let (items, key) = (self.deleted_as(D::KIND, id, name).await?, Id::key_of(id));
        match items.iter().max_by_key(|item| item.document_id.key() == key) {
            Some(item) => self.deleted(item).await,
            None => Ok(None),
        }
    }

    /// `None` if it cannot be read.
    pub async fn deleted<D: Document>(&self, item: &Trashed) -> Result<Option<D>, DatabaseError> {
        let versions = self.version_rows(&item.kind, &item.versions_key()).await?;
        Ok(versions.first().and_then(|(_, _, body, _)| decode(&item.id, body).ok()))
    }

    /// Deletes a document, unless it has another revision than `basis`.
    pub async fn move_to_trash(
        &self,
        kind: Kind,
        (id, name): (&Id, &str),
        bytes: usize,
        basis: Option<Revision>,
    ) -> Result<(), DatabaseError> {
        const DELETE: &str =
            "DELETE FROM document WHERE kind = $1 AND id = $2 AND revision = COALESCE($3, revision)";
        let (noun, key, now) = (kind.noun(), id.row_key(), Timestamp::now().as_second());
        let mut item = Trashed {
            id: id.to_string(),
            kind: noun.into(),
            document_id: id.clone(),
            name: name.into(),
            deleted_at: now,
            bytes: bytes.try_into().unwrap_or(u32::MAX),
        };
        let bytes = item.all_bytes();
        on_either!(self, bytes, |pool| {
            let mut transaction = pool.begin().await?;
            execute!(transaction, KEEP_VERSION, noun, &key, now);
            if execute!(transaction, DELETE, noun, &key, basis.map(|old| old.stored)) == 0 {
                // Another server has changed it, or has put it in the trash already.
                return check_basis(0, basis);
            }
            while execute!(transaction, INSERT_TRASHED, item.row_key(), now, item.body()) == 0 {
                item.id = format!("{id}~{:08x}", fastrand::u32(..));
            }
            for statement in MOVE_VERSIONS {
                execute!(transaction, statement, noun, &key, item.versions_key());
            }
            announce!(self.is_shared(), transaction, Change::Document(kind, id.clone()));
            announce!(self.is_shared(), transaction, Change::Trash);
            Ok(transaction.commit().await?)
        })
    }

    /// Stores a deleted document again, with its versions, under an id that is free.
    pub async fn take_from_trash(
        &self,
        item: &Trashed,
        kind: Kind,
        id: &Id,
        rename: Option<&Rename>,
    ) -> Result<(), DatabaseError> {
        const INSERT: &str =
            "INSERT INTO document (kind, id, body, revision, renames) VALUES ($1, $2, $3, $4, $5)
            ON CONFLICT DO NOTHING";
        let (noun, from, key) = (kind.noun(), item.versions_key(), id.row_key());
        on_either!(self, item.all_bytes(), |pool| {
            let mut transaction = pool.begin().await?;
            if execute!(transaction, DELETE_TRASHED, item.row_key(), item.deleted_at) == 0 {
                return Err(DatabaseError::Outdated);
            }
            note_rename!(self.is_shared(), transaction, rename);
            let mut versions: Vec<VersionRow> =
                sqlx::query_as(LIST_VERSIONS).bind(noun).bind(&from).fetch_all(&mut *transaction).await?;
            for (number, _, body, _) in versions.iter_mut().filter(|_| *id != item.document_id) {
                let Some(new) = with_id(body, kind, id) else { continue };
                for statement in REWRITE_VERSION {
                    execute!(transaction, statement, noun, &from, *number, &new);
                }
                *body = new;
            }
            let Some((_, _, body, renames)) = versions.first() else {
                return Err(DatabaseError::Damaged(
                    format!("{kind} {:?}", item.name),
                    "no version of it is kept".into(),
                ));
            };
            if execute!(transaction, INSERT, noun, &key, body, Revision::new().stored, *renames) == 0 {
                return Err(DatabaseError::Outdated);
            }
            for statement in DELETE_VERSIONS {
                execute!(transaction, statement, noun, &key);
            }
            for statement in MOVE_VERSIONS {
                execute!(transaction, statement, noun, &from, &key);
            }
            announce!(self.is_shared(), transaction, Change::Document(kind, id.clone()));
            announce!(self.is_shared(), transaction, Change::Trash);
            Ok(transaction.commit().await?)
        })
    }

    /// Deletes it for good.
    pub async fn drop_from_trash(&self, item: &Trashed) -> Result<(), DatabaseError> {
        on_either!(self, item.all_bytes(), |pool| {
            let mut transaction = pool.begin().await?;
            if execute!(transaction, DELETE_TRASHED, item.row_key(), item.deleted_at) > 0 {
                for statement in DELETE_VERSIONS {
                    execute!(transaction, statement, &item.kind, item.versions_key());
                }
                announce!(self.is_shared(), transaction, Change::Trash);
            }
            Ok(transaction.commit().await?)
        })
    }
}
