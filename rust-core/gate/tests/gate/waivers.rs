use invaract_gate::Gate;
use serde_json::Value;

use crate::job::{NOW, Sql, command, contract, copy, open};

const DAY: u64 = 86_400_000;

fn gate(waivers: &str, mode: &str) -> Result<Gate, String> {
    let files = [("c.yaml", &*contract("orders", &[], "/out")), ("w.yaml", waivers)];
    open(&["contract=c.yaml", "waivers=w.yaml", "report=/reports", &format!("mode={mode}")], &files)
}

fn waiver(scope: &str) -> String {
    format!("waivers:\n  - {{{scope}, reason: INC-7, expires: 2026-12-25}}")
}

fn renamed() -> Sql {
    Sql::default().and("/in", "key", "/out")
}

#[test]
fn a_waiver_lifts_only_what_it_names() {
    let cases = [
        ("contract: orders, violation: MISSING_OUTPUT_FIELD", true),
        ("contract: 'orders@1.*', violation: missing_output_field, column: ID", true),
        ("contract: orders, violation: MISSING_OUTPUT_FIELD, location: '*/out'", true),
        ("contract: orders@2.0, violation: MISSING_OUTPUT_FIELD", false),
        ("contract: order, violation: MISSING_OUTPUT_FIELD", false),
        ("contract: orders, violation: MISSING_INPUT", false),
        ("contract: orders, violation: MISSING_OUTPUT_FIELD, column: key", false),
        ("contract: orders, violation: MISSING_OUTPUT_FIELD, rule: merge_condition", false),
    ];
    for (scope, lifts) in cases {
        assert_eq!(
            renamed().run(&gate(&waiver(scope), "enforce").unwrap()).is_empty(),
            lifts,
            "{scope}"
        );
    }
}

#[test]
fn a_waiver_is_shown_while_it_holds_and_says_so_once_it_has_expired() {
    let gate =
        gate(&waiver("contract: orders, violation: MISSING_OUTPUT_FIELD"), "enforce").unwrap();
    let logs = renamed().run_at(&gate, NOW + DAY / 2 - 1).logs;
    assert!(logs.warnings[0].contains("waived until 2026-12-25 (INC-7): [MISSING_OUTPUT_FIELD]"));
    let event: Value = serde_json::from_str(&logs.events[0]).unwrap();
    assert_eq!(
        (&event["status"], &event["waived"][0]["reason"]),
        (&"PASSED".into(), &"INC-7".into())
    );
    let refusal = renamed().run_at(&gate, NOW + DAY / 2).refusal.unwrap().message;
    assert!(
        refusal.lines().nth(1).unwrap().ends_with("its waiver expired on 2026-12-25 (w.yaml:2)"),
        "{refusal}"
    );
}

#[test]
fn the_waiver_that_a_refusal_prints_lifts_it() {
    let statements = [renamed(), copy("/in", "/odd \"name\": #1"), command("com.example.Compact")];
    for (position, statement) in statements.iter().enumerate() {
        let refusal = statement.refusal(&gate("", "enforce").unwrap());
        let printed = refusal.split("\n\n").find(|it| it.starts_with("To lift")).unwrap();
        let waived = gate(printed.split_once('\n').unwrap().1, "enforce").unwrap();
        for (other, statement) in statements.iter().enumerate() {
            assert_eq!(statement.run(&waived).is_empty(), other == position, "{printed}");
        }
    }
}

#[test]
fn a_bad_waiver_stops_the_job_at_its_line() {
    let cases = [
        (
            waiver("contract: a, violation: UNVERIFIABLE_WRITE"),
            "w.yaml:2: a waiver of UNVERIFIABLE_WRITE must name",
        ),
        (waiver("contract: a, violation: INVALID_CONTRACT"), "cannot be waived"),
        (waiver("contract: a, violation: MISSING_IMPUT"), "MISSING_INPUT"),
        (waiver("contract: a, violation: MISSING_INPUT, colum: id"), "`column`"),
        (waiver("contract: a, violation: MISSING_INPUT, column: "), "expected text, found nothing"),
        (waiver("violation: MISSING_INPUT"), "has no `contract`"),
        (
            waiver("contract: a, violation: MISSING_INPUT").replace("2026-12-25", "1-2-27"),
            "is not a date",
        ),
        (
            waiver("contract: a, violation: MISSING_INPUT").replace(", expires: 2026-12-25", ""),
            "has no `expires`",
        ),
    ];
    for (text, expected) in cases {
        let message = gate(&text, "enforce").unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn warn_mode_reports_what_it_would_refuse() {
    let gate = gate("waivers:", "warn").unwrap();
    let outcome = renamed().run_at(&gate, NOW);
    assert!(
        outcome.refusal.is_none() && outcome.logs.warnings[0].contains("[MISSING_OUTPUT_FIELD]")
    );
    let event: Value = serde_json::from_str(&outcome.logs.events[0]).unwrap();
    assert_eq!((&event["status"], &event["enforced"]), (&"FAILED".into(), &false.into()));
    assert!(copy("/in", "/out").run_at(&gate, NOW).logs.warnings.is_empty());
}
