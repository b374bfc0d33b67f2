//! One draft for each application, and how settled it is.

use std::collections::BTreeMap;

use invaract_model::report::Report;
use invaract_model::text::counted;

use crate::application;
use crate::draft::{Draft, Extras};

/// How many of the latest runs have to leave a draft as it is.
const LAST_FEW: usize = 3;

pub struct Drafted {
    pub application: String,
    /// How many runs it rests on, and whether the last few changed it.
    pub basis: String,
    /// `None` if no run wrote anything that a contract can describe.
    pub text: Option<String>,
}

/// Takes each report with its name, with which an error starts.
pub fn of(
    reports: &[(String, Report)],
    variables: &[(String, String)],
) -> Result<Vec<Drafted>, String> {
    let mut by_application: BTreeMap<String, Vec<&(String, Report)>> = BTreeMap::new();
    for named in reports {
        by_application.entry(application::name_of(&named.1.job)).or_default().push(named);
    }
    by_application.into_iter().map(|(name, runs)| of_one(name, runs, variables)).collect()
}

fn of_one(
    application: String,
    mut runs: Vec<&(String, Report)>,
    variables: &[(String, String)],
) -> Result<Drafted, String> {
    runs.sort_by_key(|(_, it)| (it.job.start_time_ms, &it.job.run_id));
    let last_few = LAST_FEW.min(runs.len().saturating_sub(1));
    let (mut draft, mut earlier) = (Draft::default(), None);
    for (position, (name, report)) in runs.iter().enumerate() {
        if position + last_few == runs.len() {
            earlier = Some(draft.render(Some(&application)));
        }
        draft.add_report(report).map_err(|cause| format!("{name}: {cause}"))?;
    }
    let last = if last_few == 1 { "the last".to_owned() } else { format!("the last {last_few}") };
    let settledness = match earlier.map(|it| it == draft.render(Some(&application))) {
        None => "so it may lack what other runs do".to_owned(),
        Some(true) => format!("and {last} did not change it"),
        Some(false) => format!("and {last} changed it"),
    };
    let basis = format!("It rests on {}, {settledness}.", counted(runs.len(), "run"));
    let extras = Extras { variables, basis: Some(basis.clone()), only_warns: true };
    let text = draft.has_outputs().then(|| draft.render_as(Some(&application), &extras));
    Ok(Drafted { application, basis, text })
}
