//! A database for one test, which can be taken away.

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, SqliteConnection};
use tokio::runtime::{Builder, Runtime};

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

/// The relay's open connections; `None` during an outage.
type Relayed = Arc<Mutex<Option<Vec<TcpStream>>>>;

pub enum TestDatabase {
    Sqlite(PathBuf),
    /// A new database, reached through a relay that can be cut.
    Postgres {
        url: String,
        relayed: Relayed,
    },
}

pub enum Outage {
    Locked { _holder: SqliteConnection },
    Cut(Relayed),
}

impl TestDatabase {
    pub fn new(sqlite_file: PathBuf) -> Self {
        let Ok(url) = std::env::var("TEST_POSTGRES_URL") else { return Self::Sqlite(sqlite_file) };
        let (options, name): (PgConnectOptions, _) =
            (url.parse().unwrap(), format!("test_{}", uuid::Uuid::new_v4().simple()));
        runtime().block_on(async {
            let mut connection = options.connect().await.unwrap();
            sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}")))
                .execute(&mut connection)
                .await
                .unwrap();
        });
        let (listener, relayed) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Some(Vec::new()))));
        let target = (options.get_host().to_owned(), options.get_port());
        let url = options
            .host("127.0.0.1")
            .port(listener.local_addr().unwrap().port())
            .database(&name)
            .to_url_lossy();
        let connections = relayed.clone();
        std::thread::spawn(move || {
            listener.incoming().try_for_each(|client| relay(client?, &target, &connections))
        });
        Self::Postgres { url: url.to_string(), relayed }
    }

    pub fn url(&self) -> Option<&str> {
        match self {
            Self::Sqlite(_) => None,
            Self::Postgres { url, .. } => Some(url),
        }
    }

    pub fn run(&self, statement: &'static str) {
        runtime().block_on(async {
            match self {
                Self::Sqlite(file) => {
                    let mut connection = SqliteConnectOptions::new().filename(file).connect().await.unwrap();
                    sqlx::raw_sql(statement).execute(&mut connection).await.unwrap();
                }
                Self::Postgres { url, .. } => {
                    let mut connection = url.parse::<PgConnectOptions>().unwrap().connect().await.unwrap();
                    sqlx::raw_sql(statement).execute(&mut connection).await.unwrap();
                }
            }
        });
    }

    pub fn outage(&self) -> Outage {
        match self {
            Self::Sqlite(file) => runtime().block_on(async {
                let mut holder = SqliteConnectOptions::new().filename(file).connect().await.unwrap();
                sqlx::raw_sql("BEGIN EXCLUSIVE").execute(&mut holder).await.unwrap();
                Outage::Locked { _holder: holder }
            }),
            Self::Postgres { relayed, .. } => {
                relayed
                    .lock()
                    .unwrap()
                    .take()
                    .into_iter()
                    .flatten()
                    .for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
                Outage::Cut(relayed.clone())
            }
        }
    }
}

fn relay(client: TcpStream, target: &(String, u16), relayed: &Relayed) -> io::Result<()> {
    let mut relayed = relayed.lock().unwrap();
    let Some(open) = relayed.as_mut() else { return Ok(()) };
    let server = TcpStream::connect(target)?;
    for (mut from, mut to) in [(client.try_clone()?, server.try_clone()?), (server, client.try_clone()?)] {
        to.set_nodelay(true)?;
        std::thread::spawn(move || {
            let _ = io::copy(&mut from, &mut to);
            to.shutdown(Shutdown::Both)
        });
    }
    open.push(client);
    Ok(())
}

impl Drop for Outage {
    fn drop(&mut self) {
        if let Self::Cut(relayed) = self {
            *relayed.lock().unwrap() = Some(Vec::new());
        }
    }
}
