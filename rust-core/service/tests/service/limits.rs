//! A plan that is absurdly large is refused by the limit that it is over.

use invaract_beam::MAX_STEPS;
use invaract_spark::limits::MAX_COLUMNS;
use serde_json::{Value, json};

use crate::targets::mutation::{redirect, references};
use crate::targets::{Job, Profile};
use crate::{ELSEWHERE, field, insert, message, row_of, rows};

fn check(engine: &str, request: Value) -> Value {
    Job::open(engine, Profile::Lenient, ELSEWHERE).unwrap().check(request)
}

#[track_caller]
fn assert_refused(answer: &Value, words: &str) {
    let message = message(answer);
    assert!(message.contains("UNVERIFIABLE_WRITE") && message.contains(words), "{message}");
    assert_eq!(message.contains("fix: Split it"), words.starts_with("over the limit"), "{message}");
}

#[test]
fn a_plan_that_the_shim_gave_up_on() {
    let mut request = insert();
    request["check"]["oversized"] = json!(true);

    assert_refused(&check("spark", request), "over the limit of 2000000 objects or 256 MiB");
}

#[test]
fn too_many_columns() {
    let mut request = insert();
    let (relation, filter) = (row_of(&request, "LogicalRelation"), row_of(&request, "Filter"));
    let output = field(&mut request, relation, "output").unwrap();
    *output = json!(vec![output[0].clone(); 10_000]);
    let mut below = field(&mut request, filter, "child").unwrap().as_u64().unwrap() as usize;
    for _ in 0..MAX_COLUMNS / 10_000 {
        let rows = rows(&mut request);
        rows.push(rows[filter].clone());
        let copy = rows.len() - 1;
        redirect(&mut rows[filter], below, copy);
        below = copy;
    }

    assert_refused(&check("spark", request), "over the limit of 50000000 columns");
}

/// Gives the first struct two fields of a type like its own, `levels` deep.
fn doubling(levels: usize) -> Value {
    let mut request = insert();
    let outer = row_of(&request, "StructType");
    for _ in 0..levels {
        let rows = rows(&mut request);
        let (inner, mut part) = (rows.len(), rows[references(&rows[outer])[0]].clone());
        let old = references(&part)[0];
        redirect(&mut part, old, inner);
        rows.extend([rows[outer].clone(), part]);
        *field(&mut request, outer, "fields").unwrap() = json!([inner + 1, inner + 1]);
    }
    request
}

#[test]
fn a_type_that_doubles() {
    assert!(check("spark", doubling(5)).get("pass").is_some());
    assert_refused(&check("spark", doubling(60)), "over the limit of 1000000 fields in one type");
}

#[test]
fn a_type_that_holds_itself() {
    let mut request = insert();
    let outer = row_of(&request, "StructType");
    for part in references(&rows(&mut request)[outer]) {
        *field(&mut request, part, "dataType").unwrap() = json!(outer);
    }

    assert_refused(&check("spark", request), "StructType is a part of itself");
}

#[test]
fn too_many_steps() {
    let steps = vec![r#"{"name":"","classes":[]}"#; MAX_STEPS + 1].join(",");
    let request = format!(
        r#"{{"checkPipeline":{{"gate":1,"pipeline":{{"collections":[],"steps":[{steps}]}}}}}}"#
    );

    let answer =
        Job::open("beamJava", Profile::Lenient, ELSEWHERE).unwrap().send(request.as_bytes());

    assert_refused(&answer, "over the limit of 500000 steps");
}
