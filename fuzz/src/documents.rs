//! Menagerie's own files, and those of robots and sounds.

use menagerie_formats as formats;
use menagerie_model::{Document, Robot, with_kind};

pub fn motion_file(bytes: &[u8]) {
    if let Ok(file) = formats::motion_file::read(bytes) {
        assert!(file.times[0] == 0 && file.times.is_sorted());
        assert_eq!(file.rows.iter().count(), file.times.len());
        assert!(file.rows.values().iter().all(|value| value.is_finite()));
    }
    drop(formats::motion_file::id_of(&String::from_utf8_lossy(bytes)));
}

pub fn link_file(bytes: &[u8]) {
    let (links, _) = formats::link_file::read(bytes).unwrap_or_default();
    assert!(links.iter().all(|link| link.gain.is_finite() && link.offset.is_finite()));
}

pub fn trace(bytes: &[u8]) {
    if let Ok(trace) = formats::trace::read(bytes) {
        let again = formats::trace::read(formats::trace::write(&trace).as_bytes()).unwrap();
        assert_eq!(again.len(), trace.len());
    }
}

pub fn trajectory(bytes: &[u8]) {
    if let Ok(file) = formats::trajectory::read(bytes, "arm", |_| false) {
        assert!(file.joint_names.len() == file.track.positions.width() && file.track.times.is_sorted());
    }
}

pub fn rhubarb(bytes: &[u8]) {
    let cues = formats::rhubarb::read(bytes).unwrap_or_default();
    assert!(cues.iter().all(|cue| cue.start.is_finite() && (0.0..=1.0).contains(&cue.opening)));
}

pub fn show_file(bytes: &[u8]) {
    /// What is taken is stored as JSON, and must be read again at the next start.
    fn store<D: Document>(json: &str) {
        if let Ok(document) = D::read(json.as_bytes()) {
            D::read(&serde_json::to_vec(&document).unwrap()).unwrap();
        }
    }
    for entry in formats::show_file::read(bytes, "").unwrap_or_default() {
        with_kind!(entry.kind, D => store::<D>(&entry.body()));
    }
}

pub fn urdf(bytes: &[u8]) {
    let robot =
        serde_json::json!({"name": "arm", "link": {"kind": "sim"}, "urdf": String::from_utf8_lossy(bytes)});
    if let Ok(mechanism) = Robot::parse(robot.to_string().as_bytes()).and_then(|robot| robot.mechanism()) {
        assert!(!mechanism.axes.is_empty() && mechanism.axes.iter().all(|axis| axis.min <= axis.max));
    }
}
