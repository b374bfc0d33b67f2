//! `invaract diff` of two folders: each contract that has changed, and each consumer that this breaks.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use invaract_contract::Contract;
use invaract_contract::diff::Diff;
use invaract_contract::links::{BrokenConsumer, broken_consumers};
use invaract_model::text::one_line;
use serde::Serialize;

use super::Args;
use crate::ci::{self, Case, Finding, Level};
use crate::output::{self, BAD, FindingsFormat, counted, paint};
use crate::{Response, contracts};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FolderDiff {
    changed: Vec<Changed>,
    /// Each is `id@version`.
    added: Vec<String>,
    removed: Vec<String>,
    broken_consumers: Vec<BrokenConsumer>,
}

#[derive(Serialize)]
struct Changed {
    id: String,
    file: String,
    #[serde(flatten)]
    diff: Diff,
}

pub(super) fn run(args: &Args) -> io::Result<Response> {
    let Some(all) = compare(args) else { return Ok(Response::CouldNotRun) };
    output::print(&match args.format {
        FindingsFormat::Text => text(&all),
        FindingsFormat::Json => serde_json::to_string_pretty(&all)? + "\n",
        FindingsFormat::Junit => ci::junit("invaract diff", &cases(&all))?,
        FindingsFormat::Github => ci::github(&cases(&all)),
    })?;
    let is_fine =
        all.broken_consumers.is_empty() && all.changed.iter().all(|it| it.diff.version.enough);
    Ok(if is_fine { Response::Fine } else { Response::Findings })
}

/// `None` once it has said why.
fn compare(args: &Args) -> Option<FolderDiff> {
    let [old, new] = [&args.old, &args.new].map(|it| contracts::read_all(it));
    let (old, new) = old.zip(new)?;
    let (was, is) = by_id(&old).zip(by_id(&new))?;
    let mut changed = Vec::new();
    for (old, new) in is.iter().filter_map(|(id, new)| Some((*was.get(id)?, *new))) {
        // The files are read again for each server that they have.
        let diff = match old.servers.len().max(new.servers.len()) > 1 {
            true => {
                let server =
                    args.server.as_deref().filter(|name| new.servers.iter().any(|it| it == name));
                super::compare([&old.file, &new.file].map(Path::new), server)?
            }
            false => Diff::between(old, new),
        };
        if !diff.changes.is_empty() || old.version != new.version {
            changed.push(Changed { id: new.id.clone(), file: new.file.clone(), diff });
        }
    }
    let [added, removed] = [(&is, &was), (&was, &is)].map(|(own, other)| {
        own.values().filter(|it| !other.contains_key(&*it.id)).map(|it| it.label()).collect()
    });
    Some(FolderDiff { changed, added, removed, broken_consumers: broken_consumers(&old, &new) })
}

fn by_id(contracts: &[Contract]) -> Option<BTreeMap<&str, &Contract>> {
    let mut all = BTreeMap::new();
    for contract in contracts {
        if let Some(first) = all.insert(contract.id.as_str(), contract) {
            output::complain(&format_args!(
                "{} and {} both have the id `{}`",
                first.file, contract.file, first.id
            ));
            return None;
        }
    }
    Some(all)
}

fn sentence(BrokenConsumer { consumer, owner, input, cause, .. }: &BrokenConsumer) -> String {
    let owner = owner.as_ref().map_or("no owner".to_owned(), |it| format!("owner: {it}"));
    format!("{consumer} ({owner}), in its input `{input}`, {cause}")
}

fn text(FolderDiff { changed, added, removed, broken_consumers }: &FolderDiff) -> String {
    let mut text = String::new();
    for Changed { id, file, diff } in changed {
        text += &format!("{}\n", one_line(&format!("{id} ({file})")));
        text.extend(super::text(diff).lines().map(|line| format!("  {line}\n")));
    }
    for (verb, labels) in [("Added", added), ("Removed", removed)] {
        text.extend(labels.iter().map(|it| format!("{verb} {}\n", one_line(it))));
    }
    text.extend(broken_consumers.first().map(|_| paint(BAD, "Broken consumers") + "\n"));
    text.extend(broken_consumers.iter().map(|it| {
        format!("  {}\n", one_line(&format!("{}:{}: {}", it.file, it.line, sentence(it))))
    }));
    let mut consumers = Vec::from_iter(broken_consumers.iter().map(|it| &it.consumer));
    consumers.dedup();
    format!(
        "{text}{} changed, {} added, {} removed. {} broken.\n",
        counted(changed.len(), "contract"),
        added.len(),
        removed.len(),
        counted(consumers.len(), "consumer")
    )
}

fn cases(all: &FolderDiff) -> Vec<Case> {
    let broken = |it: &BrokenConsumer| Case {
        group: it.file.clone(),
        name: format!("inputs[{}]", it.input),
        findings: vec![
            Finding::new(Level::Error, "Broken consumer", [sentence(it)])
                .at(&it.file, Some(it.line)),
        ],
    };
    let changes = all.changed.iter().flat_map(|it| super::cases(&it.diff, &it.file));
    changes.chain(all.broken_consumers.iter().map(broken)).collect()
}
