//! What a draft takes from a job's settings, in a form that the job's report can hold too.

use invaract_model::location::{PathName, Pattern};
use serde::{Deserialize, Serialize};

use super::temporary;
use crate::settings::Settings;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Surroundings {
    /// The `scratch` setting with each `ref://` resolved, if it has one.
    #[serde(rename = "mappedScratch", skip_serializing_if = "Option::is_none")]
    pub mapped_scratch: Option<Vec<String>>,
    /// The folders with made-up names that the job starts in, or that its settings name a place in.
    /// They were there before it, so they are not its temporary ones.
    #[serde(rename = "givenFolders", skip_serializing_if = "Vec::is_empty")]
    pub given_folders: Vec<String>,
}

impl Surroundings {
    /// `scratch` starts with the patterns of the setting.
    pub fn of(settings: &Settings, base: &PathName, scratch: &[Pattern]) -> Self {
        let is_mapped =
            settings.scratch.iter().any(|it| invaract_model::location::reference(it).is_some());
        let own = scratch.iter().take(settings.scratch.len()).map(Pattern::to_string);
        let files = settings.files().chain(&settings.draft_path).chain(&settings.report);
        let named = files.chain(&settings.scratch).map(|it| base.resolve(it));
        let mut given_folders: Vec<String> =
            named.chain([base.clone()]).filter_map(made_up).collect();
        given_folders.sort();
        given_folders.dedup();
        Self { mapped_scratch: is_mapped.then(|| own.collect()), given_folders }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// With no file system, as an engine may look for a file on the local disk or on its default one.
fn made_up(path: PathName) -> Option<String> {
    let folders = path.segments().get(2..)?;
    let is_made_up = |(parent, name): (&str, &str)| temporary::folder(parent, name).is_some();
    let names = || folders.iter().map(|it| it.as_str());
    let pairs: Vec<(&str, &str)> = [""].into_iter().chain(names()).zip(names()).collect();
    let last = pairs.into_iter().rposition(is_made_up)?;
    Some(names().take(last + 1).map(|name| format!("/{name}")).collect())
}
