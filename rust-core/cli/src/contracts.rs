//! Reads the contracts of a folder, for each command that needs them all to be sound.

use std::path::Path;

use invaract_checks::rules;
use invaract_contract::lint::{Content, Linted};
use invaract_contract::{Contract, Severity};

use crate::{files, output};

/// It skips waivers and policies. If any contract cannot be read, it prints every error and returns
/// nothing, as a result from the rest could hide a consumer.
pub fn read_all(path: &Path) -> Option<Vec<Contract>> {
    let (mut contracts, mut is_sound) = (Vec::new(), true);
    for found in files::find_contracts(path) {
        let read = found.and_then(|path| Ok((files::read_bytes(&path)?, path)));
        let Ok((bytes, path)) = read.inspect_err(|error| output::complain(error)) else {
            is_sound = false;
            continue;
        };
        let Linted { mut reading, content, .. } =
            Linted::read(&rules::types(), &path.to_string_lossy(), bytes, &files::variable);
        if matches!(content, Content::Contract) && reading.contract.is_none() {
            reading.diagnostics.retain(|it| it.severity == Severity::Error);
            output::print_aside(reading.render(false).trim_end());
            is_sound = false;
        }
        contracts.extend(reading.contract);
    }
    is_sound.then_some(contracts)
}

/// As [`read_all`], for a command that takes one file.
pub fn read_one(path: &Path) -> Result<Contract, String> {
    if path.is_dir() {
        return Err(format!("{} is a folder: name one contract", path.display()));
    }
    let found = read_all(path).and_then(|all| all.into_iter().next());
    found.ok_or_else(|| format!("{} is no valid contract", path.display()))
}
