//! `invaract status`. The test of the rollout guide runs it on the reports of real jobs.
#![cfg(test)]

mod support;

use serde_json::{Value, json};
use support::Folder;

const DAY_MS: u64 = 86_400_000;

/// A run on a day of 1970, with one check.
fn add(folder: &Folder, name: &str, day: u64, check: Value) {
    let mut own = json!({"contract": format!("{name}@1.0"), "status": "PASSED", "enforced": false});
    own.as_object_mut().unwrap().extend(check.as_object().unwrap().clone());
    let report = json!({
        "schemaVersion": 1,
        "status": if own["status"] == "PASSED" { "PASS" } else { "FAIL" },
        "ended": own["ended"],
        "job": {"engine": "spark", "name": format!("{name} 2026-01-0{day}"), "runId": format!("r{day}"), "startTimeMs": day * DAY_MS, "attributes": {}},
        "settings": {"dryRun": own["contract"].is_null()},
        "contractVerification": [own],
        "transformationIR": [],
    });
    folder.write(&format!("runs/{name}/{}/report.json", 9 - day), &report.to_string());
}

fn contracts(folder: &Folder, labels: &[&str]) {
    for (id, version) in labels.iter().filter_map(|it| it.split_once('@')) {
        folder.write(
            &format!("c/{id}.yaml"),
            &format!(
                "id: {id}\nversion: {version}\nowner: ops\noutputs: [{{name: o, location: /{id}}}]"
            ),
        );
    }
}

#[test]
fn an_application_is_ready_once_its_recent_runs_under_its_contract_pass() {
    let (folder, failed, dry) =
        (Folder::of(&[]), json!({"status": "FAILED"}), json!({"contract": null}));
    let histories = [
        ("drafted", vec![dry.clone()]),
        ("enforced", vec![json!({"enforced": true})]),
        ("flaky", vec![failed.clone(), json!({})]),
        ("mended", vec![failed.clone(), json!({}), json!({}), json!({})]),
        (
            "newer",
            vec![
                json!({"contract": "newer@0.9", "status": "FAILED"}),
                json!({"unchecked": ["rows"]}),
            ],
        ),
        ("outdated", vec![json!({})]),
        ("running", vec![json!({"ended": false})]),
        ("warned", vec![dry, json!({})]),
    ];
    for (name, runs) in histories {
        (1..).zip(runs).for_each(|(day, check)| add(&folder, name, day, check));
    }
    contracts(
        &folder,
        &[
            "enforced@1.0",
            "flaky@1.0",
            "mended@1.0",
            "newer@1.0",
            "outdated@1.1",
            "running@1.0",
            "warned@1.0",
            "silent@2.0",
        ],
    );

    let expected = "\
APPLICATION  RUNS  LAST RUN (UTC)    MODE     CHECKS    READY TO ENFORCE
drafted      1     1970-01-02 00:00  dry run  none      no: its last run wrote under no contract
enforced     1     1970-01-02 00:00  enforce  1 passed  enforced
flaky        2     1970-01-03 00:00  warn     1 passed  no: 1 of its last 2 runs failed
mended       4     1970-01-05 00:00  warn     1 passed  yes: its last 3 runs passed
newer        2     1970-01-03 00:00  warn     1 passed  yes: its last run passed, with 1 clause not checked
outdated     1     1970-01-02 00:00  warn     1 passed  no: it has not run under outdated@1.1
running      1     1970-01-02 00:00  warn     1 passed  no: its last run has not ended
warned       2     1970-01-03 00:00  warn     1 passed  yes: its last run passed

No run has reported on these contracts, so their jobs may be ungated:
  silent@2.0 (c/silent.yaml; owner: ops)

8 applications: 1 enforced, 3 ready, 4 not ready
";
    assert_eq!(folder.run("status runs --contracts c").expect(0, &[]).stdout, expected);
    let json = folder.run("status runs --contracts c --format json").json();
    assert_eq!(json["applications"][3]["readiness"]["state"], "ready");
    assert_eq!(json["unreportedContracts"][0]["contract"], "silent@2.0");
}

#[test]
fn only_what_is_about_to_expire_is_listed() {
    let folder = Folder::of(&[]);
    let waived = ["2001-01-01", "2999-01-01"]
        .map(|day| json!({"type": "MISSING_INPUT", "reason": "INC-1\n\u{1b}[2J", "expires": day}));
    let exempt = [
        json!({"policy": "owned", "message": "", "exemption": "Legacy", "reviewBy": "2001-02-02"}),
    ];
    add(&folder, "orders", 1, json!({"waived": waived, "policyNotices": exempt}));

    let ran = folder.run("status runs");

    ran.expect(
        0,
        &[
            "1 passed, 1 by a waiver",
            "orders: the waiver of MISSING_INPUT expired on 2001-01-01 (INC-1",
            "the exemption of owned expired on 2001-02-02",
        ],
    );
    assert!(!ran.stdout.contains("2999") && !ran.stdout.contains('\u{1b}'));
}

#[test]
fn a_file_that_cannot_be_read_gives_no_table() {
    let folder = Folder::of(&[("c/broken.yaml", "id: a")]);
    add(&folder, "orders", 1, json!({}));
    assert_eq!(folder.run("status runs --contracts c").expect(2, &["c/broken.yaml"]).stdout, "");
    folder.write("runs/report.json", "");
    assert_eq!(folder.run("status runs").expect(2, &["the file is empty"]).stdout, "");
}

#[test]
fn an_application_is_not_ready_under_an_edited_contract_or_with_an_output_that_no_run_wrote() {
    let folder = Folder::of(&[]);
    add(&folder, "edited", 1, json!({"contractDigest": "sha256:0"}));
    add(&folder, "halfway", 1, json!({"writes": [{"output": "a"}]}));
    contracts(&folder, &["edited@1.0"]);
    let outputs = "[{name: a, location: /a, format: csv}, {name: b, location: /b, format: csv}]";
    folder.write("c/halfway.yaml", &format!("id: halfway\nversion: 1.0\noutputs: {outputs}"));

    let reasons = [
        "no: edited@1.0 has been edited since its last run",
        "no: no run has written its output `b`",
    ];
    folder.run("status runs --contracts c").expect(0, &reasons);

    add(&folder, "halfway", 2, json!({"writes": [{"output": "b"}]}));
    folder.run("status runs --contracts c").expect(0, &["yes: its last 2 runs passed"]);
}
