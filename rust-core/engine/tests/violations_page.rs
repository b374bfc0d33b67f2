#![cfg(test)]

use invaract_engine::violation_type::ViolationType;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/violations.md");
const MARK: &str =
    "<!-- `make generate` writes the rest of this page from violation_type.rs. -->\n";

#[test]
fn the_page_explains_every_type_as_the_cli_does() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let rows: String = ViolationType::ALL
        .iter()
        .map(|kind| format!("| `{}` | {} | {} |\n", kind.name(), kind.meaning(), kind.fix()))
        .collect();
    let fresh = format!(
        "{}{MARK}\n| Type | Meaning | Fix |\n|---|---|---|\n{rows}",
        page.split_once(MARK).unwrap().0
    );

    if std::env::var_os("INVARACT_GENERATE").is_some() {
        return std::fs::write(PAGE, fresh).unwrap();
    }
    assert!(page == fresh, "docs/violations.md is stale: run `make generate`");
}
