//! `invaract import`: makes contracts from what another tool knows.

use std::path::{Path, PathBuf};
use std::{fs, io};

use invaract_checks::rules;
use invaract_contract::dbt::{Imported, Project};
use invaract_contract::{NotText, decode_text};
use invaract_model::text::one_line;

use crate::output::{self, counted};
use crate::{Response, atomic};

#[derive(clap::Subcommand)]
pub enum Source {
    /// From the columns, types, constraints and tests of a dbt project
    Dbt(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// The manifest.json that `dbt parse` writes
    manifest: PathBuf,

    /// A file for one contract, or a folder for one for each model, seed and snapshot
    #[arg(short, long, value_name = "FILE|DIR/")]
    output: Option<PathBuf>,

    /// The version of the contracts
    #[arg(long, default_value = "1.0.0")]
    contract_version: String,

    /// Replace a file that an import did not write
    #[arg(long)]
    force: bool,
}

pub fn run(Source::Dbt(args): &Source) -> io::Result<Response> {
    crate::print_result(import(args))
}

fn import(args: &Args) -> Result<String, String> {
    let folder =
        args.output.as_deref().filter(|it| it.is_dir() || it.to_string_lossy().ends_with('/'));
    let all = read(&args.manifest)?.contracts(&args.contract_version, folder.is_none());
    let Some(first) = all.first() else {
        return Err(format!("{} has no model, seed or snapshot", args.manifest.display()));
    };
    all.iter().try_for_each(validate)?;
    let left_out = std::collections::BTreeSet::from_iter(all.iter().flat_map(|it| &it.left_out));
    if !left_out.is_empty() {
        output::print_aside("These are left to dbt:");
        left_out.iter().for_each(|it| output::print_aside(&format!("  {}", one_line(it))));
    }
    let Some(target) = &args.output else { return Ok(first.text.clone()) };
    let path_of = |it: &Imported| {
        folder.map_or(target.clone(), |folder| folder.join(format!("{}.yaml", it.id)))
    };
    let paths = Vec::from_iter(all.iter().map(path_of));
    if paths.len() > std::collections::HashSet::<&PathBuf>::from_iter(&paths).len() {
        return Err("two of the project's nodes have one name: import it into one file".to_owned());
    }
    let is_foreign = |path: &&PathBuf| {
        path.is_file()
            && fs::read_to_string(path)
                .ok()
                .is_none_or(|old| old.lines().next() != first.text.lines().next())
    };
    if let Some(path) = paths.iter().find(is_foreign).filter(|_| !args.force) {
        return Err(format!("{} exists, and is no import: --force replaces it", path.display()));
    }
    for (path, contract) in paths.iter().zip(&all) {
        atomic::write(path, &contract.text)
            .map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
    }
    Ok(format!("Wrote {} to {}.\n", counted(all.len(), "contract"), target.display()))
}

fn read(path: &Path) -> Result<Project, String> {
    let file = path.display();
    let bytes = fs::read(path).map_err(|cause| format!("cannot read {file}: {cause}"))?;
    let text = decode_text(&bytes)
        .map_err(|fault| format!("{file}:{}: {fault}: {}", fault.line, NotText::FIX))?;
    Project::read(&text).map_err(|cause| {
        format!("{file}:{}: this is not dbt's manifest.json: {cause}", cause.line())
    })
}

/// dbt lets through what a contract does not, such as an accepted value of another type than its column's.
fn validate(Imported { id, text, .. }: &Imported) -> Result<(), String> {
    let reading =
        invaract_contract::read(&rules::types(), &format!("{id}.yaml"), text.as_bytes(), &|_| None);
    if reading.contract.is_none() {
        output::print_aside(reading.render(false).trim_end());
        return Err(format!(
            "the project's columns make no valid contract for {id}, so nothing was written"
        ));
    }
    Ok(())
}
