//! No password reaches a diagnostic or the written contract.

use invaract_model::location;

use crate::*;

const LOCATIONS: &[&str] = &[
    "jdbc:postgresql://db/shop?user=ann&password=hunter2/orders",
    "jdbc:sqlserver://db;user=ann;Pwd=hunter2;databaseName=shop/orders",
    "jdbc:mysql://ann:hunter2@db/shop/orders",
    "jdbc:mysql://ann:x,hunter2@db/shop/orders",
    "jdbc:mysql://db/shop?password=x,hunter2",
    "jdbc:mysql://db/shop?password=x hunter2",
    "jdbc:mysql://db/shop?password=${UNSET:-hunter2}&user=${UNSET}",
    "jdbc:oracle:thin:ann/hunter2@db:1521/shop/orders",
    "s3a://AKIA:ab/hunter2@bucket/orders",
    "https://hunter2@host/orders",
    "wasbs://box@account.blob.core.windows.net/orders?sv=1&sig=hunter2",
];

#[test]
fn no_diagnostic_shows_a_password() {
    for location in LOCATIONS {
        for contract in [
            with_output(&format!("{{name: a, location: {location}, format: jbdc}}")),
            with_output(&format!("{{format: jbdc, location: '{location}', name: a}}")),
            with_output(&format!("name: a\n    location: {location}\n    format: jbdc")),
            with_output(&format!("name: a\n    locaton: {location}")),
            with_output(&format!("name: a\n    location: [{location}]")),
            with_output(&format!("name: a\n    location:{location}")),
            with_output(&format!("name: a\n    location: \"{location}")),
            with_output(&format!("name: a\n      location: {location}")),
            with_output(&format!("{{name: a, location: /a, foo: 1}} # was {location}")),
            with_output(&format!("{{name: a, location: /a, saveMode: '{location}'}}")),
            with_output(&format!("{{name: a, location: /a, '{location}': 1}}")),
            with_output(&format!("'{location}'")),
            with_output(&format!("{{location: \"{}\"}}", location.replace('=', "\\u003d"))),
            with_fields(&format!("{{name: a, type: '{location}'}}")),
        ] {
            let reading = read(&contract);
            let shown = format!("{}{:?}", reading.render(false), reading.diagnostics);
            assert!(!reading.diagnostics.is_empty(), "{contract}");
            assert!(!shown.contains("hunter2"), "{shown}");
        }
    }
}

#[test]
fn a_password_under_its_own_key_or_before_a_bad_byte_is_hidden_too() {
    for contract in [
        with_output_keys("password: hunter2").into_bytes(),
        with_output_keys("options: {\"password\": \"hunter2\"}").into_bytes(),
        b"location: jdbc:mysql://ann:hunter2\xfc@db/shop".to_vec(),
    ] {
        let shown = read(contract).render(false);
        assert!(shown.starts_with("error") && !shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn the_rest_of_the_line_stays_readable() {
    let output =
        "{name: a, location: 'jdbc:mysql://db/shop?password=hunter2/orders', format: jbdc}";
    let reading = read(with_output(output));
    assert_eq!(reading.diagnostics[0].underlined(), "jbdc");
    assert!(reading.render(false).contains("'jdbc:mysql://db/shop?password=***, format: jbdc}"));
}

#[test]
fn the_written_contract_holds_only_redacted_locations() {
    let expanded = "jdbc:postgresql://ann:hunter2@db/shop/orders";
    let contract = valid(
        "id: c\nversion: 1.0\n\
         x-old: jdbc:postgresql://ann:hunter2@db/shop/old\n\
         docs: https://wiki/page?passengers=3\n\
         outputs: [{name: a, location: 'jdbc:postgresql://ann:${PASSWORD}@db/shop/orders'}]",
    );
    assert_eq!(contract.outputs[0].location.value, expanded);
    let written = serde_json::to_value(&contract).unwrap();
    assert_eq!(written["outputs"][0]["location"], location::redact(expanded));
    assert_eq!(written["extensions"]["x-old"], "jdbc:postgresql://***");
    assert_eq!(written["extensions"]["docs"], "https://wiki/page?passengers=3");
}
