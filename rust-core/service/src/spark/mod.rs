//! The flow of one Spark check: translate the plan, ask the shim, decide, and say what the shim does.

mod holds;
mod job;
mod observation;
mod row_checks;
mod stand_ins;

use invaract_gate::{Decision, Gate, LogsAndEvents, Response, Statement};
use invaract_model::ir::Action;
use invaract_model::violation::Refusal;
use invaract_spark::{
    Check, Job, JobSettings, Lookup, Lookups, ParentCommand, SerializationSpec, Translation, Undo,
    translate,
};
use serde::Serialize;

pub use self::holds::{HoldAnswer, HoldEvent, tell as tell_holds};
use self::job::GatedJob;
pub use self::observation::{Observation, Observed, observe};
use self::row_checks::RowCheckRequest;
pub use self::stand_ins::stand_in;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Answer {
    Ask(Vec<Lookup>),
    Pass(Pass),
    Refuse {
        #[serde(flatten)]
        refusal: Refusal,
        #[serde(flatten)]
        logs: LogsAndEvents,
        undo: Vec<Undo>,
        holds: Vec<holds::Order>,
    },
}

#[derive(Debug, Default, Serialize)]
pub struct Pass {
    #[serde(flatten)]
    logs: LogsAndEvents,
    #[serde(rename = "parentCommand")]
    parent_command: Option<ParentCommand>,
    #[serde(rename = "rowChecks", skip_serializing_if = "Vec::is_empty")]
    row_checks: Vec<RowCheckRequest>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    holds: Vec<holds::Order>,
    /// To be removed again if the write makes it and a row then stops the write.
    #[serde(rename = "newFolder", skip_serializing_if = "Option::is_none")]
    new_folder: Option<String>,
    /// The number by which the shim tells what became of the statement.
    #[serde(skip_serializing_if = "Option::is_none")]
    ticket: Option<u64>,
    /// Once it has grown, each running stream is to be shown again before its next batch.
    #[serde(rename = "sourceChanges", skip_serializing_if = "Option::is_none")]
    source_changes: Option<u64>,
    /// It has a violation, and goes ahead only because that is not enforced.
    #[serde(rename = "isViolated", skip_serializing_if = "std::ops::Not::not")]
    is_violated: bool,
}

pub fn serialization_spec(gate: &Gate) -> SerializationSpec {
    let settings = GatedJob(gate).settings();
    // With no contract the shim has nothing to add to a plan, and executors need none of its classes.
    let checks_rows = settings.checks_rows && gate.settings.contract.is_some();
    let mut spec = SerializationSpec::of(JobSettings { checks_rows, ..settings });
    (spec.working_directory, spec.declared_paths) =
        (gate.base().to_string(), gate.declared_paths());
    spec.has_tags = gate.has_tags();
    spec
}

pub fn check(gate: &Gate, request: &Check, packed: &[u8], now_ms: u64) -> Answer {
    let answer = translate(request, packed, &GatedJob(gate), |translation, lookups| {
        decide(gate, translation, lookups, request, now_ms)
    });
    answer.unwrap_or_else(|| Answer::Pass(Pass::default()))
}

fn decide(
    gate: &Gate,
    translation: Translation,
    lookups: &Lookups<'_>,
    request: &Check,
    now_ms: u64,
) -> Answer {
    if let Some(unanswered) = lookups.unanswered() {
        return Answer::Ask(unanswered);
    }
    let Translation {
        mut plan,
        mut actions,
        case,
        parent_command,
        undo,
        holding,
        command_ids,
        clauses,
        provisional,
        is_too_late,
        is_checkpoint,
        is_running,
    } = translation;
    gate.conceal_pivots((&mut plan, &mut actions), case, now_ms, lookups.catalogs());
    let decide =
        |actions| gate.decide(Statement { plan: &plan, actions, case, now_ms }, lookups.catalogs());
    let keys = holds::keys(gate, &actions);
    let mut decision = decide(&actions);
    if let Some(unanswered) = lookups.unanswered() {
        return Answer::Ask(unanswered);
    }
    if decision.is_premature {
        return Answer::Ask(Vec::new());
    }
    // The checks look up the folders of declared tables, which can fail too.
    let failed = lookups.failure();
    if let Some(actions) = &failed {
        decision = decide(actions);
    }
    decision.author = request.author.clone();
    if is_running {
        return running_stream(gate, decision, failed.is_some());
    }
    if provisional && !decision.refuses {
        return Answer::Pass(Pass::default());
    }
    // A checkpoint that cannot be read stays an RDD of unknown origin.
    if is_checkpoint && !decision.statement.actions.iter().all(Action::is_checkpoint) {
        return Answer::Pass(Pass::default());
    }
    if is_too_late {
        decision.refuses = false;
        decision.parts.iter_mut().for_each(|part| part.result.row_checks.clear());
    }
    let is_held = keys.iter().any(Option::is_some);
    let row_checks = row_checks::requests(gate, &decision, &command_ids.writes, &clauses, is_held);
    let may_break = row_checks.iter().any(RowCheckRequest::is_in_same_pass);
    let new_folder = holding.new_folder.clone().filter(|_| may_break);
    let holds = holds::orders(gate, &decision, (holding, keys, &command_ids), may_break);
    let ticket = gate.expect_end(&mut decision);
    let is_violated = decision.parts.iter().any(|it| !it.result.findings.violations.is_empty());
    let origin = (command_ids, request.stream.as_deref());
    let Response { refusal, logs, .. } = observation::conclude(gate, decision, origin);
    match refusal {
        Some(refusal) => Answer::Refuse { refusal, logs, undo, holds },
        None => {
            let source_changes = source_changes(gate);
            Answer::Pass(Pass {
                logs,
                parent_command,
                row_checks,
                holds,
                new_folder,
                ticket,
                source_changes,
                is_violated,
            })
        }
    }
}

/// What its start did is not undone, and the checks of its rows are in place already.
fn running_stream(gate: &Gate, mut decision: Decision<'_>, has_failed: bool) -> Answer {
    if !has_failed {
        decision.only_for_tags();
    }
    let ticket = gate.expect_end(&mut decision);
    match gate.conclude(decision) {
        Response { refusal: Some(refusal), logs, .. } => {
            Answer::Refuse { refusal, logs, undo: Vec::new(), holds: Vec::new() }
        }
        Response { logs, .. } => Answer::Pass(Pass {
            logs,
            ticket,
            source_changes: source_changes(gate),
            ..Pass::default()
        }),
    }
}

fn source_changes(gate: &Gate) -> Option<u64> {
    Some(gate.source_changes()).filter(|changes| *changes > 0)
}
