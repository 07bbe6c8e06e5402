//! The machine under the show: its disk, clock, scheduler and sound device.

use std::path::Path;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use menagerie_model::limits::MIB;

use super::{Check, Finding};
use crate::os;
use crate::output::sound::{Device, Health};
use crate::show::{Config, Date};

/// The start of 2025. No true clock is earlier.
const EARLIEST: Duration = Duration::from_secs(1_735_689_600);

/// A clock may be set back by this much without being wrong.
const CORRECTION: Duration = Duration::from_secs(600);

pub fn examine(config: &Config, is_real_time: bool) -> Vec<Finding> {
    let saved = config.data_dir.metadata().and_then(|folder| folder.modified()).ok();
    let has_battery = Path::new("/sys/class/rtc/rtc0").exists();
    let mut findings = vec![
        clock(SystemTime::now(), saved, os::is_clock_synchronised(), has_battery),
        priority(is_real_time),
    ];
    let sounds = config.sound_dir.iter().filter(|folder| !folder.starts_with(&config.data_dir));
    for folder in [&config.data_dir].into_iter().chain(sounds) {
        findings.extend(os::free_bytes(nearest(folder)).map(|free| disk(folder, free)));
    }
    findings
}

/// The folder, or the one in which it would be made.
fn nearest(folder: &Path) -> &Path {
    folder.ancestors().find(|folder| folder.exists()).unwrap_or(".".as_ref())
}

pub fn data_folder(folder: &Path) -> Finding {
    match tempfile::tempfile_in(nearest(folder)) {
        Ok(_) => Check("data_folder").ok(folder.display()),
        Err(cause) => Check("data_folder").problem(
            format!("cannot write to {}: {}", folder.display(), cause.kind()),
            "run this as the server's user, give that user the folder, or name another in data_dir",
        ),
    }
}

fn clock(
    now: SystemTime,
    saved: Option<SystemTime>,
    is_synchronised: Option<bool>,
    has_battery: bool,
) -> Finding {
    let (check, time) = (Check("clock"), Date::from(Timestamp::try_from(now).unwrap_or_default()));
    let remedy =
        "give it a time server with `timedatectl set-ntp true`, or fit a clock with a battery and set it";
    let is_behind =
        now < SystemTime::UNIX_EPOCH + EARLIEST || saved.is_some_and(|saved| now + CORRECTION < saved);
    match is_synchronised {
        Some(true) => check.ok(format!("{time}, from a time server")),
        _ if is_behind => check.problem(format!("it says {time}, which is in the past"), remedy),
        Some(false) if !has_battery => check.warning(
            format!(
                "it says {time}, but with no time server and no hardware clock a power cut will set it back"
            ),
            remedy,
        ),
        _ => check.ok(time),
    }
}

fn priority(is_real_time: bool) -> Finding {
    if is_real_time {
        return Check("priority").ok("the frame thread gets real-time priority");
    }
    Check("priority").warning(
        "the frame thread is refused real-time priority, so a busy machine can make motion stutter",
        "run it from menagerie.service, or give its user an rtprio limit of 40 in /etc/security/limits.conf",
    )
}

fn disk(folder: &Path, free_bytes: u64) -> Finding {
    let (check, free) = (Check("disk"), free_bytes / MIB as u64);
    let message = format!("{free} MiB are free for {}", folder.display());
    let remedy = "delete old backups, logs and sounds, or move the folder to a larger disk";
    match free {
        ..50 => check.problem(message, remedy),
        50..500 => check.warning(message, remedy),
        _ => check.ok(message),
    }
}

pub fn ticks(ticks: u64, missed: u64) -> Finding {
    let message = format!("{missed} of {} ticks were missed", ticks + missed);
    if missed <= ticks / 1000 {
        return Check("ticks").ok(message);
    }
    Check("ticks")
        .warning(message, "allow real-time priority, end other heavy work, and check power and cooling")
}

pub fn audio(config: &Config, health: &Health, is_needed: bool) -> Finding {
    let check = Check("audio");
    let problem =
        format!("there is no sound: {}", health.problem.as_deref().unwrap_or("the device does not answer"));
    match &health.device {
        Some(device) => check.ok(format!("{device}, with {} channels", health.channels)),
        None if config.sound.device == Device::None => check.ok("sound is turned off"),
        None if !is_needed => check.ok(format!("{problem}; the show needs none")),
        None => check.problem(
            problem,
            "plug the device in, start PipeWire or PulseAudio as the server's user, or correct sound_device",
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::super::Severity::{Ok, Problem, Warning};
    use super::*;

    #[test]
    fn a_clock_is_judged_by_its_source_and_by_what_was_saved() {
        let (boot, day) = (SystemTime::UNIX_EPOCH, Duration::from_secs(86_400));
        let now = boot + EARLIEST + day;
        let findings = [
            clock(boot, None, Some(false), true),
            clock(now, Some(now + day), None, false),
            clock(now, Some(now), Some(false), false),
            clock(now, Some(now), Some(false), true),
            clock(now, Some(now + day), Some(true), false),
        ];
        assert_eq!(findings.map(|finding| finding.severity), [Problem, Problem, Warning, Ok, Ok]);
    }

    #[test]
    fn a_filling_disk_warns_before_it_is_a_problem() {
        let severities = [49, 499, 500].map(|free| disk("show".as_ref(), free * MIB as u64).severity);
        assert_eq!(severities, [Problem, Warning, Ok]);
    }
}
