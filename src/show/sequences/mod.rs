//! Sequences in the live show.

pub mod run_log;
pub mod timelines;

use std::collections::BTreeSet;
use std::sync::Arc;

use derive_new::new;
use menagerie_engine::{Engine, Op, Script};
use menagerie_model::{Action, Document, Joints, Sequence};
use menagerie_motion::RejectionKind;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Fault, Loader, Notifier, Result, SharedLibrary, off_thread};
use crate::runtime::Runtime;
use run_log::SequenceStatus;

#[derive(Serialize, ToSchema)]
pub struct SequenceVerdict {
    valid: bool,
    /// The first mistake, with its step.
    error_messages: Vec<String>,
}

/// Checks sequences, and follows those that run.
#[derive(new)]
pub struct Sequences {
    library: Arc<SharedLibrary>,
    runtime: Arc<Runtime>,
    notifier: Arc<Notifier>,
    loader: Arc<Loader>,
    #[new(default)]
    runs: run_log::RunLog,
}

impl Sequences {
    /// Finds what a bake from home would refuse before its first tick, and stores nothing.
    pub async fn validate(&self, json: Vec<u8>) -> Result<SequenceVerdict> {
        let check = async || {
            let sequence: Sequence = self.library.parse_upsert(json).await?;
            sequence.validate()?;
            let started: Vec<_> = sequence.actions().flat_map(Action::starts).collect();
            let mut compiler = self.loader.compiler(&started).await?.for_whole_show();
            off_thread(move || {
                compiler.library.add(sequence.clone())?;
                compiler.plan_from_home(compiler.sequence(
                    &sequence,
                    &compiler.script_context(),
                    &mut BTreeSet::new(),
                )?)
            })
            .await?
        };
        match check().await {
            Err(error) if matches!(error.fault, Fault::DatabaseUnavailable | Fault::Internal) => Err(error),
            outcome => Ok(SequenceVerdict {
                valid: outcome.is_ok(),
                error_messages: outcome.err().into_iter().map(|error| error.message).collect(),
            }),
        }
    }

    pub async fn status(&self, reference: &str) -> Result<SequenceStatus> {
        let entry = self.library.find::<Sequence>(reference)?;
        let views = self.runtime.permit()?.inspect(Engine::sequences).await?;
        Ok(match views.iter().find(|view| view.script.id == entry.id) {
            Some(view) => SequenceStatus::running(&view.script, view.step),
            None => self.runs.status(&entry.document),
        })
    }

    /// Plans a move whose start was not known in advance.
    pub(super) async fn plan_late(
        self: Arc<Self>,
        script: Arc<Script>,
        task: u64,
        [step, op]: [usize; 2],
        start: Box<Joints>,
    ) -> Result<()> {
        let plan = move || {
            crate::fail_point::pass("planner");
            let Op::Moves(list) = &script.steps[step].body.ops()[op] else { return None };
            Some(list.plan(&start))
        };
        // Without an answer the step would wait for ever.
        let failed = |error| Some(Err(RejectionKind::Internal.because(error)));
        if let Some(plan) = off_thread(plan).await.unwrap_or_else(failed) {
            self.runtime.urgent_permit().await?.tell(move |engine| engine.deliver_plan(task, &plan));
        }
        Ok(())
    }
}
