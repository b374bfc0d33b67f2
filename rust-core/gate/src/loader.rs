//! Reads a gate's settings and the files that they name, and reports every problem at once.

use std::borrow::Cow;
use std::collections::BTreeMap;

use invaract_checks::datasets::DatasetIndex;
use invaract_checks::waivers::Waivers;
use invaract_checks::{Governing, rules};
use invaract_contract as contract;
use invaract_contract::policy::Layer;
use invaract_contract::{Contract, Diagnostic, ServerChoice, Severity, Spanned};
use invaract_model::engine::Engine;
use invaract_model::location::{self, PathName, Pattern};
use invaract_model::suggest;
use invaract_model::violation::{Refusal, Violation};

use super::contract_set::{CompiledContract, ContractSet};
use crate::folder::{Folder, index};
use crate::policies::Policies;
use crate::remote::{self, Fetch, Fetched, Lack, Remote};
use crate::render;
use crate::settings::{Settings, invalid, location_map, notify};

/// Links can make a folder endless.
const DEEPEST_FOLDER: usize = 8;

/// Parsing fewer contracts than this costs too little to warn of.
const MANY_UNINDEXED: usize = 200;

/// What the shim found at a location that a setting names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum File {
    Bytes(Vec<u8>),
    /// The names in it. That of a folder ends in a slash.
    Folder(Vec<String>),
    Unreadable(String),
    /// That of an HTTP answer which is no success.
    Status(u16),
}

impl File {
    /// Why it is not the bytes of the file at `location`.
    pub(crate) fn fault(&self, location: &str, fix: impl Into<String>) -> Violation {
        let shown = location::redact(location);
        let message = match self {
            Self::Bytes(_) | Self::Folder(_) => format!("{shown} is a folder"),
            // A file system's message quotes the URI, in a spelling of its own.
            Self::Unreadable(cause) if shown != location => {
                format!("{shown} cannot be read: {}", cause.split(':').next().unwrap_or_default())
            }
            Self::Unreadable(cause) => format!("{shown} cannot be read: {cause}"),
            Self::Status(status) => format!("{shown} cannot be read: HTTP {status}"),
        };
        invalid(message, fix).location(shown)
    }
}

/// What a gate is made from.
pub struct Config<'a> {
    pub engine: Engine,
    pub settings: &'a BTreeMap<String, String>,
    pub files: &'a BTreeMap<String, File>,
    pub env: &'a dyn Fn(&str) -> Option<String>,
    pub working_directory: &'a str,
    pub now_ms: u64,
    /// Whether the engine checks the command of this name itself, so that `allowCommands` cannot allow it.
    pub is_checked: &'a dyn Fn(&str) -> bool,
}

#[derive(Debug)]
pub enum LoadError {
    /// Ask again with these files.
    NeedsFiles(Vec<String>),
    /// The same, of files that need not be there.
    NeedsFetches(Vec<Fetch>),
    Refused(Box<Refusal>),
}

pub struct Loader<'a> {
    config: &'a Config<'a>,
    settings: &'a Settings,
    problems: Vec<Violation>,
    /// The mistakes in YAML files, underlined.
    snippets: String,
    /// `None` if the file that should give them is broken.
    references: Option<BTreeMap<String, String>>,
    base: PathName,
    /// The files of a folder of contracts.
    contract_files: Vec<String>,
    warnings: Vec<String>,
    policies: Policies,
    remote: Remote<'a>,
}

