//! `invaract infer`: drafts one contract from the reports of many runs.

use std::path::PathBuf;
use std::{fs, io};

use invaract_gate::draft::Draft;
use invaract_model::report::Report;

use crate::reports::{self, ReportFile};
use crate::{Response, atomic, output};

#[derive(clap::Args)]
pub struct Args {
    /// report.json files, or folders to search for .json files with `report` in their names
    #[arg(required = true, value_name = "REPORT")]
    paths: Vec<PathBuf>,

    /// The file to write, in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Replace the file if it exists
    #[arg(long, requires = "output")]
    force: bool,

    /// The contract's id [default: the name of the runs' contract, job, application or project]
    #[arg(long, value_parser = id)]
    id: Option<String>,
}

pub fn run(args: &Args) -> io::Result<Response> {
    let Some(files) = reports::read_all(&args.paths) else { return Ok(Response::CouldNotRun) };
    let mut draft = Draft::default();
    let problems: Vec<String> = files.iter().filter_map(|it| add(&mut draft, it).err()).collect();
    if !problems.is_empty() {
        problems.iter().for_each(|problem| output::complain(problem));
        return Ok(Response::CouldNotRun);
    }
    let text = draft.render(args.id.as_deref());
    let Some(path) = &args.output else { return output::print(&text).map(|()| Response::Fine) };
    let target = path.display();
    if reports::would_replace(path, &files) {
        output::complain(&format_args!("{target} names a report: give -o a .yaml file"));
        return Ok(Response::CouldNotRun);
    }
    if !args.force && path.is_file() && fs::read(path).ok().as_deref() != Some(text.as_bytes()) {
        output::complain(&format_args!("{target} exists, and may hold edits: --force replaces it"));
        return Ok(Response::CouldNotRun);
    }
    if let Err(cause) = atomic::write(path, &text) {
        output::complain(&format_args!("cannot write {target}: {cause}"));
        return Ok(Response::CouldNotRun);
    }
    output::print(&format!("Wrote {target} from {}.\n", output::counted(files.len(), "report")))?;
    Ok(Response::Fine)
}

fn add(draft: &mut Draft, file: &ReportFile) -> Result<(), String> {
    let report: Report = file.parse().map_err(|error| error.to_string())?;
    draft.add_report(&report).map_err(|cause| format!("{}: {cause}", file.path.display()))
}

fn id(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|id| !id.is_empty()).ok_or("an id cannot be empty")
}
