//! The core as a shim sees it. No input crashes it, hangs it, or makes it grow.
#![cfg(test)]

mod beam_fields;
mod beam_steps;
mod connector_support;
mod custom_rules_page;
mod damage;
mod depth;
mod engines_page;
mod fields;
mod generated;
mod limits;
mod memory;
mod options_page;
mod publishing;
mod recorded_plans;
mod rules_page;
mod settings_table;
mod start_up;
mod targets;
mod verdicts;
mod violations_page;

use serde_json::Value;

/// Names no place that a recording touches.
const ELSEWHERE: &[u8] = b"{id: c, version: 1.0, outputs: [{name: out, location: /elsewhere}]}";

/// The first recorded statement: an insert of a projection of a filter.
fn insert() -> Value {
    targets::requests(&targets::SPARK_PLANS).swap_remove(0)
}

fn rows(request: &mut Value) -> &mut Vec<Value> {
    request["check"]["plan"]["nodes"].as_array_mut().unwrap()
}

fn class_of(request: &Value, row: usize) -> &Value {
    let table = &request["check"]["plan"];
    &table["classes"][table["nodes"][row][0].as_u64().unwrap() as usize]
}

/// The first row of the class with this simple name.
fn row_of(request: &Value, name: &str) -> usize {
    let ending = format!(".{name}");
    (0..).find(|row| class_of(request, *row)["name"].as_str().unwrap().ends_with(&ending)).unwrap()
}

fn field<'a>(request: &'a mut Value, row: usize, name: &str) -> Option<&'a mut Value> {
    let position = class_of(request, row)["fields"].as_array()?.iter().position(|it| it == name)?;
    Some(&mut rows(request)[row][position + 1])
}

fn message(answer: &Value) -> &str {
    answer["refuse"]["message"].as_str().unwrap_or_default()
}
