//! `menagerie monitor`. Values come from the wire; only labels and robots come from the server.

mod labels;
mod screen;
mod wire;

use std::io::IsTerminal;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use menagerie_model::Universe;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyModifiers};

use super::client::{Client, Remote};
use super::{say, say_json};
use crate::show::{Status, UniverseSummary};
use labels::Labels;
use screen::Snapshot;
use wire::Wire;

const REDRAW: Duration = Duration::from_millis(40);
const RELABEL: Duration = Duration::from_millis(500);

/// How often robots are asked for.
const ROBOTS: Duration = Duration::from_millis(60);

#[derive(clap::Args)]
pub struct Args {
    /// The universe to watch [default: the server's first live one, or 1]
    #[arg(long, short, value_name = "N")]
    universe: Option<Universe>,
    /// The interface to listen on [default: the one that the server sends on]
    #[arg(long, value_name = "NAME", env = "MENAGERIE_SACN_INTERFACE")]
    sacn_interface: Option<String>,
    /// Listen for a second, print what was heard and exit, as when the output is not a terminal
    #[arg(long)]
    once: bool,
    #[command(flatten)]
    remote: Remote,
}

pub fn run(args: &Args) -> Result<()> {
    let client = args.remote.client_waiting(Duration::from_secs(5));
    let first_live = || Some(client.list::<UniverseSummary>("/universe").ok()?.first()?.universe);
    let universe = args.universe.or_else(first_live).unwrap_or(Universe::FIRST);
    let servers_own =
        || client.get::<Status>("/status").ok().map(|status| status.sacn).filter(|sacn| !sacn.loopback);
    let interface = args.sacn_interface.clone().or_else(|| Some(servers_own()?.interface));
    // The labels are fetched before listening, or packets would queue up meanwhile and spoil the rate.
    let labels = Labels::fetch(&client, universe);
    let mut wire = Wire::open(universe, interface.as_deref())
        .context("cannot listen; --sacn-interface names an interface")?;

    if args.once || args.remote.json || !std::io::stdout().is_terminal() {
        wire.listen(Duration::from_secs(1))?;
        let robots = client.list("/robot").unwrap_or_default();
        let snapshot = Snapshot::new(&wire, &labels, &robots);
        if args.remote.json {
            say_json(&snapshot)?;
        } else {
            snapshot.lines(80).iter().try_for_each(say)?;
        }
        ensure!(
            !snapshot.sources.is_empty() || !robots.is_empty(),
            "nothing is sending universe {universe} on {}",
            wire.interface
        );
        return Ok(());
    }
    let outcome = watch(&mut ratatui::try_init()?, &mut wire, client, labels);
    ratatui::restore();
    outcome
}

fn watch(terminal: &mut DefaultTerminal, wire: &mut Wire, client: Client, mut labels: Labels) -> Result<()> {
    let (sender, new_labels) = mpsc::channel();
    let (robot_sender, new_robots) = mpsc::channel();
    let (universe, robot_client) = (wire.universe, client.clone());
    std::thread::spawn(move || {
        while robot_sender.send(robot_client.list("/robot").unwrap_or_default()).is_ok() {
            std::thread::sleep(ROBOTS);
        }
    });
    std::thread::spawn(move || {
        while sender.send(Labels::fetch(&client, universe)).is_ok() {
            std::thread::sleep(RELABEL);
        }
    });
    let (mut scroll, mut robots) = (0_usize, Vec::new());
    loop {
        wire.listen(REDRAW)?;
        labels = new_labels.try_iter().last().unwrap_or(labels);
        robots = new_robots.try_iter().last().unwrap_or(robots);
        terminal.draw(|frame| Snapshot::new(wire, &labels, &robots).draw(frame, &mut scroll))?;
        while event::poll(Duration::ZERO)? {
            let Event::Key(key) = event::read()? else { continue };
            match key.code {
                KeyCode::Char('q') | KeyCode::Esc => return Ok(()),
                KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => return Ok(()),
                KeyCode::Up => scroll = scroll.saturating_sub(1),
                KeyCode::Down => scroll += 1,
                KeyCode::PageUp => scroll = scroll.saturating_sub(20),
                KeyCode::PageDown => scroll += 20,
                _ => {}
            }
        }
    }
}
