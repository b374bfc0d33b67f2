//! Starts a user's command with the gate attached, and waits for it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use invaract_gate::settings::pinned::{self, Pins};
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::files;

const JAR: &str = "invaract-spark.jar";
const JAR_VARIABLE: &str = "INVARACT_JAR";

/// It names a file on which each gated JVM has a lock for as long as it lives.
const LOCK_VARIABLE: &str = "INVARACT_LAUNCH_LOCK";

/// A command can also leave a server running.
const LONGEST_WAIT_FOR_JVMS: Duration = Duration::from_secs(60);

/// What a job's environment gains.
#[derive(Default)]
pub struct Variables(pub BTreeMap<&'static str, String>);

impl Variables {
    pub fn set(&mut self, name: &'static str, value: impl Into<String>) {
        self.0.insert(name, value.into());
    }

    /// Keeps what the variable has, after the new item.
    pub fn prepend(&mut self, name: &'static str, item: &str, separator: char) {
        let rest =
            files::variable(name).filter(|it| !it.is_empty()).map(|it| format!("{separator}{it}"));
        self.set(name, format!("{item}{}", rest.unwrap_or_default()));
    }

    /// A pinned file attaches the gate on every engine, whatever the job's own arguments are.
    pub fn pin(&mut self, pins: &Pins, folder: &Path) -> Result<(), String> {
        let file = folder.join("pinned.properties");
        fs::write(&file, pinned::text_of(pins))
            .map_err(|cause| format!("cannot write {}: {cause}", file.display()))?;
        self.set(pinned::VARIABLE, absolute(&file)?);
        Ok(())
    }
}

pub fn jar() -> Result<String, String> {
    let beside = || Some(env::current_exe().and_then(fs::canonicalize).ok()?.with_file_name(JAR));
    match env::var_os(JAR_VARIABLE).map(PathBuf::from).or_else(beside) {
        Some(path) if path.is_file() => absolute(&path),
        _ => Err(format!(
            "{JAR} is not beside this command: install the Python package, or name the jar in {JAR_VARIABLE}"
        )),
    }
}

pub fn absolute(path: &Path) -> Result<String, String> {
    let full = std::path::absolute(path).ok().and_then(|it| it.into_os_string().into_string().ok());
    full.ok_or_else(|| format!("the path `{}` is empty, or is not UTF-8", path.display()))
}

/// The settings that the platform has pinned already.
pub fn platforms_pins() -> Result<Pins, String> {
    let Some(file) = files::variable(pinned::VARIABLE).filter(|it| !it.trim().is_empty()) else {
        return Ok(Pins::new());
    };
    let bytes = files::read_bytes(Path::new(file.trim())).map_err(|it| it.to_string())?;
    pinned::of_file(&file, &bytes)
        .map_err(|all| Vec::from_iter(all.into_iter().map(|it| it.message)).join("; "))
}

pub fn temporary_folder() -> Result<tempfile::TempDir, String> {
    tempfile::Builder::new()
        .prefix("invaract-")
        .tempdir()
        .map_err(|cause| format!("cannot make a temporary folder: {cause}"))
}

/// Gives the status as a shell would. A signal goes on to the job, so that this command can still tidy up.
pub fn wait_for(
    words: &[OsString],
    variables: &Variables,
    prepare: impl FnOnce(&mut Command),
) -> Result<u8, String> {
    let (program, arguments) = words.split_first().ok_or("give a command after `--`")?;
    let mut command = Command::new(program);
    prepare(command.args(arguments).envs(&variables.0));
    let mut wait = || -> io::Result<i32> {
        let mut signals = Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGTERM])?;
        let lock = tempfile::NamedTempFile::new()?;
        let mut job = command.env(LOCK_VARIABLE, lock.path()).spawn()?;
        loop {
            if let Some(status) = job.try_wait()? {
                wait_for_jvms(lock.as_file());
                return Ok(status.code().or(status.signal().map(|it| 128 + it)).unwrap_or(1));
            }
            // A terminal sends Ctrl-C to the job itself.
            let is_for_job =
                |it: &i32| *it != SIGCHLD && !(*it == SIGINT && io::stdin().is_terminal());
            for signal in signals.wait().filter(is_for_job).filter_map(Signal::from_named_raw) {
                // It may have ended meanwhile.
                let _ = kill_process(Pid::from_child(&job), signal);
            }
        }
    };
    let status =
        wait().map_err(|cause| format!("cannot run {}: {cause}", program.to_string_lossy()))?;
    Ok(u8::try_from(status).unwrap_or(1))
}

fn wait_for_jvms(lock: &fs::File) {
    let start = Instant::now();
    while fcntl_lock(lock, FlockOperation::NonBlockingLockExclusive).is_err()
        && start.elapsed() < LONGEST_WAIT_FOR_JVMS
    {
        thread::sleep(Duration::from_millis(10));
    }
}