impl<'a> Loader<'a> {
    pub fn start(
        config: &'a Config<'a>,
        settings: &'a Settings,
        problems: Vec<Violation>,
        fetched: BTreeMap<String, File>,
    ) -> Result<Self, LoadError> {
        let contract_files = settings.contract.as_ref().map(|it| contracts_below(it, config.files));
        let is_other = |file: &String| {
            settings.waivers.iter().chain(settings.policy_files()).any(|it| it == file)
        };
        let contract_files: Vec<String> =
            contract_files.into_iter().flatten().filter(|it| !is_other(it)).collect();
        let index_file = index_file(settings, config.files);
        let named = settings.files().chain(&contract_files).chain(&index_file);
        let unread: Vec<String> =
            named.filter(|file| !config.files.contains_key(*file)).cloned().collect();
        if !unread.is_empty() {
            return Err(LoadError::NeedsFiles(unread));
        }
        let base = PathName::local_root().resolve(&settings.working_directory);
        let (snippets, references) = (String::new(), Some(BTreeMap::new()));
        let mut loader = Self {
            config,
            settings,
            problems,
            snippets,
            references,
            base,
            contract_files,
            warnings: Vec::new(),
            policies: Policies::default(),
            remote: Remote::new(config, settings, fetched),
        };
        let layers = settings.policy_files().filter_map(|file| loader.layer(file)).collect();
        loader.policies = Policies::new(layers, settings.engine);
        if let Some(file) = &settings.location_map {
            loader.location_map(file);
        }
        loader.vouched_commands();
        Ok(loader)
    }

    /// `contract` is the one that the refusal is under, if it could be read.
    pub fn finish(self, contract: Option<&Contract>) -> Result<Fetched, LoadError> {
        let fetched = self.remote.fetched;
        if !fetched.pending.is_empty() {
            return Err(LoadError::NeedsFetches(fetched.pending.into_iter().collect()));
        }
        if self.problems.is_empty() {
            return Ok(fetched);
        }
        let file = self.settings.contract.as_deref().map(remote::shown);
        let refusal =
            render::startup_refusal(contract, file.as_deref(), self.problems, &self.snippets);
        Err(LoadError::Refused(Box::new(refusal)))
    }

    pub(crate) fn contract_set(&mut self) -> ContractSet {
        let settings = self.settings;
        let scratch: Vec<Pattern> =
            settings.scratch.iter().map(|place| self.pattern(place, "`scratch`", None)).collect();
        let named = settings.contract.as_deref();
        let is_folder =
            named.is_some_and(|it| matches!(self.config.files.get(it), Some(File::Folder(_))));
        let only = named.filter(|_| !is_folder).and_then(|file| self.contract(file));
        let none = named
            .map_or(Governing::DryRun, |it| Governing::Unclaimed { folder: location::redact(it) });
        let (only, excerpt) = if settings.has_folder { (None, only) } else { (only, None) };
        let mut fallback = self.compiled(only.unwrap_or(none), &scratch);
        let excerpt = excerpt.map(|contract| {
            let mut folder = Folder::new(&scratch, &self.base, &self.policies);
            folder.is_replay_subset = true;
            folder.add(self.compiled(contract, &scratch));
            folder
        });
        let folder = is_folder.then(|| self.folder(&scratch)).or(excerpt);
        // A job stages its rows before any write shows whose job it is, and `fallback` checks that.
        fallback.datasets.add_scratch(folder.iter().flat_map(Folder::scratch));
        let warnings = std::mem::take(&mut self.warnings);
        ContractSet {
            fallback,
            folder,
            warnings,
            policies: self.policies.clone(),
            declared_names: Default::default(),
        }
    }

