#![cfg(test)]

use std::path::Path;

#[test]
fn the_header_matches_the_exports() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let mut header = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(root.join("src/c.rs"))
        .generate()
        .unwrap()
        .write(&mut header);

    let header = String::from_utf8(header).unwrap();
    invaract_golden::assert_file_is("rust-core/ffi/invaract.h", &header);
}
