//! `invaract infer`: drafts a contract, or one for each application, from the reports of many runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use invaract_gate::application;
use invaract_gate::draft::{Draft, Extras};
use invaract_gate::fleet::drafts::{self, Drafted};
use invaract_model::report::Report;
use invaract_model::text::one_line;

use crate::output::{self, counted};
use crate::reports::{self, ReportFile};
use crate::{Response, atomic};

#[derive(clap::Args)]
pub struct Args {
    /// report.json files, or folders to search for .json files with `report` in their names
    #[arg(required = true, value_name = "REPORT")]
    paths: Vec<PathBuf>,

    /// The file to write in place of standard output, or a folder for one draft of each application
    #[arg(short, long, value_name = "FILE|DIR/")]
    output: Option<PathBuf>,

    /// Replace a file that exists
    #[arg(long, requires = "output")]
    force: bool,

    /// The contract's id [default: the name of the runs' contract, job, application or project]
    #[arg(long, value_parser = id)]
    id: Option<String>,

    /// Write ${NAME} for this start of a location, as in LAKE=s3://prod. Can be repeated
    #[arg(long = "var", value_name = "NAME=LOCATION", value_parser = variable)]
    variables: Vec<(String, String)>,
}

/// Each with the name of its file.
type Reports = [(String, Report)];

pub fn run(args: &Args) -> io::Result<Response> {
    let Some(files) = reports::read_all(&args.paths) else { return Ok(Response::CouldNotRun) };
    let Some(parsed) = reports::parse_all::<Report>(&files) else {
        return Ok(Response::CouldNotRun);
    };
    let reports = Vec::from_iter(files.iter().map(|it| it.path.display().to_string()).zip(parsed));
    let applications =
        BTreeSet::from_iter(reports.iter().map(|(_, it)| application::name_of(&it.job))).len();
    let is_folder = |path: &&PathBuf| {
        let could_be_one =
            applications > 1 && args.id.is_none() && path.extension().is_none() && !path.exists();
        path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") || could_be_one
    };
    let outcome = match args.output.as_ref().filter(is_folder) {
        Some(_) if args.id.is_some() => {
            Err("--id names one draft, and -o names a folder for several".to_owned())
        }
        Some(folder) => each_application(args, folder, &reports),
        None => {
            if applications > 1 && args.id.is_none() {
                let advice = "for one draft of each, give -o a folder";
                output::warn(&format_args!(
                    "this draft merges {applications} applications: {advice}"
                ));
            }
            one_draft(args, &files, &reports)
        }
    };
    match outcome {
        Ok((text, response)) => output::print(&text).map(|()| response),
        Err(problems) => {
            problems.lines().for_each(|problem| output::complain(&problem));
            Ok(Response::CouldNotRun)
        }
    }
}

/// Gives what to print, as the next does.
fn one_draft(
    args: &Args,
    files: &[ReportFile],
    reports: &Reports,
) -> Result<(String, Response), String> {
    let mut draft = Draft::default();
    let add = |(name, report): &(String, Report)| {
        draft.add_report(report).err().map(|cause| one_line(&format!("{name}: {cause}")))
    };
    let problems = Vec::from_iter(reports.iter().filter_map(add));
    if !problems.is_empty() {
        return Err(problems.join("\n"));
    }
    let text = draft
        .render_as(args.id.as_deref(), &Extras { variables: &args.variables, ..Extras::default() });
    warn_of_idle_variables(args, &[&text]);
    let Some(path) = &args.output else { return Ok((text, Response::Fine)) };
    let target = path.display();
    if reports::would_replace(path, files) {
        return Err(format!("{target} names a report: give -o a .yaml file"));
    }
    if !save(path, &text, args.force)? {
        return Err(format!("{target} exists, and may hold edits: --force replaces it"));
    }
    Ok((format!("Wrote {target} from {}.\n", counted(files.len(), "report")), Response::Fine))
}

fn each_application(
    args: &Args,
    folder: &Path,
    reports: &Reports,
) -> Result<(String, Response), String> {
    let all = drafts::of(reports, &args.variables)?;
    warn_of_idle_variables(args, &Vec::from_iter(all.iter().flat_map(|it| &it.text)));
    let (mut lines, mut response) = (String::new(), Response::Fine);
    for Drafted { application, basis, text } in &all {
        let path = folder.join(format!("{application}.yaml"));
        let line = match text.as_ref().map(|text| save(&path, text, args.force)).transpose()? {
            None => format!("{application} wrote nothing, so it has no draft."),
            Some(true) => format!("Wrote {}. {basis}", path.display()),
            Some(false) => {
                response = Response::Findings;
                format!(
                    "Kept {}, which differs from its draft and may hold edits: --force replaces it.",
                    path.display()
                )
            }
        };
        lines += &(one_line(&line) + "\n");
    }
    Ok((lines, response))
}

/// False if it has kept another text.
pub fn save(path: &Path, text: &str, replaces: bool) -> Result<bool, String> {
    if !replaces && path.is_file() && fs::read(path).ok().as_deref() != Some(text.as_bytes()) {
        return Ok(false);
    }
    atomic::write(path, text)
        .map(|()| true)
        .map_err(|cause| format!("cannot write {}: {cause}", path.display()))
}

fn warn_of_idle_variables(args: &Args, drafts: &[&String]) {
    for (name, _) in &args.variables {
        if !drafts.iter().any(|it| it.contains(&format!("${{{name}}}"))) {
            output::warn(&format_args!("no location starts with the value of --var {name}"));
        }
    }
}

fn id(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|id| !id.is_empty()).ok_or("an id cannot be empty")
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let pair = text
        .split_once('=')
        .filter(|(name, value)| is_name(name) && !value.trim_end_matches('/').is_empty());
    let (name, value) = pair
        .ok_or("write a name of letters, digits and `_`, and a location, as in LAKE=s3://prod")?;
    Ok((name.to_owned(), value.to_owned()))
}
