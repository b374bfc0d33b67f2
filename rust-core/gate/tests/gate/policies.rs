//! What an organisation's policy does to a job. The types of policy are tested through `invaract lint`.

use invaract_gate::Gate;
use invaract_model::ir::{Action, Dataset};
use serde_json::json;

use crate::job::{self, NOW, Sql, contract, copy, describe, report_of};

const PASSES: [&str; 0] = [];
const BREACH: &str = "ORG_POLICY_VIOLATION";
const OWNED: &str = "policies:\n  - {id: owned, type: require_extension, key: owner}\n";
const DAY_MS: u64 = 86_400_000;

fn open_with(own: &[&str], text: &str, policies: [&str; 2]) -> Result<Gate, String> {
    let settings =
        [&["contract=c", "report=r", "orgPolicy=c/org.yaml", "orgPolicyOverlays=team.yaml"], own]
            .concat();
    let owned = contract("b", &[], "/b") + "owner: sales\n";
    job::open(
        &settings,
        &[
            ("c/a.yaml", text),
            ("c/b.yaml", &owned),
            ("c/org.yaml", policies[0]),
            ("team.yaml", policies[1]),
        ],
    )
}

fn open(policy: &str) -> Gate {
    open_with(&[], &contract("a", &[], "/a"), [policy, "policies: []"]).unwrap()
}

fn exemption(last_day: &str) -> String {
    format!(
        "exemptions: [{{contractId: a, policyIds: [owned], reason: Legacy, reviewBy: {last_day}}}]\n"
    )
}

#[test]
fn a_breach_stops_the_writes_of_that_contract_alone() {
    let gate = open(OWNED);

    let refusal = copy("/raw", "/a").refusal(&gate);

    assert!(refusal.contains("[ORG_POLICY_VIOLATION] the contract lacks the extension `owner`, against the policy `owned` (c/org.yaml:2)"), "{refusal}");
    assert!(!refusal.contains("waivers:"));
    assert_eq!(copy("/a", "/b").run(&gate), PASSES);
    assert_eq!(Sql::of(Action::Create(Dataset::default())).run(&gate), PASSES);
    assert_eq!(report_of(&gate)["policies"], json!(["c/org.yaml", "team.yaml"]));
}

#[test]
fn neither_the_contract_nor_a_waiver_lifts_it_but_warn_mode_stops_nothing() {
    let warning = contract("a", &[], "/a") + "enforcement: warn";
    let gate = open_with(&[], &warning, ["policies: []", OWNED]).unwrap();
    assert_eq!(copy("/raw", "/a").run(&gate), [BREACH]);

    let gate = open_with(&["mode=warn"], &warning, [OWNED, OWNED]).unwrap();
    assert_eq!(copy("/raw", "/a").run(&gate), PASSES);

    let waiver =
        "waivers: [{contract: a, violation: ORG_POLICY_VIOLATION, reason: x, expires: 2999-01-01}]";
    let refusal = job::open(
        &["contract=a.yaml", "waivers=w.yaml"],
        &[("a.yaml", &warning), ("w.yaml", waiver)],
    );
    assert!(refusal.err().unwrap().contains("a policy cannot be waived"));
}

#[test]
fn an_exemption_holds_through_its_last_day_and_is_reported() {
    let gate = open(&format!("{OWNED}{}", exemption("2026-12-25")));

    let passed = copy("/raw", "/a").run_at(&gate, NOW);
    let again = copy("/raw", "/a").run_at(&gate, NOW);
    let lapsed = copy("/raw", "/a").run_at(&gate, NOW + DAY_MS).refusal.unwrap().message;

    assert!(passed.refusal.is_none() && passed.logs.warnings[0].contains("exempt (Legacy)"));
    assert!(again.logs.warnings.is_empty());
    assert!(lapsed.contains("its exemption lapsed after 2026-12-25 (c/org.yaml:3)"), "{lapsed}");
    let notice = &report_of(&gate)["contractVerification"][0]["policyNotices"][0];
    assert_eq!([&notice["policy"], &notice["reviewBy"]], ["owned", "2026-12-25"]);
}

#[test]
fn a_layer_exempts_only_from_its_own_policies() {
    let (text, exemption) = (contract("a", &[], "/a"), exemption("2999-01-01"));

    let refusal = open_with(&[], &text, [OWNED, &exemption]).err().unwrap();
    assert!(refusal.contains("team.yaml:1: this file has no policy `owned`"), "{refusal}");

    let namesake = open_with(&[], &text, [OWNED, &format!("{OWNED}{exemption}")]).unwrap();
    assert_eq!(copy("/raw", "/a").run(&namesake), [BREACH]);
}

#[test]
fn a_policy_that_warns_stops_nothing() {
    let response =
        copy("/raw", "/a").run_at(&open(&OWNED.replace("key:", "mode: warn, key:")), NOW);
    assert!(
        response.refusal.is_none()
            && response.logs.warnings[0].contains("a policy warns: the contract lacks")
    );
}

