//! The targets that take text, on generated input.

use invaract_contract::TypeSpec;
use invaract_model::types::NameCase;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::targets;

const CONTRACTS: &[&str] = &[
    include_str!("../../../contract/tests/contract/orders.yaml"),
    include_str!("../../../contract/tests/contract/shop.odcs.yaml"),
    targets::LAKE,
];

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

const LOCATION_PIECES: &[&str] =
    &["", "/", "//", ":", "@", "*", "**", "..", ".", "`", "%", "%2F", "?", ";", "[", "\t", "İ"];

fn joined(pieces: &'static [&str], most: usize) -> impl Strategy<Value = String> {
    vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

/// One of `texts`, with a few runs of it replaced by `pieces`.
fn edited(texts: Vec<&'static str>, pieces: &'static [&str]) -> impl Strategy<Value = Vec<u8>> {
    let edits = vec((any::<Index>(), 0..6_usize, select(pieces)), 0..4);
    (select(texts), edits).prop_map(|(text, edits)| {
        let mut bytes = text.as_bytes().to_vec();
        for (at, removed, piece) in edits {
            let start = at.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + removed), piece.bytes());
        }
        bytes
    })
}

fn lines(text: &str) -> Vec<&str> {
    text.lines().collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes(bytes in vec(any::<u8>(), 0..64)) {
        targets::contract(&bytes);
    }

    #[test]
    fn any_run_of_yaml_marks(text in joined(YAML_PIECES, 24)) {
        targets::contract(text.as_bytes());
    }

    #[test]
    fn any_edits_of_a_contract(bytes in edited(CONTRACTS.to_vec(), YAML_PIECES)) {
        targets::contract(&bytes);
    }

    #[test]
    fn any_type_string(text in prop_oneof![joined(TYPE_PIECES, 8), any::<String>()]) {
        targets::type_string(text.as_bytes());
    }

    #[test]
    fn any_edits_of_a_type(bytes in edited(lines(include_str!("targets/types.txt")), TYPE_PIECES)) {
        targets::type_string(&bytes);
    }

    #[test]
    fn any_edits_of_a_location(bytes in edited(lines(include_str!("targets/locations.txt")), LOCATION_PIECES)) {
        targets::location(&bytes);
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
