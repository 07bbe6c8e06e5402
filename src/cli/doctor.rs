//! `menagerie doctor`.

use std::net::TcpListener;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;

use super::client::Refused;
use super::settings::Settings;
use super::site::{Site, SiteArgs};
use super::{counted, say, say_json};
use crate::api::List;
use crate::show::{Check, Finding, Severity, examine_folder};
use crate::store::DataFolder;

const SERVER: Check = Check("server");
const SETTINGS: Check = Check("settings");

/// 1 is a problem, and 2 is bad arguments.
const ONLY_WARNINGS: u8 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Exit with 3, and not 0, if there are only warnings
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    site: SiteArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let findings = examine(&args.site)?;
    let worst = findings.iter().map(|finding| finding.severity).max();
    if args.site.json {
        say_json(&List::from_iter(findings))?;
    } else {
        print(&findings)?;
    }
    Ok(match worst {
        Some(Severity::Problem) => ExitCode::FAILURE,
        Some(Severity::Warning) if args.strict => ONLY_WARNINGS.into(),
        _ => ExitCode::SUCCESS,
    })
}

fn examine(site: &SiteArgs) -> Result<Vec<Finding>> {
    let remote = match site.find() {
        Ok(Site::Server(remote)) => remote,
        Ok(Site::Folder(settings)) => return examine_here(&settings),
        Err(cause) => {
            return Ok(vec![SETTINGS.problem(format!("{cause:#}"), "correct that setting, and look again")]);
        }
    };
    Ok(match remote.client_waiting(Duration::from_secs(60)).list("/doctor") {
        Ok(findings) => {
            [SERVER.ok(format!("it answers at {}", remote.server))].into_iter().chain(findings).collect()
        }
        Err(cause) => {
            let remedy = match cause.downcast_ref().map(|Refused(status)| status.code) {
                Some(401 | 403) => "give its token with --token, or its settings with --config",
                Some(_) => "look again in a moment; if it still refuses, its log says why",
                None => "on its own machine, run `menagerie doctor --config FILE` without --server",
            };
            vec![SERVER.problem(cause, remedy)]
        }
    })
}

fn examine_here(settings: &Settings) -> Result<Vec<Finding>> {
    let listen = settings.listen;
    let server = if DataFolder::is_in_use(&settings.show.data_dir) {
        let message = format!("one is using the data folder, but does not answer at {listen}");
        SERVER.warning(message, "name it with --server and --token, to have it checked too")
    } else if let Err(cause) = TcpListener::bind(listen) {
        let message = format!("it is not running, and could not listen on {listen}: {cause}");
        SERVER.problem(message, "end the program that has the port, or choose another address in listen")
    } else {
        SERVER.warning("it is not running", "start it with `menagerie serve` or `systemctl start menagerie`")
    };
    let misspelt = settings.warnings.iter().map(|warning| SETTINGS.warning(warning, "correct or remove it"));
    Ok([server].into_iter().chain(misspelt).chain(examine_folder(&settings.show)?).collect())
}

fn print(findings: &[Finding]) -> Result<()> {
    for Finding { check, severity, message, remedy } in findings {
        let label = match severity {
            Severity::Ok => "ok",
            Severity::Warning => "WARNING",
            Severity::Problem => "PROBLEM",
        };
        say(format!("{label:8} {check:12} {message}"))?;
        if let Some(remedy) = remedy {
            say(format!("{:21} Remedy: {remedy}", ""))?;
        }
    }
    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    let (problems, warnings) = (count(Severity::Problem), count(Severity::Warning));
    Ok(say(format!("\n{}, {}", counted(problems, "problem"), counted(warnings, "warning")))?)
}
