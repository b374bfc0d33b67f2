//! `invaract run`: attaches the gate to any command, and sums up its verdicts.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use invaract_gate::settings::notify::SUMMARY_VARIABLE;
use invaract_gate::settings::pinned::{self, Pins};
use invaract_model::report::{CheckStatus, Event, EventBody, Validation};
use invaract_model::text::one_line;

use crate::launch::{self, Variables, absolute};
use crate::output::{self, counted};
use crate::{Response, files};

/// `EX_DATAERR` in sysexits.h. No launcher of Spark uses it.
const REFUSED: u8 = 65;

const PLUGIN: &str = "-Dspark.plugins.defaultList=com.invaract.sparkadapter.InvaractSparkPlugin";

/// How many violations the summary shows.
const SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// The contract, or a folder of contracts
    #[arg(long, value_name = "FILE|DIR", value_hint = clap::ValueHint::AnyPath)]
    contract: Option<String>,

    /// Refuse nothing, and write a contract for what the job does. The job still writes its data
    #[arg(long, value_name = "FILE", conflicts_with = "contract")]
    draft: Option<PathBuf>,

    /// Replace that file if it exists
    #[arg(long, requires = "draft")]
    force: bool,

    /// The command that runs the job
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(args: &Args) -> ExitCode {
    let status = launch(args).inspect_err(|cause| output::complain(cause));
    status.unwrap_or(Response::CouldNotRun as u8).into()
}

fn launch(args: &Args) -> Result<u8, String> {
    check_that_driver_is_here(&args.command)?;
    let (folder, mut variables) = (launch::temporary_folder()?, Variables::default());
    let (own, mut pins) = (pins_of(args)?, launch::platforms_pins()?);
    // A pinned mode rules out a dry run.
    let is_pinned =
        |name: &str| pins.contains_key(name) || name == "dryRun" && pins.contains_key("mode");
    if let Some((name, _)) =
        own.iter().find(|(name, it)| is_pinned(name) && pins.get(*name) != Some(it))
    {
        return Err(format!("{} pins `{name}`, so this command cannot set it", pinned::VARIABLE));
    }
    if !own.is_empty() {
        pins.extend(own);
        variables.pin(&pins, folder.path())?;
    }
    let events = folder.path().join("events.jsonl");
    variables.set(SUMMARY_VARIABLE, absolute(&events)?);
    variables.prepend("SPARK_DIST_CLASSPATH", &launch::jar()?, ':');
    variables.prepend("SPARK_SUBMIT_OPTS", PLUGIN, ' ');
    let status = launch::wait_for(&args.command, &variables, |_| {})?;
    let text = fs::read_to_string(&events).unwrap_or_default();
    // A job that is killed can leave half a line.
    let events =
        Vec::from_iter(text.lines().filter_map(|it| serde_json::from_str::<Event>(it).ok()));
    if events.is_empty() && status == 0 {
        return Err("the command ended, and no gate reported on it: it ran no Spark or Beam job here, or one that was NOT checked".to_owned());
    }
    let (lines, is_refused) = summary(&events, status, args.draft.as_deref());
    output::print_aside(&format!(
        "\n{}",
        Vec::from_iter(lines.iter().map(|it| one_line(it))).join("\n")
    ));
    Ok(if is_refused { REFUSED } else { status })
}

fn pins_of(args: &Args) -> Result<Pins, String> {
    Ok(match (&args.contract, &args.draft) {
        (Some(uri), _) if uri.contains(":/") => Pins::from([("contract", uri.clone())]),
        (Some(path), _) => {
            fs::metadata(path).map_err(|cause| format!("cannot read {path}: {cause}"))?;
            Pins::from([("contract", absolute(Path::new(path))?)])
        }
        (_, Some(path)) if path.exists() && !args.force => {
            return Err(format!(
                "{} exists, and may hold edits: --force replaces it",
                path.display()
            ));
        }
        (_, Some(path)) => Pins::from([
            ("dryRun", "true".to_owned()),
            ("draftPath", format!("file:{}", absolute(path)?)),
        ]),
        (None, None) => Pins::new(),
    })
}

/// The gate gets its jar and its settings from this host.
fn check_that_driver_is_here(command: &[OsString]) -> Result<(), String> {
    let line =
        Vec::from_iter(command.iter().map(|it| it.to_string_lossy().replace('=', " "))).join(" ");
    let is_elsewhere = [
        "--deploy-mode cluster",
        "spark.submit.deployMode cluster",
        "--remote sc:",
        "spark.remote sc:",
    ]
    .iter()
    .any(|it| line.contains(it));
    match is_elsewhere || files::variable("SPARK_REMOTE").is_some_and(|it| it.starts_with("sc:")) {
        true => Err("this job's driver runs on another host, where this command cannot attach the gate: install it there, with the jar that `invaract jar` names".to_owned()),
        false => Ok(()),
    }
}

fn summary(events: &[Event], status: u8, draft: Option<&Path>) -> (Vec<String>, bool) {
    let checks = events.iter().filter_map(|it| {
        if let EventBody::ContractValidation(check) = &it.body { Some(check) } else { None }
    });
    let (passed, failed): (Vec<&Validation>, Vec<_>) =
        checks.partition(|it| it.status == CheckStatus::Passed);
    // A write that a row stops has passed first.
    let passed = passed
        .iter()
        .filter(|it| failed.iter().all(|other| other.write_key != it.write_key))
        .count();
    let refused = failed.iter().filter(|it| it.enforced).count();
    let counts = [(refused, "refused"), (failed.len() - refused, "failed and went ahead")];
    let rest = String::from_iter(
        counts.iter().filter(|it| it.0 > 0).map(|(count, word)| format!(", {count} {word}")),
    );
    let mut lines = vec![match draft.filter(|it| it.is_file()) {
        Some(draft) => format!(
            "Invaract drafted {} from {}. Read it before you enforce it.",
            draft.display(),
            counted(passed, "statement")
        ),
        None => format!("Invaract: {} passed{rest}.", counted(passed, "check")),
    }];
    let violations = Vec::from_iter(failed.iter().flat_map(|it| &it.violations));
    lines.extend(
        violations.iter().take(SHOWN).map(|it| format!("  [{}] {}", it.kind.name(), it.message)),
    );
    lines.extend(
        (violations.len() > SHOWN).then(|| format!("  ... and {} more", violations.len() - SHOWN)),
    );
    lines.extend(
        (refused == 0 && status != 0)
            .then(|| format!("The job failed with the status {status}, and not for a refusal.")),
    );
    (lines, refused > 0)
}