#[test]
fn an_injected_rule_binds_every_contract_and_cites_the_policy() {
    let rule = "inject:\n  rules:\n    - {type: expression, id: sales-only, expression: \"job.app == 'sales'\", message: No.}\n";
    let gate = open(rule);

    let refusal = copy("/raw", "/b").refusal(&gate);
    describe(&gate, json!({"name": "Sales 2026-12-25"}));

    assert!(
        refusal.contains(
            "breaks the rule `sales-only`: No (a rule of the policy at c/org.yaml:3)\n    fix"
        ),
        "{refusal}"
    );
    assert_eq!(copy("/raw", "/b").run(&gate), PASSES);
    assert_eq!(copy("/raw", "/b").run(&open(&format!("{rule}  engines: [beam]"))), PASSES);
}

#[test]
fn an_injected_rule_follows_tags_through_staged_data() {
    let tagged = contract("a", &["/raw"], "/a").replace(
        "'/raw'",
        "'/raw', schema: {fields: [{name: id, type: long, sensitivityTags: [pii]}]}",
    );
    let policy = "inject: {rules: [{type: forbid_sensitive_flow, tags: [pii]}]}";
    let gate = open_with(&["scratch=/stage"], &tagged, [policy, "policies: []"]).unwrap();

    assert_eq!(copy("/raw", "/stage/x").run(&gate), PASSES);
    assert_eq!(copy("/stage/x", "/b").run(&gate), ["RULE_SENSITIVE_FLOW_VIOLATION"]);
    assert_eq!(copy("/other", "/b").run(&gate), PASSES);
}

#[test]
fn a_forced_switch_turns_no_other_off() {
    let forcing = |name: &str, own: &[&str]| {
        let policy = format!("inject: {{minVerificationOptions: {{{name}: true}}}}");
        open_with(own, &contract("a", &[], "/a"), [&policy, "policies: []"]).unwrap()
    };
    let quality =
        |gate: Gate| (gate.settings.static_data_quality, gate.settings.runtime_data_quality);

    assert_eq!(quality(forcing("staticDataQuality", &[])), (None, None));
    assert_eq!(quality(forcing("runtimeDataQuality", &[])), (Some(true), Some(true)));
    assert_eq!(
        quality(forcing("staticDataQuality", &["runtimeDataQuality=false"])),
        (Some(true), Some(false))
    );
    let gate = forcing("rejectUndeclaredInputs", &["rejectUndeclaredInputs=false"]);
    assert_eq!(copy("/raw", "/a").run(&gate), ["UNDECLARED_INPUT"]);
    assert!(
        gate.warnings()[0].ends_with("rejectUndeclaredInputs=false with true, as c/org.yaml says")
    );
}

#[test]
fn control_values_are_followed_through_staged_data_in_a_folder() {
    let text = contract("a", &["/flags", "/raw"], "/a")
        .replace("'/flags'", "'/flags', type: CONTROL")
        .replace("location: '/a'", "location: '/a'\n    derivedFrom: []");
    for (source, verdict) in [("/flags", &["ROLE_CONSISTENCY_VIOLATION"][..]), ("/raw", &[])] {
        let gate =
            open_with(&["scratch=/stage", "roleConsistency=true"], &text, ["policies: []"; 2])
                .unwrap();
        assert_eq!(copy(source, "/stage/x").run(&gate), PASSES);
        assert_eq!(copy("/stage/x", "/a").run(&gate), verdict);
        assert_eq!(copy("/stage/x", "/b").run(&gate), PASSES);
    }
}

#[test]
fn a_running_application_takes_in_an_edit_of_a_policy() {
    let text = contract("a", &[], "/a");
    let mut gate = job::open(
        &["contract=a.yaml", "orgPolicy=p.yaml"],
        &[("a.yaml", &text), ("p.yaml", "policies: []")],
    )
    .unwrap();
    let mut edit = |policy: &str| {
        let read = || {
            job::open_by(
                &|config| gate.reread(config),
                &[],
                &[("a.yaml", &text), ("p.yaml", policy)],
            )
            .unwrap()
        };
        let errors = [read(), read()].map(|it| it.errors.concat()).concat();
        gate.adopt();
        (copy("/raw", "/a").run(&gate), errors)
    };

    assert_eq!(edit(OWNED), (vec![BREACH], String::new()));
    let (verdict, errors) = edit("");
    assert!(verdict == [BREACH] && errors.contains("p.yaml:1: the file is empty"), "{errors}");
    assert!(
        edit("inject: {minVerificationOptions: {roleConsistency: true}}")
            .1
            .contains("Restart the application")
    );
    assert_eq!(edit("policies: []"), (vec![], String::new()));
}
