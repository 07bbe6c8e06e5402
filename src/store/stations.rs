//! What the server that runs a station leaves for the next one, and for those who look for it.

use menagerie_engine::{Latch, Pose};
use menagerie_model::{Id, Share, limits};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::changes::{Change, announce};
use super::connection::{Database, DatabaseError, in_time};
use super::data_folder::Ongoing;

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

    /// The poses that a station's server has last stored, unless they are damaged.
    pub async fn poses_of(&self, station: &Id) -> Result<Option<Vec<Pose>>, DatabaseError> {
        let Some(pool) = self.postgres() else { return Ok(None) };
        let select = sqlx::query_scalar("SELECT poses FROM station WHERE id = $1").bind(station.key());
        let text: Option<Option<String>> =
            in_time(limits::MIB, async { Ok(select.fetch_optional(pool).await?) }).await?;
        Ok(text.flatten().and_then(|text| serde_json::from_str(&text).ok()))
    }

    /// Without poses, the stored ones stay.
    pub async fn put_handover(
        &self,
        handover: &Handover,
        poses: Option<&[Pose]>,
    ) -> Result<(), DatabaseError> {
        const UPSERT: &str = "INSERT INTO station (id, serial, body, poses) VALUES ($1, $2, $3, $4)
            ON CONFLICT (id) DO UPDATE
            SET serial = excluded.serial, body = excluded.body, poses = COALESCE(excluded.poses, station.poses)
            WHERE station.serial <= excluded.serial";
        let Some(pool) = self.postgres() else { return Ok(()) };
        let unwritable = |error: serde_json::Error| DatabaseError::Sql(error.to_string());
        let body = serde_json::to_string(handover).map_err(unwritable)?;
        let poses = poses.map(serde_json::to_string).transpose().map_err(unwritable)?;
        let put = async {
            let mut transaction = pool.begin().await?;
            let upsert = sqlx::query(UPSERT).bind(handover.station.key()).bind(handover.serial).bind(&body);
            upsert.bind(&poses).execute(&mut *transaction).await?;
            announce!(true, transaction, Change::Stations);
            Ok(transaction.commit().await?)
        };
        in_time(poses.as_ref().map_or(0, String::len), put).await
    }
}
