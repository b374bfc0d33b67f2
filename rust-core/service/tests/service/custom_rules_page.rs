//! The end of docs/custom-rules.md is made from the tables of the views, and its examples are among the verdicts.

use invaract_contract::expression::views::{self, Field, Shape};
use invaract_contract::expression::{FUNCTIONS, MAX_BYTES, MAX_CHARACTERS, MAX_DEPTH, MAX_STEPS};

const PAGE: &str = include_str!("../../../../docs/custom-rules.md");
const MARK: &str = "from rust-core/contract/src/expression. -->\n";

fn kind(shape: Shape) -> String {
    match shape {
        Shape::Text | Shape::Spelt(_) => "Text".to_owned(),
        Shape::Word(words) => Vec::from_iter(words.iter().map(|it| format!("`'{it}'`"))).join(", "),
        Shape::Flag => "True or false".to_owned(),
        Shape::Number => "A number".to_owned(),
        Shape::List(Shape::Text) => "A list of texts".to_owned(),
        Shape::List(_) => "A list".to_owned(),
        Shape::Record(_) | Shape::Map | Shape::Any => "A map".to_owned(),
    }
}

fn rows(prefix: &str, fields: &[Field]) -> String {
    let row = |Field { name, shape, meaning }: &Field| {
        let inside = match shape {
            Shape::List(Shape::Record(_)) if prefix == "contract." && *name == "outputs" => {
                String::new()
            }
            Shape::List(Shape::Record(fields)) => rows(&format!("{prefix}{name}[]."), fields),
            _ => String::new(),
        };
        format!("| `{prefix}{name}` | {} | {meaning} |\n{inside}", kind(*shape))
    };
    fields.iter().map(row).collect()
}

fn table(root: &Field) -> String {
    let Shape::Record(fields) = root.shape else { panic!("{root:?}") };
    let rows = rows(&format!("{}.", root.name), fields);
    format!(
        "\n### `{}`\n\n{}.\n\n| Name | Value | Meaning |\n|---|---|---|\n{rows}",
        root.name, root.meaning
    )
}

#[test]
fn the_page_ends_with_the_views() {
    let functions = Vec::from_iter(FUNCTIONS.iter().map(|it| format!("`{}`", it.0))).join(", ");
    let (start, _) = PAGE.split_once(MARK).unwrap();
    let end = format!(
        "
The functions are {functions}.

An expression can have {MAX_CHARACTERS} characters, and can nest {MAX_DEPTH} deep. One evaluation can go through {MAX_STEPS} items of lists, and can
build {} MiB of values.

## What a rule sees

This is view {}. A later release can add names to it, and changes none. A policy sees only `contract`.
{}",
        MAX_BYTES >> 20,
        views::VERSION,
        String::from_iter(views::OF_RULE.iter().map(table))
    );
    invaract_golden::assert_file_is("docs/custom-rules.md", &format!("{start}{MARK}{end}"));
}

#[test]
fn each_example_refuses_a_recorded_statement_and_passes_its_twin() {
    let examples =
        Vec::from_iter(PAGE.split("```yaml\n").skip(1).filter_map(|it| it.split("```").next()));
    assert_eq!(examples.len(), 5);
    for example in examples {
        assert!(
            include_str!("../verdicts/expression.sql").contains(&format!("{example}\n-- refused")),
            "{example}"
        );
    }
}