    /// A file's mistakes are kept for the writes that it may have governed, and do not stop the job now.
    fn folder(&mut self, scratch: &[Pattern]) -> Folder {
        let (problems, snippets) = (std::mem::take(&mut self.problems), self.snippets.len());
        let mut folder = Folder::new(scratch, &self.base, &self.policies);
        let is_file = |file: &String| !matches!(self.config.files.get(file), Some(File::Folder(_)));
        let files: Vec<String> =
            std::mem::take(&mut self.contract_files).into_iter().filter(is_file).collect();
        let index = match index_file(self.settings, self.config.files)
            .and_then(|it| self.config.files.get(&it))
        {
            Some(File::Bytes(bytes)) => String::from_utf8_lossy(bytes),
            _ => "".into(),
        };
        let (lines, mut unindexed) = (index::Lines::of(&index), 0);
        for file in &files {
            if self.add_indexed(file, &lines, &mut folder).is_some() {
                continue;
            }
            unindexed += 1;
            let compiled = self.contract(file).map(|contract| self.compiled(contract, scratch));
            match (std::mem::take(&mut self.problems).into_iter().next(), compiled) {
                (Some(mistake), _) => {
                    let bytes = match self.config.files.get(file) {
                        Some(File::Bytes(bytes)) => Some(&bytes[..]),
                        _ => None,
                    };
                    folder.add_broken(in_file(&location::redact(file), mistake), bytes);
                }
                (None, Some(compiled)) => folder.add(compiled),
                (None, None) => {}
            }
        }
        self.problems = problems;
        self.snippets.truncate(snippets);
        if unindexed >= MANY_UNINDEXED {
            self.warnings.push(format!(
                "Invaract: {unindexed} contracts had to be parsed. Run `invaract index` on their folder, and jobs will start sooner."
            ));
        }
        if files.is_empty() {
            let name = location::redact(self.settings.contract.as_deref().unwrap_or_default());
            let message = format!("there is no .yaml, .yml or .json file in {name}");
            self.problems.push(invalid(
                message,
                "Point the `contract` setting at a contract, or at a folder of them.",
            ));
        }
        folder
    }

    /// `None` if the index has no line for the file as it is, or if a location needs more than this job has.
    fn add_indexed(
        &mut self,
        file: &str,
        lines: &index::Lines<'_>,
        folder: &mut Folder,
    ) -> Option<()> {
        let File::Bytes(bytes) = self.config.files.get(file)? else { return None };
        let found = lines.find(file, bytes, self.settings.server.as_deref(), self.config.env)?;
        let mut pattern = |text: &String| self.pattern(text, "", Some(0));
        let datasets = found.0.datasets.iter().map(|it| pattern(&it.location)).collect();
        let patterns = [datasets, found.0.scratch.iter().map(pattern).collect()];
        std::mem::take(&mut self.problems).is_empty().then(|| folder.add_unparsed(found, patterns))
    }

    fn compiled(&mut self, governing: Governing, scratch: &[Pattern]) -> CompiledContract {
        let contract = governing.contract();
        let own =
            contract.into_iter().flat_map(|it| it.scratch.iter().map(move |place| (it, place)));
        let own = own.filter_map(|(contract, place)| self.scratch_pattern(contract, place));
        let scratch = scratch.iter().cloned().chain(own).collect();
        let datasets = DatasetIndex::new(contract, scratch, self.base.clone(), |dataset| {
            let place = &dataset.location;
            self.pattern(&place.value, &format!("`{}`", dataset.name), Some(place.line))
        });
        CompiledContract::new(governing, datasets)
    }

    /// As in the contract's reader, a mistake here only leaves the place out.
    fn scratch_pattern(&mut self, contract: &Contract, place: &Spanned<String>) -> Option<Pattern> {
        let known = self.problems.len();
        let pattern = self.pattern(&place.value, "`scratch`", Some(place.line));
        let Some(mistake) = self.problems.split_off(known).pop() else { return Some(pattern) };
        let Violation { message, remediation, .. } = in_file(&contract.file, mistake);
        self.warnings.push(format!("Invaract: {message}, so it is left out. {remediation}"));
        None
    }

