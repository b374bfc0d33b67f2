//! What a draft is called.

use std::collections::BTreeSet;

use invaract_model::report::Job;
use serde::{Deserialize, Serialize};

use super::{fold, keep, place, temporary};
use crate::settings::Settings;

/// What launchers call an application that does not name itself, and folders that are no project.
const GENERIC: &str = "pyspark_shell pysparkshell pyspark spark_shell spark sparkr sparklyr \
    sparkpipelines spark_pipelines spark_connect spark_connect_server sparkconnectserver \
    thrift_jdbc_odbc_server hivethriftserver2 databricks_shell dbt sqlmesh python c main app \
    application job jobs run driver script scripts pipeline src bin work work_dir workdir root tmp \
    temp opt srv var usr";

/// Folders that hold one folder for each user.
const HOMES: [&str; 3] = ["home", "Users", "user"];

/// As the runs spell them, so that a shim can redact them. Two are enough to tell that runs disagree.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Names {
    ids: BTreeSet<String>,
    applications: BTreeSet<String>,
    projects: BTreeSet<String>,
}

/// Makes an id of a name, which is empty if the name says nothing.
type Reading = fn(&str) -> String;

impl Names {
    /// `contract` is the id of the job's one contract.
    pub fn add(&mut self, contract: Option<&str>, job: &Job, settings: &Settings) {
        let folder = settings.working_directory.strip_prefix("file:");
        for (known, name, read) in [
            (&mut self.ids, contract.or(job.job_id.as_deref()), without_run as Reading),
            (&mut self.applications, job.name.as_deref(), of_application),
            (&mut self.projects, folder, of_folder),
        ] {
            let is_new = |name: &&str| known.iter().all(|it| read(it) != read(name));
            if let Some(name) = name.filter(is_new).filter(|it| !read(it).is_empty()) {
                keep(known, name.to_owned(), 2);
            }
        }
    }

    /// The most telling one that all runs agree on.
    pub fn best(&self) -> Option<String> {
        let kinds = [
            (&self.ids, without_run as Reading),
            (&self.applications, of_application),
            (&self.projects, of_folder),
        ];
        let mut agreed = kinds.into_iter().filter_map(|(all, read)| Some(read(super::only(all)?)));
        agreed.find(|it| !it.is_empty())
    }
}

fn without_run(id: &str) -> String {
    let folded = fold::segment(id);
    if folded == id { folded } else { place::word(&folded) }
}

/// Unless the job sets one, it is the name of a script, of a main class or of the launcher.
fn of_application(name: &str) -> String {
    telling(stem(name))
}

/// The first of these that tells the job from others: its name, its `jobId` and its script.
pub fn application_name(job: &Job) -> String {
    // A tool can name a job after its whole query, and folding takes more than linear time.
    let start = |name: &String| String::from_iter(name.chars().take(1_000));
    let names = || [&job.name, &job.job_id, &job.script].into_iter().flatten().map(start);
    let all = names()
        .map(|it| of_application(&it))
        .chain(names().map(|it| place::word(&fold::segment(stem(&it)))));
    all.into_iter().find(|it| !it.is_empty()).unwrap_or_else(|| "unnamed".to_owned())
}

fn stem(name: &str) -> &str {
    let is_class = |(package, class): &(&str, &str)| {
        !package.contains(' ') && class.starts_with(|c: char| c.is_ascii_uppercase())
    };
    let name = match name.strip_suffix(".py").or(name.strip_suffix(".R")) {
        _ if name.starts_with("SparkSQL::") => "",
        Some(script) => script.rsplit('/').next().unwrap_or_default(),
        None => name.rsplit_once('.').filter(is_class).map_or(name, |(_, class)| class),
    };
    without_beams_ending(name)
}

/// Beam Java's default is `class-user-MMddHHmmss-random`.
fn without_beams_ending(name: &str) -> &str {
    let is_time = |text: &str| text.len() == 10 && text.bytes().all(|it| it.is_ascii_digit());
    match Vec::from_iter(name.split('-')).as_slice() {
        [class, _, .., time, random] if is_time(time) && random.len() <= 8 => class,
        _ => name,
    }
}

/// A job may start one folder down in its project, as in `shop/dbt`.
fn of_folder(path: &str) -> String {
    let folders = || path.rsplit('/').filter(|it| !it.is_empty());
    // A cluster starts a driver in a folder such as `container_e01_1769846400000_0042_01_000001`.
    let is_own = |(name, parent): &(&str, &str)| {
        fold::segment(name) == *name
            && temporary::folder(parent, name).is_none()
            && !HOMES.contains(parent)
    };
    let own = folders().zip(folders().skip(1).chain([""])).take(2).take_while(is_own);
    own.map(|(name, _)| telling(name)).find(|it| !it.is_empty()).unwrap_or_default()
}

fn telling(name: &str) -> String {
    let word = place::word(&fold::segment(name));
    if GENERIC.split_whitespace().any(|it| it == word) { String::new() } else { word }
}
