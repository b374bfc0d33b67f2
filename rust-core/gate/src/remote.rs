//! What a gate takes from a registry and from a service of locations, and its last good copies of that.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use invaract_contract::Contract;
use invaract_model::location;
use invaract_model::report::Published;
use invaract_model::violation::Violation;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::settings::{Settings, invalid};
use crate::{Config, File};

const SCHEME: &str = "registry://";
pub const LATEST: &str = "latest";

const IN_A_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A file that the gate can do without, so a shim tells of a store that gives no answer, and goes on.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Fetch {
    pub location: String,
    /// Those of an HTTP GET. With `None`, the engine's file systems read it.
    pub headers: Option<BTreeMap<&'static str, String>>,
}

/// A last good copy for a shim to write.
#[derive(Debug, Clone, Serialize)]
pub struct Copy {
    location: String,
    base64: String,
}

pub fn is_published(contract: &str) -> bool {
    contract.starts_with(SCHEME)
}

/// Whether an id or a version can be a segment of a path and of a URL, on any store.
pub fn is_segment(text: &str) -> bool {
    text.len() <= 200
        && text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// The path of a version below the registry's root, or with [`LATEST`] of the file that names the latest.
pub fn path_of(id: &str, version: &str) -> String {
    match version {
        LATEST => format!("contracts/{id}/{LATEST}"),
        _ => format!("contracts/{id}/versions/{version}"),
    }
}

pub fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", sha256(bytes))
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

pub(crate) fn default_cache(env: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    let folder = |name: &str| env(name).filter(|it| it.starts_with('/'));
    let cache = folder("XDG_CACHE_HOME").or_else(|| Some(format!("{}/.cache", folder("HOME")?)))?;
    Some(format!("file:{cache}/invaract"))
}

/// Why there is no answer.
pub(crate) enum Lack {
    /// A shim has yet to fetch it.
    Pending,
    /// A copy may stand in.
    Down(String),
    Refused(Box<Violation>),
}

struct Service<'s> {
    /// The name of its setting.
    setting: &'static str,
    url: &'s str,
    token_variable: Option<&'s str>,
}

/// What one reading of a gate's files has come to.
#[derive(Debug, Default)]
pub(crate) struct Fetched {
    /// All that was consulted, which holds until the application ends.
    pub files: BTreeMap<String, File>,
    pub pending: BTreeSet<Fetch>,
    pub copies: Vec<Copy>,
    pub warnings: Vec<String>,
    pub published: Option<Published>,
    locations: BTreeMap<String, String>,
}

pub(crate) struct Remote<'a> {
    config: &'a Config<'a>,
    settings: &'a Settings,
    pub fetched: Fetched,
}

impl<'a> Remote<'a> {
    /// `known` is what the running application has fetched.
    pub fn new(
        config: &'a Config<'a>,
        settings: &'a Settings,
        known: BTreeMap<String, File>,
    ) -> Self {
        Self { config, settings, fetched: Fetched { files: known, ..Fetched::default() } }
    }

    /// The file that `registry://id@version` names.
    pub fn contract(&mut self, name: &str) -> Result<Vec<u8>, Lack> {
        let engine = self.settings.engine;
        let Some((id, version)) = id_and_version(name) else {
            let message =
                format!("{} is not the name of a published contract", location::redact(name));
            return Err(refused(
                message,
                "Write `registry://id@1.2.0`, or `registry://id@latest`.",
            ));
        };
        let Some(url) = self.settings.registry_url.as_deref() else {
            let fix = format!("Add {}.", engine.argument("registryUrl", "<URI or URL>"));
            return Err(refused(format!("{name} is in a registry, and none is set"), fix));
        };
        let service = Service {
            setting: "registryUrl",
            url,
            token_variable: self.settings.registry_token_env.as_deref(),
        };
        let answer = self.version(&service, name, id, version);
        let (bytes, is_last_good_copy) = self.or_copy(&service, name, answer)?;
        let (id, version, registry) = (id.to_owned(), version.to_owned(), location::redact(url));
        self.fetched.published =
            Some(Published { id, version, digest: digest(&bytes), registry, is_last_good_copy });
        Ok(bytes)
    }

