//! Random predicates, checked against every row that could tell them apart.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::model::{evaluate, rows, selects};
use super::sql::{parse, position};
use super::*;

const FORMS: Words = &[
    "($a) AND ($b)",
    "($a) AND ($b) AND ($c)",
    "($a) OR ($b)",
    "($a) AND ($b) OR ($a) AND ($c)",
    "NOT ($a)",
    "NOT (($a) OR ($b))",
    "($a) IS NULL",
    "($a) <=> true",
    "($a) = false",
    "($a) = ($b)",
    "($a) <=> ($b)",
    "coalesce($a, $b)",
    "if($a, $b, $c)",
];
const ANY_OPERATOR: Words = &["=", "<>", "<=>", "<", "<=", ">", ">="];

type Words = &'static [&'static str];

fn phrase(parts: [Words; 3]) -> impl Strategy<Value = String> {
    parts.map(select).prop_map(|words| words.join(" "))
}

fn predicates(atoms: impl Strategy<Value = String> + 'static) -> impl Strategy<Value = String> {
    atoms.prop_recursive(3, 10, 2, |part| {
        (select(FORMS), [part.clone(), part.clone(), part]).prop_map(|(form, [a, b, c])| {
            form.replace("$a", &a).replace("$b", &b).replace("$c", &c)
        })
    })
}

/// `check` says whether a case put the property to the test, which enough of them have to.
fn for_all(cases: impl Strategy<Value = String>, check: impl Fn(&str) -> bool) {
    let config = Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    };
    let telling = Cell::new(0);
    let outcome = TestRunner::new(config).run(&cases, |text| {
        telling.set(telling.get() + usize::from(check(&text)));
        Ok(())
    });
    outcome.unwrap();
    assert!(telling.get() > 300, "only {} cases were telling", telling.get());
}

#[test]
fn a_claimed_equality_holds_in_every_matched_pair_of_rows() {
    const KEYS: Words = &["t.id", "t.k", "s.id", "s.k"];
    let values = &[0.0, 1.0, 2.0][..];
    let rows = rows(&KEYS.iter().map(|key| (*key, values)).collect::<Vec<_>>());
    let atoms = prop_oneof![
        4 => phrase([&["t.id", "t.k"], &["=", "<=>", "<>"], &["s.id", "s.k"]]),
        2 => phrase([KEYS, ANY_OPERATOR, &["t.id", "s.id", "1", "NULL"]]),
        2 => phrase([KEYS, &["IS"], &["NULL", "NOT NULL"]]),
        1 => phrase([KEYS, &["IN"], &["(s.id)", "(s.id, s.k)", "(t.id, NULL)"]]),
        1 => phrase([&[""], &["true", "false", "NULL"], &[""]]),
    ];
    for_all(predicates(atoms), |text| {
        let predicate = parse(text);
        let claims = implied(&predicate);
        let terms = Terms::new(&predicate.plan, [predicate.root]);
        for claim in &claims {
            let target = position(&claim.target[0]);
            let source =
                *terms.order.iter().find(|expr| terms.of(**expr).id == claim.source).unwrap();
            let mut differing =
                rows.iter().filter(|row| row[target] != evaluate(&predicate.plan, source, row));
            let matched = differing.find(|row| selects(&predicate, row));
            assert_eq!(matched, None, "{text} does not imply {claim:?}");
        }
        !claims.is_empty()
    });
}

#[test]
fn whatever_selects_every_row_is_found_and_nothing_that_spares_a_row_without_nulls() {
    // Two columns can differ below, between and above the constants.
    let reals = &[-2.0, -1.0, 0.0, 0.3, 0.6, 1.0, 2.0, 3.0][..];
    let rows =
        rows(&[("x", reals), ("y", reals), ("n", &[-1.0, 0.0, 1.0, 2.0]), ("p", &[0.0, 1.0])]);
    let atoms = prop_oneof![
        5 => phrase([&["x", "y"], ANY_OPERATOR, &["x", "y", "0", "1"]]),
        2 => phrase([&["0", "1", "NULL"], ANY_OPERATOR, &["n", "x", "1"]]),
        2 => phrase([&["x", "y", "n", "p"], &["IS"], &["NULL", "NOT NULL"]]),
        1 => phrase([&["x", "n"], &["IN"], &["(0, 1)", "(1, NULL)"]]),
        1 => phrase([&[""], &["p", "true", "false", "NULL"], &[""]]),
    ];
    let guards = select(&["", "x IS NULL OR ", "x IS NULL OR y IS NULL OR "][..]);
    let cases = (guards, vec(predicates(atoms), 1..5))
        .prop_map(|(guard, parts)| format!("{guard}{}", parts.join(" OR ")));
    for_all(cases, |text| {
        let predicate = parse(text);
        let mut spared = rows.iter().filter(|row| !selects(&predicate, row));
        match coverage(&predicate) {
            Coverage::EveryRow => {
                // `x = x` is read as true, so a null may spare a row, be it a column or a literal.
                let has_null =
                    text.replace("IS NULL", "").replace("IS NOT NULL", "").contains("NULL");
                let full = spared.find(|row| !has_null && !row.contains(&None));
                assert_eq!(full, None, "{text} spares a row");
                true
            }
            found => {
                assert_eq!(found, Coverage::SomeRows, "{text}");
                assert!(spared.next().is_some(), "{text} selects every row");
                false
            }
        }
    });
}
