//! Ties the holds of a gate to the statements that Spark runs.

use invaract_gate::holds::{
    Event, Exchange, Intent, Leftover, Obstacle, Reply, Share, Step, Ticket,
};
use invaract_gate::run_log::random_id;
use invaract_gate::{Decision, Gate, LogsAndEvents, Statement};
use invaract_model::catalogs::CatalogAnswers;
use invaract_model::hold::Method;
use invaract_model::ir::{
    Action, Dataset, Operation, OverwriteScope, Plan, Removal, RemovalKind, Unverifiable,
};
use invaract_model::location::{PathName, TableName};
use invaract_model::report::Author;
use invaract_model::types::NameCase;
use invaract_model::violation::Refusal;
use invaract_spark::{CommandIds, Holding};
use serde::{Deserialize, Serialize};

/// The shim tells of what becomes of the statement, for one output at a time.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    key: String,
    /// The JSON text of a [`Stub`].
    ticket: String,
    /// A pass is told only when the command runs, and the core then says when to run it.
    surrounds: bool,
    /// The write whose end the core has to hear of.
    command_id: Option<String>,
}

/// Enough of a statement to check it once more, should something get in its way.
#[derive(Debug, Serialize, Deserialize)]
struct Stub {
    ticket: Ticket,
    target: Option<Removal>,
    catalogs: CatalogAnswers,
    author: Author,
}

/// For each action, the key of the holds that it bears on. It is taken before the verdict, which
/// may rest on a removal that another thread undoes in the meantime.
pub fn keys(gate: &Gate, actions: &[Action]) -> Vec<Option<String>> {
    let holds = gate.holds();
    actions.iter().map(|it| Some(holds.key_of(it.target()?)?.to_owned())).collect()
}

/// `may_break` is whether a row can yet stop the statement once it runs.
pub fn orders(
    gate: &Gate,
    decision: &Decision<'_>,
    (holding, keys, command_ids): (Holding, Vec<Option<String>>, &CommandIds),
    may_break: bool,
) -> Vec<Order> {
    if !gate.settings.enforces() {
        return Vec::new();
    }
    let Statement { actions, now_ms, .. } = decision.statement;
    let is_guarded = |target: &Dataset| {
        decision.parts.iter().flat_map(|it| &it.result.guarded).any(|it| it.is_same_as(target))
    };
    let mut tickets = moves_out(gate, &holding);
    let mut command_ids = command_ids.writes.iter();
    for ((position, action), held) in actions.iter().enumerate().zip(keys) {
        let command_id = action.as_write().and_then(|_| command_ids.next()?.clone());
        let Some(target) = action.target().filter(|it| held.is_some() || is_guarded(it)) else {
            continue;
        };
        let method = holding.methods.iter().find(|(own, _)| *own == position).map(|it| &it.1);
        let method = match method {
            Some(Method::Rename { to, .. }) if is_written_output(decision, to) => {
                // A table that this application built has just been published.
                let is_old = !gate.has_written(target);
                is_old.then(|| Method::Rename { to: to.clone(), to_output: true })
            }
            other => other.cloned(),
        };
        let remove = |removal: Removal, method: Method, share: Share| Intent::Remove {
            id: format!("{now_ms}-{}", random_id().get(..8).unwrap_or_default()),
            removal: removal.into(),
            method,
            share,
        };
        let intent = match (action, method) {
            (Action::Remove(removal), Some(method)) => {
                let is_whole = removal.kind != RemovalKind::Partitions;
                remove(
                    removal.clone(),
                    method,
                    if is_whole { Share::All } else { Share::Partitions },
                )
            }
            // A DELETE of some rows is no removal to a contract.
            (Action::Write(_), Some(method)) => {
                let (target, kind) = (target.clone(), RemovalKind::Delete);
                let share =
                    if holding.deletes_partitions { Share::Partitions } else { Share::Rows };
                remove(Removal { target, kind, is_irreversible: false }, method, share)
            }
            (Action::Define(it), _) => Intent::Create { has_rows: it.has_rows },
            (Action::Create(_), _) => continue,
            (Action::Write(write), _) if !write.rows.is_empty() => Intent::Write {
                command_id: command_id.unwrap_or_default(),
                replaces: !may_break && replaces_table(&write.operation),
                refills: held.is_some() && matches!(write.operation, Operation::Append),
            },
            _ => Intent::Other,
        };
        let is_untidied =
            |table: &TableName| gate.holds().is_untidied(table, intent.replaces_table(), now_ms);
        let tidies = target.table.clone().filter(is_untidied);
        if held.is_some() || tidies.is_some() || matches!(intent, Intent::Remove { .. }) {
            let key = held.unwrap_or_else(|| target.to_string().to_lowercase());
            tickets.push(Ticket { key, intent, tidies });
        }
    }
    tickets.extend(holding.drops_first.map(|table| Ticket {
        key: table.to_string().to_lowercase(),
        intent: Intent::DropFirst(table),
        tidies: None,
    }));
    tickets.into_iter().map(|ticket| order(gate, ticket, decision)).collect()
}

