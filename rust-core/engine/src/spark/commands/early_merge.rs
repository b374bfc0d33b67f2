//! MERGE as Spark 4 shows it before analysis.
//!
//! `WITH SCHEMA EVOLUTION` alters an Iceberg table while the statement is being resolved, so by the
//! time that it can be judged, a refusal would leave the new columns behind. Delta waits until it runs.

use crate::spark::catalogs::is_iceberg;
use crate::spark::statement::Statement;
use crate::spark::wire::{Node, Result};

const ALLOWED_AS: &str = "MERGE_WITH_SCHEMA_EVOLUTION";

pub(super) fn merge<'a>(statement: &mut Statement<'a>, command: Node<'a>) -> Result<()> {
    let mut target = command.get("targetTable").node()?;
    while target.spark_name() == "SubqueryAlias" {
        target = target.get("child").node()?;
    }
    if !target.spark_name().contains("Unresolved") {
        let reason = "this table's connector has not turned it into a plan that shows its effect";
        statement.refuse("MERGE", reason, Vec::new());
    } else if command.get("withSchemaEvolution").flag()? && may_be_iceberg(statement, target) {
        statement.refuse(
            "MERGE WITH SCHEMA EVOLUTION",
            "Spark would alter the Iceberg table before the check, so add the columns with ALTER TABLE instead",
            vec![ALLOWED_AS.to_owned()],
        );
    }
    Ok(())
}

fn may_be_iceberg(statement: &Statement<'_>, target: Node<'_>) -> bool {
    let Ok(parts) = target.get("multipartIdentifier").texts() else { return true };
    let oracle = statement.catalogs.oracle;
    let named = parts.first().filter(|_| parts.len() > 1).and_then(|first| oracle.catalog(first));
    named.or_else(|| oracle.catalog(&statement.datasets.session.catalog)).is_some_and(is_iceberg)
}
