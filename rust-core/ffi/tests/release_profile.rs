//! What the panic guard needs of the release profile. A tiny program is built with the workspace's
//! own profiles, so that this test needs no release build of the core.

#![cfg(test)]

use std::fs;
use std::path::Path;
use std::process::Command;

const WORKSPACE: &str = include_str!("../../../Cargo.toml");

const PACKAGE: &str = r#"
[package]
name = "overflow"
edition = "2024"

[workspace]
"#;

const PROGRAM: &str = r#"
fn main() {
    let sum = std::panic::catch_unwind(|| std::hint::black_box(i64::MAX) + 1);
    print!("{:?}", sum.map_err(|_| "caught"));
}
"#;

#[test]
fn an_overflow_in_a_release_build_is_a_panic_that_can_be_caught() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("overflow");
    let profiles = &WORKSPACE[WORKSPACE.find("\n[profile.").unwrap()..];
    fs::create_dir_all(folder.join("src")).unwrap();
    fs::write(folder.join("Cargo.toml"), format!("{PACKAGE}{profiles}")).unwrap();
    fs::write(folder.join("src/main.rs"), PROGRAM).unwrap();

    let run = Command::new(env!("CARGO"))
        .args(["run", "--release", "--target-dir", "target"])
        .current_dir(folder)
        .output()
        .unwrap();

    let errors = String::from_utf8_lossy(&run.stderr);
    assert_eq!(String::from_utf8_lossy(&run.stdout), r#"Err("caught")"#, "{errors}");
}
