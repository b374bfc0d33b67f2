//! `invaract lint`: reports the mistakes in contracts, waivers and policies, and those between them.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use invaract_checks::rules;
use invaract_contract::lint::{self, Linted};
use invaract_contract::{Contract, Diagnostic, Reading, Severity, Unchecked};
use invaract_model::text::one_line;
use serde::Serialize;

use crate::Response;
use crate::ci::{self, Case, Finding, Level};
use crate::files::{self, FileError};
use crate::output::{self, FindingsFormat, counted};

#[derive(clap::Args)]
pub struct Args {
    /// Contracts, waivers, policies, or folders to search for .yaml, .yml and .json files
    #[arg(required_unless_present_any = ["waivers", "policies"], value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,

    /// A file to read as waivers, even if it does not look like one
    #[arg(long, value_name = "FILE")]
    waivers: Option<PathBuf>,

    /// A policy file that every contract has to keep. Can be repeated
    #[arg(long = "policy", value_name = "FILE")]
    policies: Vec<PathBuf>,

    /// `json` also gives each contract as it was understood
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: FindingsFormat,
}

#[derive(Serialize)]
struct FileReport<'a> {
    file: &'a str,
    valid: bool,
    diagnostics: &'a [Diagnostic],
    contract: Option<&'a Contract>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    unchecked: &'a [Unchecked],
    /// How many, in a file of waivers.
    #[serde(skip_serializing_if = "Option::is_none")]
    waivers: Option<usize>,
}

pub fn run(args: &Args) -> io::Result<Response> {
    let mut all = Files::default();
    if let Some(path) = &args.waivers {
        all.add(Ok(path.clone()), |name, bytes| Linted::read_waivers(&rules::types(), name, bytes));
    }
    let read_policy = |name: &str, bytes| Linted::read_policy(&rules::types(), name, bytes);
    let policies =
        Vec::from_iter(args.policies.iter().filter_map(|it| all.add(Ok(it.clone()), read_policy)));
    let read = |name: &str, bytes| Linted::read(&rules::types(), name, bytes, &files::variable);
    // Files that are named one by one may be two versions of a contract, so only a folder has clashes.
    let mut folders: Vec<BTreeSet<usize>> = Vec::new();
    for path in &args.paths {
        let found = files::find_contracts(path).into_iter().filter_map(|it| all.add(it, read));
        let positions = found.collect();
        folders.extend(path.is_dir().then_some(positions));
    }
    let Files { mut linted, has_unread, .. } = all;
    let mut files: Vec<Option<&mut Linted>> = linted.iter_mut().map(Some).collect();
    for folder in outermost(&folders) {
        let take = |at: &usize| files.get_mut(*at)?.take();
        let mut members: Vec<&mut Linted> = folder.iter().filter_map(take).collect();
        lint::find_clashes(&mut members);
        lint::review_links(&mut members);
        lint::share_tags(&mut members);
        for (at, file) in folder.iter().zip(members) {
            files.get_mut(*at).into_iter().zip([file]).for_each(|(it, file)| *it = Some(file));
        }
    }
    let is_complete = !folders.is_empty() && !has_unread;
    lint::review_waivers(&mut linted, is_complete, crate::now_ms());
    lint::review_policies(&mut linted, &policies, is_complete, crate::now_ms());
    output::print(&match args.format {
        FindingsFormat::Text => text(&linted),
        FindingsFormat::Json => json(&linted)?,
        FindingsFormat::Junit => ci::junit("invaract lint", &cases(&linted))?,
        FindingsFormat::Github => ci::github(&cases(&linted)),
    })?;
    Ok(if has_unread {
        Response::CouldNotRun
    } else if linted.iter().all(Linted::is_valid) {
        Response::Fine
    } else {
        Response::Findings
    })
}

#[derive(Default)]
struct Files {
    linted: Vec<Linted>,
    positions: HashMap<PathBuf, usize>,
    has_unread: bool,
}

