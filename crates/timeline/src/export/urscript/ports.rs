//! Which names are wired to which of the controller's digital ports.

use std::collections::BTreeMap;

use menagerie_model::{Id, Invalid};

/// The port of each name, by its key.
pub struct Ports(BTreeMap<String, u32>);

impl Ports {
    pub fn new(field: &str, given: Option<&BTreeMap<String, u32>>, known: &[&str]) -> Result<Self, Invalid> {
        let mut ports = BTreeMap::new();
        for (name, port) in given.into_iter().flatten() {
            Invalid::find("line", name, known.iter().copied())
                .map_err(|cause| Invalid::field(field, cause))?;
            Invalid::check_range(format_args!("{field}.{name}"), *port, 0..=17)?;
            if ports.values().any(|taken| taken == port) || ports.insert(Id::key_of(name), *port).is_some() {
                return Err(Invalid::field(field, format!("{name:?} or its port {port} is given twice")));
            }
        }
        Ok(Self(ports))
    }

    /// The port's bank as functions spell it, and its number there.
    fn find(&self, name: &str) -> Option<(&'static str, u32)> {
        self.0.get(&Id::key_of(name)).map(|port| match port {
            0..8 => ("standard", *port),
            8..16 => ("configurable", port - 8),
            _ => ("tool", port - 16),
        })
    }

    /// `direction` is `in` or `out`.
    pub fn read(&self, name: &str, direction: &str) -> Option<String> {
        self.find(name).map(|(bank, number)| format!("get_{bank}_digital_{direction}({number})"))
    }

    pub fn write(&self, name: &str, level: bool) -> Option<String> {
        let level = if level { "True" } else { "False" };
        self.find(name).map(|(bank, number)| format!("set_{bank}_digital_out({number}, {level})"))
    }
}
