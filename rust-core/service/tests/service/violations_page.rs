use invaract_checks::rules;

#[test]
fn the_page_explains_every_type_as_the_cli_does() {
    let rows: String = rules::violations()
        .map(|kind| format!("| `{}` | {} | {} |\n", kind.name, kind.meaning, kind.fix))
        .collect();
    let table = format!("| Type | Meaning | Fix |\n|---|---|---|\n{rows}");
    invaract_golden::assert_page_ends_with("violations.md", "violation_type.rs", &table);
}
