//! What the server that runs a station leaves for the next one, and what all servers tell each other.

use menagerie_engine::{Latch, Pose};
use menagerie_model::{FigureId, Id, Joints, Share, limits};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sqlx::postgres::PgArguments;
use sqlx::query::Query;
use sqlx::{PgPool, Postgres};
use uuid::Uuid;

use super::StopLedger;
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
    #[serde(default)]
    pub remembered: super::Remembered,
    /// Where the robots that cannot say where they are were last sent.
    #[serde(default)]
    pub last_sent: Vec<(FigureId, Joints)>,
}

/// What a server knows of the stops. From one that runs its station, it confirms that they are obeyed there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StopReport {
    pub station: Id,
    pub cid: Uuid,
    pub role: Role,
    pub ledger: StopLedger,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Standby,
    Running,
    /// It ran the station until it was shut down, and no standby was waiting.
    Left,
}

/// What the database has of all the servers that share it.
#[derive(Default)]
pub struct Site {
    /// The latest first.
    pub handovers: Vec<Handover>,
    pub reports: Vec<StopReport>,
    /// Beacons are signed with it. A database that is not shared has none.
    pub secret: Option<String>,
}

/// Damaged rows are left out, and are replaced when their server next runs.
async fn rows<T: DeserializeOwned>(pool: &PgPool, select: &'static str) -> Result<Vec<T>, DatabaseError> {
    let bodies: Vec<String> = sqlx::query_scalar(select).fetch_all(pool).await?;
    Ok(bodies.iter().flat_map(|body| serde_json::from_str(body)).collect())
}

async fn secret(pool: &PgPool) -> Result<String, DatabaseError> {
    let select = || sqlx::query_scalar("SELECT body FROM secret WHERE id = 'beacons'");
    if let Some(secret) = select().fetch_optional(pool).await? {
        return Ok(secret);
    }
    let insert = sqlx::query("INSERT INTO secret (id, body) VALUES ('beacons', $1) ON CONFLICT DO NOTHING");
    insert.bind(format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())).execute(pool).await?;
    Ok(select().fetch_one(pool).await?)
}

fn unwritable(error: serde_json::Error) -> DatabaseError {
    DatabaseError::Sql(error.to_string())
}

impl Database {
    pub async fn site(&self) -> Result<Site, DatabaseError> {
        let Some(pool) = self.postgres() else { return Ok(Site::default()) };
        let read = async {
            Ok(Site {
                handovers: rows(pool, "SELECT body FROM station ORDER BY serial DESC").await?,
                reports: rows(pool, "SELECT body FROM stop_report").await?,
                secret: Some(secret(pool).await?),
            })
        };
        in_time(0, read).await
    }

    pub async fn put_stop_report(&self, report: &StopReport) -> Result<(), DatabaseError> {
        const UPSERT: &str = "INSERT INTO stop_report (cid, body) VALUES ($1, $2)
            ON CONFLICT (cid) DO UPDATE SET body = excluded.body";
        let body = serde_json::to_string(report).map_err(unwritable)?;
        self.change_site(0, sqlx::query(UPSERT).bind(report.cid.to_string()).bind(body)).await
    }

    pub async fn delete_station(&self, station: &Id) -> Result<(), DatabaseError> {
        self.change_site(0, sqlx::query("DELETE FROM station WHERE id = $1").bind(station.row_key())).await
    }

    async fn change_site(
        &self,
        bytes: usize,
        query: Query<'_, Postgres, PgArguments>,
    ) -> Result<(), DatabaseError> {
        let Some(pool) = self.postgres() else { return Ok(()) };
        let change = async {
            let mut transaction = pool.begin().await?;
            query.execute(&mut *transaction).await?;
            announce!(true, transaction, Change::Stations);
            Ok(transaction.commit().await?)
        };
        in_time(bytes, change).await
    }

    /// The poses that a station's server has last stored, unless they are damaged.
    pub async fn poses_of(&self, station: &Id) -> Result<Option<Vec<Pose>>, DatabaseError> {
        let Some(pool) = self.postgres() else { return Ok(None) };
        let select = sqlx::query_scalar("SELECT poses FROM station WHERE id = $1").bind(station.row_key());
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
        let body = serde_json::to_string(handover).map_err(unwritable)?;
        let poses = poses.map(serde_json::to_string).transpose().map_err(unwritable)?;
        let upsert = sqlx::query(UPSERT).bind(handover.station.row_key()).bind(handover.serial).bind(body);
        self.change_site(poses.as_ref().map_or(0, String::len), upsert.bind(poses)).await
    }
}
