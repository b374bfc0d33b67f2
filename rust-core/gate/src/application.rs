//! The name that all runs of an application share, and the paths that are made from it.

use invaract_model::report::Job;
use invaract_model::violation::Violation;

use crate::draft;
use crate::settings::{Settings, invalid};

/// Of `{app}` and of `{run}`, in characters. A file system takes 255 bytes.
const LONGEST_NAME: usize = 60;

/// It is fit to be a folder's name and a contract's id.
pub fn name_of(job: &Job) -> String {
    shortened(draft::application_name(job))
}

/// A long name keeps a hash of itself, so that two which start alike stay apart.
fn shortened(name: String) -> String {
    if name.chars().count() <= LONGEST_NAME {
        return name;
    }
    let hash = crate::remote::sha256(name.as_bytes());
    name.chars().take(LONGEST_NAME - 9).chain(['_']).chain(hash.chars().take(8)).collect()
}

/// Fills in `{app}` and `{run}`.
pub fn path_for(template: &str, job: &Job) -> String {
    let safe = |c: char| if c.is_alphanumeric() || c == '-' { c } else { '_' };
    let run = shortened(job.run_id.chars().map(safe).collect());
    template.replace("{app}", &name_of(job)).replace("{run}", &run)
}

/// With a slip such as `{application}`, all jobs would share one file.
pub(crate) fn unknown_placeholders(settings: &Settings) -> Vec<Violation> {
    let paths = [("report", &settings.report), ("draftPath", &settings.draft_path)];
    let mistake = |(setting, path): (&str, &Option<String>)| {
        let mut inside =
            path.as_ref()?.split('{').skip(1).filter_map(|it| Some(it.split_once('}')?.0));
        let is_slip = |word: &&str| {
            !["app", "run"].contains(word)
                && ["app", "run"].iter().any(|it| word.to_lowercase().starts_with(it))
        };
        let message = format!(
            "{} has the unknown placeholder `{{{}}}`",
            settings.engine.spell(setting),
            inside.find(is_slip)?
        );
        Some(invalid(message, "Write `{app}` or `{run}`."))
    };
    paths.into_iter().filter_map(mistake).collect()
}
