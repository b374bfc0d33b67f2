//! `invaract check`: replays recorded jobs against the contracts of today.

mod result;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use invaract_gate::settings::Settings;
use invaract_gate::{Config, File, Gate, LoadError};
use invaract_model::report::Report;
use invaract_model::violation::Refusal;
use invaract_model::violation_type::ViolationType;

use self::result::Run;
use crate::output::{self, FindingsFormat, counted};
use crate::reports::{self, ReportFile};
use crate::{Response, ci, files, http};

#[derive(clap::Args)]
pub struct Args {
    /// The contract to try, or a folder of contracts
    #[arg(long, value_name = "FILE|DIR", value_hint = clap::ValueHint::AnyPath)]
    contract: String,

    /// report.json files, or folders to search for .json files with `report` in their names
    #[arg(required = true, value_name = "REPORT")]
    paths: Vec<PathBuf>,

    /// The waivers that the jobs would run with
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    waivers: Option<String>,

    /// The properties file that gives the place of each ref://id
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    location_map: Option<String>,

    /// A policy file that the jobs would run under. Can be repeated
    #[arg(long = "policy", value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    policies: Vec<String>,

    /// The folder or the HTTP(S) URL of the registry, for --contract registry://id@version
    #[arg(long, value_name = "DIR|URL", visible_alias = "registry-url")]
    registry: Option<String>,

    /// The variable that holds the registry's bearer token
    #[arg(long, value_name = "NAME")]
    registry_token_env: Option<String>,

    /// The service that gives the place of each ref://id
    #[arg(long, value_name = "URL")]
    location_url: Option<String>,

    /// The variable that holds that service's bearer token
    #[arg(long, value_name = "NAME")]
    location_token_env: Option<String>,

    /// The server of an ODCS file, instead of the one that each job chose
    #[arg(long, value_name = "NAME")]
    server: Option<String>,

    /// Prove constraints from the plans, also for jobs that ran with `staticDataQuality` off
    #[arg(long)]
    static_data_quality: bool,

    /// How to print the verdicts
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: FindingsFormat,
}

pub fn run(args: &Args) -> io::Result<Response> {
    let Some(reports) = reports::read_all(&args.paths) else { return Ok(Response::CouldNotRun) };
    let mut replayer = Replayer::new(args);
    let (mut runs, mut all_replayed) = (Vec::new(), true);
    for report in &reports {
        match replayer.replay(report) {
            Ok(run) => runs.push(run),
            Err(Failure::Report(cause)) => {
                output::complain(&cause);
                all_replayed = false;
            }
            Err(Failure::Start(refusal)) => {
                output::print_aside(&refusal.message);
                return Ok(Response::CouldNotRun);
            }
        }
    }
    if !all_replayed {
        return Ok(Response::CouldNotRun);
    }
    warn_of_gaps(&runs, &args.contract);
    output::print(&match args.format {
        FindingsFormat::Text => result::text(&runs),
        FindingsFormat::Json => serde_json::to_string_pretty(&runs)? + "\n",
        FindingsFormat::Junit => ci::junit("invaract check", &result::cases(&runs))?,
        FindingsFormat::Github => ci::github(&result::cases(&runs)),
    })?;
    Ok(if runs.iter().any(Run::fails) { Response::Findings } else { Response::Fine })
}

fn warn_of_gaps(runs: &[Run], contract: &str) {
    for run in runs.iter().filter(|run| run.omitted_checks > 0) {
        let omitted = counted(usize::try_from(run.omitted_checks).unwrap_or(usize::MAX), "check");
        output::warn(&format_args!("{} left out {omitted}, which cannot be replayed", run.report));
    }
    runs.iter().filter_map(Run::unended).for_each(|why| output::warn(&why));
    if runs.iter().all(|run| run.checks.is_empty()) {
        output::warn(&format_args!("no recorded check concerns {contract}, so none was replayed"));
    }
}

enum Failure {
    Report(String),
    /// No job could start with these files.
    Start(Box<Refusal>),
}

