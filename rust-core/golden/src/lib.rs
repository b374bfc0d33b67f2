//! Compares a generated file with what its source gives now. With `INVARACT_GENERATE` set, as under
//! `make generate`, the file is rewritten instead.

#![forbid(unsafe_code)]
#![allow(clippy::panic, reason = "only tests call this, and a panic is how they fail")]

use std::fs;
use std::path::{Path, PathBuf};

/// `file` is a path in the repository.
#[track_caller]
pub fn assert_file_is(file: &str, fresh: &str) {
    if read(file).is_ok_and(|old| old == fresh) {
        return;
    }
    assert!(
        std::env::var_os("INVARACT_GENERATE").is_some(),
        "{file} is stale: run `make generate`"
    );
    fs::write(in_repository(file), fresh).unwrap_or_else(|error| panic!("{file}: {error}"));
}

/// The same for the end of a page under docs/, below a comment that names its `source`.
#[track_caller]
pub fn assert_page_ends_with(page: &str, source: &str, text: &str) {
    let file = format!("docs/{page}");
    let mark = format!("<!-- `make generate` writes the rest of this page from {source}. -->\n");
    let old = read(&file).unwrap_or_else(|error| panic!("{file}: {error}"));
    let (start, _) =
        old.split_once(&mark).unwrap_or_else(|| panic!("{file} lacks the line {mark}"));
    assert_file_is(&file, &format!("{start}{mark}\n{text}"));
}

fn read(file: &str) -> std::io::Result<String> {
    fs::read_to_string(in_repository(file))
}

fn in_repository(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(file)
}
