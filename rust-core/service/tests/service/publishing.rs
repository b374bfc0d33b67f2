//! What the core decides for the shims that publish: routes, retries, redaction and refusals' text.

use std::collections::BTreeMap;

use invaract_gate::run_log::Replay;
use invaract_gate::settings::{Mode, Settings};
use invaract_model::engine::Engine;
use invaract_model::report::Report;
use invaract_service::{Host, Service};
use serde_json::{Value, json};

use crate::ELSEWHERE;
use crate::targets::{Job, LAKE, Profile, SPARK_PLANS, requests};

/// Sun, 06 Nov 1994 08:49:37 GMT.
const NOW_MS: u64 = 784_111_777_000;

const MARK: &str = "*********(redacted)";

fn bare(request: &Value, attached: &str) -> String {
    let request = format!("{request}\0{attached}");
    Service::default().dispatch(request.as_bytes(), &Host { env: &|_| None, now_ms: NOW_MS })
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

fn ask(name: &str, body: Value) -> Value {
    parse(&bare(&json!({name: body}), ""))[name].take()
}

fn fan_out() -> Value {
    let properties = json!({
        "sinks": "all,inner",
        "all.class": "LoggingNotificationSink",
        "inner.class": "FanOutNotificationSink",
        "inner.statuses": "FAILED",
        "inner.property.sinks": "own",
        "inner.property.own.class": "com.example.Sink",
        "inner.property.own.property.deadLetter.path": "/dead",
    });
    ask("sink", json!({"class": "FanOutNotificationSink", "properties": properties}))
}

#[test]
fn a_tree_of_sinks_is_a_flat_list_of_routes() {
    let delivery = fan_out();
    let [all, own] = &delivery["routes"].as_array().unwrap()[..] else { panic!("{delivery}") };
    assert_eq!([&all["name"], &all["kind"]], ["all", "log"]);
    assert!(all["deadLetters"].is_null());
    assert_eq!([&own["name"], &own["kind"]], ["inner.own", "custom"]);
    assert_eq!([&own["deadLetters"]["kind"], &own["deadLetters"]["path"]], ["file", "/dead"]);
    assert!(delivery["flushMs"].as_u64().unwrap() < 5_000);
}

#[test]
fn an_event_goes_to_the_routes_whose_filters_pass_it() {
    let filters = fan_out()["filters"].take();
    for (event, routes, is_failure) in [
        (json!({"status": "FAILED"}), vec![0, 1], true),
        (json!({"status": "PASSED"}), vec![0], false),
        (json!({"status": MARK}), vec![0], false),
        (json!({"eventType": "WRITE", "metadata": {"status": "FAILED"}}), vec![0], false),
    ] {
        let answer = ask("route", json!({"filters": filters, "event": event.to_string()}));
        assert_eq!(answer, json!({"routes": routes, "isFailure": is_failure}), "{event}");
    }
}

fn posted(initial_backoff_ms: u32, attempt: u32, reply: &Value) -> Value {
    let policy = json!({"maxAttempts": 100, "initialBackoffMs": initial_backoff_ms});
    ask("posted", json!({"policy": policy, "attempt": attempt, "reply": reply}))
}

#[test]
fn only_a_failure_that_may_pass_is_retried_and_never_sooner_than_the_server_asks() {
    let wait = |ms: u64| json!({"waitMs": ms});
    let give_up = |cause: &str| json!({"giveUp": cause});
    let busy = |header: &str| json!({"status": 429, "retryAfter": header});
    for (attempt, reply, expected) in [
        (1, json!({"status": 204}), json!({"delivered": {}})),
        (1, json!({"status": 307}), give_up("HTTP 307")),
        (1, json!({"status": 401, "retryAfter": "1"}), give_up("HTTP 401")),
        (1, json!({"status": 408, "retryAfter": null}), wait(0)),
        (99, json!({"status": 503}), wait(0)),
        (100, json!({"status": 503}), give_up("HTTP 503 on attempt 100")),
        (1, json!({"error": "Timeout"}), wait(0)),
        (100, json!({"error": "Timeout"}), give_up("Timeout on attempt 100")),
        (1, busy(" 300"), wait(300_000)),
        (1, busy("301"), give_up("HTTP 429")),
        (1, busy(&"9".repeat(30)), give_up("HTTP 429")),
        (1, busy("Sun, 06 Nov 1994 08:49:47 GMT"), wait(10_000)),
        (1, busy("Sun, 6 Nov 1994 09:49:47 +0100"), wait(10_000)),
        (1, busy("Sunday, 06-Nov-94 08:49:47 GMT"), wait(10_000)),
        (1, busy("Sun Nov  6 08:49:47 1994"), wait(10_000)),
        (1, busy("Sun, 06 Nov 1994 08:00:00 GMT"), wait(0)),
        (1, busy("soon"), wait(0)),
        (1, busy(""), wait(0)),
    ] {
        assert_eq!(posted(0, attempt, &reply), expected, "{reply}");
    }
}

#[test]
fn the_backoff_doubles_up_to_30_seconds_with_up_to_a_quarter_more_as_jitter() {
    for (first, attempt, least) in
        [(500, 1, 500), (500, 3, 2_000), (500, 99, 30_000), (60_000, 2, 60_000)]
    {
        let wait = |_| posted(first, attempt, &json!({"status": 500}))["waitMs"].as_u64().unwrap();
        let waits: Vec<u64> = (0..20).map(wait).collect();
        assert!(waits.iter().all(|it| (least..=least + least / 4).contains(it)), "{waits:?}");
        assert!(waits.iter().any(|it| *it != waits[0]), "{waits:?}");
    }
}

#[test]
fn a_sinks_exception_shows_none_of_its_properties() {
    let properties = json!({"port": "443", "password": "hunter2", "url": "a://me:hunter2@b"});
    for (message, expected) in [
        ("a://me:hunter2@b refuses\n hunter2 on 443", "Bad: <url> refuses <password> on 443"),
        ("", "Bad"),
    ] {
        let failure = json!({"class": "Bad", "message": message, "properties": properties});
        assert_eq!(ask("sinkFailure", failure)["cause"], expected);
    }
}

/// As a shim does whose application's regex matches everything.
fn redact_all(document: &str, json: &str) -> String {
    redact(document, json, |_| true)
}

/// The same, if the regexes with these numbers do.
fn redact(document: &str, json: &str, matches: impl Fn(&str) -> bool) -> String {
    let listed = parse(&bare(&json!({"freeText": document}), json));
    let listed = listed["freeText"].as_object().unwrap_or_else(|| panic!("{listed}"));
    let hide = |texts: &Value| -> Value {
        texts.as_array().unwrap().iter().map(|it| (it.as_str().unwrap(), MARK)).collect()
    };
    let hidden = listed.iter().filter(|(regex, _)| matches(regex));
    let replacements: Value = hidden.map(|(regex, texts)| (regex.as_str(), hide(texts))).collect();
    bare(&json!({"redact": {"document": document, "replacements": replacements}}), json)
}

/// Adds the strings that redaction has left, each with the key that it is under.
fn add_kept<'a>(key: &'a str, value: &'a Value, kept: &mut Vec<(&'a str, &'a str)>) {
    match value {
        Value::String(text) if text != MARK && !text.is_empty() => kept.push((key, text)),
        Value::Array(items) => items.iter().for_each(|it| add_kept(key, it, kept)),
        Value::Object(fields) => fields.iter().for_each(|(key, it)| add_kept(key, it, kept)),
        _ => {}
    }
}

