//! Makes contracts from the manifest of a dbt project.

mod checks;
mod fields;
mod manifest;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use self::fields::Fields;
use self::manifest::{Manifest, Node};
use crate::document::{Json, value};
use crate::write::shown_location;

const TITLE: &str =
    "# Made by `invaract import dbt`. Change the dbt project, and import it again.\n";

pub struct Imported {
    pub id: String,
    pub text: String,
    /// What dbt says and the contract does not, each with its node.
    pub left_out: Vec<String>,
}

pub struct Project(Manifest);

impl Project {
    pub fn read(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text).map(Self)
    }

    /// One contract for the whole project, or else one for each model, seed and snapshot.
    pub fn contracts(&self, version: &str, is_one: bool) -> Vec<Imported> {
        let mut tests: HashMap<&str, Vec<&Node>> = HashMap::new();
        for test in self.0.nodes.values().filter(|it| it.resource_type == "test") {
            // A test of a source is attached to nothing, and depends on the source last.
            let subject = test.attached_node.as_deref().or_else(|| test.parents().last());
            tests.entry(subject.unwrap_or_default()).or_default().push(test);
        }
        let is_built = |it: &(&String, &Node)| {
            ["model", "seed", "snapshot"].contains(&&*it.1.resource_type)
                && it.1.relation_name.is_some()
        };
        let built = Vec::from_iter(self.0.nodes.iter().filter(is_built).map(|it| it.0.as_str()));
        let importer = Importer { manifest: &self.0, tests, version };
        match is_one {
            true if built.is_empty() => Vec::new(),
            true => vec![
                importer.contract(self.0.metadata.project_name.as_deref().unwrap_or("dbt"), &built),
            ],
            false => built.iter().map(|key| importer.contract(&name_of(key), &[key])).collect(),
        }
    }
}

struct Importer<'m> {
    manifest: &'m Manifest,
    /// By the key of what they test.
    tests: HashMap<&'m str, Vec<&'m Node>>,
    version: &'m str,
}

impl<'m> Importer<'m> {
    fn contract(&self, id: &str, built: &[&'m str]) -> Imported {
        let read = BTreeSet::from_iter(built.iter().flat_map(|it| self.reads_of(it)));
        let (mut left_out, own) = (Vec::new(), BTreeSet::from_iter(built.iter().copied()));
        // Two sources can be one table.
        let inputs = BTreeMap::from_iter(
            read.difference(&own)
                .filter_map(|key| Some((self.node(key)?.relation_name.as_ref()?, *key))),
        );
        let mut datasets = |keys: Vec<&'m str>, is_output| {
            Json::list(keys.into_iter().filter_map(|it| self.dataset(it, is_output, &mut left_out)))
        };
        let (inputs, outputs) =
            (datasets(inputs.into_values().collect(), false), datasets(built.to_vec(), true));
        let nodes = || built.iter().filter_map(|it| self.node(it));
        let stages = nodes().filter(|it| {
            it.setting("/materialized") == "incremental" || it.resource_type == "snapshot"
        });
        let stages = stages.filter_map(|it| {
            Some(format!("{}__dbt_tmp", it.relation_name.as_ref()?.replace('`', "")))
        });
        let tested = built.iter().chain(&read).filter_map(|it| self.tests.get(it)).flatten();
        let failures = BTreeSet::from_iter(tested.filter_map(|it| it.relation_name.clone()));
        let owners =
            BTreeSet::from_iter(nodes().map(|it| it.meta.get("owner").and_then(|it| it.as_str())));
        let contract = Json::object([
            ("id", value(id)),
            ("version", value(self.version)),
            ("inputs", inputs),
            ("outputs", outputs),
            ("scratch", Json::list(stages.chain(failures).map(|it| value(shown_location(&it))))),
            (
                "extensions",
                Json::object([(
                    "owner",
                    value(owners.first().copied().flatten().filter(|_| owners.len() == 1)),
                )])
                .unless_empty(),
            ),
        ]);
        Imported { id: id.to_owned(), text: format!("{TITLE}{}", contract.to_yaml()), left_out }
    }

    fn dataset(&self, key: &str, is_output: bool, left_out: &mut Vec<String>) -> Option<Json> {
        let node = self.node(key)?;
        let fields = Fields::of(node, self.tests.get(key).map_or(&[], Vec::as_slice));
        if is_output || node.resource_type == "source" {
            left_out.extend(fields.left_out.iter().map(|it| format!("{}: {it}", name_of(key))));
        }
        let format = node.setting("/file_format").as_str();
        let is_closed = is_output && node.setting("/contract/enforced") == true;
        Some(Json::object([
            ("name", value(name_of(key))),
            ("location", value(shown_location(&node.relation_name.as_ref()?.replace('`', "")))),
            ("description", value(Some(node.description.trim()).filter(|it| !it.is_empty()))),
            (
                "format",
                value(if node.setting("/materialized") == "view" { Some("view") } else { format }),
            ),
            // A model may read a parent only in some runs, or name it only to be built after it.
            ("derivedFrom", if is_output { Json::List(Vec::new()) } else { Json::Absent }),
            ("additionalFields", value(is_closed.then_some("forbid"))),
            ("schema", fields.schema()),
        ]))
    }

    fn node(&self, key: &str) -> Option<&'m Node> {
        self.manifest.nodes.get(key).or_else(|| self.manifest.sources.get(key))
    }

    /// The relations that a node reads, also through the models that are inlined in it.
    fn reads_of(&self, key: &'m str) -> Vec<&'m str> {
        let (mut seen, mut open, mut found) = (BTreeSet::new(), vec![key], Vec::new());
        while let Some(next) = open.pop() {
            for parent in
                self.node(next).into_iter().flat_map(Node::parents).filter(|it| seen.insert(*it))
            {
                let is_stored = self.node(parent).is_some_and(|it| it.relation_name.is_some());
                if is_stored { found.push(parent) } else { open.push(parent) }
            }
        }
        found
    }
}

/// A node's key is `model.project.name`, with any version or the source's name in it.
fn name_of(key: &str) -> String {
    let own = key.splitn(3, '.').last().unwrap_or(key);
    own.chars().map(|it| if it.is_alphanumeric() || it == '-' { it } else { '_' }).collect()
}
