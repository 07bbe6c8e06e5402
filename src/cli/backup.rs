//! `menagerie backup` and `menagerie restore`.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::site::{Site, SiteArgs};
use super::{counted, say, say_json};
use crate::show::{Backup, BackupReport, back_up_folder, restore_folder};
use crate::store::{DataFolder, Draft};

/// A backup may be many gigabytes over Wi-Fi.
const PATIENCE: Duration = Duration::from_secs(6 * 3600);

#[derive(clap::Args)]
pub struct Args {
    /// The backup, a tar file
    file: PathBuf,
    #[command(flatten)]
    site: SiteArgs,
}

/// An earlier file of that name stays until the new one has been read back.
pub fn back_up(args: &Args) -> Result<()> {
    let (site, name) = (args.site.find()?, args.file.display());
    let progress = ProgressBar::no_length().with_style(ProgressStyle::with_template("{bytes} written")?);
    let fill = |file: &mut File| {
        let mut writer = progress.wrap_write(file);
        let written = match &site {
            Site::Server(remote) => remote.client_waiting(PATIENCE).download("/backup", &mut writer),
            Site::Folder(settings) => back_up_folder(&settings.show, &mut writer),
        };
        written.map_err(|cause| io::Error::other(format!("{cause:#}")))
    };
    let draft = Draft::write_visibly(&args.file, fill).with_context(|| format!("cannot make {name}"))?;
    progress.finish_and_clear();
    let report = Backup::open(draft.open()?)?.report();
    draft.keep().with_context(|| format!("cannot write {name}"))?;
    print(args, &report, &format!("Backed up {} to {name}", describe(&site)))
}

pub fn restore(args: &Args) -> Result<()> {
    let name = args.file.display();
    let unreadable = || format!("cannot read {name}");
    ensure!(args.file.metadata().with_context(unreadable)?.is_file(), "{name} is not a plain file");
    let (file, site) = (File::open(&args.file).with_context(unreadable)?, args.site.find()?);
    let report = match &site {
        Site::Server(remote) => remote.client_waiting(PATIENCE).post_file("/restore", &file)?,
        Site::Folder(settings) => {
            let folder = &settings.show.data_dir;
            ensure!(
                !DataFolder::is_in_use(folder),
                "a server is using {}; stop it, or restore through it with only --server URL",
                folder.display()
            );
            restore_folder(&settings.show, &Backup::open(file)?)?
        }
    };
    print(args, &report, &format!("Restored the backup of {} to {}", report.created, describe(&site)))
}

fn describe(site: &Site) -> String {
    match site {
        Site::Server(remote) => format!("the server at {}", remote.server),
        Site::Folder(settings) => settings.show.location().to_string(),
    }
}

fn print(args: &Args, report: &BackupReport, outcome: &str) -> Result<()> {
    if args.site.json {
        return say_json(report);
    }
    let documents = report.documents.iter().map(|(kind, count)| (*count, kind.as_str()));
    let others = [
        (report.earlier_versions, "earlier version"),
        (report.sound_files, "sound file"),
        (report.motion_files, "motion file"),
        (report.link_file.into(), "link file"),
    ];
    let held =
        documents.chain(others).filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun));
    say(format!(
        "{outcome}: {}",
        held.reduce(|all, next| all + ", " + &next).as_deref().unwrap_or("it is empty")
    ))?;
    if let Some(undo) = &report.undo {
        say(format!("To undo it, restore {undo}"))?;
    }
    Ok(report.warnings.iter().try_for_each(|warning| writeln!(io::stderr(), "warning: {warning}"))?)
}
