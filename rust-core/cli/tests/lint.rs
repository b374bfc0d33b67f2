//! `invaract lint`, run as a user runs it.
#![cfg(test)]

mod support;

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use support::Folder;

const GOOD: &str = "id: c\nversion: 1.10\noutputs:\n- name: o\n  location: /${ROOT}/o\n";
const BAD: &str = "id: c\nversion: 1.0\noutputs:\n- {name: o, location: /o, format: parqet}\n";

/// The exit status, standard output and standard error.
fn lint(folder: &Folder, args: &str) -> (i32, String, String) {
    let ran = folder.run_with(&[("ROOT", "lake")], &format!("lint {args}"));
    (ran.status, ran.stdout, ran.stderr)
}

/// Each has an id of its own.
fn writing(location: &str) -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let number = COUNT.fetch_add(1, Ordering::Relaxed);
    format!("id: c{number}\nversion: 1.0\noutputs:\n- name: o\n  location: {location}\n")
}

#[test]
fn the_exit_status_tells_findings_from_failure_to_run() {
    let doubtful = format!("{GOOD}saveMode: append\n");
    let folder =
        Folder::of(&[("good", GOOD), ("bad", BAD), ("odd", &doubtful), ("none/a.txt", "")]);
    for (args, status, in_stdout, in_stderr) in [
        ("good", 0, "1 file checked: 0 errors, 0 warnings\n", ""),
        ("odd", 0, "0 errors, 1 warning\n", ""),
        ("good bad", 1, "--> bad:4:35", ""),
        ("missing bad", 2, "did you mean `parquet`?", "cannot read missing"),
        ("none", 2, "", "no .yaml, .yml or .json file in none"),
        ("good --format xml", 2, "", "text, json"),
        ("", 2, "", "FILE|DIR"),
    ] {
        let (found, stdout, stderr) = lint(&folder, args);
        assert_eq!(found, status, "{args}");
        assert!(stdout.contains(in_stdout) && stderr.contains(in_stderr), "{stdout}{stderr}");
        assert!(!stdout.contains('\u{1b}'), "colour in a pipe");
    }
}

#[test]
fn json_gives_diagnostics_and_the_contract_as_understood() {
    let folder = Folder::of(&[("good.yaml", GOOD), ("bad.yaml", BAD)]);
    let (status, stdout, _) = lint(&folder, "--format json good.yaml bad.yaml");
    let contract =
        json!({"id": "c", "version": "1.10", "outputs": [{"name": "o", "location": "/lake/o"}]});
    let diagnostic = json!({
        "severity": "error", "code": "invalid-value", "message": "unknown format `parqet`",
        "help": "did you mean `parquet`?", "line": 4, "column": 35,
    });
    let expected = json!([
        {"file": "good.yaml", "valid": true, "diagnostics": [], "contract": contract},
        {"file": "bad.yaml", "valid": false, "diagnostics": [diagnostic], "contract": null},
    ]);
    assert_eq!((status, serde_json::from_str::<Value>(&stdout).unwrap()), (1, expected));
}

#[test]
fn a_folder_is_searched_in_the_order_of_its_names() {
    let names = ["d/z.yml", "d/m/b.json", "d/a.YAML", "d/notes.md", "d/.github/ci.yaml"];
    let folder = Folder::of(&[]);
    names.iter().for_each(|name| folder.write(name, &writing(name)));
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", folder.0.path().join("d/m/up")).unwrap();
    let (status, stdout, _) = lint(&folder, "d d/z.yml --format json");
    let reports: Vec<Value> = serde_json::from_str(&stdout).unwrap();
    let files: Vec<_> = reports.iter().map(|it| it["file"].as_str().unwrap()).collect();
    assert_eq!((status, files), (0, vec!["d/a.YAML", "d/m/b.json", "d/z.yml"]));
}

