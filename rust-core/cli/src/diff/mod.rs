//! `invaract diff`: what changed in a contract, whom that breaks, and whether its version says so.

mod folders;

use std::io;
use std::path::{Path, PathBuf};

use invaract_checks::rules;
use invaract_contract as contract;
use invaract_contract::diff::{Bump, Change, Diff, Party, Step};
use invaract_contract::{Contract, ServerChoice};
use invaract_model::text::one_line;

use crate::ci::{self, Case, Finding, Level};
use crate::output::{self, BAD, DOUBTFUL, FindingsFormat, GOOD, counted, paint};
use crate::{Response, files};

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 1 if the version does not rise enough for the changes, or if they break a consumer."
)]
pub struct Args {
    /// The contract, or the folder of contracts, as it is
    old: PathBuf,

    /// The same, as it would be
    new: PathBuf,

    /// Compare ODCS files on this server only, and not on each that both have
    #[arg(long, value_name = "NAME")]
    server: Option<String>,

    /// How to print the changes
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: FindingsFormat,
}

pub fn run(args: &Args) -> io::Result<Response> {
    match [&args.old, &args.new].map(|it| it.is_dir()) {
        [true, true] => return folders::run(args),
        [false, false] => {}
        _ if args.old.exists() && args.new.exists() => {
            output::complain(&"give two contracts or two folders, and not one of each");
            return Ok(Response::CouldNotRun);
        }
        _ => {}
    }
    let Some(diff) = compare([&args.old, &args.new], args.server.as_deref()) else {
        return Ok(Response::CouldNotRun);
    };
    let file = args.new.to_string_lossy();
    output::print(&match args.format {
        FindingsFormat::Text => text(&diff),
        FindingsFormat::Json => serde_json::to_string_pretty(&diff)? + "\n",
        FindingsFormat::Junit => ci::junit("invaract diff", &cases(&diff, &file))?,
        FindingsFormat::Github => ci::github(&cases(&diff, &file)),
    })?;
    Ok(if diff.version.enough { Response::Fine } else { Response::Findings })
}

/// `None` once it has said why.
fn compare(paths: [&Path; 2], server: Option<&str>) -> Option<Diff> {
    // Read once, as either can be a pipe: `<(git show main:orders.yaml)`.
    let [old, new] = paths.map(|path| {
        Some((path, files::read_bytes(path).inspect_err(|error| output::complain(error)).ok()?))
    });
    let (old, new) = old.zip(new)?;
    between([(old.0, &old.1), (new.0, &new.1)], server)
}

/// The same for two files that have been read.
pub fn between([old, new]: [(&Path, &[u8]); 2], chosen: Option<&str>) -> Option<Diff> {
    let both = |server: ServerChoice<'_>| {
        understand(old.0, old.1, server).zip(understand(new.0, new.1, server))
    };
    let (old, new) = both(chosen.map_or(ServerChoice::Any, ServerChoice::Named))?;
    if !old.unchecked.is_empty() && !new.unchecked.is_empty() {
        output::warn(&"of what `lint` lists as not checked, only the presence is compared");
    }
    let shared = new.servers.iter().filter(|it| chosen.is_none() && old.servers.contains(it));
    let on_server =
        |name: &String| both(ServerChoice::Named(name)).map(|it| (name.clone(), it.0, it.1));
    let servers: Vec<_> = shared.map(on_server).collect::<Option<_>>()?;
    Some(Diff::on_servers(&servers).unwrap_or_else(|| Diff::between(&old, &new)))
}

pub fn understand(path: &Path, bytes: &[u8], server: ServerChoice<'_>) -> Option<Contract> {
    let reading = contract::read_on(
        &rules::types(),
        server,
        &path.to_string_lossy(),
        bytes,
        &files::variable,
    );
    if reading.contract.is_none() {
        output::print_aside(reading.render(false).trim_end());
    }
    reading.contract
}

pub fn text(Diff { changes, version }: &Diff) -> String {
    let mut text = String::new();
    for (needs, style) in [(Bump::Major, BAD), (Bump::Minor, DOUBTFUL), (Bump::None, GOOD)] {
        let mut group: Vec<&Change> = changes.iter().filter(|it| it.needs == needs).collect();
        group.sort_by_key(|it| heading(it));
        for same in group.chunk_by(|a, b| a.breaks == b.breaks) {
            text.extend(same.first().map(|it| paint(style, heading(it)) + "\n"));
            text.extend(same.iter().map(|it| format!("  {}\n", one_line(&sentence(it)))));
        }
    }
    let breaking = changes.iter().filter(|it| !it.breaks.is_empty()).count();
    let style = if version.enough { GOOD } else { BAD };
    let decision = paint(style, &one_line(&decision(version)));
    format!("{text}{}, {breaking} breaking. {decision}\n", counted(changes.len(), "change"))
}

fn heading(change: &Change) -> &'static str {
    match (change.breaks.as_slice(), change.needs) {
        ([], Bump::None) => "Only descriptive",
        ([], _) => "Compatible",
        ([Party::Producer], _) => "Breaks the producer",
        ([Party::Consumer], _) => "Breaks consumers",
        _ => "Breaks the producer and consumers",
    }
}

pub fn sentence(Change { path, old, new, note, servers, .. }: &Change) -> String {
    let what = match (old, new) {
        (Some(old), Some(new)) => format!("{old} -> {new}"),
        (None, Some(new)) => format!("added {new}"),
        (Some(old), None) => format!("removed {old}"),
        (None, None) => "changed".to_owned(),
    };
    let servers =
        if servers.is_empty() { String::new() } else { format!(", on {}", servers.join(", ")) };
    format!("{path}: {what}{servers}{}", note.map_or(String::new(), |note| format!(" ({note})")))
}

fn decision(Step { old, new, bump, needed, enough, suggested }: &Step) -> String {
    let step =
        if old == new { format!("Version {old}") } else { format!("Version {old} -> {new}") };
    let advice = suggested.as_ref().map_or(String::new(), |version| format!(", such as {version}"));
    let level = if *needed == Bump::Major { "major" } else { "minor" };
    match (bump, enough) {
        (None, _) => format!("{step} differs, but cannot be ordered."),
        (_, true) => format!("{step} is enough."),
        (Some(Bump::Backwards), _) => format!("{step} goes backwards."),
        (_, false) => format!("{step} is not enough: this needs a {level} bump{advice}."),
    }
}

fn cases(Diff { changes, version }: &Diff, file: &str) -> Vec<Case> {
    let case = |name: &str, finding| Case {
        group: file.to_owned(),
        name: name.to_owned(),
        findings: vec![finding],
    };
    let of_change = |change: &Change| {
        let level = if change.breaks.is_empty() { Level::Notice } else { Level::Warning };
        case(
            &change.path,
            Finding::new(level, heading(change), [sentence(change)]).at(file, change.line),
        )
    };
    let level = if version.enough { Level::Notice } else { Level::Error };
    let of_version =
        case("version", Finding::new(level, "version", [decision(version)]).at(file, None));
    changes.iter().map(of_change).chain([of_version]).collect()
}
