//! Reads a file in the Open Data Contract Standard (ODCS) as a [`Contract`].
//!
//! Each key is mapped or listed as not checked. Only a near miss of a real key is an error, as
//! tools that write ODCS add keys of their own.

mod constraints;
mod export;
mod header;
mod physical_type;
mod property;
mod quality;
mod server;
mod server_location;
mod time_zone;
mod unmapped;

pub use export::export;
pub use server::ServerChoice;
use server_location::ServerLocation;
use unmapped::{Level, Unmapped};

use super::diagnostic::{Code, Problem};
use super::model::{Contract, Dataset};
use super::parse::{Keys, Names, Reader};
use super::wording::quoted;
use super::yaml::{Node, Value};

const TOP: Level = Level {
    mapped: "apiVersion kind id version status schema servers team name domain dataProduct tenant",
    claims: "slaProperties slaDefaultElement roles price quality",
    prose: "description tags support context authoritativeDefinitions customProperties \
        contractCreatedTs",
};

const OBJECT: Level = Level {
    mapped: "name physicalName logicalType description properties quality",
    claims: "relationships",
    prose: "id physicalType businessName dataGranularityDescription tags synonyms deprecated \
        context authoritativeDefinitions customProperties",
};

pub(super) fn is_odcs(root: &Node) -> bool {
    let has = |key| root.get(key).is_some();
    let kind = root.get("kind").and_then(Node::text);
    let says_so = kind.is_some_and(|it| it.trim().eq_ignore_ascii_case("DataContract"));
    !has("outputs") && (says_so || has("apiVersion") && has("schema"))
}

pub(super) fn read(
    reader: Reader<'_>,
    file: &str,
    root: &Node,
    choice: ServerChoice<'_>,
) -> Option<Contract> {
    let (server_location, unmapped) = (ServerLocation::default(), Unmapped::default());
    let mut odcs = Odcs { reader, minor: 0, servers: Vec::new(), server_location, unmapped };
    odcs.minor = odcs.minor_version(root)?;
    let keys = odcs.keys(root, "the contract", &TOP)?;
    let header = odcs.header(&keys);
    odcs.server_location = odcs.chosen_server(&keys, choice).unwrap_or_default();
    let outputs = odcs.objects(root, &keys)?;
    let (servers, unchecked) = (odcs.servers, odcs.unmapped.into_list());
    Some(Contract { file: file.to_owned(), outputs, is_odcs: true, servers, unchecked, ..header? })
}

/// As in `parse`, a function that gives `None` has reported why.
struct Odcs<'a> {
    reader: Reader<'a>,
    /// The 1 of `apiVersion: v3.1.0`.
    minor: u32,
    servers: Vec<String>,
    server_location: ServerLocation,
    unmapped: Unmapped,
}

impl<'a> Odcs<'a> {
    fn objects(&mut self, root: &Node, keys: &Keys<'_>) -> Option<Vec<Dataset>> {
        let objects = match keys.set("schema") {
            Some(entry) => self.reader.list(&entry.value, "a list of schema objects")?,
            None => &[],
        };
        if objects.is_empty() {
            let span = keys.entry("schema").map_or(root.span, |entry| entry.key_span);
            let message = "this ODCS contract has no schema, so it names nothing to check";
            let problem = Problem::error(Code::MissingKey, span, message);
            return self.reader.fail(problem.help("list its tables or topics under `schema`"));
        }
        let mut places = Names::default();
        let is_alone = objects.len() == 1;
        if let Some(span) = self.server_location.topic_span().filter(|_| !is_alone) {
            self.skip(span, "the server's one `topic` for several objects");
        }
        Some(objects.iter().filter_map(|node| self.object(node, is_alone, &mut places)).collect())
    }

    fn object(&mut self, node: &Node, is_alone: bool, places: &mut Names) -> Option<Dataset> {
        let named = physical_name(node).and_then(|it| self.expanded(it));
        let name = named.as_ref().and_then(|it| self.reader.name(it)).unwrap_or_default();
        self.unmapped.output = Some(name.clone());
        let keys = self.keys(node, "this schema object", &OBJECT)?;
        self.reader.present(&keys, "name");
        self.object_quality(&keys);
        let fields = self.properties(&keys, "");
        let description = self.value(&keys, "description", Reader::text);

        let span = named.filter(|_| !name.is_empty())?.span;
        let location = self.server_location.location_of(&name, is_alone);
        if let Err(reason) = invaract_model::location::validate(&location) {
            return self.reader.fail(Problem::error(Code::InvalidLocation, span, reason));
        }
        if let Some(first) = places.declare(&invaract_model::location::folded(&location), span) {
            let line = self.reader.line(first);
            let message = format!("the schema object on line {line} is also {}", quoted(&name));
            return self.reader.fail(Problem::error(Code::Duplicate, span, message));
        }
        let line = self.server_location.line.unwrap_or(self.reader.line(span));
        Some(Dataset {
            line: self.reader.line(node.span),
            name,
            location: super::Spanned { value: location, line },
            description,
            format: self.server_location.format.clone(),
            kind: None,
            fields,
            csv: self.server_location.csv.clone(),
            catalog: None,
            save_mode: None,
            partition_overwrite_mode: None,
            derived_from: None,
            forbids_additional_fields: false,
            allows_irreversible_removal: false,
            allow_lossy_casts: Vec::new(),
            allow_by_position: Vec::new(),
            written_by: None,
            pipeline: None,
            bigquery: Default::default(),
        })
    }

    /// Reads a key that may be left out, null or empty.
    fn value<T>(
        &mut self,
        keys: &Keys<'_>,
        key: &str,
        read: impl FnOnce(&mut Reader<'a>, &Node) -> Option<T>,
    ) -> Option<T> {
        read(&mut self.reader, keys.get(key).filter(|it| !is_unset(it))?)
    }

    /// The items of a list that may be left out.
    fn items<'n>(&mut self, keys: &Keys<'n>, key: &str) -> &'n [Node] {
        let expected = format!("a list under `{key}`");
        keys.set(key).and_then(|it| self.reader.list(&it.value, &expected)).unwrap_or_default()
    }

    fn expanded(&mut self, node: &Node) -> Option<Node> {
        let Some(text) = node.text().filter(|it| it.contains("${")) else {
            return Some(node.clone());
        };
        let text = self.reader.expand(text, node.span, 0)?;
        Some(Node { span: node.span, value: Value::Quoted(text.into()) })
    }

    /// Variables came with v3.2. Before it, only those in a location are expanded.
    fn resolved(&mut self, node: &Node) -> Option<Node> {
        if self.minor < 2 { Some(node.clone()) } else { self.expanded(node) }
    }
}

/// Tools that fill in a template leave an empty string where they have nothing to say.
fn is_unset(node: &Node) -> bool {
    node.is_null() || node.text() == Some("")
}

fn physical_name(node: &Node) -> Option<&Node> {
    node.get("physicalName").filter(|it| !is_unset(it)).or_else(|| node.get("name"))
}
