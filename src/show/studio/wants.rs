//! What must be loaded before something can be compiled.

use std::collections::BTreeSet;

use menagerie_model::{Action, Kind, Orders, Reference};

use super::Subject;
use crate::show::library::Library;

/// Names as documents have them. What they name need not exist.
#[derive(Default)]
pub struct Wants {
    pub animations: BTreeSet<String>,
    pub sounds: BTreeSet<String>,
}

impl Wants {
    /// With the clips that creatures idle with meanwhile.
    pub fn of_bake(subject: &Subject, library: &Library) -> Self {
        let mut wants = Self::default();
        match subject {
            Subject::Animation(reference) => wants.animations.extend([reference.clone()]),
            Subject::Playlist(reference) => wants.add_playlist(reference, library),
            Subject::Sequences(references) => wants.add_sequences(references, library),
        }
        let idlers = library.creatures.iter().filter(|creature| creature.idles());
        wants
            .animations
            .extend(idlers.flat_map(|creature| creature.idle_animation_ids.iter().flatten().cloned()));
        wants
    }

    pub fn of_actions<'a>(actions: impl Iterator<Item = &'a Action>) -> Self {
        let mut wants = Self::default();
        wants.add_actions(actions);
        wants
    }

    /// Its own actions, and the sequences that it starts.
    pub fn add_orders(&mut self, orders: &Orders, library: &Library) {
        self.add_actions(orders.actions.iter());
        self.add_sequences(&orders.start_sequences, library);
    }

    pub fn add_sequences(&mut self, references: &[String], library: &Library) {
        let sequences = references.iter().flat_map(|reference| library.sequences.find(reference));
        self.add_actions(sequences.flat_map(|sequence| sequence.actions()));
    }

    pub fn add_playlist(&mut self, reference: &str, library: &Library) {
        let items = library.playlists.find(reference).into_iter().flat_map(|playlist| &playlist.items);
        self.animations.extend(items.map(|item| item.animation_id.clone()));
    }

    fn add_actions<'a>(&mut self, actions: impl Iterator<Item = &'a Action>) {
        for started in actions.flat_map(Action::starts) {
            if let Reference::Document(Kind::Animation, name) = started {
                self.animations.insert(name.into());
            } else if let Reference::Sound(name) = started {
                self.sounds.insert(name.into());
            }
        }
    }
}