/// The events and the report of a dry run of every recorded statement.
fn published(contract: &[u8]) -> (Job, Vec<String>, String) {
    let job = Job::open("spark", Profile::DryRun, contract).unwrap();
    let mut events = Vec::new();
    let mut answers: Vec<Value> =
        requests(&SPARK_PLANS).into_iter().map(|it| job.check(it)).collect();
    answers.push(job.send(br#"{"observe": {"gate": 1, "observation": {"jobEnded": {}}}}"#));
    for answer in answers {
        let lists =
            ["pass", "observed"].into_iter().filter_map(|it| answer[it]["events"].as_array());
        events.extend(lists.flatten().map(|it| it.as_str().unwrap().to_owned()));
    }
    let report = job.end();
    assert!(events.last().unwrap().contains("JOB_SUMMARY"));
    (job, events, report)
}

#[test]
fn redaction_can_reach_all_but_the_keywords_so_the_core_still_reads_its_report() {
    let keywords = [
        "contractDigest",
        "derivation",
        "engine",
        "eventId",
        "eventType",
        "kind",
        "mode",
        "operation",
        "rule",
        "saveMode",
        "status",
        "type",
        "undeclaredOutputs",
        "verdict",
        "writeKey",
    ];
    for contract in [LAKE.as_bytes(), ELSEWHERE] {
        let (_, events, report) = published(contract);
        let redacted = redact_all("report", &report);

        let read: Report = serde_json::from_str(&redacted).unwrap();
        read.contract_verification.iter().for_each(|check| drop(Replay::of(check).unwrap()));
        let mut documents = vec![parse(&redacted)];
        for check in documents[0]["contractVerification"].as_array_mut().unwrap() {
            // The variants of the IR are capitalised, and no name in the recordings is.
            let (ir, mut kept) = (check["ir"].take(), Vec::new());
            add_kept("", &ir, &mut kept);
            kept.retain(|(_, text)| !text.starts_with(char::is_uppercase));
            assert_eq!(kept, []);
        }
        for event in &events {
            let (before, after) = (parse(event), parse(&redact_all("event", event)));
            for key in ["eventType", "eventId", "status", "writeKey"] {
                assert_eq!(after[key], before[key]);
            }
            documents.push(after);
        }
        let mut kept = Vec::new();
        documents.iter().for_each(|it| add_kept("", it, &mut kept));
        kept.retain(|(key, _)| !keywords.contains(key));
        assert_eq!(kept, []);
    }
}

#[test]
fn a_sessions_regex_reaches_only_what_that_session_did() {
    let job = Job::open("spark", Profile::DryRun, LAKE.as_bytes()).unwrap();
    let mut events = Vec::new();
    for (position, mut request) in requests(&SPARK_PLANS).into_iter().enumerate() {
        request["check"]["author"] = match position % 2 {
            0 => json!({"user": "ann", "redaction": 2}),
            _ => json!({"user": "bob"}),
        };
        events.extend(job.check(request)["pass"]["events"].as_array().cloned().unwrap_or_default());
    }
    let report = job.end();
    let redacted = redact("report", &report, |regex| regex == "2");

    assert!(!redacted.contains("edaction"));
    let (mut before, mut after) = (parse(&report), parse(&redacted));
    let checks = [&mut before, &mut after].map(|it| it["contractVerification"].take());
    assert_eq!(before, after);
    for (before, after) in checks[0].as_array().unwrap().iter().zip(checks[1].as_array().unwrap()) {
        let is_anns = before["user"] == "ann";
        assert_eq!(after["user"] == MARK, is_anns);
        assert_eq!(after["ir"]["actions"] == before["ir"]["actions"], !is_anns);
    }
    for event in events.iter().filter_map(Value::as_str) {
        let after = parse(&redact("event", event, |regex| regex == "2"));
        assert_eq!(after == parse(event), parse(event)["job"]["user"] == "bob");
        assert!(after["redaction"].is_null());
    }
}

#[test]
fn with_nothing_to_hide_a_document_comes_back_as_it_was() {
    let (_, events, report) = published(LAKE.as_bytes());
    for (document, json) in events.iter().map(|it| ("event", it)).chain([("report", &report)]) {
        let request = json!({"redact": {"document": document, "replacements": {}}});
        assert!(parse(&bare(&request, json)) == parse(json), "{json}");
    }
}

#[test]
fn an_ir_that_is_too_deep_to_read_is_left_out_of_a_redacted_report() {
    let mut report = parse(&published(ELSEWHERE).2);
    report["contractVerification"][0]["ir"] = json!("deep");
    let deep = format!("{}\"hunter2\"{}", r#"{"plan":"#.repeat(500), "}".repeat(500));

    let redacted = redact_all("report", &report.to_string().replace("\"deep\"", &deep));

    let checks = &parse(&redacted)["contractVerification"];
    assert!(checks[0]["ir"].is_null() && checks[1]["ir"].is_object());
    assert!(!redacted.contains("hunter2"));
}

#[test]
fn users_text_that_reads_like_a_keyword_is_redacted() {
    let (_, events, _) = published(ELSEWHERE);
    let mut event = parse(&events[0]);
    event["metadata"] = json!({"status": "FAILED", "eventType": "CONTRACT_VALIDATION"});

    let redacted = parse(&redact_all("event", &event.to_string()));

    assert_eq!(redacted["metadata"], json!({"status": MARK, "eventType": MARK}));
    assert_eq!([&redacted["status"], &redacted["eventType"]], ["FAILED", "CONTRACT_VALIDATION"]);
}

#[test]
fn a_draft_can_be_written_whatever_is_redacted() {
    let (job, ..) = published(LAKE.as_bytes());
    let seen = job.document("draft");
    assert!(bare(&json!({"draftText": {}}), &seen).contains("orders"));

    let yaml = bare(&json!({"draftText": {}}), &redact_all("draft", &seen));

    assert!(yaml.contains("\nversion:") && !yaml.contains("orders"), "{yaml}");
}

fn refusal(problems: Value) -> Value {
    parse(&bare(&json!({"refusal": problems}), ""))["refuse"]["message"].take()
}

#[test]
fn a_shims_own_problems_are_worded_as_the_cores_are() {
    let invalid = json!({"invalid": {"problem": "no\nsink", "fix": "Add it."}});
    assert_eq!(
        refusal(json!([invalid])),
        "Contract violation: the job cannot start (1 violation)\n\
         [INVALID_CONTRACT] no\\nsink\n    fix: Add it."
    );
    let failed = refusal(json!([{"coreFailed": "it panicked"}]));
    assert!(failed.as_str().unwrap().contains("] Invaract's core failed: it panicked\n    fix: "));
}

/// The tests of the JVM's shim and of Python's read the same file.
#[test]
fn the_shims_say_and_do_without_the_core_what_it_would() {
    let cases = parse(include_str!("../../../../tests/conformance/without-core.json"));
    for case in cases["modes"].as_array().unwrap() {
        let given: BTreeMap<String, String> =
            serde_json::from_value(case["settings"].clone()).unwrap();
        let (settings, _) = Settings::read(Engine::Spark, &given);
        let mode = match settings.mode {
            Mode::Off => "off",
            _ if settings.enforces() => "enforce",
            _ => "warn",
        };
        assert_eq!(mode, case["mode"], "{case}");
    }
    let case = &cases["cannotLoad"];
    let problem = json!({"unverifiable": {"problem": case["problem"], "fix": case["fix"]}});
    assert_eq!(refusal(json!([problem])), case["message"]);
}
