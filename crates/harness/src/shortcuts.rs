//! Requests and commands that many tests make.

use std::process::Output;

use crate::{Answer, Server, Value, json, menagerie, merged};

impl Server {
    pub fn run(&self, arguments: &[&str]) -> Output {
        menagerie()
            .current_dir(&self.setup.folder)
            .args(arguments)
            .args(["--server", &self.address])
            .output()
            .unwrap()
    }

    /// It sets a signal of its own name.
    pub fn add_trigger(&self, name: &str, on: Value) {
        self.post("/trigger", json!({"name": name, "on": on, "do": [{"set": {name: true}}]})).ok();
    }

    pub fn watch(&self, name: &str, universe: u16, slot: u16) {
        self.add_trigger(name, json!({"sacn": {"universe": universe, "slot": slot, "threshold": 50}}));
    }

    pub fn put(&self, route: &str, body: Value) -> Answer {
        self.send("PUT", route, body.to_string())
    }

    pub fn arm(&self, action: &str, body: Value) -> Answer {
        self.post(&format!("/robot/arm/{action}"), body)
    }

    /// The status code and the `ETag`.
    pub fn tagged(
        &self,
        method: &str,
        route: &str,
        condition: &[(&str, &str)],
        body: &Value,
    ) -> (u16, String) {
        let answer = self.request(method, &format!("/api/v1{route}"), condition, body.to_string().as_bytes());
        (answer.code, answer.etag.unwrap_or_default())
    }

    pub fn schedule(&self, changes: Value) {
        self.post("/schedule", merged(json!({"name": "season", "time_zone": "UTC"}), changes)).ok();
    }

    pub fn playlists(&self) -> Value {
        self.get("/playlist/status").ok()["count"].clone()
    }

    pub fn station(&self) -> Value {
        self.status()["station"].clone()
    }

    /// Why it did not run.
    pub fn fire(&self, trigger: &str) -> Value {
        let firing = self.send("POST", &format!("/trigger/{trigger}/fire"), "").ok();
        assert_eq!(firing["ran"], firing["reason"].is_null(), "{firing}");
        firing["reason"].clone()
    }

    /// Oldest first.
    pub fn firings(&self, key: &str) -> Value {
        let list = self.get("/firing").ok();
        list["items"].as_array().unwrap().iter().rev().map(|firing| firing[key].clone()).collect()
    }

    pub fn only_session(&self) -> String {
        let playing = self.get("/playback").ok();
        assert_eq!(playing["count"], 1, "{playing}");
        playing["items"][0]["session_id"].as_str().unwrap().into()
    }

    pub fn end_scene(&self) {
        self.delete(&format!("/playback/{}", self.only_session())).ok();
    }

    pub fn set(&self, signal: &str, value: bool) {
        self.send("PUT", &format!("/signal/{signal}"), json!({"value": value}).to_string()).ok();
    }
}