fn replaces_table(operation: &Operation) -> bool {
    matches!(
        operation,
        Operation::Create
            | Operation::Rename { .. }
            | Operation::Overwrite(OverwriteScope::Everything)
    )
}

fn is_written_output(decision: &Decision<'_>, table: &TableName) -> bool {
    decision.parts.iter().any(|part| {
        let mut writes = part.actions.iter().filter_map(Action::as_write).zip(&part.result.writes);
        writes.any(|(write, checked)| {
            write.target.table.as_ref() == Some(table) && checked.output.is_some()
        })
    })
}

/// Held files lie beside their table's folder, and so inside that of its namespace.
fn moves_out(gate: &Gate, holding: &Holding) -> Vec<Ticket> {
    let Some((catalog, namespace, parent)) = &holding.namespace else { return Vec::new() };
    let is_inside = |table: &Dataset| match parent {
        Some(parent) => {
            table.locations.iter().any(|it| it.as_path().is_some_and(|it| parent.contains(it)))
        }
        None => table.table.as_ref().is_some_and(|it| {
            let name = it.name.clone();
            *it == TableName { catalog: catalog.clone(), namespace: namespace.clone(), name }
        }),
    };
    let holds = gate.holds();
    let tickets = |(key, folder): (&str, &PathName)| {
        let levels_up = parent
            .as_ref()
            .map_or(1, |it| folder.segments().len().saturating_sub(it.segments().len()));
        let dropped = (parent.is_some() && holds.has_left_files(key))
            .then_some(Intent::RemoveParentOfDropped { levels_up });
        let intents = [Intent::RemoveParent { levels_up }].into_iter().chain(dropped);
        Vec::from_iter(intents.map(|intent| Ticket { key: key.to_owned(), intent, tidies: None }))
    };
    holds.inside(is_inside).into_iter().flat_map(tickets).collect()
}

fn order(gate: &Gate, ticket: Ticket, decision: &Decision<'_>) -> Order {
    let (surrounds, command_id, target) = match &ticket.intent {
        Intent::Remove { method, removal, .. } => {
            (method.surrounds_statement(), None, Some(Removal::clone(removal)))
        }
        Intent::RemoveParent { .. } => (false, None, gate.holds().first_removal(&ticket.key)),
        Intent::RemoveParentOfDropped { .. } => {
            (true, None, gate.holds().first_removal(&ticket.key))
        }
        Intent::Write { command_id, .. } if gate.holds().first_removal(&ticket.key).is_some() => {
            (false, Some(command_id.clone()), None)
        }
        _ => (false, None, None),
    };
    let key = ticket.key.clone();
    let (catalogs, author) = (decision.catalogs.clone(), decision.author.clone());
    let stub = Stub { ticket, target, catalogs, author };
    Order { key, ticket: serde_json::to_string(&stub).unwrap_or_default(), surrounds, command_id }
}

/// What a shim tells.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum HoldEvent {
    Passed {
        ticket: String,
        user: Option<String>,
    },
    /// With no ticket, of a statement that bears on no hold.
    Refused {
        ticket: Option<String>,
        user: Option<String>,
    },
    WriteEnded {
        command_id: String,
        failed: bool,
    },
    /// Asks which of these copies of checked rows to delete. The answer has their ids as its keys.
    FoundRows {
        copies: Vec<Leftover>,
    },
    /// Asks for the keys of all holds.
    Keys {},
    Due {
        key: String,
    },
    Ended {
        key: String,
    },
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HoldAnswer {
    /// Take this, and tell of the event again with the reply.
    step: Option<Box<Step>>,
    /// For the refusal, or else for the log.
    notes: Vec<String>,
    /// The statement may not run after all.
    refusal: Option<Refusal>,
    /// What to log and publish of that.
    logs: LogsAndEvents,
    keys: Vec<String>,
    /// When to tell that time has gone by.
    due_in_ms: Option<u64>,
}

