//! The binary as a child process, and its HTTP API.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use super::database::{Outage, TestDatabase};
use super::{PATIENCE, Value, eventually, json};

/// The binary, without this shell's own settings.
pub fn menagerie() -> Command {
    let named = std::env::var_os("TEST_BINARY").map(|path| fs::canonicalize(path).unwrap());
    // Cargo puts a test or a benchmark in `deps`, and the binary beside that folder.
    let built = || std::env::current_exe().unwrap().parent().unwrap().with_file_name("menagerie");
    let mut command = Command::new(named.unwrap_or_else(built));
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("MENAGERIE_")) {
        command.env_remove(name);
    }
    // No test may be heard on this machine's own speakers.
    command.env("PULSE_SERVER", "/nonexistent");
    command
}

/// A child that does not outlive its test.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.0.id() as i32), signal).unwrap();
    }

    pub fn end(&mut self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        eventually("the process has ended", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// What outlasts a restart: a folder, a database and settings.
pub struct Setup {
    pub folder: TempDir,
    database: TestDatabase,
    listen: String,
    arguments: Vec<String>,
    pub variables: Vec<(&'static str, PathBuf)>,
    /// The network namespace to run in, if not ours.
    pub network: Option<PathBuf>,
}

impl Setup {
    /// `settings` is the text of the settings file.
    pub fn new(settings: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("settings.toml"), settings).unwrap();
        let database = TestDatabase::new(folder.path().join("data/menagerie.db"));
        Self {
            folder,
            database,
            listen: "127.0.0.1:0".into(),
            arguments: Vec::new(),
            variables: Vec::new(),
            network: None,
        }
    }

    pub fn with(mut self, arguments: &[&str]) -> Self {
        self.arguments = arguments.iter().map(ToString::to_string).collect();
        self
    }

    pub fn listening_on(self, listen: &str) -> Self {
        Self { listen: listen.into(), ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn run_sql(&self, statement: &'static str) {
        self.database.run(statement);
    }

    pub fn command(&self) -> Command {
        let mut command = menagerie();
        command.current_dir(&self.folder).args([
            "serve",
            "--listen",
            &self.listen,
            "--data-dir=data",
            "--config=settings.toml",
        ]);
        command.args(self.database.url().map(|url| format!("--database-url={url}"))).args(&self.arguments);
        command.envs(self.variables.clone());
        if let Some(network) = &self.network {
            let server = std::mem::replace(&mut command, Command::new("nsenter"));
            command
                .arg(format!("--net={}", network.display()))
                .arg(server.get_program())
                .args(server.get_args());
            command.current_dir(&self.folder).env_clear();
            command.envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))));
        }
        command
    }

    pub fn start(self) -> Server {
        let (greeting, log) = (self.path("greeting"), self.path("log"));
        let mut command = self.command();
        command.stdout(File::create(&greeting).unwrap()).stderr(File::create(&log).unwrap());
        let mut process = Process(command.spawn().unwrap());
        let mut address = None;
        eventually("the server listens", || {
            assert!(
                process.0.try_wait().unwrap().is_none(),
                "it ended: {}",
                fs::read_to_string(&log).unwrap()
            );
            let greeting = fs::read_to_string(&greeting).unwrap();
            address = greeting
                .split_once("http://")
                .and_then(|(_, rest)| rest.split_once('\n'))
                .map(|(address, _)| address.into());
            address.is_some()
        });
        self.running_as(process, address.unwrap())
    }

    pub fn running_as(self, process: Process, address: String) -> Server {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .timeout_global(Some(4 * PATIENCE));
        Server { process, setup: self, address, agent: config.build().into() }
    }
}

pub struct Server {
    pub process: Process,
    pub setup: Setup,
    pub address: String,
    agent: ureq::Agent,
}

#[derive(Debug)]
pub struct Answer {
    pub code: u16,
    pub etag: Option<String>,
    pub bytes: Vec<u8>,
}

impl Answer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into()
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.code, 200, "{}", self.text());
        serde_json::from_slice(&self.bytes).unwrap()
    }

    /// Checks that it is a Status with this code, this `error_code`, and a message that has these words.
    #[track_caller]
    pub fn refused(self, code: u16, error_code: &str, words: &str) {
        let status: Value = serde_json::from_slice(&self.bytes).unwrap();
        assert_eq!(
            (self.code, &status["code"], &status["error_code"]),
            (code, &json!(code), &json!(error_code)),
            "{status}"
        );
        assert!(status["message"].as_str().unwrap().contains(words), "{status}");
    }
}

impl Server {
    pub fn start() -> Self {
        Setup::new("").start()
    }

    /// With these creatures stored.
    pub fn with(creatures: impl IntoIterator<Item = Value>) -> Self {
        let server = Self::start();
        creatures.into_iter().for_each(|creature| drop(server.post("/creature", creature).ok()));
        server
    }

    /// Ends the process, and leaves what it needs to start again.
    pub fn end(mut self, signal: Signal) -> Setup {
        let status = self.process.end(signal);
        assert!(signal == Signal::SIGKILL || status.success(), "{status}: {}", self.log());
        self.setup
    }

    pub fn greeting(&self) -> String {
        fs::read_to_string(self.setup.path("greeting")).unwrap()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.setup.path("log")).unwrap()
    }

    /// Until the result is dropped, no write can succeed.
    pub fn lose_database(&self) -> Outage {
        self.setup.database.outage()
    }

    /// `path` is from the server's root.
    pub fn try_request(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Result<Answer, ureq::Error> {
        let request =
            ureq::http::Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let mut response = self.agent.run(request.body(body)?)?;
        Ok(Answer {
            code: response.status().as_u16(),
            etag: response.headers().get("etag").map(|tag| tag.to_str().unwrap().into()),
            bytes: response.body_mut().with_config().read_to_vec()?,
        })
    }

    pub fn request(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Answer {
        self.try_request(method, path, headers, body).unwrap()
    }

    pub fn send(&self, method: &str, route: &str, body: impl AsRef<[u8]>) -> Answer {
        self.request(method, &format!("/api/v1{route}"), &[], body.as_ref())
    }

    pub fn get(&self, route: &str) -> Answer {
        self.send("GET", route, "")
    }

    pub fn post(&self, route: &str, body: Value) -> Answer {
        self.send("POST", route, body.to_string())
    }

    pub fn patch(&self, route: &str, body: Value) -> Answer {
        self.send("PATCH", route, body.to_string())
    }

    /// With the body that Creature Console sends.
    pub fn delete(&self, route: &str) -> Answer {
        self.send("DELETE", route, "{}")
    }

    pub fn upload(&self, name: &str, bytes: &[u8]) -> Answer {
        self.send("PUT", &format!("/sound/{name}"), bytes)
    }

    pub fn status(&self) -> Value {
        self.get("/status").ok()
    }

    /// Stores the animation and plays it. Gives the session's id.
    pub fn play(&self, animation: Value, options: Value) -> String {
        let id = self.post("/animation", animation).ok()["id"].clone();
        let status = self.post("/animation/play", super::merged(json!({"animation_id": id}), options)).ok();
        status["session_id"].as_str().unwrap().into()
    }

    /// The value on the line of `/metrics` that starts with `name`.
    pub fn metric(&self, name: &str) -> f64 {
        let text = self.request("GET", "/metrics", &[], b"").text();
        let value = text.lines().find_map(|line| line.strip_prefix(&format!("menagerie_{name} ")));
        value.unwrap_or_else(|| panic!("no {name} in {text}")).parse().unwrap()
    }
}
