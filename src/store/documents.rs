//! Documents, stored as JSON by kind and id.

use futures_util::TryStreamExt;
use serde::de::DeserializeOwned;

use super::connection::{Database, DatabaseError, on_either};
use crate::model::{Document, Id, Kind, Named, json, limits};

pub(super) const UPSERT: &str = "INSERT INTO document (kind, id, body) VALUES ($1, $2, $3)
    ON CONFLICT (kind, id) DO UPDATE SET body = excluded.body";
pub(super) const DELETE: &str = "DELETE FROM document WHERE kind = $1 AND id = $2";

pub(super) fn encode(document: &impl Document) -> Result<String, DatabaseError> {
    serde_json::to_string(document).map_err(|error| DatabaseError::Sql(error.to_string()))
}

pub(super) fn decode<T: Named + DeserializeOwned>(id: &str, body: &str) -> Result<T, DatabaseError> {
    json::parse(body.as_bytes())
        .map_err(|cause| DatabaseError::Damaged(format!("{} {id:?}", T::KIND), cause.to_string()))
}

impl Database {
    /// Every document of one kind. A damaged row is its own error, so that it cannot keep the show from starting.
    pub async fn all<T: Named + DeserializeOwned>(
        &self,
    ) -> Result<Vec<Result<T, DatabaseError>>, DatabaseError> {
        on_either!(self, 30 * limits::MIB, |pool| {
            let rows = sqlx::query_as("SELECT id, body FROM document WHERE kind = $1")
                .bind(T::KIND.noun())
                .fetch(pool);
            Ok(rows.map_ok(|(id, body): (String, String)| decode(&id, &body)).try_collect().await?)
        })
    }

    // Single statements get a transaction too: one that timed out must not take effect when the database returns.

    pub async fn put<T: Document>(&self, document: &T) -> Result<(), DatabaseError> {
        let body = encode(document)?;
        on_either!(self, body.len(), |pool| {
            let mut transaction = pool.begin().await?;
            let upsert = sqlx::query(UPSERT).bind(T::KIND.noun()).bind(document.id().key()).bind(&body);
            upsert.execute(&mut *transaction).await?;
            Ok(transaction.commit().await?)
        })
    }

    pub async fn delete(&self, kind: Kind, id: &Id) -> Result<(), DatabaseError> {
        on_either!(self, 0, |pool| {
            let mut transaction = pool.begin().await?;
            sqlx::query(DELETE).bind(kind.noun()).bind(id.key()).execute(&mut *transaction).await?;
            Ok(transaction.commit().await?)
        })
    }
}
