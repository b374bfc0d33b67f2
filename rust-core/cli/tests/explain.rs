#![cfg(test)]

use std::process::Command;

/// The exit status, standard output and standard error.
fn explain(args: &[&str]) -> (i32, String, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_invaract")).arg("explain").args(args).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

#[test]
fn explains_a_type_however_it_is_pasted() {
    for typed in ["MISSING_OUTPUT_FIELD", "[MISSING_OUTPUT_FIELD]", "missing-output-field"] {
        let expected = "MISSING_OUTPUT_FIELD\n\nThe output would lack a field that is `required`.\n\nFix: Add the column, or restore its name.\n";
        assert_eq!(explain(&[typed]), (0, expected.to_owned(), String::new()));
    }
}

#[test]
fn every_listed_type_has_an_explanation() {
    let (_, listing, _) = explain(&[]);
    assert_eq!(listing.lines().count(), 41);
    for name in listing.lines() {
        let entry: serde_json::Value =
            serde_json::from_str(&explain(&[name, "--format", "json"]).1).unwrap();
        assert_eq!(entry["type"], name);
        assert!(entry["fix"].as_str().unwrap().ends_with('.'), "{name}");
    }
}

#[test]
fn an_unknown_type_gets_the_nearest() {
    let (status, out, err) = explain(&["MISING_INPUT"]);
    assert_eq!((status, out.as_str()), (2, ""));
    assert!(err.contains("The nearest is MISSING_INPUT;"), "{err}");
}
