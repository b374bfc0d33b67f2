//! Files that earlier releases stored still open, and still mean the same. `released/README.md`
//! says how they were made.
#![cfg(test)]

mod support;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use invaract_gate::run_log::Replay;
use invaract_gate::settings::Settings;
use invaract_model::report::Report;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use support::Folder;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released");

const RELEASE: &str = "9dee8dd";

/// Each report of the release, with the contract and the files that its job ran under.
const RUNS: [(&str, &str); 5] = [
    ("shop", "shop.yaml --waivers waivers.yaml --location-map locations.properties"),
    ("daily", "draft.yaml"),
    ("visits", "visits.odcs.yaml --waivers waivers.yaml"),
    ("beam-java", "pipelines.json"),
    ("beam-python", "pipelines.json"),
];

/// CHANGELOG.md says that a removal from an output that states no `saveMode` now passes.
const NOW_PASSING: [&str; 3] = [
    "DROP or TRUNCATE PARTITION of spark_catalog.default.retired",
    "TRUNCATE of spark_catalog.default.retired",
    "DROP TABLE of spark_catalog.default.retired",
];

/// These variants are defaults, and a report leaves them out.
const NEVER_STORED: [&str; 4] = ["Anything", "Current", "Possible", "Unstated"];

fn text(name: &str) -> String {
    fs::read_to_string(Path::new(STORED).join(name)).unwrap()
}

