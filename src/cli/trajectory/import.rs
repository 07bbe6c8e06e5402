//! A trajectory file, stored as an animation.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use menagerie_formats::trajectory;
use menagerie_model::{Animation, Id, JointTrack, Kind, Rows, Synopsis, Track};
use serde_json::{Value, json};

use super::{Robot, Units};
use crate::cli::client::{Client, Refused, Remote, segment};
use crate::cli::counted;
use crate::cli::files::{self, Findings, Found};
use crate::cli::import::Common;
use crate::show::dropped_tracks;

pub const FLAGS: &str = "--robot NAME --units rad|deg";

#[derive(clap::Args)]
pub struct Options {
    /// Read the files as CSV or JSON trajectories for this robot
    #[arg(long, value_name = "NAME", requires = "units")]
    robot: Option<String>,
    /// The trajectories' units, which the files do not say
    #[arg(long, requires = "robot")]
    units: Option<Units>,
}

/// `None` unless the options name a robot.
pub fn run(paths: &[PathBuf], options: &Options, common: &Common, remote: &Remote) -> Option<Result<()>> {
    let (robot, units) = options.robot.as_deref().zip(options.units)?;
    Some(store_all(paths, robot, units, common, remote))
}

fn store_all(paths: &[PathBuf], robot: &str, units: Units, common: &Common, remote: &Remote) -> Result<()> {
    let client = remote.client();
    let robot = Robot::fetch(&client, robot)?;
    let mut importer =
        Importer { client, robot, units, dry_run: common.dry_run, findings: Findings::default() };
    for path in paths {
        if let Err(cause) = importer.store(path, common.title.as_deref().unwrap_or(&stem(path))) {
            importer.findings.fail(path, (0, 1), &cause);
        }
    }
    importer.findings.report(common.verb(), remote.json)
}

pub fn check(path: &Path, findings: &mut Findings) -> Result<()> {
    trajectory::read(&files::bytes_of(path)?, "any")?;
    let (name, file) = (stem(path), path.display().to_string());
    findings.warnings.push(format!("{file} is a trajectory, which `import` reads only with {FLAGS}"));
    findings.documents.push(Found { kind: "trajectory", id: name.clone(), name, file });
    Ok(())
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

struct Importer {
    client: Client,
    robot: Robot,
    units: Units,
    dry_run: bool,
    findings: Findings,
}

impl Importer {
    fn store(&mut self, path: &Path, title: &str) -> Result<()> {
        let (names, track) = trajectory::read(&files::bytes_of(path)?, &self.robot.id)?;
        let (name, file) = (title.to_owned(), path.display().to_string());
        let columns = self.columns(&names, &file)?;
        let positions = self.convert(&track.positions, &columns);
        let velocities = track.velocities.as_ref().map(|rows| self.convert(rows, &columns));
        let animation = json!({
            "metadata": {"title": title, "milliseconds_per_frame": 20},
            "tracks": [],
            "joint_tracks": [JointTrack { positions, velocities, ..track }],
        });
        let stored = self.namesake(title)?;
        let dropped = stored.as_ref().map(|stored| self.other_figures(stored)).unwrap_or_default();
        if !dropped.is_empty() {
            self.findings.warnings.push(format!("{title}: {}", dropped_tracks(dropped)));
        }
        let id = if self.dry_run {
            stored.map_or_else(|| Id::derived_from(title), |stored| stored.id)
        } else {
            self.client.post::<Synopsis>("/animation", &serde_json::to_vec(&animation)?)?.id
        };
        self.findings.documents.push(Found { kind: Kind::Animation.noun(), id: id.to_string(), name, file });
        Ok(())
    }

    /// The animation that is about to be replaced.
    fn namesake(&self, title: &str) -> Result<Option<Animation>> {
        match self.client.get::<Animation>(&format!("/animation/{}", segment(title))) {
            Ok(found) => Ok(Some(found).filter(|it| Id::key_of(&it.metadata.title) == Id::key_of(title))),
            Err(cause) if cause.downcast_ref().is_some_and(|Refused(status)| status.code != 409) => Ok(None),
            Err(cause) => Err(cause),
        }
    }

    /// The names of those that have a track in it, besides our robot.
    fn other_figures(&self, stored: &Animation) -> BTreeSet<String> {
        let kind_of =
            |track: &Track| if track.fixture_id.is_empty() { Kind::Creature } else { Kind::Fixture };
        let on_dmx = stored.tracks.iter().map(|track| (kind_of(track), track.target()));
        let robots = stored.joint_tracks().iter().map(|track| (Kind::Robot, track.robot_id.as_str()));
        let names = on_dmx.chain(robots).filter_map(|(kind, reference)| {
            let figure: Value =
                self.client.get(&format!("/{kind}/{}", segment(reference))).unwrap_or_default();
            let is_ours = kind == Kind::Robot && figure["id"] == self.robot.id.as_str();
            (!is_ours).then(|| figure["name"].as_str().unwrap_or(reference).to_owned())
        });
        names.collect()
    }

    /// The column for each of the robot's joints.
    fn columns(&mut self, names: &[String], file: &str) -> Result<Vec<usize>> {
        let (robot, joints) = (&self.robot.name, self.robot.joint_names());
        let (given, wanted) = (names.join(", "), joints.join(", "));
        let (count, needed) = (counted(names.len(), "joint"), joints.len());
        ensure!(names.len() == needed, "it has {count} ({given}), but {robot} has {needed} ({wanted})");
        let column_of = |joint: &String| names.iter().position(|name| Id::key_of(name) == Id::key_of(joint));
        let by_name: Vec<_> = joints.iter().filter_map(column_of).collect();
        if (0..needed).all(|column| by_name.contains(&column)) {
            return Ok(by_name);
        }
        if !by_name.is_empty() {
            let warning = format!("{file}: only some names are {robot}'s, so {given} are taken as {wanted}");
            self.findings.warnings.push(warning);
        }
        Ok((0..needed).collect())
    }

    fn convert(&self, rows: &Rows, columns: &[usize]) -> Rows {
        let values = rows.iter().flat_map(|row| {
            let joints = columns.iter().zip(&self.robot.runtime.axes);
            joints.map(|(column, axis)| row[*column] * self.units.size_on(axis))
        });
        Rows::new(columns.len(), values.collect())
    }
}
