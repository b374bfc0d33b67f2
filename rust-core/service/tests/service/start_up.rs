//! Settings and the files that they name.

use std::collections::BTreeMap;

use invaract_checks::UndeclaredOutputs;
use invaract_gate::settings::location_map;
use invaract_gate::{Config, File, Gate, LoadError};
use invaract_model::engine::Engine;
use invaract_model::violation::Refusal;
use invaract_spark::commands::is_checked;

const HEAD: &str = "id: orders\nversion: 1.0\noutputs:\n  - name: out\n";

fn open(settings: &[&str]) -> Result<Gate, Refusal> {
    let text = |text: &str| File::Bytes(text.into());
    let files = [
        ("good.yaml", text(&format!("{HEAD}    location: /out\n"))),
        (
            "broken.yaml",
            text(&format!("{HEAD}    location: /out\n    saveMod: append\n    format: parqet\n")),
        ),
        ("many.yaml", text(&format!("{HEAD}    location: /out\n{}", "  - 1\n".repeat(25)))),
        ("ref.yaml", text(&format!("{HEAD}    location: ref://orders\n"))),
        ("map", text("orders=s3://lake/orders")),
        ("other-map", text("order=s3://lake/orders")),
        ("folder", File::Folder(vec!["notes.txt".into()])),
        ("gone.yaml", File::Unreadable("FileNotFoundException: gone.yaml".into())),
        ("s3a://k:hunter@b/c.yaml", File::Unreadable("IOException: s3a://k:hunter@b".into())),
    ];
    let files = files.into_iter().map(|(name, file)| (name.to_owned(), file)).collect();
    let settings = settings
        .iter()
        .map(|pair| pair.split_once('=').map(|(key, value)| (key.into(), value.into())).unwrap())
        .collect();
    let config = Config {
        engine: Engine::Spark,
        settings: &settings,
        files: &files,
        env: &|_| None,
        now_ms: 0,
        working_directory: "file:/",
        is_checked: &is_checked,
    };
    Gate::open(&config).map_err(|failure| match failure {
        LoadError::Refused(refusal) => *refusal,
        needs => panic!("{needs:?}"),
    })
}

#[test]
fn each_mistake_stops_the_job_and_is_named() {
    const INVALID: &str = "INVALID_CONTRACT";
    let cases = [
        ("contract=", INVALID, "spark.invaract.contract is required"),
        ("contract=gone.yaml", INVALID, "gone.yaml cannot be read: FileNotFoundException"),
        (
            "contract=s3a://k:hunter@b/c.yaml",
            INVALID,
            "s3a://b/c.yaml cannot be read: IOException\n",
        ),
        ("contract=folder", INVALID, "no .yaml, .yml or .json file in folder"),
        ("contract=ref.yaml", INVALID, "no `locationMap` file defines `orders`"),
        (
            "rejectUndeclaredField=true",
            INVALID,
            "Did you mean spark.invaract.rejectUndeclaredFields?",
        ),
        (
            "reject_undeclared_inputs=true",
            INVALID,
            "Did you mean spark.invaract.rejectUndeclaredInputs?",
        ),
        ("colour=blue", INVALID, "spark.invaract.colour is not a setting"),
        ("rejectUndeclaredFields=ture", INVALID, "Did you mean `true`?"),
        ("undeclaredOutputs=skip", INVALID, "one of: refuse, warn, allow"),
        ("mode=enfroce", INVALID, "Did you mean `enforce`?"),
        ("jobAttributes=team=a,b", INVALID, "the item `b`, which is not `key=value`"),
        ("checkOnly=true", INVALID, "a setting for Beam"),
        ("scratch=${TMP}/a", INVALID, "cannot hold a variable"),
        ("allowCommands=AppendData", INVALID, "names AppendData, which is a write"),
        ("locationMap=folder", INVALID, "folder is a folder"),
    ];
    for (setting, kind, text) in cases {
        let refusal = open(&["contract=good.yaml", setting]).unwrap_err();
        let kinds: Vec<&str> =
            refusal.result.findings.violations.iter().map(|it| it.kind.name()).collect();
        assert_eq!(kinds, [kind], "{setting}");
        assert!(
            refusal.message.starts_with("Contract violation") && refusal.message.contains(text),
            "{}",
            refusal.message
        );
    }
}

#[test]
fn all_mistakes_come_at_once_and_those_of_the_contract_are_underlined() {
    let refusal = open(&["contract=broken.yaml", "scrach=/tmp"]).unwrap_err();
    let lines: Vec<Option<u32>> =
        refusal.result.findings.violations.iter().map(|it| it.line).collect();
    assert_eq!(lines, [None, Some(6), Some(7)]);
    assert!(
        refusal.message.contains("contract: broken.yaml:6")
            && refusal.message.contains("|     ^^^^^^^"),
        "{}",
        refusal.message
    );
}

#[test]
fn values_are_read_as_people_type_them() {
    let typed = [
        "contract= good.yaml ",
        "mode=ENFORCE",
        "dryRun=false",
        "rejectUndeclaredInputs=On",
        "undeclaredOutputs=Warn",
        "scratch= /a , tmp,",
    ];
    let settings = open(&typed).unwrap().settings;
    assert!(settings.reject_undeclared_inputs && !settings.reject_undeclared_fields);
    assert_eq!(
        (settings.undeclared_outputs, settings.scratch),
        (UndeclaredOutputs::Warn, vec!["/a".into(), "tmp".into()])
    );
}

#[test]
fn a_reference_takes_its_location_from_the_map() {
    assert!(open(&["contract=ref.yaml", "locationMap=map"]).is_ok());
    assert!(
        open(&["contract=ref.yaml", "locationMap=other-map"])
            .unwrap_err()
            .message
            .contains("Did you mean ref://order?")
    );
}

#[test]
fn the_map_has_the_syntax_of_java_properties() {
    let expected = BTreeMap::from([("orders".to_owned(), "s3://lake/größe".to_owned())]);
    let spellings = [
        "orders=s3://lake/größe",
        "\u{feff}# the lake\r\n\r\n! also a comment\r\n  orders = s3://lake/größe  \r\n",
        "orders: s3\\://lake/gr\\u00f6\\u00dfe",
        "orders s3://lake/\\\n    größe",
    ];
    for text in spellings {
        assert_eq!(location_map::read("map", text.as_bytes()), Ok(expected.clone()), "{text}");
    }
    let problems = location_map::read("map", b"a=/x\nb\na=/y\nc=\"/z\"\nd=\n").unwrap_err();
    let lines: Vec<&str> =
        problems.iter().map(|it| it.message.split(": ").next().unwrap()).collect();
    assert_eq!(lines, ["map:2", "map:3", "map:4", "map:5"]);
}

#[test]
fn a_refusal_shows_the_first_of_many_mistakes_and_counts_the_rest() {
    let Refusal { message, result } = open(&["contract=many.yaml"]).err().unwrap();

    assert_eq!(result.findings.violations.len(), 25);
    assert_eq!(message.matches("fix: ").count(), 10, "{message}");
    assert_eq!(message.matches("--> many.yaml").count(), 10, "{message}");
    assert!(message.contains("(25 violations)") && message.contains("... and 15 more"));
}
