//! `invaract graph`: draws the datasets and jobs of a folder of contracts as one page.

use std::io;
use std::path::PathBuf;

use invaract_gate::fleet::graph::Graph;
use invaract_gate::page;

use crate::output::{self, counted};
use crate::{Response, atomic, contracts, reports};

#[derive(clap::Args)]
pub struct Args {
    /// A folder of contracts
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    contracts: PathBuf,

    /// Reports or folders of them, whose lineage shows which column becomes which
    #[arg(long, value_name = "REPORT", num_args = 1..)]
    reports: Vec<PathBuf>,

    /// The page to write
    #[arg(short, long, value_name = "FILE.html", default_value = "graph.html")]
    output: PathBuf,
}

pub fn run(args: &Args) -> io::Result<Response> {
    let runs = reports::read_all(&args.reports).and_then(|files| reports::parse_all(&files));
    let Some((contracts, runs)) = contracts::read_all(&args.contracts).zip(runs) else {
        return Ok(Response::CouldNotRun);
    };
    let (graph, target) = (Graph::of(&contracts, &runs), args.output.display());
    let written = if contracts.is_empty() {
        Err(format!("there is no contract in {}", args.contracts.display()))
    } else if invaract_contract::has_extension(&args.output.to_string_lossy()) {
        Err(format!("{target} names a contract or a report: give -o an .html file"))
    } else {
        atomic::write(&args.output, &page::of_graph(&graph))
            .map_err(|cause| format!("cannot write {target}: {cause}"))
    };
    if let Err(problem) = written {
        output::complain(&problem);
        return Ok(Response::CouldNotRun);
    }
    let (jobs, datasets) =
        (counted(graph.jobs.len(), "job"), counted(graph.datasets.len(), "dataset"));
    output::print(&format!("Wrote {target}, with {jobs} and {datasets}.\n"))?;
    Ok(Response::Fine)
}
