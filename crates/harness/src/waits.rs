//! Waits for a server to come to some state.

use crate::{Server, Value, eventually};

impl Server {
    /// Waits for exactly these firings, in any order, refused ones too.
    #[track_caller]
    pub fn await_firings(&self, names: &[&str]) {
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

    pub fn await_signal(&self, name: &str, level: bool) {
        eventually(&format!("{name} is {level}"), || {
            let signals = self.get("/signal").ok();
            signals["items"]
                .as_array()
                .unwrap()
                .iter()
                .any(|signal| signal["name"] == name && signal["value"] == level)
        });
    }

    pub fn await_log(&self, words: &str) {
        eventually(&format!("the log says {words:?}"), || self.log().contains(words));
    }

    pub fn await_stop(&self) {
        eventually("the show is stopped", || self.status()["stopped"] == true);
    }

    pub fn await_joins(&self, count: usize) {
        eventually("the universes are joined", || self.status()["inputs"]["sacn"]["universes"] == count);
    }

    pub fn await_saved(&self, file: &str, is_it: impl Fn(&str) -> bool) {
        let path = self.setup.path(&format!("data/{file}"));
        eventually("it is saved", || std::fs::read_to_string(&path).is_ok_and(|text| is_it(&text)));
    }

    #[track_caller]
    pub fn comes_to(&self, duty: &str) {
        eventually(&format!("its duty is {duty}"), || self.station()["duty"] == duty);
    }

    pub fn await_free(&self, trigger: &str) {
        eventually("it is over", || self.get(&format!("/trigger/{trigger}/status")).ok()["busy"] == false);
    }
}
