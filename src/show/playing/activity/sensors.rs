//! What controllers report of their hardware.

use menagerie_model::json::{Extra, excerpt};
use menagerie_model::{Creature, Id};
use serde::Serialize;
use serde_json::Value;

use super::LastError;
use crate::show::{Activities, Date, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SensorKind {
    Board,
    Motors,
    Dynamixel,
}

/// A number in a kind of report that is also a metric.
pub struct SensorMetric {
    pub name: &'static str,
    kind: SensorKind,
    /// The report's list of parts and the key that names each, unless the number is the report's own.
    parts: Option<(&'static str, &'static str)>,
    key: &'static str,
}

pub const SENSOR_METRICS: [SensorMetric; 13] = {
    use SensorKind::{Board, Dynamixel, Motors};
    const fn metric(name: &'static str, kind: SensorKind, key: &'static str) -> SensorMetric {
        let parts = match kind {
            Board => ("power_reports", "name"),
            Motors => ("motors", "number"),
            Dynamixel => ("dynamixel_motors", "dxl_id"),
        };
        SensorMetric { name, kind, parts: Some(parts), key }
    }
    [
        SensorMetric { name: "board_temperature", kind: Board, parts: None, key: "board_temperature" },
        metric("board_voltage", Board, "voltage"),
        metric("board_current", Board, "current"),
        metric("board_power", Board, "power"),
        metric("motor_position", Motors, "position"),
        metric("motor_voltage", Motors, "voltage"),
        metric("motor_current", Motors, "current"),
        metric("motor_power", Motors, "power"),
        metric("dynamixel_temperature_f", Dynamixel, "temperature_f"),
        metric("dynamixel_load", Dynamixel, "present_load"),
        metric("dynamixel_voltage", Dynamixel, "voltage_v"),
        metric("dynamixel_position", Dynamixel, "present_position"),
        metric("dynamixel_online", Dynamixel, "online"),
    ]
};

pub struct Reading {
    pub creature: Id,
    pub part: Option<String>,
    pub value: f64,
}

impl Activities {
    pub fn note_sensors(&self, creature: &str, kind: SensorKind, mut report: Extra) -> Result<()> {
        let creature = self.library.find::<Creature>(creature)?;
        report.shift_remove("creature_id");
        report.insert("received_at".into(), Date::now().to_string().into());
        self.update(&creature.id, |record| drop(record.sensors.insert(kind, report.into())));
        Ok(())
    }

    /// Gives the creature's name.
    pub fn note_trouble(&self, creature: &str, message: &str) -> Result<String> {
        let creature = self.library.find::<Creature>(creature)?;
        let error = LastError { message: excerpt(message), timestamp: Date::now() };
        self.update(&creature.id, |record| record.last_error = Some(error));
        Ok(creature.name.clone())
    }

    /// One for each creature and part that has reported this number.
    pub fn readings(&self, metric: &SensorMetric) -> Vec<Reading> {
        let mut readings = Vec::new();
        for (creature, record) in self.records.lock().iter() {
            let Some(report) = record.sensors.get(&metric.kind) else { continue };
            let label = |name: &Value| name.as_str().map_or_else(|| name.to_string(), Into::into);
            let parts: std::collections::BTreeMap<_, _> = match metric.parts {
                Some((list, name)) => report[list]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|part| (Some(label(&part[name])), part))
                    .collect(),
                None => [(None, report)].into(),
            };
            readings.extend(parts.into_iter().filter_map(|(part, numbers)| {
                let number = &numbers[metric.key];
                Some(Reading {
                    creature: creature.clone(),
                    part,
                    value: number.as_f64().or(number.as_bool().map(f64::from))?,
                })
            }));
        }
        readings
    }
}
