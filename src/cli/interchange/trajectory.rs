//! One joint track of an animation, written as a trajectory file.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::TypedValueParser;
use menagerie_formats::trajectory::{Units, Waypoints, write_csv};
use menagerie_model::{Animation, Id, Invalid, JointTrack, Rows, limits};
use menagerie_motion::Trajectory;

use crate::cli::client::{Client, Remote, segment};
use crate::cli::files::has_extension;
use crate::cli::findings::Findings;
use crate::show::RobotReport;

/// The finest time that the CSV form shows.
const MICROSECOND: f64 = 1e-6;

#[derive(clap::Args)]
pub struct Options {
    /// Whose track, if the animation has several
    #[arg(long, value_name = "NAME", requires = "units")]
    robot: Option<String>,
    /// Write a robot's joint track, in these units
    #[arg(long, requires = "animation", value_parser = super::units().try_map(|name| name.parse::<Units>()))]
    pub units: Option<Units>,
    /// Resample the track at this step [default: its own waypoints]
    #[arg(long, value_name = "SECONDS", requires = "units")]
    dt: Option<f64>,
}

pub fn run(path: &Path, animation: &str, units: Units, options: &Options, remote: &Remote) -> Result<()> {
    let (client, file) = (remote.client(), path.display().to_string());
    ensure!(has_extension(path, "csv") || has_extension(path, "json"), "{file} must end in .csv or .json");
    let animation: Animation = client.get(&format!("/animation/{}", segment(animation)))?;
    let (RobotReport { robot, runtime }, track) =
        choose_track(&client, &animation, options.robot.as_deref())?;
    let (width, axes) = (track.positions.width(), &runtime.axes);
    ensure!(width == axes.len(), "the track has {width} joints, but {} has {}", robot.name, axes.len());

    let curve = Trajectory::from(track);
    let (times, positions, velocities) = match options.dt {
        Some(step) => resample(&curve, width, step)?,
        None => (track.times.clone(), track.positions.clone(), curve.velocities().clone()),
    };
    let convert = |rows: Rows| {
        let values = rows.values().iter().zip(axes.iter().cycle());
        Rows::new(width, values.map(|(value, axis)| value / units.size_in(axis.unit)).collect())
    };
    let (positions, velocities) = (convert(positions), Some(convert(velocities)));
    let joint_names = axes.iter().map(|axis| axis.name.clone()).collect();
    let waypoints = Waypoints { joint_names, positions, times, velocities };
    crate::cli::export::write(path, |file| {
        if has_extension(path, "csv") {
            return Ok(write_csv(&waypoints, file)?);
        }
        serde_json::to_writer_pretty(&mut *file, &waypoints)?;
        Ok(writeln!(file)?)
    })
    .with_context(|| format!("cannot write {file}"))?;
    let mut findings = Findings::default();
    findings.add("trajectory", &animation.id, &animation.metadata.title, path);
    findings.report("exported", remote.json)
}

fn choose_track<'a>(
    client: &Client,
    animation: &'a Animation,
    wanted: Option<&str>,
) -> Result<(RobotReport, &'a JointTrack)> {
    let (title, tracks) = (&animation.metadata.title, animation.joint_tracks());
    let fetch = |robot: &str| client.get::<RobotReport>(&format!("/robot/{}", segment(robot)));
    match (wanted, tracks) {
        (_, []) => bail!("{title} has no joint tracks"),
        (None, [only]) => Ok((fetch(&only.robot_id)?, only)),
        (None, _) => bail!("{title} has {} joint tracks; choose one with --robot NAME", tracks.len()),
        (Some(wanted), _) => {
            let report = fetch(wanted)?;
            let keys = [report.robot.id.key().into(), Id::key_of(&report.robot.name)];
            let track = tracks.iter().find(|track| keys.contains(&Id::key_of(&track.robot_id)));
            let track = track.with_context(|| format!("{title} has no track for {}", report.robot.name))?;
            Ok((report, track))
        }
    }
}

/// Times, positions and velocities at every step, and at the very end.
fn resample(curve: &Trajectory, width: usize, step: f64) -> Result<(Vec<f64>, Rows, Rows)> {
    Invalid::check_range("--dt", step, MICROSECOND..=limits::TRACK_SECONDS)?;
    let end = curve.seconds();
    let steps = ((end - MICROSECOND) / step).ceil() as usize;
    Invalid::check_count("--dt: numbers to write", steps * (width + 1), limits::TRACK_NUMBERS)?;
    let times: Vec<_> = (0..steps).map(|index| index as f64 * step).chain([end]).collect();
    let (mut positions, mut velocities) = (Vec::new(), Vec::new());
    for time in &times {
        positions.extend_from_slice(&curve.at(*time));
        velocities.extend_from_slice(&curve.velocity_at(*time));
    }
    Ok((times, Rows::new(width, positions), Rows::new(width, velocities)))
}