    fn version(
        &mut self,
        service: &Service<'_>,
        name: &str,
        id: &str,
        version: &str,
    ) -> Result<Vec<u8>, Lack> {
        let mut bytes = self.get(service, &path_of(id, version), name)?;
        if version == LATEST {
            let latest = String::from_utf8_lossy(&bytes).trim().to_owned();
            // A proxy's own page is no answer of the registry's.
            if !is_segment(&latest) || latest == LATEST {
                return Err(Lack::Down(format!("{} does not hold a version", path_of(id, LATEST))));
            }
            bytes = self.get(service, &path_of(id, &latest), name)?;
        }
        Ok(bytes)
    }

    /// Takes the contract that [`Self::contract`] has turned out to be.
    pub fn confirm(&mut self, contract: &Contract) -> Option<Violation> {
        let Published { id, version, registry, .. } = self.fetched.published.as_mut()?;
        let is_same = contract.id == *id && (version == LATEST || contract.version == *version);
        let message = format!(
            "the registry at {registry} has {} in the place of {id}@{version}",
            contract.label()
        );
        version.clone_from(&contract.version);
        (!is_same).then(|| {
            invalid(
                message,
                "Restore the file. Only `invaract publish` should write to a registry.",
            )
        })
    }

    /// What the service at `url` says that `ref://id` is.
    pub fn location(&mut self, url: &str, id: &str) -> Result<String, Lack> {
        #[derive(Deserialize)]
        struct Answer {
            location: String,
        }

        if let Some(known) = self.fetched.locations.get(id) {
            return Ok(known.clone());
        }
        let service = Service {
            setting: "locationUrl",
            url,
            token_variable: self.settings.location_token_env.as_deref(),
        };
        let (name, path) =
            (format!("ref://{id}"), format!("locations/{}", utf8_percent_encode(id, IN_A_SEGMENT)));
        let answer = self.get(&service, &path, &name).and_then(|bytes| {
            // The parser's own message could quote a secret.
            let answer: Answer = serde_json::from_slice(&bytes)
                .map_err(|_| Lack::Down("its answer is not JSON with a `location`".to_owned()))?;
            Ok(answer.location.trim().as_bytes().to_vec())
        });
        let place = String::from_utf8_lossy(&self.or_copy(&service, &name, answer)?.0).into_owned();
        if place.is_empty()
            || location::validate(&place).is_err()
            || location::reference(&place).is_some()
        {
            let message = format!(
                "{} gives {name} the bad location `{}`",
                location::redact(url),
                location::redact(&place)
            );
            return Err(refused(message, "Correct it in that service."));
        }
        // No credential is left on the disk.
        if location::redact(&place) != place {
            let own = self.copy_of(&service, &name);
            self.fetched.copies.retain(|it| Some(&it.location) != own.as_ref());
        }
        self.fetched.locations.insert(id.to_owned(), place.clone());
        Ok(place)
    }

    fn get(&mut self, service: &Service<'_>, path: &str, name: &str) -> Result<Vec<u8>, Lack> {
        let shown = location::redact(service.url);
        let (root, query) =
            service.url.split_at(service.url.find('?').unwrap_or(service.url.len()));
        let location = format!("{}/{path}{query}", root.trim_end_matches('/'));
        let fetch = Fetch { location, headers: self.headers(service)? };
        match self.file(fetch)? {
            File::Bytes(bytes) => Ok(bytes),
            File::Status(404 | 410) => Err(refused(
                format!("{shown} has no {name}: it answers HTTP 404 for {path}"),
                format!("Correct the name or `{}`, or add it there.", service.setting),
            )),
            File::Status(status @ (401 | 403)) => Err(refused(
                format!("{shown} does not give out {name}: it answers HTTP {status}"),
                format!(
                    "Check the name, and the token in the variable that `{}` names.",
                    service.setting.replace("Url", "TokenEnv")
                ),
            )),
            File::Status(status @ (408 | 429 | 500..)) => {
                Err(Lack::Down(format!("it answers HTTP {status}")))
            }
            File::Status(status) => Err(refused(
                format!("{shown} answers HTTP {status} for {name}"),
                format!("Correct `{}`. The gate follows no redirect.", service.setting),
            )),
            other => Err(Lack::Down(
                other.fault(&format!("{}/{path}", service.url.trim_end_matches('/')), "").message,
            )),
        }
    }