    fn bytes(&mut self, setting: &str, file: &str) -> Option<&'a [u8]> {
        let found = self.config.files.get(file)?;
        if let File::Bytes(bytes) = found {
            return Some(bytes);
        }
        let fix = format!("Point the `{setting}` setting at a file that the job can read.");
        self.problems.push(found.fault(file, fix));
        None
    }

    fn answered<T>(&mut self, answer: Result<T, Lack>, line: Option<u32>) -> Option<T> {
        if let Err(Lack::Refused(problem)) = &answer {
            self.problems.push(Violation { line, ..(**problem).clone() });
        }
        answer.ok()
    }

    fn layer(&mut self, file: &String) -> Option<Layer> {
        let setting = if self.settings.org_policy.as_ref() == Some(file) {
            "orgPolicy"
        } else {
            "orgPolicyOverlays"
        };
        let (bytes, file) = (self.bytes(setting, file)?, location::redact(file));
        let (layer, diagnostics) = contract::read_policy(&rules::types(), &file, bytes);
        let fix = "Correct the policy; `invaract lint` checks it without a cluster.";
        self.problems.extend(errors(&diagnostics, fix).map(|it| in_file(&file, it)));
        layer
    }

    fn contract(&mut self, file: &str) -> Option<Governing> {
        let is_shelved =
            self.settings.has_folder || self.settings.contract.as_deref() != Some(file);
        let server = match self.settings.server.as_deref() {
            None => ServerChoice::Only,
            Some(name) if is_shelved => ServerChoice::Preferred(name),
            Some(name) => ServerChoice::Named(name),
        };
        let bytes = match remote::is_published(file) {
            true => {
                let answer = self.remote.contract(file);
                Cow::Owned(self.answered(answer, None)?)
            }
            false => Cow::Borrowed(self.bytes("contract", file)?),
        };
        let mut reading = contract::read_on(
            &rules::types(),
            server,
            &remote::shown(file),
            &bytes,
            self.config.env,
        );
        let fix = "Correct the contract; `invaract lint` checks it without a cluster.";
        self.problems.extend(errors(&reading.diagnostics, fix));
        if reading.contract.is_none() {
            reading.diagnostics.retain(|it| it.severity == Severity::Error);
            reading.diagnostics.truncate(render::MAX_MISTAKES);
            self.snippets += &reading.render(false);
        }
        let contract = reading.contract?;
        self.problems.extend(self.remote.confirm(&contract));
        Some(Governing::Contract(self.policies.with_rules(contract)))
    }

    /// The first thing that is wrong with one of the files, taken by itself.
    pub(crate) fn mistake_in(&mut self, file: &String) -> Option<Violation> {
        self.problems.clear();
        if self.settings.waivers.as_ref() == Some(file) {
            self.waivers();
        } else if self.settings.policy_files().any(|it| it == file) {
            self.layer(file);
        } else if self.settings.location_map.as_ref() == Some(file) {
            self.location_map(file);
        } else if self.settings.contract.as_ref() == Some(file)
            || self.contract_files.binary_search(file).is_ok()
        {
            let contract = self.contract(file);
            contract.map(|it| self.compiled(it, &[]));
        }
        self.problems.drain(..).next().map(|it| in_file(&location::redact(file), it))
    }

    pub fn waivers(&mut self) -> Waivers {
        let Some(file) = &self.settings.waivers else { return Waivers::default() };
        let Some(bytes) = self.bytes("waivers", file) else { return Waivers::default() };
        let file = location::redact(file);
        let (all, diagnostics) = contract::read_waivers(&rules::types(), bytes);
        self.problems
            .extend(errors(&diagnostics, "Correct the waiver.").map(|it| in_file(&file, it)));
        Waivers { file, all }
    }

    pub fn sinks(&mut self) -> Vec<notify::Sink> {
        let Some(file) = &self.settings.notify_config else { return Vec::new() };
        let read = self
            .bytes("notifyConfig", file)
            .map(|bytes| notify::read(&location::redact(file), bytes, self.config.env));
        read.and_then(|sinks| sinks.map_err(|problems| self.problems.extend(problems)).ok())
            .unwrap_or_default()
    }

    fn location_map(&mut self, file: &str) {
        let read = self
            .bytes("locationMap", file)
            .map(|bytes| location_map::read(&location::redact(file), bytes));
        self.references =
            read.and_then(|map| map.map_err(|problems| self.problems.extend(problems)).ok());
    }

    fn vouched_commands(&mut self) {
        for name in
            self.settings.allow_commands.iter().filter(|name| (self.config.is_checked)(name))
        {
            let message =
                format!("`allowCommands` names {name}, which is a write that Invaract checks");
            self.problems.push(invalid(message, "Remove it. To let a write through, declare its output or use the `scratch` setting."));
        }
    }

    fn pattern(&mut self, text: &str, owner: &str, line: Option<u32>) -> Pattern {
        let is_unmapped =
            |id: &&str| self.references.as_ref().is_some_and(|it| !it.contains_key(*id));
        if let Some((url, id)) =
            self.settings.location_url.as_ref().zip(location::reference(text).filter(is_unmapped))
        {
            let answer = self.remote.location(url, id);
            return self
                .answered(answer, line)
                .map(|it| Pattern::new(&it, &self.base))
                .unwrap_or_default();
        }
        let mut fail = |message: String, fix: String| {
            self.problems.push(Violation { line, ..invalid(message, fix) });
            Pattern::default()
        };
        match (location::validate(text), location::reference(text), &self.references) {
            (Err(reason), ..) => fail(format!("{owner} has a bad location: {reason}"), "Correct the location.".to_owned()),
            // Only contracts have variables, and this would otherwise be a folder that never matches.
            (_, None, _) if line.is_none() && text.contains("${") => fail(format!("{owner} cannot hold a variable"), "Let the launch script expand it.".to_owned()),
            (_, None, _) => Pattern::new(text, &self.base),
            (_, Some(_), None) => Pattern::default(),
            (_, Some(id), Some(references)) => match (references.get(id), suggest::near_miss(id, references.keys().map(String::as_str))) {
                (Some(place), _) => Pattern::new(place, &self.base),
                (None, meant) => fail(
                    format!("the location of {owner} is ref://{id}, and no `locationMap` file defines `{id}`"),
                    meant.map_or(format!("Add a line `{id}=<location>` to the file that the `locationMap` setting names."), |meant| format!("Did you mean ref://{meant}?")),
                ),
            },
        }
    }
}

