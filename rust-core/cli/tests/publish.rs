//! `invaract publish`.
#![cfg(test)]

mod support;

use std::fs;
use std::process::Stdio;

use support::{Folder, Ran};

fn contract(version: &str, id_type: &str) -> String {
    format!(
        "id: orders\nversion: {version}\noutputs: [{{name: o, location: /o, schema: {{fields: [{{name: id, type: {id_type}}}]}}}}]\n"
    )
}

fn publish(folder: &Folder, text: &str) -> Ran {
    folder.write("c.yaml", text);
    folder.run("publish c.yaml --registry r")
}

fn stored(folder: &Folder, path: &str) -> Option<String> {
    fs::read_to_string(folder.0.path().join("r/contracts/orders").join(path)).ok()
}

#[test]
fn a_version_is_stored_as_it_is_and_never_changes() {
    let (folder, first) = (Folder::of(&[]), format!("# Kept\r\n{}", contract("1.9.0", "long")));

    publish(&folder, &first).expect(0, &["Published orders@1.9.0 (sha256:"]);
    publish(&folder, &contract("1.10.0", "long")).expect(0, &[]);
    publish(&folder, &first).expect(0, &["Already published"]);
    publish(&folder, &contract("1.9.0", "long")).expect(1, &["a version never changes"]);

    assert_eq!(stored(&folder, "versions/1.9.0").unwrap(), first);
    assert_eq!(stored(&folder, "latest").unwrap(), "1.10.0\n");
}

#[test]
fn a_version_has_to_rise_enough() {
    let folder = Folder::of(&[]);
    publish(&folder, &contract("1.1.0", "long")).expect(0, &[]);

    for (version, id_type) in [("1.2.0", "string"), ("1.0.0", "long"), ("1.1", "long")] {
        publish(&folder, &contract(version, id_type))
            .expect(1, &["does not rise enough above 1.1.0"]);
        assert_eq!(stored(&folder, &format!("versions/{version}")), None);
    }
    publish(&folder, &contract("2.0.0", "string")).expect(0, &[]);
}

#[test]
fn a_publisher_that_died_before_the_pointer_is_made_good() {
    let folder = Folder::of(&[]);
    publish(&folder, &contract("1.0.0", "long")).expect(0, &[]);
    folder.write("r/contracts/orders/versions/2.0.0", &contract("2.0.0", "string"));

    publish(&folder, &contract("1.1.0", "long")).expect(1, &["above 2.0.0"]);
    publish(&folder, &contract("2.0.0", "string")).expect(0, &[]);

    assert_eq!(stored(&folder, "latest").unwrap(), "2.0.0\n");
}

#[test]
fn publishers_at_once_lose_nothing() {
    let folder = Folder::of(&[]);
    // Each version has two rivals, which differ in a comment.
    let files =
        Vec::from_iter((0..16).map(|at| (format!("{}.0", 1 + at / 2), format!("{at}.yaml"))));
    let text =
        |(version, file): &(String, String)| format!("# {file}\n{}", contract(version, "long"));
    files.iter().for_each(|it| folder.write(&it.1, &text(it)));

    let start = |(_, file): &(String, String)| {
        folder
            .command(&format!("publish {file} --registry r"))
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    let statuses = Vec::from_iter(
        Vec::from_iter(files.iter().map(start)).into_iter().map(|mut it| it.wait().unwrap().code()),
    );

    for (file, status) in files.iter().zip(statuses) {
        let is_stored = stored(&folder, &format!("versions/{}", file.0)) == Some(text(file));
        assert_eq!(status, Some(if is_stored { 0 } else { 1 }), "{file:?}");
    }
    assert_eq!(stored(&folder, "latest").unwrap(), "8.0\n");
}

#[test]
fn what_cannot_be_published_leaves_nothing() {
    let folder = Folder::of(&[]);
    publish(&folder, "id: orders").expect(2, &["has no `version`"]);
    publish(&folder, &contract("1.0", "long").replace("orders", "../up"))
        .expect(2, &["cannot be part of a path"]);
    folder.write("c.yaml", &contract("1.0", "long"));
    folder.run("publish c.yaml --registry s3://bucket").expect(2, &["takes a folder"]);
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 1);
}