    fn headers(
        &self,
        Service { setting, url, token_variable }: &Service<'_>,
    ) -> Result<Option<BTreeMap<&'static str, String>>, Lack> {
        let scheme = url.split_once("://").map(|it| it.0.to_lowercase()).unwrap_or_default();
        if !["http", "https"].contains(&&*scheme) {
            return Ok(None);
        }
        let token_setting = setting.replace("Url", "TokenEnv");
        if url.split('/').nth(2).is_some_and(|authority| authority.contains('@')) {
            return Err(refused(
                format!("`{setting}` has a user in it"),
                format!("Give a bearer token by `{token_setting}`."),
            ));
        }
        let Some(variable) = token_variable else { return Ok(Some(BTreeMap::new())) };
        let token = (self.config.env)(variable).map(|it| it.trim().to_owned());
        match token.filter(|it| !it.is_empty() && it.bytes().all(|it| it.is_ascii_graphic())) {
            Some(token) => Ok(Some([("Authorization", format!("Bearer {token}"))].into())),
            // It may be the token itself, so it is not shown.
            None => Err(refused(
                format!(
                    "`{token_setting}` does not name an environment variable that holds a token"
                ),
                "Give it the variable's name, and set that variable for the driver.",
            )),
        }
    }

    fn file(&mut self, fetch: Fetch) -> Result<File, Lack> {
        let Fetched { files, pending, .. } = &mut self.fetched;
        let Some(file) =
            files.get(&fetch.location).or(self.config.files.get(&fetch.location)).cloned()
        else {
            pending.insert(fetch);
            return Err(Lack::Pending);
        };
        files.insert(fetch.location, file.clone());
        Ok(file)
    }

    fn copy_of(&self, service: &Service<'_>, name: &str) -> Option<String> {
        let (cache, root) =
            (self.settings.registry_cache.as_ref()?, service.url.split('?').next()?);
        let key = sha256(format!("{} {name}", root.trim_end_matches('/')).as_bytes());
        Some(format!("{}/{key}", cache.trim_end_matches('/')))
    }

    /// Keeps a copy of an answer, or takes the last if the service is down. It says which it has done.
    fn or_copy(
        &mut self,
        service: &Service<'_>,
        name: &str,
        answer: Result<Vec<u8>, Lack>,
    ) -> Result<(Vec<u8>, bool), Lack> {
        let (copy, shown) = (self.copy_of(service, name), location::redact(service.url));
        let cause = match answer {
            Ok(bytes) => {
                let base64 = BASE64_STANDARD.encode(&bytes);
                self.fetched.copies.extend(copy.map(|location| Copy { location, base64 }));
                return Ok((bytes, false));
            }
            Err(Lack::Down(cause)) => cause,
            Err(other) => return Err(other),
        };
        let Some(File::Bytes(bytes)) =
            copy.map(|location| self.file(Fetch { location, headers: None })).transpose()?
        else {
            let message = format!(
                "{name} cannot be had from {shown} ({cause}), and there is no earlier copy"
            );
            let fix =
                format!("Check the name and `{}`, and that the job can reach it.", service.setting);
            return Err(refused(message, fix));
        };
        self.fetched.warnings.push(format!(
            "Invaract uses its last good copy of {name}, as {shown} is down ({cause})"
        ));
        Ok((bytes, true))
    }
}

fn id_and_version(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix(SCHEME)?
        .split_once('@')
        .filter(|(id, version)| is_segment(id) && is_segment(version))
}

fn refused(message: String, fix: impl Into<String>) -> Lack {
    Lack::Refused(invalid(message, fix).into())
}

/// As [`location::redact`], which would take the id of a published contract for a user's name.
pub fn shown(contract: &str) -> String {
    if id_and_version(contract).is_some() {
        contract.to_owned()
    } else {
        location::redact(contract)
    }
}
