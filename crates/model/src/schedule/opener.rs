//! What opening starts.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{Action, Actions, Invalid, Kind, Reference, Rename, Universe, limits};

/// One of `playlist`, `sequence` and `do`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Opener {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub playlist: Option<String>,
    /// For the playlist.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub universe: Option<Universe>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sequence: Option<String>,
    #[serde(rename = "do", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<Action>>)]
    pub actions: Option<Actions>,
}

/// Whether an action works on arms and scenery, where it may depend on those around it.
fn is_stage_work(action: &Action) -> bool {
    use Action::{Attach, Detach, MoveC, MoveJ, MoveL, MoveP, MoveS, Mover, PathOffset};
    matches!(
        action,
        MoveJ(_)
            | MoveL(_)
            | MoveC(_)
            | MoveS(_)
            | MoveP(_)
            | PathOffset(_)
            | Attach(_)
            | Detach(_)
            | Mover(_)
    )
}

impl Opener {
    /// What it does, whichever way that is written.
    pub(super) fn to_actions(&self) -> Actions {
        let alone = || match &self.playlist {
            Some(playlist) => json!({"start_playlist": {"playlist": playlist, "universe": self.universe}}),
            None => json!({"start_sequence": self.sequence}),
        };
        self.actions.clone().unwrap_or_else(|| vec![alone()].into())
    }

    /// The lists that start, fail and end independently: each action alone, and then all work on arms and scenery.
    pub fn parts(&self) -> Vec<Actions> {
        let (actions, mut parts, mut stage_work) = (self.to_actions(), Vec::new(), Vec::new());
        for (action, written) in actions.iter().zip(Vec::<Value>::from(actions.clone())) {
            if is_stage_work(action) {
                stage_work.push(written);
            } else {
                parts.push(Actions::from(vec![written]));
            }
        }
        parts.extend((!stage_work.is_empty()).then(|| Actions::from(stage_work)));
        parts
    }

    pub(super) fn validate(&self) -> Result<(), Invalid> {
        match self {
            Self { playlist: Some(name), sequence: None, actions: None, .. }
            | Self { playlist: None, sequence: Some(name), universe: None, actions: None } => {
                Invalid::check_name("start", name)
            }
            Self { playlist: None, sequence: None, universe: None, actions: Some(actions) } => {
                let count = actions.checked().map_err(|cause| Invalid::new(format!("start.{cause}")))?.len();
                Invalid::check_range(
                    "the number of actions in start.do",
                    count,
                    1..=limits::OPENING_ACTIONS,
                )?;
                let mut signals = self.references().filter_map(Reference::signal);
                signals.try_for_each(|signal| Invalid::check_name("a signal's name", signal))
            }
            _ => Err(Invalid::field(
                "start",
                "name a playlist, with or without a universe, or a sequence, or list actions in `do`",
            )),
        }
    }

    pub(super) fn follow(&mut self, rename: &Rename) {
        self.playlist.iter_mut().for_each(|name| rename.apply(Kind::Playlist, name));
        self.sequence.iter_mut().for_each(|name| rename.apply(Kind::Sequence, name));
        self.actions.iter_mut().for_each(|actions| actions.follow(rename));
    }

    pub(super) fn references(&self) -> impl Iterator<Item = Reference<'_>> {
        let named = [(Kind::Playlist, &self.playlist), (Kind::Sequence, &self.sequence)];
        let named =
            named.into_iter().filter_map(|(kind, name)| Some(Reference::Document(kind, name.as_ref()?)));
        named.chain(self.actions.iter().flat_map(Actions::iter).flat_map(Action::references))
    }
}
