//! The index of a folder, which spares a job the parsing of the contracts that it does not use.
//!
//! A job still reads every file. A line of the index counts only for the very bytes that it was made
//! from, under the same release, variables and server. Any other file is parsed, as with no index.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use invaract_checks::rules;
use invaract_contract::{Contract, Reading, ServerChoice, Severity};
use invaract_model::location;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Outline;

/// It is hidden, so nothing takes it for a contract.
pub const FILE_NAME: &str = ".invaract-index";

/// Rises whenever an [`Outline`] comes to say more, as two builds can have one version.
const OUTLINE_VERSION: &str = "2";

type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

/// What follows the two digests on a line: that of the file, and the seal.
#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    variables: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    odcs: bool,
    contract: Outline,
}

impl Entry {
    /// A digest of the rest of the line, and of all else that the outline depends on.
    fn seal(&self, [key, text]: [&str; 2], server: Option<&str>, env: Env<'_>) -> String {
        let values = Vec::from_iter(self.variables.iter().map(|name| env(name)));
        let setting = format!("{:?}{values:?}", server.filter(|_| self.odcs));
        digest(&[env!("CARGO_PKG_VERSION"), OUTLINE_VERSION, key, text, &setting])
    }
}

/// The line for a contract's file, or why it gets none.
pub fn line(bytes: &[u8], server: Option<&str>, env: Env<'_>) -> Result<String, String> {
    let variables = RefCell::new(BTreeSet::new());
    let noting = |name: &str| {
        variables.borrow_mut().insert(name.to_owned());
        env(name)
    };
    let Reading { contract, diagnostics, .. } = read("", bytes, server, &noting);
    let contract = contract.ok_or_else(|| {
        let error = diagnostics.iter().find(|it| it.severity == Severity::Error);
        error.map(|it| format!("line {}: {}", it.line, it.message)).unwrap_or_default()
    })?;
    let outline = Outline::of(&contract);
    let mut places = outline.datasets.iter().map(|it| &it.location).chain(&outline.scratch);
    if places.any(|it| location::redact(it) != *it) {
        return Err("a location has credentials".to_owned());
    }
    let entry = Entry { variables: variables.take(), odcs: contract.is_odcs, contract: outline };
    let (key, text) =
        (digest(&[bytes]), serde_json::to_string(&entry).map_err(|it| it.to_string())?);
    Ok(format!("{key} {} {text}\n", entry.seal([&key, &text], server, env)))
}

/// The lines of an index, by the digests of their files.
#[derive(Default)]
pub(crate) struct Lines<'a>(HashMap<&'a str, &'a str>);

impl<'a> Lines<'a> {
    pub fn of(text: &'a str) -> Self {
        Self(text.lines().filter_map(|line| line.split_once(' ')).collect())
    }

    pub fn find(
        &self,
        file: &str,
        bytes: &[u8],
        server: Option<&str>,
        env: Env<'_>,
    ) -> Option<(Outline, Unparsed)> {
        let key = (!self.0.is_empty()).then(|| digest(&[bytes]))?;
        let (seal, text) = self.0.get(&*key)?.split_once(' ')?;
        let entry: Entry = serde_json::from_str(text).ok()?;
        if entry.seal([&key, text], server, env) != seal {
            return None;
        }
        let value = |name: String| env(&name).map(|value| (name, value));
        let unparsed = Unparsed {
            file: location::redact(file),
            bytes: bytes.to_vec(),
            server: server.map(str::to_owned),
            variables: entry.variables.into_iter().filter_map(value).collect(),
        };
        Some((entry.contract, unparsed))
    }
}

/// A file as it was read, with all that its meaning depends on.
#[derive(Debug)]
pub(crate) struct Unparsed {
    pub file: String,
    bytes: Vec<u8>,
    server: Option<String>,
    variables: HashMap<String, String>,
}

impl Unparsed {
    pub fn parse(&self) -> Option<Contract> {
        let env = |name: &str| self.variables.get(name).cloned();
        read(&self.file, &self.bytes, self.server.as_deref(), &env).contract
    }
}

fn read(file: &str, bytes: &[u8], server: Option<&str>, env: Env<'_>) -> Reading {
    let server = server.map_or(ServerChoice::Only, ServerChoice::Preferred);
    invaract_contract::read_on(&rules::types(), server, file, bytes, env)
}

/// The first 144 bits of a SHA-256.
pub(super) fn digest(parts: &[impl AsRef<[u8]>]) -> String {
    let add = |all: Sha256, part: &[u8]| all.chain_update(part).chain_update([0]);
    let all = parts.iter().map(AsRef::as_ref).fold(Sha256::new(), add).finalize();
    BASE64_URL_SAFE_NO_PAD.encode(all.get(..18).unwrap_or_default())
}
