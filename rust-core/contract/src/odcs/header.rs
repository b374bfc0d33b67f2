//! What an ODCS file says of itself: its versions, its name and its owner.

use serde_json::Map;

use super::Odcs;
use crate::diagnostic::{Code, Problem};
use crate::model::Contract;
use crate::parse::{Keys, Reader};
use crate::secrets::conceal;
use crate::wording::quoted;
use crate::yaml::{Node, Value};

const NEWEST_MINOR: u32 = 2;

impl Odcs<'_> {
    pub(super) fn minor_version(&mut self, root: &Node) -> Option<u32> {
        let Some(node) = root.get("apiVersion") else {
            let message = "this ODCS contract has no `apiVersion`";
            let problem = Problem::error(Code::MissingKey, root.span, message);
            return self.reader.fail(problem.help("add one, such as `apiVersion: v3.1.0`"));
        };
        let version = self.reader.name(node)?;
        let numbers = version.trim_start_matches(['v', 'V']).strip_prefix("3.");
        let minor = numbers.and_then(|rest| rest.split('.').next()?.parse().ok());
        minor.filter(|minor| *minor <= NEWEST_MINOR).or_else(|| {
            let message = format!(
                "Invaract reads ODCS v3.0 to v3.{NEWEST_MINOR}, and this file is {}",
                quoted(&version)
            );
            self.reader.fail(Problem::error(Code::UnsupportedFormat, node.span, message))
        })
    }

    /// A contract with no datasets yet.
    pub(super) fn header(&mut self, keys: &Keys<'_>) -> Option<Contract> {
        if let Some(kind) = self.reader.required(keys, "kind") {
            self.reader.keyword(kind, "kind", &[("DataContract", ())]);
        }
        let [id, version] = ["id", "version"]
            .map(|key| self.reader.required(keys, key).and_then(|it| self.reader.name(it)));
        let mut extensions = Map::new();
        for key in ["name", "domain", "dataProduct", "tenant"] {
            let text = self.value(keys, key, Reader::text);
            extensions.extend(text.map(|text| (key.to_owned(), conceal(&text).into())));
        }
        extensions.extend(owner(keys).map(|name| ("owner".to_owned(), conceal(name).into())));
        let custom_properties =
            custom(keys).map(|(name, it)| (name.to_owned(), conceal(it).into())).collect();
        let status = self.value(keys, "status", Reader::lower_name);
        let line = self.reader.line(keys.entry("id")?.key_span);
        let only_warns = custom(keys).any(|(name, value)| {
            name.eq_ignore_ascii_case("enforcement") && value.eq_ignore_ascii_case("warn")
        });
        let (id, version) = (id?, version?);
        Some(Contract {
            id,
            line,
            version,
            status,
            only_warns,
            extensions,
            custom_properties,
            ..Contract::default()
        })
    }
}

/// The member whose role is `owner` and who has not left, or else the team, or else a custom `owner`.
fn owner<'n>(keys: &Keys<'n>) -> Option<&'n str> {
    let text = |node: &'n Node, key| node.get(key).filter(|it| !super::is_unset(it))?.text();
    let items = |node: Option<&'n Node>| match node.map(|it| &it.value) {
        Some(Value::List(items)) => items.iter(),
        _ => [].iter(),
    };
    let is_owner = |node, key| text(node, key).is_some_and(|it| it.eq_ignore_ascii_case("owner"));
    let team = keys.get("team");
    // Before v3.1 the team is the list of its members.
    let mut members = items(team.map(|team| team.get("members").unwrap_or(team)));
    let member = members.find(|it| is_owner(it, "role") && text(it, "dateOut").is_none());
    member
        .and_then(|it| text(it, "username"))
        .or_else(|| text(team?, "name"))
        .or_else(|| Some(custom(keys).find(|it| it.0.eq_ignore_ascii_case("owner"))?.1))
}

/// The custom properties whose values are scalars.
fn custom<'n>(keys: &Keys<'n>) -> impl Iterator<Item = (&'n str, &'n str)> + use<'n> {
    let items = match keys.get("customProperties").map(|it| &it.value) {
        Some(Value::List(items)) => items.iter(),
        _ => [].iter(),
    };
    items.filter_map(|it| {
        it.get("property")?.text().zip(it.get("value").filter(|it| !super::is_unset(it))?.text())
    })
}