/// An error says that the event is malformed.
pub fn tell(
    gate: &Gate,
    event: &HoldEvent,
    replies: &[Reply],
    now_ms: u64,
) -> serde_json::Result<HoldAnswer> {
    let stub: Option<Stub> = match event {
        HoldEvent::Passed { ticket, .. } | HoldEvent::Refused { ticket: Some(ticket), .. } => {
            Some(serde_json::from_str(ticket)?)
        }
        _ => None,
    };
    let (mut holds, mut answer) = (gate.holds(), HoldAnswer::default());
    let mut io = Exchange::new(replies, now_ms);
    let is_refusal = matches!(event, HoldEvent::Refused { .. });
    let event = match event {
        HoldEvent::Passed { user, .. } => {
            io.user.clone_from(user);
            stub.as_ref().map(|it| Event::Passed(&it.ticket))
        }
        HoldEvent::Refused { user, .. } => {
            holds.note_refusal(user.clone(), now_ms);
            stub.as_ref().map(|it| Event::Refused(&it.ticket))
        }
        HoldEvent::WriteEnded { command_id, failed } => {
            holds.write_ended(command_id, *failed);
            None
        }
        HoldEvent::FoundRows { copies } => {
            let abandoned = copies.iter().filter(|it| it.is_abandoned(now_ms));
            answer.keys = abandoned.map(|it| it.id.clone()).collect();
            None
        }
        HoldEvent::Keys {} => {
            answer.keys = holds.keys();
            None
        }
        HoldEvent::Due { key } => Some(Event::Due(key)),
        HoldEvent::Ended { key } => Some(Event::Ended(key)),
    };
    let round = event.map_or(Ok(None), |event| holds.handle(&event, &mut io));
    let catalogs = stub.as_ref().map(|it| it.catalogs.clone()).unwrap_or_default();
    let author = stub.as_ref().map(|it| it.author.clone()).unwrap_or_default();
    let decide = |action: Action| {
        let (plan, case) = (&Plan::default(), NameCase::default());
        let actions = &[action];
        let mut decision =
            gate.decide_offline(Statement { plan, actions, case, now_ms }, &catalogs);
        decision.author = author.clone();
        gate.conclude(decision)
    };
    let has_put_back = is_refusal || !io.restored.is_empty();
    // The holds stay locked, so that no verdict meets an empty table that has no hold.
    for output in io.restored {
        decide(Action::Restore(output));
    }
    match round {
        Err(step) => answer.step = Some(step),
        Ok(None) => {}
        Ok(Some(obstacle)) => {
            let outcome =
                decide(obstructed(obstacle, stub.and_then(|it| it.target), &mut io.notes));
            (answer.refusal, answer.logs) = (outcome.refusal, outcome.logs);
        }
    }
    answer.notes = io.notes.iter().map(|note| invaract_model::text::one_line(note)).collect();
    if has_put_back {
        gate.run_log().add_put_back(&answer.notes);
    }
    answer.due_in_ms = holds.next_due_ms().map(|due| due.saturating_sub(now_ms));
    Ok(answer)
}

fn obstructed(obstacle: Obstacle, removal: Option<Removal>, notes: &mut Vec<String>) -> Action {
    let fix = match &obstacle {
        Obstacle::CannotHold(cause) => invaract_spark::outages::fix_for_outage(cause),
        Obstacle::Restored => None,
    };
    // An outage is no reason to advise that the output accept the risk.
    let reason = match (obstacle, removal.filter(|_| fix.is_none())) {
        (Obstacle::CannotHold(cause), Some(removal)) => {
            notes.push(format!("Keeping the old data of {} failed with {cause}.", removal.target));
            return Action::Remove(Removal { is_irreversible: true, ..removal });
        }
        (Obstacle::CannotHold(cause), None) => format!("keeping the old data failed with {cause}"),
        (Obstacle::Restored, _) => {
            "it refills a table whose old rows the refusal of another statement has just put back"
                .to_owned()
        }
    };
    let subject = "this statement".to_owned();
    Action::Unverifiable(Unverifiable {
        subject,
        reason,
        names: Vec::new(),
        is_too_large: false,
        fix,
    })
}