fn answer(name: &str) -> String {
    text(&format!("{RELEASE}/answers/{name}"))
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// The name and the text of each file below a folder of [`STORED`].
fn files(folder: &str) -> Vec<(String, String)> {
    let root = Path::new(STORED).join(folder);
    let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
    let read = |path: &Path| {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
        (name.to_owned(), fs::read_to_string(path).unwrap())
    };
    entries.filter(|it| it.file_type().is_file()).map(|it| read(it.path())).collect()
}

fn copy_of(folder: &str) -> Folder {
    let copy = Folder::of(&[]);
    files(folder).iter().for_each(|(name, text)| copy.write(name, text));
    copy
}

fn reports() -> Vec<Value> {
    let reports = files("").into_iter().filter(|(name, _)| name.ends_with(".report.json"));
    reports.map(|(_, text)| parse(&text)).collect()
}

fn stored_irs() -> Vec<Value> {
    let reports = reports();
    let checks = reports.iter().flat_map(|report| items(&report["contractVerification"]));
    let rare = parse(&text("unreleased/rare.json"));
    checks.map(|check| &check["ir"]).chain(items(&rare["ir"])).cloned().collect()
}

fn stored_settings() -> Vec<Value> {
    let rare = parse(&text("unreleased/rare.json"));
    reports().iter().map(|it| &it["settings"]).chain(items(&rare["settings"])).cloned().collect()
}

/// Today's form may have more keys than a stored one, and has to have all the rest.
fn assert_keeps(today: &Value, stored: &Value, at: &str) {
    match (today, stored) {
        (Value::Object(today), Value::Object(stored)) => {
            for (key, stored) in stored {
                let at = format!("{at}/{key}");
                assert!(today.contains_key(key), "{at} is dropped");
                assert_keeps(&today[key], stored, &at);
            }
        }
        (Value::Array(today), Value::Array(stored)) => {
            assert_eq!(today.len(), stored.len(), "the length of {at}");
            for (index, (today, stored)) in today.iter().zip(stored).enumerate() {
                assert_keeps(today, stored, &format!("{at}/{index}"));
            }
        }
        _ => assert_eq!(today, stored, "{at}"),
    }
}

#[test]
fn reports_and_their_settings_read_back_whole() {
    for stored in reports() {
        let report: Report = serde_json::from_str(&stored.to_string()).unwrap();
        assert_keeps(&json!(report), &stored, "report");
    }
    for stored in stored_settings() {
        let settings: Settings = serde_json::from_value(stored.clone()).unwrap();
        assert_keeps(&json!(settings), &stored, "settings");
    }
}

#[test]
fn the_ir_reads_back_whole() {
    for stored in stored_irs() {
        let replay: Replay<'_> = serde_json::from_value(stored.clone()).unwrap();
        let mut today = json!(replay);
        // It is read, and no longer written.
        today["created"] = json!(replay.created);
        assert_keeps(&today, &stored, "ir");
    }
}

/// Each enum in the documents, as the list of its variants, with those that the documents use.
/// A word is a variant if serde rejects `?` in its place, and the error then lists all the others.
fn variants_in<T: DeserializeOwned>(
    documents: &[Value],
) -> BTreeMap<Vec<String>, BTreeSet<String>> {
    let (mut enums, mut tried) = (BTreeMap::<_, BTreeSet<_>>::new(), HashSet::new());
    for document in documents.iter().map(Value::to_string) {
        let pieces: Vec<&str> = document.split('"').collect();
        for (at, word) in pieces.iter().enumerate() {
            let context = || pieces[at.saturating_sub(4)..at + 2].concat();
            if !word.starts_with(char::is_alphabetic) || !tried.insert(context()) {
                continue;
            }
            let damaged = [&pieces[..at], &["?"], &pieces[at + 1..]].concat().join("\"");
            let error = serde_json::from_str::<T>(&damaged).err().map(|it| it.to_string());
            if let Some(expected) = error.unwrap_or_default().strip_prefix("unknown variant `?`") {
                let all = expected.split('`').skip(1).step_by(2).map(str::to_owned).collect();
                enums.entry(all).or_default().insert((*word).to_owned());
            }
        }
    }
    enums
}

#[test]
fn every_variant_that_can_be_stored_is_in_a_stored_file() {
    let mut enums = variants_in::<Replay<'_>>(&stored_irs());
    enums.extend(variants_in::<Settings>(&stored_settings()));

    // One variant each of the actions, operations, operators, expressions, locations and engines.
    for known in ["EndOfJob", "Append", "Project", "Coalesce", "Jdbc", "beamJava"] {
        assert!(enums.values().any(|used| used.contains(known)), "{known} was not found");
    }
    for (all, used) in &enums {
        let is_lacking = |it: &&String| !used.contains(*it) && !NEVER_STORED.contains(&it.as_str());
        let lacking: Vec<_> = all.iter().filter(is_lacking).collect();
        assert!(lacking.is_empty(), "no file holds {lacking:?} of {all:?}: see released/README.md");
    }
}

#[test]
fn contracts_and_waivers_are_understood_as_before() {
    // One by one, as the draft asks more of an input than the shop's contract promises.
    let contracts = "contracts/draft.yaml contracts/pipelines.json contracts/shop.yaml contracts/visits.odcs.yaml";
    let ran = copy_of(RELEASE).run(&format!("lint --format json {contracts} waivers.yaml"));
    assert_keeps(&ran.expect(0, &[]).json(), &parse(&answer("lint.json")), "lint");
}

/// What a program may rely on in each check. Messages, fixes and the order of violations may change.
fn verdicts(runs: &Value) -> Vec<Value> {
    let facts = |list: &Value| {
        let keys = ["type", "column", "location", "rule", "command", "step", "line", "expires"];
        let mut all: Vec<_> =
            items(list).iter().map(|it| json!(keys.map(|key| &it[key]))).collect();
        all.sort_by_key(Value::to_string);
        all
    };
    let verdict = |it: &Value| {
        json!([it["writeKey"], it["status"], facts(&it["violations"]), facts(&it["waived"])])
    };
    items(&runs[0]["checks"]).iter().map(verdict).collect()
}

#[test]
fn a_replay_gives_the_verdicts_that_it_gave() {
    let (folder, mut changed) = (copy_of(RELEASE), 0);
    for (name, files) in RUNS {
        let mut then = parse(&answer(&format!("check-{name}.json")));
        for check in then[0]["checks"].as_array_mut().unwrap() {
            let [only] = items(&check["violations"]) else { continue };
            if NOW_PASSING.iter().any(|it| only["message"].as_str().unwrap().starts_with(it)) {
                (check["status"], check["violations"]) = (json!("PASSED"), json!([]));
                changed += 1;
            }
        }

        let report = format!("reports/{name}.report.json");
        let ran = folder.run(&format!("check --format json --contract contracts/{files} {report}"));

        ran.expect(i32::from(then[0]["status"] == "FAIL"), &[]);
        assert_keeps(&json!(verdicts(&ran.json())), &json!(verdicts(&then)), name);
    }
    assert_eq!(changed, NOW_PASSING.len());
}

#[test]
fn a_replay_of_the_newer_actions_gives_the_verdicts_of_their_job() {
    let ran = copy_of("unreleased").run("check --format json --contract contracts reports");

    let report = parse(&text("unreleased/reports/rebuild.report.json"));
    let recorded = json!([{"checks": report["contractVerification"]}]);
    assert_eq!(verdicts(&ran.expect(1, &[]).json()), verdicts(&recorded));
}

#[test]
fn a_draft_differs_only_as_the_changelog_says() {
    let folder = copy_of(RELEASE);
    let understood = |draft: &str| {
        folder.write("inferred.yaml", draft);
        let linted = folder.run("lint --format json inferred.yaml").expect(0, &[]).json();
        linted[0]["contract"].clone()
    };
    for (name, _) in RUNS {
        let ran = folder.run(&format!("infer reports/{name}.report.json"));
        let today = understood(&ran.expect(0, &[]).stdout);

        let mut then = understood(&answer(&format!("infer-{name}.yaml")));
        // A draft is now named after its application, and states fewer save modes.
        then.as_object_mut().unwrap().remove("id");
        for output in then["outputs"].as_array_mut().unwrap() {
            if output["saveMode"] == "append" || output["saveMode"] == "error" {
                output.as_object_mut().unwrap().remove("saveMode");
            }
        }
        // It also requires only the input columns that the job uses.
        if name == "shop" {
            let mut inputs = then["inputs"].as_array_mut().unwrap().iter_mut();
            let rates = inputs.find(|it| it["name"] == "rates").unwrap();
            rates["schema"]["fields"][1] =
                json!({"name": "rate", "type": "any", "required": false});
        }
        assert_keeps(&today, &then, name);
    }
}

#[test]
fn the_page_draws_every_check_and_counts_as_before() {
    let folder = copy_of(RELEASE);
    let counts = answer("report.txt").replace("Refused: ", "").replace(" in 5 runs", "");
    folder.run("report reports -o page.html").expect(0, &["Refused: 4 of 5 runs failed", &counts]);

    let page = fs::read_to_string(folder.0.path().join("page.html")).unwrap();
    let (_, data) = page.split_once(r#"<script id="runs" type="application/json">"#).unwrap();
    let drawn = parse(data.split_once("</script>").unwrap().0)["runs"].take();
    let reports = files(&format!("{RELEASE}/reports"));
    assert_eq!(items(&drawn).len(), reports.len());
    for (run, (name, report)) in items(&drawn).iter().zip(reports) {
        let mut stored = parse(&report)["contractVerification"].take();
        for check in stored.as_array_mut().unwrap() {
            check.as_object_mut().unwrap().remove("ir");
        }
        let checks: Vec<_> = items(&run["checks"]).iter().map(|it| &it["check"]).collect();
        assert_keeps(&json!(checks), &stored, &name);
    }
}

/// Whether the schema allows the value and describes each of its keys, which JSON Schema does not ask.
fn describes(root: &Value, schema: &Value, value: &Value) -> bool {
    let mut parts = vec![schema];
    let choices = schema["oneOf"].as_array().into_iter().flatten();
    parts.extend(choices.filter(|it| it["properties"]["eventType"]["const"] == value["eventType"]));
    let target = |part: &&Value| root.pointer(part["$ref"].as_str()?.strip_prefix('#')?);
    parts.extend(parts.iter().filter_map(target).collect::<Vec<_>>());
    let stated = |key: &str| parts.iter().find_map(|part| part.get(key));
    match value {
        Value::Object(fields) if stated("properties").is_some() => {
            let mut required = parts.iter().filter_map(|it| it["required"].as_array()).flatten();
            required.all(|key| fields.contains_key(key.as_str().unwrap()))
                && fields.iter().all(|(key, value)| {
                    let schema = parts.iter().find_map(|part| part["properties"].get(key));
                    schema.is_some_and(|schema| describes(root, schema, value))
                })
        }
        Value::Array(all) => {
            stated("items").is_some_and(|item| all.iter().all(|it| describes(root, item, it)))
        }
        _ => stated("enum").is_none_or(|allowed| items(allowed).contains(value)),
    }
}

#[test]
fn the_schema_of_events_describes_the_stored_ones() {
    let schema = parse(include_str!("../../../docs/schemas/event.schema.json"));
    let events: Vec<Value> = text(&format!("{RELEASE}/events.jsonl")).lines().map(parse).collect();

    let types: BTreeSet<_> = events.iter().filter_map(|it| it["eventType"].as_str()).collect();
    assert_eq!(types, ["CONTRACT_VALIDATION", "JOB_SUMMARY", "WRITE"].into());
    for mut event in events {
        assert!(describes(&schema, &schema, &event), "{event}");
        event["job"]["renamed"] = json!(1);
        assert!(!describes(&schema, &schema, &event));
    }
}