/// The index of the folder of contracts, if its listing shows one.
fn index_file(settings: &Settings, files: &BTreeMap<String, File>) -> Option<String> {
    let folder = settings.contract.as_ref()?;
    let File::Folder(names) = files.get(folder)? else { return None };
    let name = names.iter().find(|name| *name == index::FILE_NAME)?;
    Some(format!("{}/{name}", folder.trim_end_matches('/')))
}

/// The contracts and the folders below `folder`, as far as the listings that have been read show them.
fn contracts_below(folder: &str, files: &BTreeMap<String, File>) -> Vec<String> {
    let (mut found, mut pending) = (Vec::new(), vec![(folder.to_owned(), 0)]);
    while let Some((folder, depth)) = pending.pop() {
        let Some(File::Folder(names)) = files.get(&folder) else { continue };
        for name in names.iter().filter(|name| !name.split('/').any(|part| part.starts_with('.'))) {
            let path = format!("{}/{}", folder.trim_end_matches('/'), name.trim_end_matches('/'));
            if name.ends_with('/') && depth < DEEPEST_FOLDER {
                pending.push((path.clone(), depth + 1));
                found.push(path);
            } else if name.ends_with('/') || contract::has_extension(name) {
                found.push(path);
            }
        }
    }
    found.sort();
    found
}

fn errors<'d>(diagnostics: &'d [Diagnostic], fix: &'d str) -> impl Iterator<Item = Violation> + 'd {
    let errors = diagnostics.iter().filter(|it| it.severity == Severity::Error);
    errors
        .map(move |it| invalid(it.message.clone(), it.help.as_deref().unwrap_or(fix)).line(it.line))
}

/// A violation's own line is one of the contract that it is reported under.
fn in_file(file: &str, mistake: Violation) -> Violation {
    let message = match mistake.line {
        Some(line) => format!("{file}:{line}: {}", mistake.message),
        None => mistake.message.clone(),
    };
    Violation { message, line: None, ..mistake }
}
