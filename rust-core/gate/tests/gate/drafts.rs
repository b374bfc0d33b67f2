use invaract_checks::rules;
use invaract_contract as contract;
use invaract_gate::Gate;
use invaract_gate::draft::Draft;

use crate::job::{Sql, command, contract, copy, open};

pub fn dry_run(settings: &[&str], statements: &[Sql]) -> Gate {
    let gate = open(&[&["dryRun=true", "report=/reports"], settings].concat(), &[]).unwrap();
    assert!(statements.iter().all(|statement| statement.run(&gate).is_empty()));
    gate
}

pub fn text(gate: &Gate) -> String {
    gate.draft().unwrap().render(None)
}

pub fn inferred(gates: &[&Gate]) -> String {
    let mut draft = Draft::default();
    for gate in gates {
        draft.add_report(&serde_json::from_str(&gate.report().unwrap()).unwrap()).unwrap();
    }
    draft.render(None)
}

/// The types of all violations, with the draft enforced strictly.
pub fn enforced(draft: &str, settings: &[&str], statements: &[Sql]) -> Vec<&'static str> {
    let reading = contract::read(&rules::types(), "draft", draft.as_bytes(), &|_| None);
    assert!(reading.diagnostics.is_empty(), "{}{draft}", reading.render(false));
    let strict = ["contract=draft", "rejectUndeclaredInputs=true", "rejectUndeclaredFields=true"];
    let gate = open(&[&strict, settings].concat(), &[("draft", draft)]).unwrap();
    statements.iter().flat_map(|statement| statement.run(&gate)).collect()
}

#[test]
fn a_draft_passes_its_job_whatever_the_places_and_columns_are_called() {
    let names = [
        "a b", "a: b", "#a", "a\"b", "a\\b", "${HOME}", "größe", "null", "1.10", "[a]", "{a,b}",
        "a\nb", "a.b", "- a", "*", "%41", "a?b",
    ];
    for name in names {
        let job = [Sql::default().and(&format!("/in/{name}/x"), name, &format!("/out/{name}"))];
        let draft = text(&dry_run(&[], &job));
        assert_eq!(enforced(&draft, &[], &job), [""; 0], "{draft}");
        let renamed = Sql::default().and(&format!("/in/{name}/x"), "z", &format!("/out/{name}"));
        assert!(enforced(&draft, &[], &[renamed]).contains(&"MISSING_OUTPUT_FIELD"), "{draft}");
    }
}

#[test]
fn a_staging_hop_hands_on_its_inputs_with_or_without_scratch() {
    let job = [copy("/raw", "/stage/a"), copy("/stage/a", "/orders")];
    for (settings, outputs) in [(&[][..], 2), (&["scratch=/stage"], 1)] {
        let draft = text(&dry_run(settings, &job));
        assert_eq!(draft.matches("derivedFrom: [raw]").count(), outputs, "{draft}");
        assert_eq!(enforced(&draft, &[], &job), [""; 0]);
        assert!(enforced(&draft, &[], &[copy("/new", "/orders")]).contains(&"MISSING_INPUT"));
    }
}

#[test]
fn merged_runs_keep_what_they_agree_on_in_any_order() {
    let jobs = [
        [copy("/raw/2026-01-30", "/orders/run-1"), copy("/raw/2026-01-30", "/sums")],
        [copy("/raw/2026-01-31", "/orders/run-2"), copy("/archive", "/sums")],
    ];
    let [first, second] = jobs.each_ref().map(|job| dry_run(&[], job));
    assert_eq!(inferred(&[&first]), text(&first));

    let draft = inferred(&[&first, &second]);

    assert_eq!(draft, inferred(&[&second, &first, &second]));
    let sources: Vec<&str> = draft.lines().filter(|it| it.contains("derivedFrom")).collect();
    assert_eq!(sources, ["    derivedFrom: [raw]", "    derivedFrom: []"]);
    jobs.iter().for_each(|job| assert_eq!(enforced(&draft, &[], job), [""; 0]));
}

#[test]
fn a_draft_names_the_setting_that_an_unknown_command_needs() {
    let job = [command("com.acme.Compact")];
    let draft = text(&dry_run(&[], &job));
    assert!(draft.contains("#   spark.invaract.allowCommands=com.acme.Compact\n"), "{draft}");
    assert_eq!(enforced(&draft, &[], &job), ["UNVERIFIABLE_WRITE"]);
    assert_eq!(enforced(&draft, &["allowCommands=com.acme.Compact"], &job), [""; 0]);
}

#[test]
fn a_draft_says_when_it_has_no_room_for_a_column() {
    for (columns, is_cut) in [(4_000, false), (6_000, true)] {
        let draft = text(&dry_run(&[], &[copy("/raw", "/orders").widened(columns)]));
        assert_eq!(draft.contains("beyond these 5000 are left out"), is_cut);
    }
}

#[test]
fn what_a_gate_refused_is_not_inferred() {
    let orders = contract("orders", &[], "/orders");
    let gate = open(&["contract=c", "report=/reports"], &[("c", &orders)]).unwrap();
    assert!(copy("/raw", "/orders").run(&gate).is_empty());
    assert_eq!(copy("/raw", "/stray").run(&gate), ["OUTPUT_LOCATION_MISMATCH"]);

    let draft = inferred(&[&gate]);

    assert!(draft.contains("id: orders") && draft.contains("refused are left out"), "{draft}");
    assert!(!draft.contains("stray"), "{draft}");
}

#[test]
fn a_draft_keeps_out_of_the_files_that_the_gate_reads() {
    let orders = contract("orders", &[], "/orders");
    for (contract, path, is_used) in [
        ("contract=c/orders.yaml", "/c/./orders.yaml", false),
        ("contract=c", "c/new.yaml", false),
        ("contract=c", "drafts/orders.yaml", true),
    ] {
        let settings = [contract, "dryRun=true", &format!("draftPath={path}")];
        let gate = open(&settings, &[("c/orders.yaml", &orders)]).unwrap();
        assert_eq!(gate.draft_path().as_deref(), is_used.then_some(path));
        assert_eq!(gate.warnings().is_empty(), is_used);
    }
}
