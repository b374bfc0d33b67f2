//! What a shim is told to publish when its gate opens, and again once it has described its job.

use invaract_model::report::Job;
use serde::Serialize;

use super::Delivery;
use crate::{Gate, application};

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
            report: settings
                .report
                .as_deref()
                .map(|it| ReportTarget::in_folder(it, &gate.identity().job)),
            draft: settings.dry_run.then(|| DraftTarget {
                path: gate.draft_path(),
                may_hold_secret: settings.draft_path.as_deref().is_some_and(may_hold_secret),
                protected_paths: settings.files().chain(&settings.pinned_file).cloned().collect(),
            }),
        })
    }
}

impl ReportTarget {
    pub fn in_folder(template: &str, job: &Job) -> Self {
        let folder = &*application::path_for(template, job);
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