struct Replayer<'a> {
    args: &'a Args,
    now_ms: u64,
    files: BTreeMap<String, File>,
    /// Kept for the next report, because a large folder takes longer to open than a job to replay.
    last: Option<(Settings, Gate)>,
}

impl<'a> Replayer<'a> {
    fn new(args: &'a Args) -> Self {
        Self { args, now_ms: crate::now_ms(), files: BTreeMap::new(), last: None }
    }

    fn replay(&mut self, file: &ReportFile) -> Result<Run, Failure> {
        let name = file.path.display().to_string();
        let report: Report = file.parse().map_err(|error| Failure::Report(error.to_string()))?;
        let mut settings: Settings =
            serde_json::from_str(report.settings.text()).map_err(|cause| {
                Failure::Report(format!("{name}: its `settings` are damaged ({cause})"))
            })?;
        if self.args.static_data_quality && !settings.has_default_quality() {
            settings.static_data_quality = Some(true);
        }
        let mut found =
            report.contract_verification.iter().flat_map(|it| &it.validation.violations);
        if found.any(|violation| violation.kind == ViolationType::RuntimeDataQualityViolation) {
            output::warn(&format_args!("{name} was stopped by a row, and rows are not replayed"));
        }
        if let Some(policy) = report.policies.first().filter(|_| self.args.policies.is_empty()) {
            output::warn(&format_args!(
                "{name} ran under the policy {policy}: give it with --policy"
            ));
        }
        let is_first = self.last.is_none();
        let gate = match self.last.take() {
            Some((known, gate)) if known == settings => gate,
            _ => self.open(&settings)?,
        };
        if is_first {
            gate.warnings().iter().for_each(|warning| output::warn(warning));
        }
        let reruns = gate.replay(&report, self.now_ms);
        self.last = Some((settings, gate));
        let reruns = reruns.map_err(|cause| Failure::Report(format!("{name}: {cause}")))?;
        let left_to_rows: BTreeSet<&String> = reruns.iter().flat_map(|it| &it.row_checks).collect();
        for subject in left_to_rows {
            output::warn(&format_args!(
                "{name}: {subject} is left to the rows, which are not replayed"
            ));
        }
        Ok(Run::new(name, &report, reruns))
    }

    fn open(&mut self, recorded: &Settings) -> Result<Gate, Failure> {
        let (args, engine) = (self.args, recorded.engine);
        let policies = args.policies.join(",");
        let given = [
            ("orgPolicyOverlays", Some(&policies)),
            ("registryUrl", args.registry.as_ref()),
            ("registryTokenEnv", args.registry_token_env.as_ref()),
            ("locationUrl", args.location_url.as_ref()),
            ("locationTokenEnv", args.location_token_env.as_ref()),
            ("contract", Some(&args.contract)),
            ("waivers", args.waivers.as_ref()),
            ("locationMap", args.location_map.as_ref()),
            ("server", args.server.as_ref()),
        ];
        let given = given.into_iter().filter_map(|(key, it)| Some((engine.key(key), it?.clone())));
        let settings = given.collect();
        loop {
            let config = Config {
                engine,
                settings: &settings,
                files: &self.files,
                env: &files::variable,
                working_directory: &recorded.working_directory,
                now_ms: self.now_ms,
                // The job's `allowCommands` was accepted when it ran.
                is_checked: &|_| false,
            };
            match Gate::reopen(recorded, &config) {
                Ok(gate) => return Ok(gate),
                Err(LoadError::Refused(refusal)) => return Err(Failure::Start(refusal)),
                Err(LoadError::NeedsFetches(fetches)) => self
                    .files
                    .extend(fetches.iter().map(|it| (it.location.clone(), http::fetch(it)))),
                Err(LoadError::NeedsFiles(names)) => {
                    for name in names {
                        let file = files::serve(Path::new(&name));
                        self.files.insert(name, file);
                    }
                }
            }
        }
    }
}
