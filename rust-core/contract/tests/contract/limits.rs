//! Large contracts load, and absurd ones are refused before they cost memory or stack.

use invaract_contract::{Code, MAX_FILE_BYTES};
use invaract_model::types::MAX_TYPE_DEPTH;

use crate::*;

/// A JVM thread has 1 MiB, and its caller has used some of that.
fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(512 << 10).spawn(test).unwrap().join().unwrap();
}

/// Anchors that each hold the one before `copies` times, starting from `seed`.
fn alias_chain(seed: &str, levels: usize, copies: usize) -> String {
    let level = |n: usize| format!("a{}: &a{0} [{}]\n", n + 1, format!("*a{n},").repeat(copies));
    format!("a0: &a0 {seed}\n{}", (0..levels).map(level).collect::<String>())
}

#[test]
fn fifty_datasets_of_a_thousand_columns_load() {
    let fields: String = (0..1000)
        .map(|n| format!("    - {{name: column_{n}, type: long, required: true}}\n"))
        .collect();
    let outputs: String = (0..50)
        .map(|n| format!("- name: o{n}\n  location: /o{n}\n  schema:\n    fields:\n{fields}"))
        .collect();
    let contract = valid(format!("id: c\nversion: 1.0\noutputs:\n{outputs}"));
    assert_eq!(contract.outputs[49].fields[999].name, "column_999");
}

#[test]
fn excess_gets_one_error() {
    on_a_small_stack(|| {
        for (text, words) in [
            (" ".repeat(MAX_FILE_BYTES + 1), "larger than 32 MiB"),
            (alias_chain("x", 30, 9), "keys and values"),
            (alias_chain(&"x".repeat(100_000), 4, 9), "MiB of text"),
            (alias_chain("x", 10_000, 1), "nests more than 64"),
            ("[".repeat(100_000), "nests more than 64"),
            ("- ".repeat(100_000), "nests more than 64"),
        ] {
            let reading = read(text);
            let [only] = &reading.diagnostics[..] else { panic!("{}", reading.render(false)) };
            assert_eq!(only.code, Code::Limit);
            assert!(only.message.contains(words), "{}", only.message);
        }
    });
}

#[test]
fn the_deepest_contract_fits_a_small_stack() {
    on_a_small_stack(|| {
        let deep_type = "struct<a:".repeat(MAX_TYPE_DEPTH) + "int" + &">".repeat(MAX_TYPE_DEPTH);
        let innermost = format!("{{name: a, type: '{deep_type}'}}");
        let field = (0..29).fold(innermost, |inner, _| {
            format!("{{name: a, type: struct, properties: [{inner}]}}")
        });
        let deep_list = "[".repeat(62) + &"]".repeat(62);
        let contract = valid(with_fields(&field) + "x-deep: " + &deep_list);
        valid(understood(&contract));
    });
}

#[test]
fn a_flood_of_mistakes_is_cut_short() {
    let fields: String = (0..5000).map(|n| format!("{{name: c{n}, type: lung}},")).collect();
    let reading = read(with_fields(&fields));
    assert_eq!(reading.diagnostics.len(), 201);
    assert!(reading.diagnostics[200].message.contains("only the first 200"));
    assert!(reading.render(false).lines().all(|line| line.len() < 400));
}

#[test]
fn a_number_keeps_its_digits_and_is_bounded() {
    use invaract_contract::literal::number;

    for (a, b) in [("+.50", "5e-1"), ("-0", "0.0"), ("007.", "7"), ("1E+3", "1000")] {
        assert_eq!(number(a).unwrap(), number(b).unwrap());
    }
    assert!(number("9007199254740993").unwrap() > number("9007199254740992").unwrap());
    assert!(number("1e32767").unwrap() > number("1e-32768").unwrap());
    for text in ["", ".", "1_000", ".-5", "--1", "1e", "NaN", "1e32768", &"1".repeat(32_768)] {
        assert_eq!(number(text), None, "{text}");
    }
}
