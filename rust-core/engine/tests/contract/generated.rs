//! Generated input never panics, and whatever is accepted reads back the same.

use invaract_engine::contract::TypeSpec;
use invaract_engine::types::NameCase;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::*;

const YAML_PIECES: &[&str] = &[
    "",
    " ",
    "\n",
    "\n  ",
    "\t",
    "- ",
    ": ",
    ",",
    "[",
    "]",
    "{",
    "}",
    "'",
    "\"",
    "\\",
    "#",
    "&a ",
    "*a",
    "<<: ",
    "!",
    "? ",
    "|",
    ">",
    "---\n",
    "${",
    "null",
    "é",
    "\u{a0}",
    "\u{feff}",
    "0",
    "-",
    "://a:b@",
    "password=",
    "x-",
];

const TYPE_PIECES: &[&str] = &[
    "array<",
    "map<",
    "struct<",
    "a:",
    "`é b`:",
    "`",
    ">",
    ">",
    ",",
    "(",
    ")",
    " ",
    "int",
    "string",
    "decimal",
    "(9,2)",
    "varchar",
    "time",
    "interval",
    " day",
    " to ",
    "99999999999",
    "İ",
];

fn joined(pieces: &'static [&str], most: usize) -> impl Strategy<Value = String> {
    vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

fn check(bytes: &[u8]) {
    let reading = read(bytes);
    let shown = reading.render(false);
    let Some(contract) = reading.contract else { return assert!(shown.contains("error[")) };
    let written = understood(&contract);
    let again = read(&written);
    assert_eq!(again.contract.as_ref().map(understood), Some(written), "{}", again.render(false));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes(bytes in vec(any::<u8>(), 0..64)) {
        check(&bytes);
    }

    #[test]
    fn any_run_of_yaml_marks(text in joined(YAML_PIECES, 24)) {
        check(text.as_bytes());
    }

    #[test]
    fn any_edits_of_a_contract(edits in vec((any::<Index>(), 0..6_usize, select(YAML_PIECES)), 1..4)) {
        let mut bytes = ORDERS.as_bytes().to_vec();
        for (at, removed, piece) in edits {
            let start = at.index(bytes.len() - removed);
            bytes.splice(start..start + removed, piece.bytes());
        }
        check(&bytes);
    }

    #[test]
    fn any_type_string(text in prop_oneof![joined(TYPE_PIECES, 8), any::<String>()]) {
        match text.parse::<TypeSpec>() {
            Ok(spec) => prop_assert_eq!(spec.to_string().parse(), Ok(spec)),
            Err(error) => prop_assert!(text.get(error.span).is_some()),
        }
    }

    #[test]
    fn a_folder_value_gets_a_type_that_its_declaration_accepts(
        declared in select(&["decimal", "decimal(5,2)", "char", "byte", "timestamp", "interval"][..]),
        value in joined(&["0", "9", "2024-01-31", ".", "-", "e", "32767", " ", ":", "'", "é"], 6),
    ) {
        let spec: TypeSpec = declared.parse().unwrap();
        let found = spec.type_of_folder_value(&value);
        prop_assert!(found.is_none_or(|it| spec.accepts(&it, NameCase::Sensitive)));
    }
}
