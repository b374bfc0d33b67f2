//! The order of a refusal's violations, and its advice.

use crate::job::{contract, copy, open};

/// The job reads and writes `id` as a long.
const CONTRACT: &str = "\
id: c
version: 1.0
inputs: [{name: raw, location: /raw, schema: {fields: [{name: id, type: string}]}}]
outputs: [{name: out, location: /out, schema: {fields: [{name: id, type: string}]}}]
";

#[test]
fn a_drifted_input_comes_first_and_no_cast_is_advised() {
    let gate = open(&["contract=c"], &[("c", CONTRACT)]).unwrap();
    let job = copy("/raw", "/out");
    assert_eq!(job.run(&gate), ["INPUT_FIELD_TYPE_MISMATCH", "OUTPUT_FIELD_TYPE_MISMATCH"]);
    let refusal = job.refusal(&gate);
    assert!(refusal.contains("fault of the input first") && !refusal.contains("CAST"), "{refusal}");
}

#[test]
fn once_the_input_is_waived_the_output_has_its_own_fix() {
    let waivers = "waivers: [{contract: c, violation: INPUT_FIELD_TYPE_MISMATCH, reason: r, expires: 2030-01-01}]";
    let gate = open(&["contract=c", "waivers=w"], &[("c", CONTRACT), ("w", waivers)]).unwrap();
    let refusal = copy("/raw", "/out").refusal(&gate);
    assert!(refusal.contains("fix: Write CAST(id AS string) if every value fits"), "{refusal}");
}

#[test]
fn a_properties_file_that_is_not_text_is_refused_at_its_line() {
    let (text, map) = (contract("c", &[], "ref://out"), "# Places\nout=/o\0");
    let refusal = open(&["contract=c", "locationMap=m"], &[("c", &text), ("m", map)]);
    let message = refusal.err().unwrap();
    assert!(message.contains("m:2: this line has a NUL character"), "{message}");
}
