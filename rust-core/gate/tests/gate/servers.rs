use invaract_gate::Gate;

use crate::job::{NOW, Sql, copy, open, open_by};

/// Each server keeps the output at `/<server>/<id>`.
fn odcs(id: &str, servers: &[&str]) -> String {
    let server = |it: &&str| format!("{{server: {it}, type: local, path: /{it}/{id}}}");
    let servers: Vec<String> = servers.iter().map(server).collect();
    format!(
        "apiVersion: v3.1.0\nkind: DataContract\nid: {id}\nversion: 1.0.0\nservers: [{}]\n\
         schema: [{{name: {id}, properties: [{{name: label, logicalType: string, unique: true}}]}}]\n",
        servers.join(", ")
    )
}

#[test]
fn a_job_has_to_choose_among_several_servers() {
    let files = [("c.yaml", &*odcs("orders", &["dev", "prod"]))];
    let refusal = open(&["contract=c.yaml"], &files).unwrap_err();
    assert!(refusal.contains("none is chosen: `dev`, `prod`"), "{refusal}");

    let gate = open(&["contract=c.yaml", "server=prod"], &files).unwrap();
    assert_eq!(copy("/raw", "/dev/orders").run(&gate), ["OUTPUT_LOCATION_MISMATCH"]);
    assert!(copy("/raw", "/prod/orders").run(&gate).is_empty());
    let refusal = Sql::default().and("/raw", "label", "/prod/orders").run_at(&gate, NOW).refusal;
    let findings = refusal.unwrap().result.findings;
    assert_eq!(findings.violations[0].kind.name(), "OUTPUT_FIELD_TYPE_MISMATCH");
    assert_eq!(findings.unchecked, ["`unique` of output `orders` (`label`) is not checked"]);
}

#[test]
fn in_a_folder_a_file_with_one_server_needs_no_match() {
    let (orders, sums) = (odcs("orders", &["dev", "prod"]), odcs("sums", &["lake"]));
    let files = [("c/orders.yaml", &*orders), ("c/sums.yaml", &*sums)];
    let gate = open(&["contract=c", "server=prod"], &files).unwrap();
    for place in ["/prod/orders", "/lake/sums"] {
        assert!(copy("/raw", place).run(&gate).is_empty());
    }
    assert!(open(&["contract=c/sums.yaml", "server=prod"], &files).is_err());
    let undecided = open(&["contract=c"], &files).unwrap();
    assert!(copy("/raw", "/prod/orders").refusal(&undecided).contains("`dev`, `prod`"));
}

#[test]
fn a_replay_keeps_the_jobs_server_unless_it_is_given_another() {
    let files = [("c.yaml", &*odcs("orders", &["dev", "prod"]))];
    let recorded = open(&["contract=c.yaml", "server=prod"], &files).unwrap().settings;
    let recorded = serde_json::from_str(&serde_json::to_string(&recorded).unwrap()).unwrap();
    for (setting, place) in [("server=", "/prod/orders"), ("server=dev", "/dev/orders")] {
        let settings = ["contract=c.yaml", setting];
        let gate = open_by(&|config| Gate::reopen(&recorded, config), &settings, &files).unwrap();
        assert_eq!(gate.only_contract().unwrap().outputs[0].location.value, place);
    }
}
