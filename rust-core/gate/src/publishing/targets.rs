//! What a shim is told to publish when its gate opens.

use serde::Serialize;

use super::Delivery;
use crate::Gate;

#[derive(Debug, Serialize)]
pub struct Publishing {
    #[serde(flatten)]
    delivery: Delivery,
    #[serde(skip_serializing_if = "Option::is_none")]
    report: Option<ReportTarget>,
    /// Absent unless this is a dry run.
    #[serde(skip_serializing_if = "Option::is_none")]
    draft: Option<DraftTarget>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReportTarget {
    json_path: String,
    page_path: String,
    may_hold_secret: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct DraftTarget {
    /// `None` for the log.
    path: Option<String>,
    may_hold_secret: bool,
    /// The files and folders that it must not replace or join. Only a shim can follow links to them.
    protected_paths: Vec<String>,
}

impl Publishing {
    /// `None` if nothing is published of the job.
    pub fn of(gate: &Gate) -> Option<Self> {
        let settings = &gate.settings;
        settings.is_observed().then(|| Self {
            delivery: Delivery::to(&settings.sinks),
            report: settings.report.as_deref().map(ReportTarget::in_folder),
            draft: settings.dry_run.then(|| DraftTarget {
                path: gate.draft_path().map(str::to_owned),
                may_hold_secret: gate.draft_path().is_some_and(may_hold_secret),
                protected_paths: settings.files().cloned().collect(),
            }),
        })
    }
}

impl ReportTarget {
    pub fn in_folder(folder: &str) -> Self {
        let prefix = folder.strip_suffix('/').unwrap_or(folder);
        Self {
            json_path: format!("{prefix}/report.json"),
            page_path: format!("{prefix}/report.html"),
            may_hold_secret: may_hold_secret(folder),
        }
    }
}

/// If so, a shim logs only the class of a failure to write there, as its message quotes the URI.
fn may_hold_secret(location: &str) -> bool {
    location.contains(['@', '?'])
}
