fn in_repository(file: &str) -> String {
    format!("{}/../../{file}", env!("CARGO_MANIFEST_DIR"))
}

/// Compares the end of a page under docs/ with `text`, or rewrites it under `make generate`.
pub fn assert_page_ends_with(page: &str, source: &str, text: &str) {
    let file = format!("docs/{page}");
    let mark = format!("<!-- `make generate` writes the rest of this page from {source}. -->\n");
    let old = std::fs::read_to_string(in_repository(&file)).unwrap();
    assert_file_is(&file, &format!("{}{mark}\n{text}", old.split_once(&mark).unwrap().0));
}

/// The same for the whole of a file, by its path in the repository.
pub fn assert_file_is(file: &str, fresh: &str) {
    if std::env::var_os("INVARACT_GENERATE").is_some() {
        return std::fs::write(in_repository(file), fresh).unwrap();
    }
    let old = std::fs::read_to_string(in_repository(file)).unwrap();
    assert!(old == fresh, "{file} is stale: run `make generate`");
}
