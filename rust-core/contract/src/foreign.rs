//! Files of other tools that are easily taken for a contract.

use crate::diagnostic::{Code, Problem};
use crate::yaml::{Entry, Node, Value};

/// The lists that a dbt properties file, such as `schema.yml`, can have.
const DBT_LISTS: [&str; 9] = [
    "models",
    "sources",
    "seeds",
    "snapshots",
    "exposures",
    "macros",
    "analyses",
    "semantic_models",
    "unit_tests",
];

const FROM_DBT: &str =
    "keep it out of the contracts, and make one with `invaract import dbt target/manifest.json`";

/// Says what the file is and what to do, if it is of a kind that is known not to be a contract.
pub(super) fn recognise(root: &Node) -> Option<Problem> {
    if root.get("outputs").is_some() {
        return None;
    }
    let entry = |key: &str| root.entries()?.iter().find(|it| it.key.eq_ignore_ascii_case(key));
    let is_list = |it: &&Entry| matches!(it.value.value, Value::List(_));
    // A contract that has only lost its `outputs` may keep such a list as an extension.
    let may_be_dbt = root.get("id").is_none();
    if let Some(key) =
        ["policies", "inject", "exemptions"].into_iter().find_map(entry).filter(|_| may_be_dbt)
    {
        let problem = Problem::error(
            Code::UnsupportedFormat,
            key.key_span,
            "this file is a policy, and no contract",
        );
        return Some(problem.help(
            "keep it out of the jobs' contracts, and name it in `orgPolicy` or with `--policy`",
        ));
    }
    let (telling, what, help) = if let Some(version) = entry("dataContractSpecification") {
        (
            version,
            "follows the Data Contract Specification",
            "convert it to the Open Data Contract Standard (ODCS) with the Data Contract CLI's `datacontract export`, and use the result in its place",
        )
    } else if let Some(list) = DBT_LISTS.into_iter().filter_map(entry).find(is_list) {
        (Some(list).filter(|_| may_be_dbt)?, "is a dbt schema file", FROM_DBT)
    } else {
        let setting = entry("config-version").or_else(|| entry("model-paths"));
        (setting.filter(|_| may_be_dbt)?, "is a dbt project file", FROM_DBT)
    };
    let message = format!("this file {what}, which Invaract does not read");
    Some(Problem::error(Code::UnsupportedFormat, telling.key_span, message).help(help))
}
