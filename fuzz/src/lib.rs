//! Joins libFuzzer to the targets, which the core's own tests run too.

#[path = "../../rust-core/service/tests/service/targets/mod.rs"]
pub mod targets;

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use targets::mutation::{Words, mutate};

/// Those of the recordings, and every text in the core's source, which has the names that it knows.
static WORDS: LazyLock<Words> = LazyLock::new(|| {
    let crates = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../rust-core")).unwrap();
    let sources: Vec<String> =
        crates.flat_map(|entry| texts_below(&entry.unwrap().path().join("src"))).collect();
    let recordings = targets::SPARK_PLANS.into_iter().chain(targets::BEAM_PIPELINES);
    Words::in_texts(sources.iter().flat_map(|source| source.lines()).chain(recordings))
});

fn texts_below(path: &Path) -> Vec<String> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| texts_below(&entry.unwrap().path())).collect(),
        Err(_) => vec![fs::read_to_string(path).unwrap()],
    }
}

/// Changes a request as JSON, and one time in eight as bytes. Returns its new size.
pub fn mutate_request(buffer: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let request = serde_json::from_slice(&buffer[..size]).ok().filter(|_| !seed.is_multiple_of(8));
    if let Some(mut request) = request {
        mutate(&mut request, seed.into(), &WORDS);
        let bytes = serde_json::to_vec(&request).unwrap();
        if bytes.len() <= most {
            buffer[..bytes.len()].copy_from_slice(&bytes);
            return bytes.len();
        }
    }
    libfuzzer_sys::fuzzer_mutate(buffer, size, most)
}
