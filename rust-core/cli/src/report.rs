//! `invaract report`: makes one results page from the reports of many runs.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;

use invaract_gate::page;

use crate::{Response, atomic, output, reports};

#[derive(clap::Args)]
pub struct Args {
    /// report.json files, or folders to search for .json files with `report` in their names
    #[arg(required = true, value_name = "REPORT")]
    paths: Vec<PathBuf>,

    /// The page to write
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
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
    if let Err(cause) = atomic::write(&args.output, &page::of_reports(&texts)) {
        output::complain(&format_args!("cannot write {target}: {cause}"));
        return Ok(Response::CouldNotRun);
    }
    output::print(&format!("Wrote {target}. {}.\n", page::headline(&texts)))?;
    Ok(Response::Fine)
}
