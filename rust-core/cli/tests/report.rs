//! `invaract report`, run as a user runs it.
#![cfg(test)]

mod support;

use std::fs;

use serde_json::json;
use support::Folder;

fn report(run: &str, violations: &[&str]) -> String {
    let (job, check) = if violations.is_empty() { ("PASS", "PASSED") } else { ("FAIL", "FAILED") };
    let violations: Vec<_> = violations.iter().map(|kind| json!({"type": kind})).collect();
    let report = json!({
        "schemaVersion": 1,
        "status": job,
        "job": {"runId": run},
        "contractVerification": [{"status": check, "enforced": true, "violations": violations}],
        "transformationIR": [],
    });
    format!("{report:#}")
}

/// The exit status, and all that it printed.
fn run(folder: &Folder, args: &str) -> (i32, String) {
    let ran = folder.run(&format!("report {args}"));
    (ran.status, ran.stdout + &ran.stderr)
}

#[test]
fn files_and_folders_merge_into_one_page_with_each_report_once() {
    let folder = Folder::of(&[
        ("runs/a/report.json", &report("first-run", &[])),
        ("runs/a/part-0.json", "{\"id\": 1}"),
        ("runs/a/.report.json", "{"),
        ("runs/copy-of-report.json", &report("first-run", &[])),
        ("runs/b/report.json", &report("second-run", &["*********(redacted)"])),
        ("named.txt", &format!("\u{feff}{}", report("third-run", &[]))),
    ]);
    let said =
        "Wrote new/all.html. Refused: 1 of 3 runs failed, 1 of 3 checks failed, 1 violation.\n";
    let args = "runs named.txt ./runs/b/report.json -o new/all.html";
    assert_eq!(run(&folder, args), (0, said.to_owned()));
    let page = fs::read_to_string(folder.0.path().join("new/all.html")).unwrap();
    for id in ["first-run", "second-run", "third-run"] {
        assert_eq!(page.matches(id).count(), 1, "{id}");
    }
    assert_eq!(fs::read_dir(folder.0.path().join("new")).unwrap().count(), 1);
}

#[test]
fn what_cannot_be_read_or_written_is_named_and_costs_no_file() {
    let good = report("a", &[]);
    let folder = Folder::of(&[
        ("good", &good),
        ("good.json", &good),
        ("page.html", "old"),
        ("empty", ""),
        ("cut", "{\n\"schemaVersion\": 1,\n\"job\": {"),
        ("yaml", "\nid: orders"),
        ("event", "{\"schemaVersion\": 1, \"status\": \"PASSED\", \"job\": {}}"),
        ("shape", "{\"schemaVersion\": 1,\n\"contractVerification\": 7}"),
        ("newer", "{\"job\": 7, \"schemaVersion\": 2}"),
        ("none/data.json", "{}"),
    ]);
    for (args, expected) in [
        ("good absent -o page.html", "cannot read absent: No such file"),
        ("empty -o page.html", "empty:1:1: this is not an Invaract report: the file is empty"),
        ("empty cut -o page.html", "cut:3:8: this is not an Invaract report: the file is cut"),
        ("yaml -o page.html", "yaml:2:1: this is not an Invaract report: expected value\n"),
        ("event -o page.html", "missing field `contractVerification`"),
        ("shape -o page.html", "shape:2:25: this is not an Invaract report: invalid type"),
        ("newer -o page.html", "newer has schemaVersion 2, and this version reads up to 1"),
        ("good none -o page.html", "there is no report in none"),
        ("good -o ./good", "./good names a report"),
        ("-o good.json good", "good.json names a report"),
        ("good -o none", "cannot write none: "),
        ("good -o good/page.html", "cannot write good/page.html: "),
        ("good", "--output <FILE.html>"),
    ] {
        let (status, printed) = run(&folder, args);
        assert!(status == 2 && printed.contains(expected), "{args}: {status} {printed}");
        for (name, text) in [("page.html", "old"), ("good", &good), ("good.json", &good)] {
            assert_eq!(fs::read_to_string(folder.0.path().join(name)).unwrap(), text, "{args}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_page_is_replaced_whole_and_keeps_its_link_and_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::of(&[("good", &report("a", &[])), ("page.html", "old")]);
    let path = |name| folder.0.path().join(name);
    let mode = |name| fs::metadata(path(name)).unwrap().permissions().mode();
    fs::set_permissions(path("page.html"), PermissionsExt::from_mode(0o640)).unwrap();
    fs::hard_link(path("page.html"), path("reader")).unwrap();
    symlink("page.html", path("link.html")).unwrap();
    assert_eq!(run(&folder, "good -o link.html").0, 0);
    assert_eq!(run(&folder, "good -o new.html").0, 0);
    assert!(fs::read_to_string(path("page.html")).unwrap().contains("<h1>Passed</h1>"));
    assert_eq!(fs::read_to_string(path("reader")).unwrap(), "old");
    assert_eq!((mode("page.html") & 0o777, mode("new.html")), (0o640, mode("good")));
}

#[test]
fn a_report_is_read_in_the_encoding_that_its_mark_names() {
    let folder = Folder::of(&[]);
    let marked = format!("\u{feff}{}", report("a", &[]));
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.0.path().join("marked.json"), utf16).unwrap();
    fs::write(folder.0.path().join("latin.json"), b"{\n\"job\": \"J\xfcrgen\"}").unwrap();

    folder.run("report marked.json -o a.html").expect(0, &["1 check"]);
    let said = "latin.json:2: this line is not valid UTF-8: save the file as UTF-8";
    folder.run("report latin.json -o a.html").expect(2, &[said]);
}
