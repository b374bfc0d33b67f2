//! `invaract report`: makes one results page from the reports of many runs.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;

use invaract_gate::fleet::status::Status;
use invaract_gate::page;

use crate::{Response, atomic, contracts, output, reports};

#[derive(clap::Args)]
pub struct Args {
    /// report.json files, or folders to search for .json files with `report` in their names
    #[arg(required = true, value_name = "REPORT")]
    paths: Vec<PathBuf>,

    /// The page to write
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,

    /// The contracts as they are now, for the table of applications
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    contracts: Option<PathBuf>,
}

/// A failed run is no finding here: the command has done its work once the page is written.
pub fn run(args: &Args) -> io::Result<Response> {
    let Some(files) = reports::read_all(&args.paths) else { return Ok(Response::CouldNotRun) };
    let target = args.output.display();
    if reports::would_replace(&args.output, &files) {
        output::complain(&format_args!("{target} names a report: give -o an .html file"));
        return Ok(Response::CouldNotRun);
    }
    let mut seen = HashSet::new();
    let texts = files.iter().map(|file| file.text.as_str());
    let texts: Vec<&str> = texts.filter(|text| seen.insert(*text)).collect();
    let contracts @ (None | Some(Some(_))) = args.contracts.as_deref().map(contracts::read_all)
    else {
        return Ok(Response::CouldNotRun);
    };
    // The page shows a damaged report as such, but the table has no use for one.
    let runs = Vec::from_iter(files.iter().filter_map(|it| it.parse().ok()));
    let fleet = Status::of(&runs, contracts.flatten().as_deref(), crate::now_ms());
    let fleet = Some(&fleet).filter(|_| texts.len() > 1 || args.contracts.is_some());
    if let Err(cause) = atomic::write(&args.output, &page::of_reports(&texts, fleet)) {
        output::complain(&format_args!("cannot write {target}: {cause}"));
        return Ok(Response::CouldNotRun);
    }
    output::print(&format!("Wrote {target}. {}.\n", page::headline(&texts)))?;
    Ok(Response::Fine)
}
