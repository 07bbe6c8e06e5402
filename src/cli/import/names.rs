//! A server refuses a name that is in use, but a folder may have twins, or documents that have swapped their names.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use menagerie_model::{Id, Invalid, Kind, json, limits, with_kind};
use serde_json::Value;

use super::Importer;
use super::parcels::Parcel;
use crate::cli::comparison::{fetch, file_of};
use crate::cli::findings::Findings;
use crate::cli::inventory::{Head, Inventory};

/// The names that the files have, as keys.
pub struct Names(BTreeSet<(Kind, String)>);

impl Names {
    pub fn of(parcels: &[Parcel]) -> Self {
        Self(parcels.iter().filter_map(|it| Some((it.kind()?, Id::key_of(&it.head.name)))).collect())
    }

    /// Takes a name like `night (2)` that no file has, and no other stored document.
    fn spare(&mut self, kind: Kind, Head { id, name }: &Head, stored: &Inventory) -> String {
        let (stem, key) = (&name[..name.floor_char_boundary(limits::NAME_BYTES - 10)], Id::key_of(id));
        let is_free = |name: &String| {
            stored.namesakes(kind, name).iter().all(|it| Id::has_key(&it.id, &key))
                && self.0.insert((kind, Id::key_of(name)))
        };
        (2_u32..).map(|number| format!("{stem} ({number})")).find(is_free).unwrap_or_default()
    }

    /// Of files with one name and ids of their own, those keep the name that are stored under it, or else the first.
    pub fn number_twins(&mut self, parcels: &mut [Parcel], stored: &Inventory, findings: &mut Findings) {
        let has_its_name = |kind, head: &Head| {
            stored.replaced_by(kind, head).is_some_and(|old| Id::has_key(&old.name, &Id::key_of(&head.name)))
        };
        // A creature that brings its id may be a twin.
        let with_ids = parcels.iter_mut().filter(|it| !it.head.id.is_empty() && !it.head.name.is_empty());
        let mut all = Vec::from_iter(
            with_ids.filter_map(|it| Some((it.kind().filter(|kind| *kind != Kind::Creature)?, it))),
        );
        all.sort_by_cached_key(|(kind, parcel)| !has_its_name(*kind, &parcel.head));
        let mut holders = BTreeMap::new();
        for (kind, parcel) in all {
            let (Head { id, name }, key) = (&parcel.head, Id::key_of(&parcel.head.id));
            let holder = holders.entry((kind, Id::key_of(name))).or_insert_with(|| key.clone());
            if *holder != key && !has_its_name(kind, &parcel.head) {
                let spare = self.spare(kind, &parcel.head, stored);
                findings.warnings.push(format!(
                    "{}: another file's {kind} is named {name:?} too, so this one, {id}, is named {spare:?} on the server",
                    parcel.place
                ));
                (parcel.head.name, parcel.is_renamed) = (spare, true);
            }
        }
    }
}

/// A document's JSON with another name.
pub fn renamed(kind: Kind, json: &[u8], name: &str) -> Result<Vec<u8>> {
    let mut document: Value = json::parse(json)?;
    let place = if kind == Kind::Animation { "/metadata/title" } else { "/name" };
    *document.pointer_mut(place).ok_or_else(|| Invalid::new(format!("this {kind} has no name")))? =
        name.into();
    Ok(serde_json::to_vec(&document)?)
}

impl Importer<'_> {
    /// If a parcel renames a stored document whose name another file wants, that document takes a spare name until its
    /// turn. Whatever refers to it follows now, and so before the files have their say.
    pub(super) fn step_aside(&mut self, parcel: &Parcel, names: &mut Names) -> Result<()> {
        let Some((kind, old)) =
            parcel.kind().and_then(|it| Some((it, self.stored.replaced_by(it, &parcel.head)?)))
        else {
            return Ok(());
        };
        let key = Id::key_of(&old.name);
        if Id::has_key(&parcel.head.name, &key) || !names.0.contains(&(kind, key)) {
            return Ok(());
        }
        let json = with_kind!(kind, D => file_of(&fetch::<D>(self.client, &old.id)?))?;
        let spare = names.spare(kind, old, self.stored);
        self.target.save(kind, &renamed(kind, &json, &spare)?, Some(old)).map(drop)
    }
}
