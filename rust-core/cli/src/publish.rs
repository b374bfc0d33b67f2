//! `invaract publish`: stores a version of a contract in a registry, which is a folder of plain files.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use invaract_contract::diff::{Bump, Step};
use invaract_contract::{Contract, ServerChoice};
use invaract_gate::remote::{self, LATEST};
use invaract_model::text::one_line;

use crate::{Response, atomic, diff, files, output};

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 1 if the version does not rise enough, or is published with other contents."
)]
pub struct Args {
    /// The contract
    file: PathBuf,

    /// The registry's folder, which is made if it is not there
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    registry: PathBuf,
}

pub fn run(Args { file, registry }: &Args) -> io::Result<Response> {
    let bytes = files::read_bytes(file).inspect_err(|error| output::complain(error)).ok();
    let Some((contract, bytes)) =
        bytes.and_then(|it| Some((diff::understand(file, &it, ServerChoice::Any)?, it)))
    else {
        return Ok(Response::CouldNotRun);
    };
    let Contract { id, version, .. } = &contract;
    let outcome = if let Some(odd) = [id, version].into_iter().find(|it| !remote::is_segment(it)) {
        Err(format!("`{odd}` cannot be part of a path: use only letters, digits, `-`, `_` and `.`"))
    } else if version == LATEST {
        Err(format!("`{LATEST}` cannot be a version"))
    } else if registry.to_string_lossy().contains("://") {
        Err("--registry takes a folder: publish to one, and copy or mount it where the jobs read it".to_owned())
    } else {
        let publishing = Publishing { registry, file, bytes: &bytes, contract: &contract };
        publishing
            .run()
            .map_err(|cause| format!("cannot publish to {}: {cause}", registry.display()))
    };
    match outcome {
        Ok((text, response)) => output::print(&text).map(|()| response),
        Err(problem) => {
            output::complain(&problem);
            Ok(Response::CouldNotRun)
        }
    }
}

struct Publishing<'a> {
    registry: &'a Path,
    file: &'a Path,
    bytes: &'a [u8],
    contract: &'a Contract,
}

impl Publishing<'_> {
    /// Gives what to print.
    fn run(&self) -> io::Result<(String, Response)> {
        let (version, label) = (&self.contract.version, self.contract.label());
        let refused = |details: String, why: String| {
            Ok((
                format!("{details}{}\n", one_line(&format!("Not published: {why}."))),
                Response::Findings,
            ))
        };
        let (own, pointer) = (self.path_of(version), self.path_of(LATEST));
        let folder = own.parent().unwrap_or(self.registry);
        fs::create_dir_all(folder)?;
        // Another publisher waits here, and is then compared with what this one has stored.
        let lock = File::create(pointer.with_file_name(".lock"))?;
        lock.lock()?;
        let latest = self.latest(folder)?;
        let (verb, latest) = match latest {
            Some(latest) if own.exists() && fs::read(&own)? == self.bytes => {
                ("Already published", latest)
            }
            _ if own.exists() => {
                return refused(
                    String::new(),
                    format!("{label} is there with other contents, and a version never changes"),
                );
            }
            Some(latest) => {
                let earlier = self.path_of(&latest);
                let versions = [(&*earlier, &*fs::read(&earlier)?), (self.file, self.bytes)];
                let diff = diff::between(versions, None)
                    .ok_or(io::Error::other("its latest version cannot be read"))?;
                if !diff.version.enough || diff.version.bump == Some(Bump::None) {
                    return refused(
                        diff::text(&diff),
                        format!("{label} does not rise enough above {latest}"),
                    );
                }
                atomic::create(&own, self.bytes)?;
                ("Published", version.clone())
            }
            None => {
                atomic::create(&own, self.bytes)?;
                ("Published", version.clone())
            }
        };
        atomic::write(&pointer, &format!("{latest}\n"))?;
        Ok((format!("{verb} {label} ({}).\n", remote::digest(self.bytes)), Response::Fine))
    }

    fn path_of(&self, version: &str) -> PathBuf {
        self.registry.join(remote::path_of(&self.contract.id, version))
    }

    /// By the files of `versions`, as a publisher may have died before it wrote the pointer. That only
    /// decides among versions that cannot be ordered.
    fn latest(&self, versions: &Path) -> io::Result<Option<String>> {
        let mut latest =
            fs::read_to_string(self.path_of(LATEST)).ok().map(|it| it.trim().to_owned());
        latest.take_if(|it| !remote::is_segment(it) || !versions.join(it).is_file());
        for entry in versions.read_dir()? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let is_later =
                |known: &String| Step::new(known, &name, Bump::None).bump > Some(Bump::None);
            if remote::is_segment(&name) && latest.as_ref().is_none_or(is_later) {
                latest = Some(name);
            }
        }
        Ok(latest)
    }
}
