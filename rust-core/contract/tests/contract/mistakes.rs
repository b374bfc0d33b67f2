//! What each mistake underlines, and what it says.

use invaract_contract::Code::*;
use invaract_contract::{Code, Severity};

use crate::*;

/// A piece of a contract, the code it gets, the text underlined, and words of the message or help.
type Case<'a> = (&'a str, Code, &'a str, &'a str);

#[track_caller]
fn check(severity: Severity, wrap: impl Fn(&str) -> String, cases: &[Case<'_>]) {
    for &(piece, code, underlined, words) in cases {
        let reading = read(wrap(piece));
        let shown = reading.render(false);
        let found: Vec<_> =
            reading.diagnostics.iter().map(|it| (it.severity, it.code, it.underlined())).collect();
        assert_eq!(found, [(severity, code, underlined)], "{piece}\n{shown}");
        assert!(shown.contains(words), "no {words:?} in\n{shown}");
        assert_eq!(reading.contract.is_some(), severity == Severity::Warning);
    }
}

#[test]
fn every_mistake_is_shown_at_once_under_its_line() {
    let broken =
        ORDERS.replace("saveMode: overwrite", "savemod: append").replace(": date", ": daet");
    let reading = read(broken.replace("    partitionOverwriteMode: dynamic\n", ""));
    let expected = "\
error[unknown-key]: unknown key `savemod` in this output
  --> c.yaml:22:5
   |
22 |     savemod: append
   |     ^^^^^^^
   |
   = help: did you mean `saveMode`?

error[invalid-type]: unknown type `daet`
  --> c.yaml:31:29
   |
31 |         - {name: day, type: daet, partitionKeyPosition: 1}
   |                             ^^^^
   |
   = help: did you mean `date`?

";
    assert_eq!(reading.render(false), expected);
    assert!(reading.render(true).contains('\u{1b}'));
}

#[test]
fn a_column_counts_characters() {
    let reading = read("id: c\r\nversion: 1.0\r\noutputs: [{name: größe, location: /a, foo: 1}]");
    assert_eq!((reading.diagnostics[0].line, reading.diagnostics[0].column), (3, 39));
}

#[test]
#[rustfmt::skip]
fn whole_files() {
    check(Severity::Error, str::to_owned, &[
        ("", InvalidValue, "", "the file is empty"),
        ("```yaml\nid: c", Syntax, "`", "Markdown fence"),
        ("id:\u{a0}c\nversion: 1.0", Syntax, ":", "no-break"),
        ("- a", InvalidValue, "- a", "no contract"),
        ("apiVersion: v2.2.2\nkind: DataContract\nschema: []", UnsupportedFormat, "v2.2.2", "ODCS"),
        ("id: c\nversion: 1.0", MissingKey, "id: c", "has no `outputs`"),
        ("id: c\nversion: 1.0\noutputs: []", InvalidValue, "[]", "at least one output"),
        ("id: c\nversion: 1.0\noutput: [{name: a, location: /a}]", UnknownKey, "output", "`outputs`?"),
        ("id: c\nversion: 1.0\noutputs:\n  name: a", InvalidValue, "name: a", "with `- `"),
        ("id:\nversion: 1.0\noutputs: [{name: a, location: /a}]", MissingKey, "id", "needs a value"),
        ("id: c\nversion: v1\noutputs: [{name: a, location: /a}]", InvalidValue, "v1", "MAJOR.MINOR"),
    ]);
}

#[test]
#[rustfmt::skip]
fn yaml_and_the_top_level() {
    check(Severity::Error, with_top, &[
        ("id: again", Duplicate, "id", "line 1"),
        ("ID: again", Duplicate, "ID", "line 1"),
        ("---\nid: d", Syntax, "id: d", "second YAML document"),
        ("a: *nowhere", Syntax, "*", "anchor"),
        ("a: &a [*a]", Syntax, "*a", "inside its own anchor"),
        ("a: {<<: 1}", Syntax, "1", "takes a mapping"),
        ("a: !include b.yaml", Syntax, "b.yaml", "`!include`"),
        ("a: {{ template }}", Syntax, "{ template }", "a key must be text"),
        ("a:\n\tb: 1", Syntax, "b", "not tabs"),
        ("a: \"\\d+\"", Syntax, "\"", "single quotes"),
        ("\u{a0}\u{a0}format: csv", Syntax, "\u{a0}\u{a0}format", "no-break"),
        ("rule: []", UnknownKey, "rule", "`rules`?"),
        ("owner: a\nextensions: {owner: b}", Duplicate, "owner", "also set"),
        ("extensions: [a]", InvalidValue, "[a]", "a mapping"),
    ]);
}

#[test]
#[rustfmt::skip]
fn datasets() {
    check(Severity::Error, with_output, &[
        ("{name: a}", MissingKey, "{name: a}", "no `location`"),
        ("{name: a, locaton: /a}", UnknownKey, "locaton", "`location`?"),
        ("name: a\n    csv:\n      sep: |\n    location: /a", InvalidValue, "sep", "in quotes"),
        ("{name: a, location: ''}", InvalidValue, "''", "empty"),
        ("{name: a, location: “/a”}", InvalidValue, "“/a”", "straight quotes"),
        ("{name: a, location: '/${UNSET}'}", UnsetVariable, "'/${UNSET}'", "`UNSET` is not set"),
        ("{name: a, location: '/${A:b}'}", InvalidLocation, "'/${A:b}'", "${NAME:-default}"),
        ("{name: a, location: '/${A'}", InvalidLocation, "'/${A'", "never closed"),
        ("{name: a, location: /${BUCKET}/a}", Syntax, "{", "in quotes"),
        ("{name: a, location: /a}\n  - {name: a, location: /b}", Duplicate, "a", "line 5"),
        ("{name: a, location: /a}\n  - {name: b, location: /a/}", Duplicate, "/a/", "line 5"),
    ]);
    check(Severity::Error, with_output_keys, &[
        ("save_mode: append", UnknownKey, "save_mode", "`saveMode`?"),
        ("saveMode: apend", InvalidValue, "apend", "`append`?"),
        ("saveMode: merge", InvalidValue, "merge", "one of `append`, `overwrite`"),
        ("format: parqet", InvalidValue, "parqet", "`parquet`?"),
        ("format: txt", InvalidValue, "txt", "`text`?"),
        ("type: sink", InvalidValue, "sink", "`DATA_ASSET`"),
        ("derivedFrom: [inn]", UnknownName, "inn", "`in`?"),
        ("derivedFrom: [out]", UnknownName, "out", "no input"),
        ("derivedFrom: 'in, b'", InvalidValue, "'in, b'", "a list"),
        ("description: one, two", UnknownKey, "two", "holds a comma"),
        ("format: json, csv: {header: true}", MisplacedKey, "csv", "`json`"),
        ("csv: {sep: a, delimiter: b}", Duplicate, "sep", "same key"),
        ("csv: {delimiter: ,}", InvalidValue, "delimiter", "in quotes"),
        ("csv: {quote: ab}", InvalidValue, "ab", "one character"),
        ("csv: {header: maybe}", InvalidValue, "maybe", "`true` or `false`"),
        ("catalog: {tabel: t}", UnknownKey, "tabel", "`table`?"),
        ("schema: [a]", InvalidValue, "[a]", "under `fields:`"),
    ]);
    let input = |keys: &str| with_top("").replace("location: /in", &format!("location: /in, {keys}"));
    check(Severity::Error, input, &[
        ("saveMode: append", MisplacedKey, "saveMode", "on an output"),
        ("derivedFrom: [in]", MisplacedKey, "derivedFrom", "on an output"),
    ]);
}

#[test]
#[rustfmt::skip]
fn fields() {
    check(Severity::Error, with_fields, &[
        ("{name: a}", MissingKey, "{name: a}", "no `type`"),
        ("a", InvalidValue, "a", "keys of this field"),
        ("{name: a, type: 'array<strng>'}", InvalidType, "strng", "`string`?"),
        ("{name: a, type: bool}", InvalidType, "bool", "`boolean`?"),
        ("{name: a, type: decimal(2,3)}", InvalidType, "3", "from 0 to 2"),
        ("{name: a, type: int, nulable: false}", UnknownKey, "nulable", "`nullable`?"),
        ("{name: a, type: int}, {name: a, type: int}", Duplicate, "a", "already declared"),
        ("{name: a, type: array<int>, properties: [{name: b, type: int}]}", MisplacedKey, "properties", "`array<integer>`"),
        ("{name: a, type: struct<b:int>, properties: [{name: c, type: int}]}", UnknownName, "c", "no field `c`"),
        ("{name: a, type: struct, properties: [{name: b, type: int, partitioned: true}]}", MisplacedKey, "partitioned", "nested"),
        ("{name: a, type: int, partitionKeyPosition: 0}", InvalidValue, "0", "from 1"),
        ("{name: a, type: int, partitioned: false, partitionKeyPosition: 1}", MisplacedKey, "partitionKeyPosition", "no position"),
        ("{name: a, type: int, partitionKeyPosition: 1}, {name: b, type: int, partitionKeyPosition: 1}", Duplicate, "1", "taken"),
    ]);
}

#[test]
#[rustfmt::skip]
fn constraints() {
    check(Severity::Error, |it| with_constraint("int", it), &[
        ("{gte: 1}", MissingKey, "{gte: 1}", "no `type`"),
        ("{typ: range, gte: 1}", UnknownKey, "typ", "`type`?"),
        ("{type: one_of, values: [1]}", InvalidValue, "one_of", "`oneOf`?"),
        ("{type: oneOf, values: []}", InvalidConstraint, "[]", "no value"),
        ("{type: equals, values: 1}", UnknownKey, "values", "`value`?"),
        ("{type: equals, value: one}", InvalidValue, "one", "a number"),
        ("{type: range}", InvalidConstraint, "{type: range}", "needs `gte`"),
        ("{type: range, gte: 1, gt: 2}", InvalidConstraint, "gt", "not both"),
        ("{type: range, gte: 1, max: 2}", UnknownKey, "max", "`lte`"),
        ("{type: range, lte: 1,000}", UnknownKey, "000", "holds a comma"),
        ("{type: length, min: -1}", InvalidValue, "-1", "0 or more"),
        ("{type: fieldRange, lt: b}", UnknownName, "b", "no field beside"),
        ("{type: fieldRange, lt: a}", InvalidConstraint, "a", "with itself"),
        ("{type: pattern, regex: [a-z]}", InvalidConstraint, "[a-z]", "single quotes"),
    ]);
    check(Severity::Error, |it| with_constraint("date", it), &[
        ("{type: range, gte: 01/02/2024}", InvalidValue, "01/02/2024", "2024-01-31"),
        ("{type: equals, value: 2023-02-29}", InvalidValue, "2023-02-29", "a date"),
    ]);
    check(Severity::Error, |it| with_constraint("struct", it), &[
        ("{type: length, min: 1}", InvalidConstraint, "length", "a struct"),
    ]);
    for (field_type, constraint, words) in [
        ("int", "{type: range, gte: 10, lte: 9}", "no value lies"),
        ("int", "{type: range, gt: 1, lt: 2}", "no value lies"),
        ("double", "{type: range, gte: 1.0, lt: 1}", "no value lies"),
        ("double", "{type: range, gte: -0.5, lte: -1e1}", "no value lies"),
        ("date", "{type: range, gte: 2024-02-01, lte: 2024-01-31}", "no value lies"),
        ("string", "{type: length, min: 3, max: 2}", "greater"),
        ("string", "{type: length, exact: 3, max: 4}", "either `exact`"),
    ] {
        let case = (constraint, InvalidConstraint, constraint, words);
        check(Severity::Error, |it| with_constraint(field_type, it), &[case]);
    }
    for regex in ["'(a'", "'a)'", "'[a'", "'[]'", "'*a'", "'a**'", "'a{2,1}'", "'a{,3}'", "'[z-a]'", r"'a\'", r"'\y'", "'(?P<n>a)'"] {
        let wrap = |it: &str| with_constraint("string", &format!("{{type: pattern, regex: {it}}}"));
        check(Severity::Error, wrap, &[(regex, InvalidConstraint, regex, "not a Java regex")]);
    }
}

#[test]
#[rustfmt::skip]
fn rules() {
    check(Severity::Error, |rule| with_top(&format!("rules: [{rule}]")), &[
        ("{type: forbid_crossjoin}", InvalidValue, "forbid_crossjoin", "`forbid_cross_join`?"),
        ("forbid_cross_join", InvalidValue, "forbid_cross_join", "such as `type`"),
        ("{type: merge_condition}", MissingKey, "{type: merge_condition}", "no `columns`"),
        ("{type: merge_condition, column: [a]}", UnknownKey, "column", "`columns`?"),
        ("{type: required_group_by, columns: []}", InvalidValue, "[]", "check nothing"),
        ("{type: forbid_cross_join, columns: [a]}", UnknownKey, "columns", "this rule"),
        ("{type: forbid_cross_join, outputs: [outt]}", UnknownName, "outt", "`out`?"),
        ("{type: forbid_cross_join, outputs: []}", InvalidValue, "[]", "check nothing"),
    ]);
}

#[test]
#[rustfmt::skip]
fn doubtful_contracts_load_with_a_warning() {
    check(Severity::Warning, with_top, &[
        ("saveMode: append", NoEffect, "saveMode", "not enforced"),
        ("rules:", NoEffect, "rules", "left out"),
        ("rules: [{type: forbid_sensitive_flow, tags: [pii]}]", NoEffect, "pii", "no input field"),
    ]);
    check(Severity::Warning, with_output_keys, &[
        ("saveMode: append, partitionOverwriteMode: static", NoEffect, "partitionOverwriteMode", "`append`"),
        ("catalog: {location: '/a${EMPTY}'}", UnsetVariable, "'/a${EMPTY}'", "set but empty"),
    ]);
    check(Severity::Warning, with_fields, &[
        (r#"{name: a, type: string, constraints: [{type: pattern, regex: "a\n"}]}"#, InvalidConstraint, r#""a\n""#, "line break"),
        ("{name: a, type: int}, {name: A, type: int}", Duplicate, "A", "caseSensitive"),
        ("{name: a, type: string, constraints: [{type: oneOf, values: [b, NULL]}]}", NoEffect, "NULL", "in quotes"),
    ]);
}

#[test]
fn a_mistake_under_an_anchor_is_reported_once() {
    let outputs = "{name: a, location: /a, schema: &s {fields: [{name: f, type: lung}]}}\n  \
        - {name: b, location: /b, schema: *s}";
    check(Severity::Error, with_output, &[(outputs, InvalidType, "lung", "`long`?")]);
}
