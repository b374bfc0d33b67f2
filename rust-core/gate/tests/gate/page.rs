//! What the results page says before its script runs. tests/test_page.py drives it in a browser.

use invaract_gate::page;
use serde_json::{Value, json};

fn check(status: &str, enforced: bool, violations: &[&str]) -> Value {
    let violations: Vec<Value> = violations.iter().map(|kind| json!({"type": kind})).collect();
    json!({"status": status, "enforced": enforced, "violations": violations})
}

fn report(status: &str, checks: &[&Value]) -> String {
    json!({"status": status, "contractVerification": checks}).to_string()
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

fn data(html: &str) -> Value {
    serde_json::from_str::<Value>(between(html, "application/json\">", "</script>")).unwrap()["runs"].take()
}

#[test]
fn the_verdict_is_the_worst_and_is_never_a_pass_by_default() {
    let passed = check("PASSED", true, &[]);
    let refused = check("FAILED", true, &["MISSING_INPUT", "MISSING_OUTPUT_FIELD"]);
    let warned = check("FAILED", false, &["MISSING_INPUT"]);
    let missing = check("FAILED", true, &["MISSING_OUTPUT"]);
    let waived = json!({"status": "PASSED", "violations": [], "waived": [{}]});
    let omitted = json!({"status": "FAIL", "contractVerification": [passed], "omittedChecks": 3});
    let dry =
        json!({"status": "PASS", "settings": {"dryRun": true}, "contractVerification": [passed]});
    let unreadable = "1 report with no readable verdict";
    for (reports, expected) in [
        (vec![], "Nothing checked: no checks"),
        (vec![report("PASS", &[])], "Nothing checked: no checks"),
        (vec![report("PASS", &[&passed, &waived])], "Passed: 2 checks passed, 1 violation waived"),
        (vec![report("FAIL", &[&passed, &refused])], "Refused: 1 of 2 checks failed, 2 violations"),
        (vec![report("FAIL", &[&warned])], "Failed, not enforced: 1 check failed, 1 violation"),
        (vec![report("FAIL", &[&missing])], "Failed: 1 check failed, 1 violation"),
        (vec![dry.to_string()], "Nothing checked: 1 statement in a dry run with no contract"),
        (vec![omitted.to_string()], "Failed: 1 check passed, 3 older checks left out"),
        (
            vec![report("FAIL", &[&warned]), report("PASS", &[]), report("FAIL", &[&refused])],
            "Refused: 2 of 3 runs failed, 2 checks failed, 3 violations, 1 failure not enforced",
        ),
        (
            vec![report("***", &[&check("***", true, &["***"])])],
            "Refused: 1 check failed, 1 violation",
        ),
        (
            vec![report("PASS", &[&check("***", true, &[])])],
            &format!("Verdict unknown: 0 of 1 check passed, {unreadable}"),
        ),
        (
            vec![report("PASS", &[&passed]), "{\"status\": \"PA".to_owned()],
            &format!("Verdict unknown: 1 check passed in 2 runs, {unreadable}"),
        ),
        (
            vec![json!({"status": "PASS", "contractVerification": [1]}).to_string()],
            &format!("Verdict unknown: no checks, {unreadable}"),
        ),
    ] {
        let reports: Vec<&str> = reports.iter().map(String::as_str).collect();
        let html = page::of_reports(&reports, None);
        assert_eq!(page::headline(&reports), expected);
        assert_eq!(between(&html, "<title>", " · Invaract</title>"), expected);
        assert!(between(&html, "<noscript>", "</noscript>").contains(expected));
        assert_eq!(data(&html).as_array().unwrap().len(), reports.len());
    }
}

#[test]
fn users_text_is_only_data() {
    let name = "</script><img src=x><!-- {{script}} {{data}} \\<";
    let text = report("PASS", &[&json!({"status": "PASSED", "location": name})]);
    let html = page::of_reports(&[&text], None);
    assert_eq!(data(&html)[0]["checks"][0]["check"]["location"], name);
    assert_eq!(html.matches("</script>").count(), 2);
    assert!(!html.contains("<img") && !html.contains("<!--"));
}

#[test]
fn the_ir_is_left_out_and_a_snapshot_id_keeps_its_digits() {
    let text = json!({
        "status": "PASS",
        "contractVerification": [{"status": "PASSED", "ir": {"plan": "bulky"}}],
        "transformationIR": [{"metrics": {"icebergSnapshotId": i64::MAX}}],
    });
    let html = page::of_reports(&[&text.to_string()], None);
    assert!(!html.contains("bulky"));
    assert_eq!(data(&html)[0]["completed"][0]["snapshotId"], "9223372036854775807");
}
