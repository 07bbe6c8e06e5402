//! `import --prune`: deletes what the server has and the folder lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use menagerie_model::{Id, Kind};

use super::Importer;
use super::parcels::{Parcel, Sort};
use crate::cli::delete::{SOUND, in_use};
use crate::cli::files;
use crate::cli::inventory::{Head, Inventory};

const SOUNDS: &str = "sounds";

/// Refuses what looks like a part of a show, or like no show at all, before anything is changed.
pub fn check_is_a_show(paths: &[PathBuf], parcels: &[Parcel], stored: &Inventory) -> Result<()> {
    let refusal = "--prune needs the folder of a whole show";
    ensure!(paths.iter().any(|path| path.is_dir()), "{refusal}, and {} is no folder", paths[0].display());
    let is_part = |path: &PathBuf| {
        let name = path.canonicalize().map(|path| files::name_of(&path).into_owned()).unwrap_or_default();
        !path.is_dir() || name == SOUNDS || Kind::ALL.iter().any(|kind| kind.plural() == name)
    };
    ensure!(!paths.iter().all(is_part), "{refusal}, and this is only a part of one; name the folder above");
    let has = |is_wanted: &dyn Fn(Kind) -> bool| parcels.iter().filter_map(Parcel::kind).any(is_wanted);
    ensure!(has(&|_| true), "{refusal}, and there is no document in {}", paths[0].display());
    let is_figure = |kind| matches!(kind, Kind::Creature | Kind::Fixture | Kind::Robot);
    ensure!(
        has(&is_figure) || !stored.documents.keys().any(|(kind, _)| is_figure(*kind)),
        "{refusal}, and there is no creature, fixture or robot in {}",
        paths[0].display()
    );
    // An export without --prune leaves a renamed document's old file, which could undo the edits since.
    let mut places = BTreeMap::new();
    for Parcel { place, sort, head, .. } in parcels.iter().filter(|it| !it.head.id.is_empty()) {
        if let Some(other) = places.insert((*sort, Id::key_of(&head.id)), place) {
            bail!(
                "{other} and {place} have the same id, so the server cannot match both; remove the older one"
            );
        }
    }
    Ok(())
}

/// A repository often leaves its sounds out, and they must not be deleted for that.
pub fn has_sounds(paths: &[PathBuf], parcels: &[Parcel]) -> bool {
    parcels.iter().any(|parcel| parcel.sort == Sort::Sound)
        || paths.iter().any(|path| path.join(SOUNDS).is_dir())
}

impl Importer<'_> {
    /// Deletes the document that has a parcel's name under another id and no file, since it would have it refused.
    pub(super) fn make_way(&mut self, kind: Kind, parcel: &Parcel) -> Result<()> {
        for old in
            self.stored.namesakes(kind, &parcel.head.name).iter().filter(|_| !parcel.head.id.is_empty())
        {
            if self.kept.insert((kind, Id::key_of(&old.id))) {
                self.target.delete(kind.noun(), &old.id, true)?;
                self.findings.add_removed(kind.noun(), &old.id, &old.name, None);
            }
        }
        Ok(())
    }

    /// A kind comes after those that it refers to, so in reverse users go before what they use.
    pub(super) fn prune(&mut self, parcels: &[Parcel], with_sounds: bool) -> Result<()> {
        let converted = self.findings.conversions.iter().map(|it| (Kind::Animation, it.id.key().to_owned()));
        self.kept.extend(converted);
        let documents = self.stored.documents.iter().rev().filter(|(key, _)| !self.kept.contains(*key));
        let mut doomed: Vec<_> = documents.map(|((kind, _), head)| (kind.noun(), head.clone())).collect();
        let sounds = parcels.iter().filter(|it| it.sort == Sort::Sound).map(|it| Id::key_of(&it.head.name));
        let sounds: BTreeSet<_> = sounds.collect();
        if with_sounds {
            let others = self.stored.sounds.iter().filter(|(key, _)| !sounds.contains(*key));
            doomed.extend(others.map(|(_, name)| (SOUND, Head { id: name.clone(), name: name.clone() })));
        } else if !self.stored.sounds.is_empty() {
            self.findings
                .warnings
                .push("the server's sounds are kept, since there is no `sounds` folder".into());
        }
        let mut going: BTreeSet<_> =
            doomed.iter().map(|(noun, head)| (*noun, Id::key_of(&head.id))).collect();
        for (noun, Head { id, name }) in &doomed {
            let mut outcome = self.target.delete(noun, id, false);
            // A creature and its idle use each other, so one of them must go first.
            if let Some(refusal) = outcome.as_ref().err().and_then(in_use)
                && refusal
                    .users
                    .iter()
                    .all(|user| going.iter().any(|(noun, key)| *noun == user.kind && key == user.id.key()))
            {
                outcome = self.target.delete(noun, id, true);
            }
            match outcome {
                Ok(()) => self.findings.add_removed(noun, id, name, None),
                Err(cause) => {
                    going.remove(&(*noun, Id::key_of(id)));
                    self.fail(format_args!("cannot prune {noun} {name}"), cause)?;
                }
            }
        }
        Ok(())
    }
}
