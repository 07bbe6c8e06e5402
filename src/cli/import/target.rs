//! Where an import's changes go: to the server, or in a dry run to a copy of its library, which refuses the same.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use anyhow::Result;
use menagerie_model::{Id, Invalid, Kind, SoundName, with_kind};
use serde_json::Value;

use super::parcels::Parcel;
use crate::cli::client::{Client, Refused, segment};
use crate::cli::comparison::fetch;
use crate::cli::delete::{delete, reworded};
use crate::cli::inventory::{Head, HeadKeys, Inventory};
use crate::show::{self, Library, verify_sound};

pub enum Target<'a> {
    Server(&'a Client),
    Copy(&'a Client, Box<Library>),
}

fn refused(error: show::Error) -> anyhow::Error {
    Refused(error.into()).into()
}

impl<'a> Target<'a> {
    /// Animations are large, so without a prune only those are copied whose ids or names the files have.
    pub fn copy(client: &'a Client, stored: &Inventory, parcels: &[Parcel], prunes: bool) -> Result<Self> {
        let named = BTreeSet::from_iter(
            parcels.iter().flat_map(|it| [&it.head.id, &it.head.name]).map(|it| Id::key_of(it)),
        );
        let mut library = Box::<Library>::default();
        for ((kind, key), Head { id, name }) in &stored.documents {
            if prunes || *kind != Kind::Animation || named.contains(key) || named.contains(&Id::key_of(name))
            {
                // The server refuses to give a damaged document, and a file may mend that.
                match with_kind!(*kind, D => fetch::<D>(client, id).and_then(|it| Ok(library.add(it)?))) {
                    Err(cause) if !cause.is::<Refused>() => return Err(cause),
                    _ => {}
                }
            }
        }
        Ok(Self::Copy(client, library))
    }

    /// Gives the id that the document has got, and the server's warnings. `old` is what it replaces.
    pub fn save(&mut self, kind: Kind, json: &[u8], old: Option<&Head>) -> Result<(String, Vec<String>)> {
        match self {
            Self::Server(client) => {
                let answer: HeadKeys = client.post(&format!("/{kind}"), json)?;
                let warnings = answer.runtime["warnings"].as_array().into_iter().flatten();
                Ok((answer.head(kind).id, warnings.filter_map(Value::as_str).map(String::from).collect()))
            }
            Self::Copy(client, library) => with_kind!(kind, D => {
                let stored = old.and_then(|old| fetch::<D>(client, &old.id).ok());
                Ok((library.rehearse_save(json, stored.as_ref()).map_err(refused)?.to_string(), Vec::new()))
            }),
        }
    }

    pub fn save_sound(&self, name: &str, path: &Path) -> Result<()> {
        match self {
            Self::Server(client) => {
                client.upload::<Value>(&format!("/sound/{}", segment(name)), &File::open(path)?).map(drop)
            }
            Self::Copy(..) => {
                Ok(verify_sound(&SoundName::new(name)?, path).map_err(|cause| Invalid::field(name, cause))?)
            }
        }
    }

    pub fn delete(&mut self, noun: &str, id: &str, force: bool) -> Result<()> {
        let library = match self {
            Self::Server(client) => return delete(client, noun, id, force).map(drop),
            Self::Copy(_, library) => library,
        };
        let outcome = match Kind::from_noun(noun) {
            Some(kind) => with_kind!(kind, D => library.rehearse_delete::<D>(id, force)),
            None if force => Ok(()),
            None => library.check_sound_unused(id),
        };
        outcome.map_err(|error| reworded(refused(error)))
    }
}
