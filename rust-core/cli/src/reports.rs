//! Finds report.json files and reads them, for each command that takes reports.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use invaract_contract::{NotText, decode_text};
use invaract_model::report::SCHEMA_VERSION;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::files::{self, FileError};
use crate::output;

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("there is no report in {}: no .json file there has `report` in its name", .0.display())]
    NoReports(PathBuf),
    #[error("{}:{}: {fault}: {}", path.display(), fault.line, NotText::FIX)]
    NotText { path: PathBuf, fault: NotText },
    #[error("{}:{line}:{column}: this is not an Invaract report: {cause}", path.display())]
    Malformed { path: PathBuf, line: usize, column: usize, cause: String },
    #[error(
        "{} has schemaVersion {found}, and this version reads up to {SCHEMA_VERSION}: use a newer invaract",
        path.display()
    )]
    Newer { path: PathBuf, found: u64 },
}

/// A file with the outline of a report. Its strings may be redacted, keywords included.
pub struct ReportFile {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a JSON object")]
struct Version {
    schema_version: u64,
}

type AnyObject = HashMap<String, IgnoredAny>;

#[derive(Deserialize)]
struct Outline {
    #[serde(rename = "status")]
    _status: String,
    #[serde(rename = "job")]
    _job: AnyObject,
    #[serde(rename = "contractVerification")]
    _checks: Vec<AnyObject>,
    #[serde(rename = "transformationIR")]
    _writes: Vec<AnyObject>,
}

impl ReportFile {
    pub fn read(path: PathBuf) -> Result<Self, ReportError> {
        let text = match fs::read(&path).map(|bytes| decode_text(&bytes)) {
            Ok(Ok(text)) => text,
            Ok(Err(fault)) => return Err(ReportError::NotText { path, fault }),
            Err(cause) => return Err(FileError::Unreadable { path, cause }.into()),
        };
        let file = Self { path, text };
        // The version comes first, because a newer report may have another outline.
        let found = file.parse::<Version>()?.schema_version;
        if found > u64::from(SCHEMA_VERSION) {
            return Err(ReportError::Newer { path: file.path, found });
        }
        file.parse::<Outline>()?;
        Ok(file)
    }

    /// Reads it as a type such as `record::Report`.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, ReportError> {
        serde_json::from_str(&self.text).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            let cause = match error.is_eof() {
                true if self.text.trim().is_empty() => "the file is empty".to_owned(),
                true => "the file is cut short".to_owned(),
                false => error.to_string().replace(&format!(" at line {line} column {column}"), ""),
            };
            ReportError::Malformed { path: self.path.clone(), line, column: column.max(1), cause }
        })
    }
}

/// The reports that `paths` name, or hold if they are folders, each file once. If any cannot be
/// read, it prints every error and returns nothing: a result from the rest could hide a failure.
pub fn read_all(paths: &[PathBuf]) -> Option<Vec<ReportFile>> {
    let mut seen = HashSet::new();
    let mut is_new = |path: &PathBuf| seen.insert(fs::canonicalize(path).unwrap_or(path.clone()));
    let results: Vec<_> = paths
        .iter()
        .flat_map(|path| find(path))
        .filter(|found| found.as_ref().map_or(true, &mut is_new))
        .map(|found| found.and_then(ReportFile::read).inspect_err(|error| output::complain(error)))
        .collect();
    results.into_iter().collect::<Result<_, _>>().ok()
}

/// Each as a type such as `Report`, or nothing once it has printed every error.
pub fn parse_all<'a, T: Deserialize<'a>>(files: &'a [ReportFile]) -> Option<Vec<T>> {
    let results =
        files.iter().map(|it| it.parse().inspect_err(|error| output::complain(error)).ok());
    Vec::from_iter(results).into_iter().collect()
}

/// Whether writing to `path` could replace a report, as `-o runs/*.json` would the first of them.
pub fn would_replace(path: &Path, files: &[ReportFile]) -> bool {
    let is_input = |target: PathBuf| {
        files.iter().any(|file| fs::canonicalize(&file.path).is_ok_and(|it| it == target))
    };
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"))
        || fs::canonicalize(path).is_ok_and(is_input)
}

fn find(path: &Path) -> Vec<Result<PathBuf, ReportError>> {
    let found: Vec<_> = files::find(path, is_report)
        .into_iter()
        .map(|it| Ok(it.map_err(FileError::from)?))
        .collect();
    if found.is_empty() { vec![Err(ReportError::NoReports(path.to_owned()))] } else { found }
}

/// Not every .json file, because a job's data and events often lie beside its report.
fn is_report(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(".json") && name.contains("report")
}
