/// Compares the end of a page under docs/ with `text`, or rewrites it under `make generate`.
pub fn assert_page_ends_with(page: &str, source: &str, text: &str) {
    let file = format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let mark = format!("<!-- `make generate` writes the rest of this page from {source}. -->\n");
    let old = std::fs::read_to_string(&file).unwrap();
    let fresh = format!("{}{mark}\n{text}", old.split_once(&mark).unwrap().0);
    if std::env::var_os("INVARACT_GENERATE").is_some() {
        return std::fs::write(file, fresh).unwrap();
    }
    assert!(old == fresh, "docs/{page} is stale: run `make generate`");
}
