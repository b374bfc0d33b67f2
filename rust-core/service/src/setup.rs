//! The settings of a gate and the files that they name, as a shim sends them.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use invaract_contract::MAX_FILE_BYTES;
use invaract_gate::settings::{Deadline, Settings};
use invaract_gate::{Config, File, Gate, LoadError};
use invaract_model::engine::Engine;
use serde::Deserialize;

use super::{Answer, Host};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Setup {
    #[serde(default)]
    engine: Engine,
    settings: BTreeMap<String, String>,
    working_directory: String,
    files: BTreeMap<String, SentFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum SentFile {
    Base64(String),
    /// The names in it. That of a folder ends in a slash.
    Folder(Vec<String>),
    Error(String),
    /// That of an HTTP answer which is no success.
    Status(u16),
    /// It has not changed since the last reading.
    Same {},
}

impl Setup {
    pub fn deadline(&self) -> Deadline {
        Settings::read(self.engine, &self.settings).0.deadline()
    }

    /// Answers with what `make` does, unless it lacks a file or refuses.
    pub fn load(
        self,
        (host, running): (&Host<'_>, Option<&Gate>),
        make: impl FnOnce(&Config<'_>) -> Result<Answer, LoadError>,
    ) -> Answer {
        let Self { engine, settings, working_directory, files } = self;
        let decode = |location: &str, sent| match sent {
            SentFile::Base64(text) => BASE64_STANDARD
                .decode(text)
                .map_or_else(|error| File::Unreadable(error.to_string()), File::Bytes),
            SentFile::Folder(names) => File::Folder(names),
            SentFile::Error(cause) => File::Unreadable(cause),
            SentFile::Status(status) => File::Status(status),
            SentFile::Same {} => running
                .and_then(|gate| gate.last_seen(location))
                .unwrap_or_else(|| File::Unreadable("it was not sent".to_owned())),
        };
        let files = files
            .into_iter()
            .map(|(location, sent)| (location.clone(), decode(&location, sent)))
            .collect();
        let config = Config {
            engine,
            settings: &settings,
            files: &files,
            env: host.env,
            now_ms: host.now_ms,
            working_directory: &working_directory,
            is_checked: &|name| match engine {
                Engine::Spark => invaract_spark::commands::is_checked(name),
                Engine::BeamJava | Engine::BeamPython => invaract_beam::is_checked(engine, name),
            },
        };
        make(&config).unwrap_or_else(|error| match error {
            // One byte more than the limit, so that a file that is too large shows as such.
            LoadError::NeedsFiles(locations) => {
                Answer::Read { locations, fetches: Vec::new(), limit: MAX_FILE_BYTES + 1 }
            }
            LoadError::NeedsFetches(fetches) => {
                Answer::Read { locations: Vec::new(), fetches, limit: MAX_FILE_BYTES + 1 }
            }
            LoadError::Refused(refusal) => Answer::Refuse(*refusal),
        })
    }
}
