//! Prepares the folder and the variables that keep a job from anything real.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use invaract_contract::{Contract, Side};
use invaract_gate::settings::pinned::Pins;
use invaract_model::location::{PathName, Pattern};
use invaract_sandbox::{FOLDER_VARIABLE, Options, PREFLIGHT_VARIABLE, note};
use serde_json::json;

use crate::launch::{self, Variables, absolute};
use crate::{Response, contracts};

/// Below the sandbox's own folder.
pub const REPORTS: &str = "reports";

const PYTHON: [(&str, &str); 3] = [
    ("sitecustomize.py", include_str!("python/sitecustomize.py")),
    ("invaract_callers.py", include_str!("python/invaract_callers.py")),
    ("invaract_files.py", include_str!("python/invaract_files.py")),
];

#[derive(clap::Args)]
pub struct Args {
    #[arg(long)]
    contract: PathBuf,
    folder: PathBuf,
}

pub fn run(Args { contract, folder }: &Args) -> io::Result<Response> {
    if contracts::read_all(contract).is_none() {
        return Ok(Response::CouldNotRun);
    }
    let variables = prepare(folder, contract, Pins::from([("mode", "enforce".to_owned())]));
    crate::print_result(
        variables.and_then(|it| serde_json::to_string(&it.0).map_err(|it| it.to_string())),
    )
}

/// The platform's pinned settings still bear on the verdicts, but nothing is published.
pub fn prepare(folder: &Path, contract: &Path, own: Pins) -> Result<Variables, String> {
    let (home, jar, mut pins) = (absolute(folder)?, launch::jar()?, launch::platforms_pins()?);
    pins.extend(own);
    pins.extend(
        ["dryRun", "draftPath", "notifyConfig", "reloadSeconds"].map(|name| (name, String::new())),
    );
    pins.extend([
        ("contract", absolute(contract)?),
        ("report", format!("file:{home}/{REPORTS}/{{run}}")),
    ]);
    fs::create_dir_all(folder.join(note::FOLDER))
        .map_err(|cause| format!("cannot write in {home}: {cause}"))?;
    let mut variables = Variables::default();
    variables.pin(&pins, folder)?;
    variables.set(FOLDER_VARIABLE, home);
    // With so few rows, the optimising compiler only costs time.
    variables.prepend(
        "JAVA_TOOL_OPTIONS",
        &format!("\"-javaagent:{jar}\" -XX:TieredStopAtLevel=1"),
        ' ',
    );
    variables.set("SPARK_LOCAL_IP", "127.0.0.1");
    Ok(variables)
}

/// A preflight runs a whole job, so its Python is guarded too.
pub fn add_preflight(
    variables: &mut Variables,
    folder: &Path,
    contracts: &[Contract],
    command: &[OsString],
    options: &Options,
) -> Result<(), String> {
    let (python, base) =
        (folder.join("python"), PathName::local_root().resolve(&absolute(Path::new("."))?));
    let local_paths = |side: Side| {
        let datasets = contracts.iter().flat_map(Contract::datasets).filter(|it| it.0 == side);
        let samples = datasets
            .flat_map(|it| Pattern::new(&it.1.location.value, &base).samples(&Default::default()));
        Vec::from_iter(
            samples
                .filter_map(|it| Some(it.as_path()?.to_string().strip_prefix("file:")?.to_owned())),
        )
    };
    let words = command.iter().filter_map(|it| it.to_str()).flat_map(|it| it.split([',', '=']));
    let job = json!({
        "inputs": local_paths(Side::Input),
        "outputs": local_paths(Side::Output),
        "modules": Vec::from_iter(words.filter(|it| it.ends_with(".py"))),
    });
    let write = || {
        fs::create_dir_all(&python)?;
        PYTHON.iter().try_for_each(|(name, text)| fs::write(python.join(name), text))?;
        fs::write(python.join("job.json"), job.to_string())?;
        Ok(serde_json::to_string(options)?)
    };
    variables.set(
        PREFLIGHT_VARIABLE,
        write()
            .map_err(|cause: io::Error| format!("cannot write in {}: {cause}", folder.display()))?,
    );
    variables.prepend("PYTHONPATH", &absolute(&python)?, ':');
    // dbt's telemetry would count as a connection that was stopped, and its tests would judge the generated rows.
    variables.set("DO_NOT_TRACK", "1");
    variables.prepend("DBT_EXCLUDE_RESOURCE_TYPES", "test", ' ');
    Ok(())
}
