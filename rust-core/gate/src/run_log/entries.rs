//! Makes the report's entry for a check.

use std::borrow::Cow;
use std::collections::HashMap;

use invaract_checks::CheckedWrite;
use invaract_contract::{Contract, Field};
use invaract_model::ir::{Action, Write};
use invaract_model::report::{
    Author, CheckStatus, DeclaredColumn, PlannedWrite, RegexId, Validation, Verbatim, Verification,
    WrittenColumn,
};
use invaract_model::types::Column;

use super::Replay;
use super::endings::Earlier;
use crate::{ContractResult, Decision, Statement, render};

pub fn verification(
    decision: &Decision<'_>,
    part: &ContractResult<'_>,
    earlier: Earlier,
    author: Author,
    enforced: bool,
) -> Verification {
    let Statement { plan, case, now_ms, .. } = decision.statement;
    let ContractResult { governing, actions, result, waived, policy_notices, .. } = part;
    let named = governing.contract();
    let findings = &result.findings;
    let validation = Validation {
        contract: named.map(|it| it.label()),
        status: if findings.violations.is_empty() {
            CheckStatus::Passed
        } else {
            CheckStatus::Failed
        },
        enforced,
        violations: findings.violations.clone(),
        waived: waived.clone(),
        unchecked: findings.unchecked.clone(),
        notices: findings.notices.clone(),
        policy_notices: policy_notices.clone(),
        data_quality: result.data_quality.clone(),
        coverage: result.coverage.clone(),
        location: actions.iter().find_map(Action::target).map(ToString::to_string),
        write_key: super::random_id(),
    };
    let graph = render::Graph::of_actions(plan, actions);
    let writes = actions.iter().filter_map(Action::as_write).zip(&result.writes);
    let writes = writes.map(|(write, checked)| planned(named, write, checked, &graph)).collect();
    let (earlier_actions, mut earlier_redactions): (_, Vec<RegexId>) =
        earlier.actions.into_iter().unzip();
    if earlier_redactions.iter().all(|it| *it == author.redaction) {
        earlier_redactions.clear();
    }
    let replay = Replay {
        created: Vec::new(),
        ended: earlier.ended,
        earlier: earlier_actions,
        ticket: decision.ticket,
        plan: plan.without_secrets(),
        actions: Cow::Borrowed(actions),
        case,
        catalogs: decision.catalogs.clone(),
    };
    Verification {
        validation,
        author,
        earlier_redactions,
        timestamp: now_ms,
        contract_file: named.map(|it| it.file.clone()),
        contract_digest: None,
        writes,
        removals: actions.iter().filter_map(render::removal).collect(),
        put_back: Vec::new(),
        plan: graph.nodes,
        ir: Verbatim::of(&replay).ok(),
    }
}

fn planned(
    contract: Option<&Contract>,
    write: &Write,
    checked: &CheckedWrite,
    graph: &render::Graph,
) -> PlannedWrite {
    let output = contract
        .into_iter()
        .flat_map(|it| &it.outputs)
        .find(|it| Some(&it.name) == checked.output.as_ref());
    PlannedWrite {
        location: write.target.to_string(),
        output: checked.output.clone(),
        format: write.target.formats.first().cloned(),
        save_mode: write.operation.save_mode().map(|mode| mode.keyword().to_owned()),
        operation: write.operation.keyword(),
        schema: (!write.target.unknown.columns)
            .then(|| written(&write.columns, output.map_or(&[], |it| &it.fields))),
        partition_columns: write.partitioning.iter().map(|key| key.column.clone()).collect(),
        declared_schema: output.map(|output| declared(&output.fields)).unwrap_or_default(),
        plan_node: graph.position(write.query),
        lineage: checked.lineage.clone(),
    }
}

/// It goes only as deep as the contract does, since a type can nest deeper than a report may.
fn written(columns: &[Column], fields: &[Field]) -> Vec<WrittenColumn> {
    let structs = fields.iter().filter(|it| !it.properties.is_empty());
    let structs: HashMap<String, &Field> = structs.map(|it| (it.name.to_lowercase(), it)).collect();
    let column = |column: &Column| {
        let both = column
            .data_type
            .properties()
            .and_then(|own| Some((own, structs.get(&column.name.as_str().to_lowercase())?)));
        let properties =
            both.map(|(own, field)| written(own, &field.properties)).unwrap_or_default();
        WrittenColumn { properties, ..column.into() }
    };
    columns.iter().map(column).collect()
}

fn declared(fields: &[Field]) -> Vec<DeclaredColumn> {
    let column = |field: &Field| DeclaredColumn {
        name: field.name.clone(),
        data_type: field.type_spec.to_string(),
        required: field.required,
        nullable: field.nullable,
        properties: declared(&field.properties),
    };
    fields.iter().map(column).collect()
}
