//! What the server that runs a station leaves for the next one, and for those who look for it.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::changes::{Change, announce};
use super::connection::{Database, DatabaseError, in_time};
use super::data_folder::Ongoing;
use crate::engine::Latch;
use crate::model::{Id, Share};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handover {
    pub station: Id,
    /// Higher than that of any other that its server knew of.
    pub serial: i64,
    pub cid: Uuid,
    pub url: String,
    pub share: Share,
    pub latch: Latch,
    pub ongoing: Vec<Ongoing>,
}

impl Database {
    /// The latest first. Damaged rows are left out, and are replaced when their station next runs.
    pub async fn handovers(&self) -> Result<Vec<Handover>, DatabaseError> {
        let Some(pool) = self.postgres() else { return Ok(Vec::new()) };
        let select = sqlx::query_scalar("SELECT body FROM station ORDER BY serial DESC");
        let bodies: Vec<String> = in_time(0, async { Ok(select.fetch_all(pool).await?) }).await?;
        Ok(bodies.iter().flat_map(|body| serde_json::from_str(body)).collect())
    }

    pub async fn put_handover(&self, handover: &Handover) -> Result<(), DatabaseError> {
        const UPSERT: &str = "INSERT INTO station (id, serial, body) VALUES ($1, $2, $3)
            ON CONFLICT (id) DO UPDATE SET serial = excluded.serial, body = excluded.body
            WHERE station.serial < excluded.serial";
        let Some(pool) = self.postgres() else { return Ok(()) };
        let body = serde_json::to_string(handover).map_err(|error| DatabaseError::Sql(error.to_string()))?;
        let put = async {
            let mut transaction = pool.begin().await?;
            let upsert = sqlx::query(UPSERT).bind(handover.station.key()).bind(handover.serial).bind(&body);
            upsert.execute(&mut *transaction).await?;
            announce!(true, transaction, Change::Stations);
            Ok(transaction.commit().await?)
        };
        in_time(0, put).await
    }
}
