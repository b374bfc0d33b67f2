//! The file that `INVARACT_PINNED_CONF` names, whose settings override a job's own.

use std::collections::BTreeMap;

use invaract_model::engine::Engine;
use invaract_model::location;
use invaract_model::report::Override;
use invaract_model::violation::Violation;

use super::properties::{self, entries, unescape};
use super::{Engines, SETTINGS, Setting, Settings, invalid, unknown};
use crate::{Config, File, LoadError};

pub const VARIABLE: &str = "INVARACT_PINNED_CONF";

const PREFIX: &str = "spark.invaract.";

/// They say how one pipeline is run, and a shim reads them before it has a gate.
const NEVER_PINNED: [&str; 2] = ["delegate", "checkOnly"];

/// A job's settings, once the pinned ones are in.
pub struct Resolved {
    /// Under the engine's keys.
    pub values: BTreeMap<String, String>,
    file: Option<String>,
    overrides: Vec<Override>,
    problems: Vec<Violation>,
}

/// By the names of the settings.
pub type Pins = BTreeMap<&'static str, String>;

/// For a command that starts a job under a pinned file of its own.
pub fn of_file(file: &str, bytes: &[u8]) -> Result<Pins, Vec<Violation>> {
    let mut pins = Pins::new();
    let problems = read(file, bytes, &mut pins);
    if problems.is_empty() { Ok(pins) } else { Err(problems) }
}

pub fn text_of(pins: &Pins) -> String {
    let escape = |c: char| {
        if c == '\\' || c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.into() }
    };
    pins.iter()
        .map(|(name, value)| {
            format!("{PREFIX}{name}={}\n", String::from_iter(value.chars().map(escape)))
        })
        .collect()
}

impl Resolved {
    pub fn of(config: &Config<'_>) -> Result<Self, LoadError> {
        let file =
            (config.env)(VARIABLE).map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        let mut resolved = Self {
            values: config.settings.clone(),
            file: file.clone(),
            overrides: Vec::new(),
            problems: Vec::new(),
        };
        let Some(file) = file else { return Ok(resolved) };
        let (shown, mut pins) = (location::redact(&file), Pins::new());
        let fix = format!("Point {VARIABLE} at a properties file on the driver's own disk.");
        resolved.problems = match config.files.get(&file) {
            // A job's settings say where any other store is, and so could put a file of its own there.
            _ if file.contains(":/") => {
                vec![invalid(format!("{VARIABLE} is the URI {shown}, and takes a path"), fix)]
            }
            None => return Err(LoadError::NeedsFiles(vec![file])),
            Some(File::Bytes(bytes)) => read(&shown, bytes, &mut pins),
            Some(other) => vec![other.fault(&file, fix)],
        };
        // A file that cannot be read may have said anything, so the job is stopped whatever its own mode.
        if !resolved.problems.is_empty() {
            pins.extend([("mode", "enforce".to_owned()), ("dryRun", "false".to_owned())]);
        }
        // Each of these would be a way round the file.
        if pins.contains_key("mode") {
            pins.entry("dryRun").or_insert("false".to_owned());
        } else if config
            .settings
            .get("mode")
            .is_some_and(|it| it.trim().eq_ignore_ascii_case("off"))
        {
            pins.insert("mode", "enforce".to_owned());
            pins.entry("dryRun").or_insert("false".to_owned());
        }
        let applies = |it: &&Setting| it.engines != Engines::Beam || config.engine.is_beam();
        for setting in SETTINGS.iter().filter(applies) {
            pins.remove(setting.name)
                .into_iter()
                .for_each(|value| resolved.pin(config.engine, setting, value, &shown));
        }
        Ok(resolved)
    }

    fn pin(&mut self, engine: Engine, setting: &Setting, value: String, file: &str) {
        let key = engine.key(setting.name);
        let meaning = |value: &str| {
            let mut settings = Settings { engine, ..Settings::default() };
            setting
                .apply(Some(value).filter(|it| !it.is_empty()), &mut settings)
                .ok()
                .map(|()| settings)
        };
        if let Some(given) = self.values.remove(&key).filter(|it| meaning(it) != meaning(&value)) {
            let [given, used] = [&given, &value].map(|it| shown(it));
            self.overrides.push(Override {
                setting: setting.name.to_owned(),
                given,
                used,
                by: file.to_owned(),
            });
        }
        // With no value, it pins the default.
        self.values.extend((!value.is_empty()).then_some((key, value)));
    }

    /// With any violation, the settings are only fit for finding more.
    pub fn read(self, engine: Engine) -> (Settings, Vec<Violation>) {
        let (settings, problems) = Settings::read(engine, &self.values);
        let settings = Settings { pinned_file: self.file, overrides: self.overrides, ..settings };
        // What the job's settings lack may be in the part of the file that is broken.
        (settings, if self.problems.is_empty() { problems } else { self.problems })
    }
}

/// A value, which can be a list of locations, without credentials.
fn shown(value: &str) -> String {
    Vec::from_iter(location::redact(value.trim()).split(',').map(location::redact)).join(",")
}

/// Returns its mistakes. The sound lines are pinned all the same, so that the refusal is reported.
fn read(file: &str, bytes: &[u8], pins: &mut Pins) -> Vec<Violation> {
    let text = match properties::decode(file, bytes) {
        Ok(text) => text,
        Err(problems) => return problems,
    };
    let mut problems = Vec::new();
    for (line, entry) in entries(&text) {
        let problem = match pin_of(&entry) {
            Err(problem) => Some(*problem),
            Ok((name, value)) => {
                pins.insert(name, value.clone()).filter(|it| *it != value).map(|_| {
                    invalid(
                        format!("{PREFIX}{name} already has another value"),
                        "Remove one of the two lines.",
                    )
                })
            }
        };
        problems.extend(
            problem.map(|it| Violation { message: format!("{file}:{line}: {}", it.message), ..it }),
        );
    }
    if pins.is_empty() && problems.is_empty() {
        let fix = format!("Give it the platform's settings, or unset {VARIABLE}.");
        problems.push(invalid(format!("{file} has no setting"), fix));
    }
    problems
}

fn pin_of(entry: &str) -> Result<(&'static str, String), Box<Violation>> {
    let form =
        || format!("Write one setting on each line, as in `{PREFIX}mode=enforce`, without quotes.");
    let (key, value) =
        properties::split(entry).ok_or_else(|| invalid("this line has no `=`", form()))?;
    let [key, value] =
        [key, value].map(|it| unescape(it).map_err(|cause| Box::new(invalid(cause, form()))));
    let (key, value) = (key?, value?.trim().to_owned());
    let Some(name) = key.strip_prefix(PREFIX) else {
        let message = format!("`{}` does not start with `{PREFIX}`", location::redact(&key));
        return Err(invalid(message, form()).into());
    };
    let setting =
        SETTINGS.iter().find(|it| it.name == name).ok_or_else(|| unknown(Engine::Spark, name))?;
    if NEVER_PINNED.contains(&name) {
        return Err(invalid(
            format!("{key} cannot be pinned"),
            "Leave it to each pipeline's own options.",
        )
        .into());
    }
    if value.starts_with(['"', '\'']) {
        return Err(invalid(format!("quotes would be part of the value of {key}"), form()).into());
    }
    if !value.is_empty() && setting.engines != Engines::Beam {
        setting.apply(Some(&value), &mut Settings::default())?;
    }
    Ok((setting.name, value))
}
