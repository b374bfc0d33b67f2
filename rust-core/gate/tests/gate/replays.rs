use invaract_gate::Gate;
use invaract_model::report::Report;

use crate::job::{NOW, contract, copy, open, open_by};

fn recorded(setting: &str) -> String {
    let (orders, sums) = (contract("orders", &["/raw"], "/orders"), contract("sums", &[], "/sums"));
    let files = [("c/orders.yaml", &*orders), ("c/sums.yaml", &*sums)];
    let gate = open(&[setting, "scratch=/stage", "report=/reports"], &files).unwrap();
    for (from, to) in [("/raw", "/stage/a"), ("/stage/a", "/orders"), ("/raw", "/sums")] {
        copy(from, to).run(&gate);
    }
    gate.report().unwrap()
}

/// The destination of each check that counts, and the types of its violations.
fn replayed(report: &str, contract: &str) -> Result<Vec<String>, String> {
    let report: Report = serde_json::from_str(report).unwrap();
    let settings = serde_json::from_str(report.settings.text()).unwrap();
    let gate = open_by(
        &|config| Gate::reopen(&settings, config),
        &["contract=new"],
        &[("new", contract)],
    )?;
    let line = |rerun: invaract_gate::Rerun<'_>| {
        let kinds: String =
            rerun.violations.iter().map(|it| format!(" {}", it.1.kind.name())).collect();
        rerun.recorded.validation.location.clone().unwrap() + &kinds
    };
    Ok(gate.replay(&report, NOW)?.into_iter().map(line).collect())
}

#[test]
fn a_replay_has_the_jobs_settings_and_its_staging_hops() {
    let report = recorded("contract=c/orders.yaml");
    assert_eq!(
        replayed(&report, &contract("orders", &["/raw"], "/orders")).unwrap(),
        ["file:/stage/a", "file:/orders", "file:/sums OUTPUT_LOCATION_MISMATCH"]
    );
    assert_eq!(
        replayed(&report, &contract("orders", &["/new"], "/orders")).unwrap()[1],
        "file:/orders MISSING_INPUT"
    );
}

#[test]
fn one_file_of_a_folder_answers_only_for_its_own_writes() {
    let report = recorded("contract=c");
    assert_eq!(
        replayed(&report, &contract("orders", &["/raw"], "/orders")).unwrap(),
        ["file:/orders"]
    );
    assert_eq!(
        replayed(&report, &contract("orders", &["/raw"], "/moved")).unwrap(),
        ["file:/orders OUTPUT_LOCATION_MISMATCH"]
    );
}

#[test]
fn a_damaged_plan_is_an_error() {
    let report = recorded("contract=c").replacen("\"query\":0", "\"query\":9", 1);
    let error = replayed(&report, &contract("orders", &[], "/orders")).unwrap_err();
    assert_eq!(error, "check 1 cannot be replayed: its `ir` refers to parts that it lacks");
}
