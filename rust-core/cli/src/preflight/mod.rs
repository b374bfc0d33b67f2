//! `invaract preflight`: runs a job in a sandbox, for the verdicts that its real run would get.

mod outcome;
mod shown;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use invaract_contract::{Contract, literal};
use invaract_gate::page;
use invaract_gate::settings::pinned::Pins;
use invaract_model::report::Report;
use invaract_sandbox::Options;
use invaract_sandbox::note::{self, Note};

use self::outcome::{Outcome, Status};
use crate::output::{self, FindingsFormat};
use crate::reports::ReportFile;
use crate::{Response, atomic, ci, contracts, files, launch, sandbox};

#[derive(clap::Args)]
pub struct Args {
    /// The contract, or a folder of contracts
    #[arg(long, value_name = "FILE|DIR")]
    contract: PathBuf,

    /// Leave the outputs absent, as they are before the job has ever run
    #[arg(long)]
    first_run: bool,

    /// How to print the verdicts
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: FindingsFormat,

    /// A folder for report.json and report.html
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,

    /// Show the job's own output as it runs, and not only if it fails
    #[arg(short, long)]
    verbose: bool,

    /// The command that runs the job
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(args: &Args) -> io::Result<Response> {
    let Some(contracts) = contracts::read_all(&args.contract) else {
        return Ok(Response::CouldNotRun);
    };
    let outcome = match rehearse(args, &contracts) {
        Ok(outcome) => outcome,
        Err(cause) => return crate::print_result(Err(cause)),
    };
    output::print(&match args.format {
        FindingsFormat::Text => shown::text(&outcome),
        FindingsFormat::Json => serde_json::to_string_pretty(&outcome)? + "\n",
        FindingsFormat::Junit => ci::junit("invaract preflight", &shown::cases(&outcome))?,
        FindingsFormat::Github => ci::github(&shown::cases(&outcome)),
    })?;
    Ok(match outcome.status {
        Status::Pass => Response::Fine,
        Status::Fail => Response::Findings,
        Status::Incomplete => Response::CouldNotRun,
    })
}

fn rehearse(args: &Args, contracts: &[Contract]) -> Result<Outcome, String> {
    let home = launch::temporary_folder()?;
    let folder = home.path();
    // In warn mode the job goes on after a violation, and no row is checked.
    let mut variables =
        sandbox::prepare(folder, &args.contract, Pins::from([("mode", "warn".to_owned())]))?;
    sandbox::add_preflight(
        &mut variables,
        folder,
        contracts,
        &args.command,
        &Options { day: day_in(&args.command), first_run: args.first_run },
    )?;
    let log = folder.join("job.log");
    let stream = || match args.verbose {
        true => Ok(Stdio::from(io::stderr())),
        false => File::options()
            .create(true)
            .append(true)
            .open(&log)
            .map(Stdio::from)
            .map_err(|cause| format!("cannot write {}: {cause}", log.display())),
    };
    let (out, errors) = (stream()?, stream()?);
    let job_status =
        launch::wait_for(&args.command, &variables, |job| _ = job.stdout(out).stderr(errors))?;
    if job_status != 0 && !args.verbose {
        output::print_aside(
            String::from_utf8_lossy(&fs::read(&log).unwrap_or_default()).trim_end(),
        );
    }
    let files = json_files(&folder.join(sandbox::REPORTS)).map(ReportFile::read);
    let files = files.collect::<Result<Vec<_>, _>>().map_err(|it| it.to_string())?;
    let mut reports = files
        .iter()
        .map(ReportFile::parse)
        .collect::<Result<Vec<Report>, _>>()
        .map_err(|it| it.to_string())?;
    reports.sort_by_key(|it| it.job.start_time_ms);
    if let Some(target) = &args.report {
        keep(&files, target)
            .map_err(|cause| format!("cannot write in {}: {cause}", target.display()))?;
    }
    let notes = json_files(&folder.join(note::FOLDER))
        .map(|path| Ok(serde_json::from_slice::<Note>(&fs::read(path)?)?));
    let notes = notes
        .collect::<io::Result<_>>()
        .map_err(|cause| format!("cannot read the sandbox's notes: {cause}"))?;
    Ok(Outcome::of(&reports, notes, contracts, job_status))
}

fn json_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let found = files::find(folder, |it| it.extension().is_some_and(|it| it == "json"));
    found.into_iter().flatten().filter(|it| it.is_file())
}

/// A command can run several applications. They share one page.
fn keep(files: &[ReportFile], target: &Path) -> io::Result<()> {
    for (position, file) in files.iter().enumerate() {
        let name = if position == 0 {
            "report.json".to_owned()
        } else {
            format!("report-{}.json", position + 1)
        };
        atomic::write(&target.join(name), &file.text)?;
    }
    let texts = Vec::from_iter(files.iter().map(|it| it.text.as_str()));
    if texts.is_empty() {
        Ok(())
    } else {
        atomic::write(&target.join("report.html"), &page::of_reports(&texts, None))
    }
}

/// A job that is given a date is likely to keep only the rows of that day.
fn day_in(command: &[OsString]) -> Option<String> {
    let line = Vec::from_iter(command.iter().map(|it| it.to_string_lossy())).join(" ");
    let date = |word: &str| match word.len() {
        8 => literal::date(&format!("{}-{}-{}", word.get(..4)?, word.get(4..6)?, word.get(6..)?)),
        _ => literal::date(word),
    };
    let mut words =
        line.rsplit(|it: char| !it.is_ascii_digit() && it != '-').filter(|it| it.starts_with("20"));
    words.find_map(date).map(|it| it.to_string())
}
