//! OSC, MQTT and incoming sACN. The ignored tests run as root, one at a time, under `scripts/isolated`.

mod mqtt;
mod osc;
mod sacn;

use crate::support::*;

impl Server {
    /// It sets a signal of its own name.
    fn add_trigger(&self, name: &str, on: Value) {
        self.post("/trigger", json!({"name": name, "on": on, "do": [{"set": {name: true}}]})).ok();
    }

    /// Waits for exactly these firings, in any order, refused ones too.
    #[track_caller]
    fn await_firings(&self, names: &[&str]) {
        let mut fired = Vec::new();
        eventually(&format!("{names:?} are fired"), || {
            let firings = self.get("/firing").ok();
            let repeated =
                |firing: &Value| vec![firing["name"].clone(); firing["count"].as_u64().unwrap() as usize];
            fired = firings["items"].as_array().unwrap().iter().flat_map(repeated).collect();
            fired.len() >= names.len()
        });
        let (mut fired, mut names): (Vec<_>, _) =
            (fired.iter().flat_map(Value::as_str).collect(), names.to_vec());
        fired.sort_unstable();
        names.sort_unstable();
        assert_eq!(fired, names);
    }

    fn await_signal(&self, name: &str, level: bool) {
        eventually(&format!("{name} is {level}"), || {
            let signals = self.get("/signal").ok();
            signals["items"]
                .as_array()
                .unwrap()
                .iter()
                .any(|signal| signal["name"] == name && signal["value"] == level)
        });
    }

    fn await_log(&self, words: &str) {
        eventually(&format!("the log says {words:?}"), || self.log().contains(words));
    }

    fn await_stop(&self) {
        eventually("the show is stopped", || self.status()["stopped"] == true);
    }
}
