//! Picks one of a contract's `servers`.

use super::server_location::ServerLocation;
use super::{Odcs, is_unset};
use crate::diagnostic::{Code, Problem};
use crate::parse::{Keys, Names};
use crate::source::Span;
use crate::wording::{did_you_mean, near_miss, quoted};
use crate::yaml::Node;

/// Which server of an ODCS file is meant. A file with none, or in another format, takes any choice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ServerChoice<'a> {
    /// No job is about to run, so every server is validated and the first one stands for them.
    Any,
    /// A job that names none: the file must not have several.
    Only,
    Named(&'a str),
    /// One name for a whole folder: a file with one server need not match it.
    Preferred(&'a str),
}

impl Odcs<'_> {
    pub(super) fn chosen_server(
        &mut self,
        keys: &Keys<'_>,
        choice: ServerChoice<'_>,
    ) -> Option<ServerLocation> {
        let servers = self.items(keys, "servers");
        let (first, others) = servers.split_first()?;
        let span = keys.entry("servers")?.key_span;
        let names = self.server_names(servers)?;
        self.servers.clone_from(&names);
        let server = match choice {
            ServerChoice::Only | ServerChoice::Preferred(_) | ServerChoice::Any
                if others.is_empty() =>
            {
                first
            }
            ServerChoice::Any => {
                others.iter().for_each(|other| self.validate_server(other));
                let clause = format!("any server but the first of {}", listed(&names));
                self.skip(span, clause);
                first
            }
            ServerChoice::Only => {
                let message = format!(
                    "the contract has several servers, and none is chosen: {}",
                    listed(&names)
                );
                let problem = Problem::error(Code::MissingKey, span, message);
                return self.reader.fail(problem.help("name one in the `server` setting"));
            }
            ServerChoice::Named(name) | ServerChoice::Preferred(name) => {
                self.named_server(servers, &names, name, span)?
            }
        };
        self.server_location(server, true)
    }

    fn server_names(&mut self, servers: &[Node]) -> Option<Vec<String>> {
        let mut declared = Names::default();
        let mut name_of = |server: &Node| {
            // A mismatch would quote the item, which may be a connection string.
            let Some(node) = server.get("server").filter(|it| !is_unset(it)) else {
                let message = "this server has no `server`, which is its name";
                return self.reader.fail(Problem::error(Code::MissingKey, server.span, message));
            };
            let name = self.reader.name(node)?;
            if let Some(first) = declared.declare(&name, node.span) {
                let line = self.reader.line(first);
                let message =
                    format!("the server on line {line} is already named {}", quoted(&name));
                self.reader.report(Problem::error(Code::Duplicate, node.span, message));
            }
            Some(name)
        };
        let names: Vec<_> = servers.iter().map(&mut name_of).collect();
        names.into_iter().collect()
    }

    /// By its name, or else by an `id` or an `environment` that no other server has.
    fn named_server<'n>(
        &mut self,
        servers: &'n [Node],
        names: &[String],
        wanted: &str,
        span: Span,
    ) -> Option<&'n Node> {
        let only_with = |key: &str| {
            let has = |it: &&Node| it.get(key).and_then(Node::text).map(str::trim) == Some(wanted);
            let mut found = servers.iter().filter(has);
            found.next().filter(|_| found.next().is_none())
        };
        ["server", "id", "environment"].into_iter().find_map(only_with).or_else(|| {
            let message = format!(
                "no server is named {}: the contract has {}",
                quoted(wanted),
                listed(names)
            );
            let help = near_miss(wanted, names.iter().map(String::as_str))
                .map_or("name one of them in the `server` setting".to_owned(), did_you_mean);
            self.reader.fail(Problem::error(Code::UnknownName, span, message).help(help))
        })
    }
}

fn listed(names: &[String]) -> String {
    names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ")
}
