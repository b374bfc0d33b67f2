//! The writes that have passed and are yet to finish. What their check worked out is kept, so that
//! reporting one needs no plan.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use invaract_checks::CheckResult;
use invaract_model::report::{
    Author, CompletedWrite, Lineage, Metrics, PlannedWrite, Verification, WrittenColumn,
};
use serde_json::{Map, Value};

use crate::render;

/// Beyond this the oldest is forgotten. Only a write whose end the engine never tells of stays long.
const MAX_PENDING: usize = 1_000;

/// What will be published of a write, apart from its metrics.
#[derive(Debug)]
pub struct Expected {
    pub event: CompletedWrite,
    pub metadata: Map<String, Value>,
    pub author: Author,
    pub rendered_plan: String,
    pub lineage: Vec<Lineage>,
    /// The name of the declared output that it writes.
    pub output: Option<String>,
}

impl Expected {
    /// What its events carry beside their own fields.
    pub(super) fn envelope(&self) -> (&Map<String, Value>, &Author) {
        (&self.metadata, &self.author)
    }
}

/// One for each write of `check`, in their order.
pub fn expected(
    check: &Verification,
    result: &CheckResult,
    metadata: &Map<String, Value>,
) -> Vec<Arc<Expected>> {
    let event = |planned: &PlannedWrite| CompletedWrite {
        contract: check.validation.contract.clone(),
        write_key: check.validation.write_key.clone(),
        location: planned.location.clone(),
        format: planned.format.clone(),
        save_mode: planned.save_mode.clone(),
        operation: planned.operation.clone(),
        schema: planned.schema.iter().flatten().map(without_properties).collect(),
        partition_columns: planned.partition_columns.clone(),
        metrics: Metrics::default(),
    };
    let writes = check.writes.iter().map(|planned| Expected {
        event: event(planned),
        metadata: metadata.clone(),
        author: check.author.clone(),
        rendered_plan: render::outline(&check.plan, planned.plan_node).join("\n"),
        lineage: planned.lineage.clone(),
        output: planned.output.clone().filter(|name| result.written.contains(name)),
    });
    writes.map(Arc::new).collect()
}

#[derive(Debug, Clone)]
pub struct Pending {
    /// What the shim knows the command by.
    pub command_id: String,
    pub write: Arc<Expected>,
    pub checked_ms: u64,
    /// The run of the stream in whose batch the job makes the write.
    pub stream: Option<String>,
    /// The ids of the commands that this one has raised to do its writing.
    pub inner: Vec<String>,
    /// What the last of those counted.
    pub counted: Option<Metrics>,
}

#[derive(Debug, Default)]
pub struct Awaited {
    pending: VecDeque<Pending>,
    /// For each contract and output, how many of its writes have passed and are not known to have failed. So a
    /// write whose end goes unheard counts as made.
    attempts: BTreeMap<(String, String), u64>,
}

impl Awaited {
    pub fn add(&mut self, pending: Pending) {
        if self.pending.len() == MAX_PENDING {
            self.pending.pop_front();
        }
        self.pending.push_back(pending);
    }

    pub fn get(&mut self, command_id: &str) -> Option<&mut Pending> {
        self.pending.iter_mut().find(|pending| pending.command_id == command_id)
    }

    /// The write that raised the command with this id.
    pub fn owner_of(&mut self, command_id: &str) -> Option<&mut Pending> {
        self.pending
            .iter_mut()
            .find(|pending| pending.inner.iter().any(|inner| inner == command_id))
    }

    pub fn take(&mut self, command_id: &str) -> Option<Pending> {
        let position = self.pending.iter().position(|pending| pending.command_id == command_id)?;
        self.pending.remove(position)
    }

    pub fn attempt(&mut self, write: &Expected) {
        if let Some(output) = write.event.contract.clone().zip(write.output.clone()) {
            *self.attempts.entry(output).or_default() += 1;
        }
    }

    pub fn fail(&mut self, write: &Expected) {
        let output = write.event.contract.clone().zip(write.output.clone());
        if let Some(count) = output.and_then(|output| self.attempts.get_mut(&output)) {
            *count = count.saturating_sub(1);
        }
    }

    /// A contract's new version has written what its old one did.
    pub fn relabel(&mut self, old: &str, new: &str) {
        let rename = |((label, output), count): ((String, String), _)| {
            ((if label == old { new.to_owned() } else { label }, output), count)
        };
        self.attempts = std::mem::take(&mut self.attempts).into_iter().map(rename).collect();
    }

    pub fn is_written(&self, contract: &str, output: &str) -> bool {
        self.attempts.get(&(contract.to_owned(), output.to_owned())).is_some_and(|it| *it > 0)
    }

    pub fn is_attempted(&self, contract: &str) -> bool {
        self.attempts.keys().any(|(label, _)| label == contract)
    }
}

fn without_properties(
    WrittenColumn { name, data_type, nullable, .. }: &WrittenColumn,
) -> WrittenColumn {
    WrittenColumn {
        name: name.clone(),
        data_type: data_type.clone(),
        nullable: *nullable,
        properties: Vec::new(),
    }
}