#[test]
fn a_closed_pipe_leaves_the_exit_status_as_it_was() {
    let folder = Folder::of(&[("bad.yaml", BAD)]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = folder.command("lint bad.yaml").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}

#[test]
fn a_rule_heeds_the_tag_of_another_contract_in_its_folder() {
    let guarded = writing("/a") + "\nrules: [{type: forbid_sensitive_flow, tags: [PII, phi]}]\n";
    let tagging = "id: b\nversion: '1.0'\noutputs:\n- {name: b, location: /b, schema: {fields: [\
                   {name: email, type: string, sensitivityTags: [pii]}]}}\n";
    let folder = Folder::of(&[("d/a.yaml", &guarded), ("d/b.yaml", tagging)]);
    let warns = |command, tag: &str| folder.run(command).stdout.contains(&format!("tag `{tag}`"));
    assert!(warns("lint d/a.yaml", "PII") && warns("lint d", "phi"));
    assert!(!warns("lint d", "PII"));
}

#[test]
fn two_contracts_of_a_folder_cannot_claim_one_place() {
    for (first, second, status) in [
        ("/a", "file:///a/", 1),
        ("s3://b/a", "s3a://me:hunter2@b/a", 1),
        ("/a/*", "/a/b", 1),
        ("gold.t", "spark_catalog.GOLD.T", 1),
        ("gold.*", "gold.t", 1),
        ("k1:9092,k2:9092/t", "k2:9092/t", 1),
        ("jdbc:postgresql://h/d/t", "jdbc:jdbc:postgresql://h/d/t", 1),
        ("ref://a", "ref://a", 1),
        ("ref://a", "ref://b", 0),
        ("/a", "/a/b", 0),
        ("/a", "/A", 0),
        ("gold.t", "silver.t", 0),
    ] {
        let folder = Folder::of(&[("d/a.yaml", &writing(first)), ("d/e/b.yaml", &writing(second))]);
        let ran = folder.run("lint d ./d/e d");
        assert_eq!(ran.status, status, "{first} {second}");
        assert!(!ran.stdout.contains("hunter2"));
        if status == 1 {
            ran.expect(
                1,
                &[
                    "error[clash]",
                    "too (d/a.yaml:5)",
                    "too (d/e/b.yaml:5)",
                    "2 files checked: 2 errors",
                ],
            );
        }
        folder.run("lint d/a.yaml d/e/b.yaml").expect(0, &[]);
    }
}

#[test]
fn waivers_are_linted_too() {
    let waiver = |contract, violation, year| {
        format!(
            "waivers:\n- {{contract: {contract}, violation: {violation}, reason: r, expires: {year}-01-31}}"
        )
    };
    let orders = "id: orders\nversion: 1.0\noutputs: [{name: o, location: /o}]".to_owned();
    for (text, args, status, said) in [
        (waiver("orders", "MISSING_INPUT", 2999), "d", 0, "2 files checked: 0 errors, 0 warnings"),
        (
            waiver("orders", "MISSING_INPUT", 2001),
            "d/w.yaml",
            0,
            "expired on 2001-01-31, and lifts nothing",
        ),
        (waiver("ordres", "MISSING_INPUT", 2999), "d", 0, "did you mean `orders`?"),
        (waiver("ordres", "MISSING_INPUT", 2999), "d/w.yaml d/c.yaml", 0, "0 warnings"),
        (waiver("orders", "MISSING_INPT", 2999), "d", 1, "--> d/w.yaml:2:33"),
        ("wavers: []".to_owned(), "--waivers d/w.yaml", 1, "did you mean `waivers`?"),
        (String::new(), "d --waivers d/w.yaml", 0, "2 files checked: 0 errors"),
    ] {
        let folder = Folder::of(&[("d/c.yaml", &orders), ("d/w.yaml", &text)]);
        folder.run(&format!("lint {args}")).expect(status, &[said]);
    }
}

#[test]
fn an_odcs_file_needs_no_choice_of_server() {
    let folder =
        Folder::of(&[("shop.yaml", include_str!("../../contract/tests/contract/shop.odcs.yaml"))]);
    folder
        .run("lint .")
        .expect(0, &["any server but the first of `lake`, `reporting`", "0 errors"]);
}

#[test]
fn a_file_of_another_tool_in_a_folder_has_one_error() {
    let folder = Folder::of(&[
        ("c/good.yaml", GOOD),
        ("c/datacontract.yaml", "dataContractSpecification: 1.1.0\nid: orders\nmodels: {t: {}}\n"),
        ("c/schema.yml", "version: 2\nmodels:\n  - name: orders\n"),
    ]);
    let (status, stdout, _) = lint(&folder, "c");
    assert_eq!(status, 1);
    for text in ["follows the Data Contract Specification", "is a dbt schema file", " 2 errors"] {
        assert!(stdout.contains(text), "{stdout}");
    }
}