impl Files {
    /// The file's position. Each is read once, however often it is named.
    fn add(
        &mut self,
        found: Result<PathBuf, FileError>,
        read: impl Fn(&str, Vec<u8>) -> Linted,
    ) -> Option<usize> {
        let position = found.and_then(|path| self.read(&path, read));
        self.has_unread |= position.is_err();
        position.inspect_err(|error| output::complain(error)).ok()
    }

    fn read(
        &mut self,
        path: &Path,
        read: impl Fn(&str, Vec<u8>) -> Linted,
    ) -> Result<usize, FileError> {
        // Not the canonical path: to a job, a link to a contract is a second contract.
        let key = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        if let Some(position) = self.positions.get(&key) {
            return Ok(*position);
        }
        self.linted.push(read(&path.to_string_lossy(), files::read_bytes(path)?));
        Ok(*self.positions.entry(key).or_insert(self.linted.len() - 1))
    }
}

/// Without those that are inside another, or repeat one.
fn outermost(folders: &[BTreeSet<usize>]) -> impl Iterator<Item = &BTreeSet<usize>> {
    let mut holders: HashMap<usize, Vec<(usize, &BTreeSet<usize>)>> = HashMap::new();
    for (at, folder) in folders.iter().enumerate() {
        folder.iter().for_each(|file| holders.entry(*file).or_default().push((at, folder)));
    }
    let is_inside = move |own: usize, folder: &BTreeSet<usize>| {
        let mut others = folder.first().and_then(|file| holders.get(file)).into_iter().flatten();
        others.any(|(at, it)| folder.is_subset(it) && (folder.len() < it.len() || *at < own))
    };
    folders.iter().enumerate().filter(move |(at, it)| !is_inside(*at, it)).map(|(_, it)| it)
}

fn text(files: &[Linted]) -> String {
    if files.is_empty() {
        return String::new();
    }
    let (colour, readings) = (output::wants_colour(), || files.iter().map(|it| &it.reading));
    let note = |file: &str, it: &Unchecked| {
        one_line(&format!("note: {file}:{}: {}", it.line, it.text)) + "\n"
    };
    let mut text = String::new();
    for reading in readings() {
        text += &reading.render(colour);
        text.extend(unchecked(reading).iter().map(|it| note(&reading.file, it)));
    }
    let count = |severity| {
        readings().flat_map(|it| &it.diagnostics).filter(|it| it.severity == severity).count()
    };
    format!(
        "{text}{} checked: {}, {}\n",
        counted(files.len(), "file"),
        counted(count(Severity::Error), "error"),
        counted(count(Severity::Warning), "warning"),
    )
}

fn unchecked(reading: &Reading) -> &[Unchecked] {
    reading.contract.as_ref().map_or(&[], |it| &it.unchecked)
}

fn json(files: &[Linted]) -> serde_json::Result<String> {
    let reports = files.iter().map(|file @ Linted { reading, .. }| FileReport {
        file: &reading.file,
        valid: file.is_valid(),
        diagnostics: &reading.diagnostics,
        contract: reading.contract.as_ref(),
        unchecked: unchecked(reading),
        waivers: file.waivers().map(<[_]>::len),
    });
    Ok(serde_json::to_string_pretty(&reports.collect::<Vec<_>>())? + "\n")
}

fn cases(files: &[Linted]) -> Vec<Case> {
    let case = |Linted { reading, .. }: &Linted| {
        let mistake = |it: &Diagnostic| {
            let level = if it.severity == Severity::Error { Level::Error } else { Level::Warning };
            let lines = [it.message.clone()].into_iter().chain(it.help.clone());
            let finding = Finding::new(level, it.code.as_str(), lines);
            Finding { column: Some(it.column), ..finding.at(&reading.file, Some(it.line)) }
        };
        let note = |it: &Unchecked| {
            Finding::new(Level::Notice, "unchecked", [it.text.clone()])
                .at(&reading.file, Some(it.line))
        };
        let findings =
            reading.diagnostics.iter().map(mistake).chain(unchecked(reading).iter().map(note));
        Case { group: "lint".to_owned(), name: reading.file.clone(), findings: findings.collect() }
    };
    files.iter().map(case).collect()
}
