//! The types, modes and time zones that decide what Spark's expressions compute.

use invaract_model::ir::{AttrId, Computation};
use invaract_model::types::DataType;

use super::expressions::{evaluation_mode, literal_value};
use super::translator::Translator;
use super::wire::Node;

/// A job can give its own aggregate the name of one of these.
const OWN_AGGREGATES: &str = "org.apache.spark.sql.catalyst.expressions.aggregate.";

const UTC: [&str; 7] = ["UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00", "Universal"];

impl<'a> Translator<'a> {
    pub(super) fn computation(&mut self, node: Node<'a>, children: &[Node<'a>]) -> Computation {
        let node = match (node.spark_name(), children.first()) {
            ("AggregateExpression", Some(it)) if it.class().starts_with(OWN_AGGREGATES) => *it,
            _ => node,
        };
        let stated = match node.spark_name() {
            "Literal" => node.get("dataType").present(),
            "GetStructField" => node.get("field").as_node().map(|field| field.get("dataType")),
            _ => node.get_if_declared("resultType").present(),
        };
        self.plan.has_collations |= node.spark_name() == "Collate";
        let zone = node.get_if_declared("timeZoneId").as_text();
        Computation {
            result: stated
                .and_then(|it| self.types.of(it).ok())
                .or_else(|| checked_length(node, children)),
            checks_overflow: matches!(evaluation_mode(node), Some("ANSI" | "TRY"))
                || node.get_if_declared("failOnError").is_true(),
            in_utc: zone.is_some_and(|zone| UTC.contains(&zone)),
        }
    }

    /// Keeps the bounds of `range(start, end, step)`, which stops short of its end.
    pub(super) fn note_counter(&mut self, leaf: Node<'a>, output: &[AttrId]) {
        let ("Range", [column]) = (leaf.spark_name(), output) else { return };
        if let (Ok(start), Ok(end)) = (leaf.get("start").number(), leaf.get("end").number::<i64>())
        {
            let last = end - i64::from(end > start) + i64::from(end < start);
            self.plan.counters.push((self.plan[*column].id, last.min(start), last.max(start)));
        }
    }
}

/// The type that a write into a char or varchar column forces its value into.
fn checked_length(node: Node<'_>, children: &[Node<'_>]) -> Option<DataType> {
    let sized = match node.get_if_declared("functionName").as_text()? {
        "charTypeWriteSideCheck" => DataType::Char,
        "varcharTypeWriteSideCheck" => DataType::Varchar,
        _ => return None,
    };
    literal_value(*children.get(1)?)?.number().ok().map(sized)
}
