//! Contracts from a registry, and locations from a service.

use base64::prelude::{BASE64_STANDARD, Engine};
use invaract_gate::{Gate, LoadError};
use serde_json::{Value, json};

use crate::job::{self, contract, copy, report_of};

const PASSES: [&str; 0] = [];
const LATEST: &str = "https://r/contracts/a/latest";
const VERSION: &str = "https://r/contracts/a/versions/1.0";

fn open(name: &str, files: &[(&str, &str)]) -> Result<Gate, String> {
    job::open(
        &[
            &format!("contract=registry://{name}"),
            "registryUrl=https://r/",
            "registryCache=/cache",
            "report=r",
        ],
        files,
    )
}

/// What a shim would have written, by its location.
fn copies(gate: &mut Gate) -> Vec<(String, String)> {
    let text = |it: &Value| {
        String::from_utf8(BASE64_STANDARD.decode(it["base64"].as_str().unwrap()).unwrap()).unwrap()
    };
    let all = gate.take_copies().into_iter().map(|it| serde_json::to_value(it).unwrap());
    all.map(|it| (it["location"].as_str().unwrap().to_owned(), text(&it))).collect()
}

#[test]
fn the_report_has_the_version_that_latest_was_and_its_digest() {
    let text = contract("a", &[], "/a");
    let gate = open("a@latest", &[(LATEST, "1.0\r\n"), (VERSION, &text)]).unwrap();

    assert_eq!(copy("/raw", "/a").run(&gate), PASSES);
    assert!(gate.start_line().ends_with("contract a@1.0 from registry://a@latest"));
    let digest = invaract_gate::remote::digest(text.as_bytes());
    let published = json!({"id": "a", "version": "1.0", "digest": digest, "registry": "https://r/", "isLastGoodCopy": false});
    assert_eq!(report_of(&gate)["published"], published);
    assert_eq!(job::open_by(&|config| gate.reread(config), &[], &[]).unwrap().wait_ms, 20_000);
}

#[test]
fn the_last_good_copy_stands_in_only_while_the_registry_is_down() {
    let text = contract("a", &[], "/a");
    let [(location, kept)] =
        copies(&mut open("a@latest", &[(LATEST, "1.0"), (VERSION, &text)]).unwrap())
            .try_into()
            .unwrap();
    let with_copy = |answer: &str| open("a@latest", &[(&location, &kept), (LATEST, answer)]);

    // The last is a version whose file gives no answer.
    for answer in ["HTTP 503", "<html>Sign in</html>", "2.0"] {
        let mut gate = with_copy(answer).unwrap();
        assert!(
            gate.warnings()[0]
                .starts_with("Invaract uses its last good copy of registry://a@latest")
        );
        assert_eq!(
            (&report_of(&gate)["published"]["isLastGoodCopy"], copies(&mut gate).len()),
            (&json!(true), 0)
        );
    }
    for (answer, cause) in [
        ("HTTP 404", "has no registry://a@latest"),
        ("HTTP 401", "registryTokenEnv"),
        ("HTTP 302", "no redirect"),
    ] {
        assert!(with_copy(answer).err().unwrap().contains(cause), "{answer}");
    }
    assert!(
        open("a@1.0", &[(&location, &kept)]).err().unwrap().contains("there is no earlier copy")
    );
}

#[test]
fn a_bad_name_or_another_contract_in_its_place_stops_the_job() {
    let other = contract("b", &[], "/a");
    for (name, cause) in [
        ("a", "Write `registry://id@1.2.0`"),
        ("../a@1.0", "is not the name"),
        ("a@1.0", "has b@1.0 in the place of a@1.0"),
    ] {
        let refusal = open(name, &[(VERSION, &other)]).err().unwrap();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(
        job::open(&["contract=registry://a@1.0"], &[])
            .err()
            .unwrap()
            .contains("spark.invaract.registryUrl=")
    );
}

#[test]
fn a_token_goes_only_into_the_header_of_its_own_service() {
    let settings = [
        "contract=registry://a@1.0",
        "registryUrl=https://r",
        "registryTokenEnv=T",
        "locationUrl=http://l",
        "report=r",
    ];
    let text = contract("a", &[], "ref://out");
    let files = [
        ("$T", "hunter2\n"),
        (VERSION, &*text),
        ("http://l/locations/out", r#"{"location": "/a"}"#),
    ];
    let asked = std::cell::RefCell::new(Vec::new());
    let opener = |config: &invaract_gate::Config<'_>| {
        Gate::open(config).inspect_err(|lack| {
            if let LoadError::NeedsFetches(all) = lack {
                asked.borrow_mut().extend(all.iter().map(|it| json!(it.headers)));
            }
        })
    };

    let gate = job::open_by(&opener, &settings, &files).unwrap();

    assert_eq!(*asked.borrow(), [json!({"Authorization": "Bearer hunter2"}), json!({})]);
    assert!(!report_of(&gate).to_string().contains("hunter2"));
    let mistaken =
        job::open(&[&settings[..2], &["registryTokenEnv=hunter2"]].concat(), &[]).err().unwrap();
    assert!(
        mistaken.contains("does not name an environment variable") && !mistaken.contains("hunter2")
    );
}

#[test]
fn a_service_resolves_what_the_map_does_not() {
    let text = contract("a", &["ref://raw"], "ref://sales/out");
    let open = |answer: &str| {
        let settings =
            ["contract=a.yaml", "locationMap=m", "locationUrl=http://l/v1", "registryCache=/cache"];
        job::open(
            &settings,
            &[("a.yaml", &text), ("m", "raw=/raw"), ("http://l/v1/locations/sales%2Fout", answer)],
        )
    };

    let mut gate = open(r#"{"location": "/a", "owner": "x"}"#).unwrap();
    assert_eq!((copy("/raw", "/a").run(&gate), copies(&mut gate).len()), (vec![], 1));
    assert!(copies(&mut open(r#"{"location": "s3://me:hunter2@b/a"}"#).unwrap()).is_empty());
    for (answer, cause) in [
        ("HTTP 404", "has no ref://sales/out"),
        ("[]", "not JSON with a `location`"),
        (r#"{"location": "ref://b"}"#, "bad location"),
    ] {
        let refusal = open(answer).err().unwrap();
        assert!(refusal.contains(cause) && refusal.contains("contract: a.yaml:6"), "{refusal}");
    }
}
