//! The scratch locations that a contract carries.

use invaract_gate::Gate;

use crate::job::{NOW, contract, copy, open, open_by};

const PASSES: [&str; 0] = [];
const ASTRAY: [&str; 1] = ["OUTPUT_LOCATION_MISMATCH"];

fn orders(scratch: &str) -> String {
    format!("{}scratch: [{scratch}]\n", contract("orders", &["/lake/raw"], "/lake/orders"))
}

#[test]
fn it_adds_to_the_setting_and_yields_to_declared_datasets() {
    let files = [("c.yaml", &*orders("/lake, 'ref://tmp'")), ("map", "tmp=/mapped")];
    let gate = open(&["contract=c.yaml", "scratch=/stage", "locationMap=map"], &files).unwrap();
    for place in ["/lake/a", "/mapped/a", "/stage/a"] {
        assert_eq!(copy("/lake/raw", place).run(&gate), PASSES, "{place}");
    }
    for place in ["/elsewhere", "/lake/raw", "/lake/orders/copy"] {
        assert_eq!(copy("/lake/raw", place).run(&gate), ASTRAY, "{place}");
    }
}

#[test]
fn an_undefined_reference_is_left_out_with_a_warning() {
    let gate = open(&["contract=c.yaml"], &[("c.yaml", &orders("'ref://tmp', /stage"))]).unwrap();
    assert!(matches!(&gate.warnings()[..], [only] if only.contains("c.yaml:8: the location")));
    assert_eq!(copy("/lake/raw", "/stage/a").run(&gate), PASSES);
}

#[test]
fn in_a_folder_it_yields_to_every_contract() {
    let sums = contract("sums", &["/mart/rates"], "/mart/sums");
    let files = [("c/orders.yaml", &*orders("/mart")), ("c/sums.yaml", &sums)];
    let gate = open(&["contract=c", "rejectUndeclaredInputs=on"], &files).unwrap();
    assert_eq!(copy("/lake/raw", "/mart/stage").run(&gate), PASSES);
    assert_eq!(copy("/mart/stage", "/lake/orders").run(&gate), PASSES);
    for place in ["/mart/rates", "/mart/sums/copy", "/mart"] {
        assert_eq!(copy("/mart/rates", place).run(&gate).first(), ASTRAY.first(), "{place}");
    }
    assert_eq!(copy("/mart/other", "/mart/sums").run(&gate), ["MISSING_INPUT", "UNDECLARED_INPUT"]);
}

#[test]
fn a_replay_takes_it_from_the_contract_of_today() {
    for setting in ["contract=c", "contract=c/orders.yaml"] {
        let gate = open(&[setting, "report=/r"], &[("c/orders.yaml", &orders("/stage"))]).unwrap();
        assert_eq!(copy("/lake/raw", "/stage/a").run(&gate), PASSES);
        assert_eq!(copy("/stage/a", "/lake/orders").run(&gate), PASSES);
        let report = serde_json::from_str(&gate.report().unwrap()).unwrap();
        for (scratch, faults) in [("/stage", 0), ("/other", 1)] {
            let today = open_by(
                &|config| Gate::reopen(&gate.settings, config),
                &[setting],
                &[("c/orders.yaml", &orders(scratch))],
            );
            let reruns = today.unwrap().replay(&report, NOW).unwrap();
            assert_eq!(reruns.iter().map(|it| it.violations.len()).sum::<usize>(), faults);
        }
    }
}
