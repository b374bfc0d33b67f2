//! The file that `INVARACT_PINNED_CONF` names.

use invaract_gate::Gate;
use serde_json::json;

use crate::job::{self, Sql, contract, report_of};

fn open(own: &[&str], pinned: &str) -> Result<Gate, String> {
    let files = [
        ("$INVARACT_PINNED_CONF", "/p.conf"),
        ("/p.conf", pinned),
        ("a.yaml", &contract("a", &[], "/a")),
    ];
    job::open(own, &files)
}

fn stops_a_bad_write(gate: &Gate) -> bool {
    !Sql::default().and("/raw", "other", "/a").run(gate).is_empty()
}

const ENFORCED: &str =
    "spark.invaract.contract=a.yaml\nspark.invaract.mode enforce\nspark.invaract.report=r\n";

#[test]
fn each_override_is_logged_and_reported_without_credentials() {
    let gate = open(
        &["mode=off", "contract=s3://me:hunter2@bucket/c.yaml", "report= r ", "jobId=7"],
        ENFORCED,
    )
    .unwrap();

    assert!(stops_a_bad_write(&gate));
    assert_eq!(
        gate.warnings()[1],
        "Invaract overrides the job's spark.invaract.mode=off with enforce, as /p.conf says"
    );
    assert!(gate.start_line().ends_with(", pinned by /p.conf"));
    let report = report_of(&gate);
    assert_eq!(report["overrides"].as_array().unwrap().len(), 2);
    assert_eq!(
        report["overrides"][1],
        json!({"setting": "mode", "given": "off", "used": "enforce", "by": "/p.conf"})
    );
    assert_eq!(report["job"]["jobId"], "7");
    assert!(!format!("{report}{:?}", gate.warnings()).contains("hunter2"));
}

#[test]
fn a_job_cannot_go_round_the_mode() {
    for own in [&["mode=warn"][..], &["mode=OFF"], &["dryRun=true"], &["mode=nonsense"], &[]] {
        assert!(stops_a_bad_write(&open(own, ENFORCED).unwrap()), "{own:?}");
    }
    let without_mode = "spark.invaract.contract=a.yaml";
    assert!(stops_a_bad_write(&open(&["mode=off", "dryRun=true"], without_mode).unwrap()));
    assert!(!stops_a_bad_write(&open(&["mode=warn"], without_mode).unwrap()));
    assert!(!stops_a_bad_write(&open(&["mode=off"], "spark.invaract.dryRun=true").unwrap()));
}

#[test]
fn the_file_that_the_manual_gives_leaves_a_job_no_setting_that_lets_more_through() {
    let page = include_str!("../../../../docs/fleet.md");
    let locked = page.split("```properties\n").nth(2).unwrap().split("```").next().unwrap();
    let own = [
        "waivers=w.yaml",
        "scratch=/",
        "undeclaredOutputs=allow",
        "allowCommands=Odd",
        "runtimeDataQuality=false",
    ];

    let gate = open(&own, &format!("{ENFORCED}{locked}")).unwrap();

    assert_eq!(job::copy("/raw", "/new").run(&gate)[0], "OUTPUT_LOCATION_MISMATCH");
    assert_eq!(job::command("Odd").run(&gate), ["UNVERIFIABLE_WRITE"]);
    assert_eq!(
        (gate.settings.overrides.len(), gate.settings.has_default_quality()),
        (own.len(), true)
    );
}

#[test]
fn a_bad_file_stops_a_job_in_any_mode_and_names_its_line() {
    for (pinned, cause) in [
        ("# nothing yet\n", "/p.conf has no setting"),
        (
            "\nspark.invaract.mdoe=enforce",
            "/p.conf:2: spark.invaract.mdoe is not a setting\n    fix: Did you mean spark.invaract.mode?",
        ),
        ("mode=enforce", "/p.conf:1: `mode` does not start with `spark.invaract.`"),
        ("spark.invaract.mode=strict", "/p.conf:1: spark.invaract.mode cannot be `strict`"),
        (
            "spark.invaract.mode=warn\nspark.invaract.mode=off",
            "/p.conf:2: spark.invaract.mode already has another value",
        ),
        ("spark.invaract.contract=\"a.yaml\"", "/p.conf:1: quotes would be part of the value"),
        ("spark.invaract.checkOnly=true", "cannot be pinned"),
    ] {
        let refusal = open(&["mode=off", "contract=a.yaml"], pinned).err().unwrap();
        assert!(refusal.contains(cause), "{refusal}");
    }
    for (path, cause) in [("/gone", "/gone is a folder"), ("hdfs:///p.conf", "takes a path")] {
        let refusal =
            job::open(&["dryRun=true"], &[("$INVARACT_PINNED_CONF", path)]).err().unwrap();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn it_means_the_same_however_it_was_saved_and_spark_skips_what_is_for_beam() {
    let saved = format!(
        "\u{feff}! pinned\r\n{}spark.invaract.trustedSteps = Log*  \r\n",
        ENFORCED.replace('\n', " \r\n")
    );
    assert_eq!(open(&[], &saved).unwrap().settings, open(&[], ENFORCED).unwrap().settings);
}

#[test]
fn it_is_not_taken_for_a_file_that_an_edit_has_removed() {
    let gate = open(&[], ENFORCED).unwrap();
    let files = [("a.yaml", &*contract("a", &[], "/a"))];
    assert_eq!(job::open_by(&|config| gate.reread(config), &[], &files).unwrap().wait_ms, 20_000);
}
