//! The files of `invaract infer`. Spark's tests run it on the reports of real jobs.
#![cfg(test)]

mod support;

use std::fs;

use serde_json::json;
use support::Folder;

fn folder() -> Folder {
    let report = json!({
        "schemaVersion": 1,
        "status": "PASS",
        "job": {"engine": "spark", "jobId": "nightly", "runId": "a", "startTimeMs": 0, "attributes": {}},
        "settings": {},
        "contractVerification": [],
        "transformationIR": [],
        "omittedChecks": 0,
        "omittedWrites": 0,
    });
    Folder::of(&[("report.json", &report.to_string())])
}

/// The exit status, and all that it printed.
fn run(folder: &Folder, args: &str) -> (i32, String) {
    let ran = folder.run(&format!("infer {args}"));
    (ran.status, ran.stdout + &ran.stderr)
}

#[test]
fn the_draft_goes_to_standard_output_or_to_a_file() {
    let folder = folder();
    let (status, printed) = run(&folder, ".");
    assert!(status == 0 && printed.contains("\nid: nightly\n"), "{printed}");

    let done = run(&folder, ". --id orders -o orders.yaml");

    assert_eq!(done, (0, "Wrote orders.yaml from 1 report.\n".to_owned()));
    let written = fs::read_to_string(folder.0.path().join("orders.yaml")).unwrap();
    assert_eq!(written, printed.replace("nightly", "orders"));
}

#[test]
fn a_mistake_replaces_no_file() {
    let folder = folder();
    fs::write(folder.0.path().join("kept.yaml"), "id: kept").unwrap();
    fs::write(folder.0.path().join("cut.json"), "{").unwrap();
    for (args, kept, cause) in [
        ("report.json cut.json -o kept.yaml", "kept.yaml", "cut.json:1:1"),
        ("report.json -o report.json", "report.json", "names a report"),
    ] {
        let before = fs::read(folder.0.path().join(kept)).unwrap();
        let (status, printed) = run(&folder, args);
        assert!(status == 2 && printed.contains(cause), "{printed}");
        assert_eq!(fs::read(folder.0.path().join(kept)).unwrap(), before);
    }
}
