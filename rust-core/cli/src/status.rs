//! `invaract status`: where each application stands, and which contracts no run has reported on.

use std::io;
use std::path::PathBuf;

use invaract_gate::fleet::status::{Application, Expiring, State, Status, Unreported};
use invaract_model::report::Override;
use invaract_model::text::one_line;

use crate::output::{self, DOUBTFUL, Format, counted, paint};
use crate::{Response, contracts, reports};

#[derive(clap::Args)]
pub struct Args {
    /// report.json files, or folders to search for .json files with `report` in their names
    #[arg(required = true, value_name = "REPORT")]
    paths: Vec<PathBuf>,

    /// The contracts as they are now
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    contracts: Option<PathBuf>,

    /// How to print it
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

pub fn run(args: &Args) -> io::Result<Response> {
    let runs = reports::read_all(&args.paths).and_then(|files| reports::parse_all(&files));
    let (Some(runs), contracts @ (None | Some(Some(_)))) =
        (runs, args.contracts.as_deref().map(contracts::read_all))
    else {
        return Ok(Response::CouldNotRun);
    };
    let status = Status::of(&runs, contracts.flatten().as_deref(), crate::now_ms());
    output::print(&match args.format {
        Format::Text => text(&status),
        Format::Json => serde_json::to_string_pretty(&status)? + "\n",
    })?;
    Ok(Response::Fine)
}

fn text(Status { applications, unreported_contracts }: &Status) -> String {
    let headings = ["APPLICATION", "RUNS", "LAST RUN (UTC)", "MODE", "CHECKS", "READY TO ENFORCE"];
    let rows = Vec::from_iter(
        [headings.map(str::to_owned)].into_iter().chain(applications.iter().map(row)),
    );
    let mut widths = [0; 6];
    for row in &rows {
        widths
            .iter_mut()
            .zip(row)
            .for_each(|(width, cell)| *width = cell.chars().count().max(*width));
    }
    let line = |row: &[String; 6]| {
        let cells = String::from_iter(
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")),
        );
        format!("{}\n", cells.trim_end())
    };
    let mut text = String::from_iter(rows.iter().map(line));
    let mut list = |title: &str, items: Vec<String>| {
        if !items.is_empty() {
            text += &format!("\n{}\n", paint(DOUBTFUL, title));
            text.extend(items.iter().map(|it| format!("  {}\n", one_line(it))));
        }
    };
    let all = || applications.iter();
    list(
        "About to expire:",
        all().flat_map(|app| app.expiring.iter().map(|it| expiry(app, it))).collect(),
    );
    list(
        "Settings that were overridden:",
        all().flat_map(|app| app.overrides.iter().map(|it| overridden(app, it))).collect(),
    );
    list(
        "No run has reported on these contracts, so their jobs may be ungated:",
        unreported_contracts.iter().flatten().map(unreported).collect(),
    );
    let count = |state| all().filter(|it| it.readiness.state == state).count();
    format!(
        "{text}\n{}: {} enforced, {} ready, {} not ready\n",
        counted(applications.len(), "application"),
        count(State::Enforced),
        count(State::Ready),
        count(State::NotReady)
    )
}

fn row(
    Application { name, runs, last_run, mode, verdicts, readiness, .. }: &Application,
) -> [String; 6] {
    let ready = match readiness.state {
        State::Enforced => "enforced".to_owned(),
        State::Ready => format!("yes: {}", readiness.reason),
        State::NotReady => format!("no: {}", readiness.reason),
    };
    let unended = if last_run.status == "INCOMPLETE" { ", not ended" } else { "" };
    let checks = format!("{}{unended}", verdicts.summary);
    [name, &runs.to_string(), &last_run.started, *mode, &checks, &ready].map(one_line)
}

fn expiry(
    application: &Application,
    Expiring { last_day, has_expired, kind, of, reason }: &Expiring,
) -> String {
    let verb = if *has_expired { "expired" } else { "expires" };
    format!("{}: the {kind} of {of} {verb} on {last_day} ({reason})", application.name)
}

fn overridden(application: &Application, Override { setting, given, by, .. }: &Override) -> String {
    format!("{}: {setting}={given}, by {by}", application.name)
}

fn unreported(Unreported { contract, file, owner }: &Unreported) -> String {
    format!(
        "{contract} ({file}{})",
        owner.as_ref().map_or(String::new(), |it| format!("; owner: {it}"))
    )
}
