//! A verdict is given once, at the outermost command: refusing a plan that a running command raises
//! could come after that command has dropped a table. A scope says which later plans belong to it.

use invaract_model::ir::Dataset;
use serde::{Deserialize, Serialize};

use super::marks::mark_of;
use super::wire::Node;

/// The shim hands `token` back with each plan that it meets on this thread under a frame of `within`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    token: String,
    within: Vec<String>,
    /// Frames that suspend the scope for the plans beneath them.
    not_through: Vec<&'static str>,
    /// It ends with the next plan.
    once: bool,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Token {
    /// A write to any of these locations has had its verdict, as part of the command with this mark.
    Passed { locations: Vec<String>, mark: Option<String> },
    /// The plan is only being explained.
    Explaining,
    /// `toTable` has just created the table of this name.
    CreatedForStream { table: String, over_data: bool },
}

impl Scope {
    pub fn of_write(command: Node<'_>, target: &Dataset, within: Vec<String>) -> Self {
        let mark = mark_of(command);
        Self::new(&Token::Passed { locations: names(target).collect(), mark }, within)
    }

    /// EXPLAIN runs nothing, unless planning itself starts a statement: EXECUTE IMMEDIATE does, and so
    /// can a function that the optimiser evaluates.
    pub fn of_explain() -> Self {
        Self {
            not_through: vec![
                "Dataset$.ofRows",
                "SparkSession.sql",
                "DataFrameWriter.runCommand",
                "DataFrameWriterV2.runCommand",
                "MergeIntoWriter.merge",
                "DataStreamWriter.startInternal",
                "QueryExecution.eagerlyExecuteCommands",
            ],
            ..Self::new(&Token::Explaining, vec!["ExplainCommand.run".to_owned()])
        }
    }

    pub fn of_create(target: &Dataset, over_data: bool) -> Self {
        let token = Token::CreatedForStream { table: target.to_string().to_lowercase(), over_data };
        Self { once: true, ..Self::new(&token, vec!["DataStreamWriter.toTable".to_owned()]) }
    }

    fn new(token: &Token, within: Vec<String>) -> Self {
        Self {
            token: serde_json::to_string(token).unwrap_or_default(),
            within,
            not_through: Vec::new(),
            once: false,
        }
    }
}

impl Token {
    pub fn covers(&self, target: &Dataset) -> bool {
        matches!(self, Self::Passed { locations, .. } if names(target).any(|name| locations.contains(&name)))
    }
}

fn names(target: &Dataset) -> impl Iterator<Item = String> {
    let table = target.table.iter().map(|table| format!("table {table}").to_lowercase());
    table.chain(target.locations.iter().map(ToString::to_string))
}
