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

    if std::env::var_os("INVARACT_GENERATE").is_some() {
        std::fs::write(root.join("invaract.h"), &header).unwrap();
    }
    assert!(
        std::fs::read(root.join("invaract.h")).unwrap() == header,
        "invaract.h is stale: run `make generate`"
    );
}
