use crate::job::{contract, open};

fn start_line(settings: &[&str]) -> String {
    let [orders, sums] = ["orders", "sums"].map(|id| contract(id, &["/raw"], &format!("/{id}")));
    let files =
        [("c/orders.yaml", &*orders), ("c/sums.yaml", &sums), ("s3a://id:key@b/c.yaml", &orders)];
    open(settings, &files).unwrap().start_line()
}

#[test]
fn it_names_the_mode_and_the_contract() {
    assert_eq!(
        start_line(&["contract=c/orders.yaml"]),
        "Invaract is on: mode=enforce, contract orders@1.0 from c/orders.yaml"
    );
    assert_eq!(
        start_line(&["contract=c", "mode=warn"]),
        "Invaract is on: mode=warn, 2 contracts from c"
    );
    assert_eq!(start_line(&["dryRun=true"]), "Invaract is on: dry run, no contract");
}

#[test]
fn it_hides_credentials() {
    let line = start_line(&["contract=s3a://id:key@b/c.yaml"]);
    assert!(line.ends_with("b/c.yaml") && !line.contains("key"), "{line}");
}
