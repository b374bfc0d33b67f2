//! MERGE as Spark 4 shows it before analysis.
//!
//! `WITH SCHEMA EVOLUTION` alters a table such as Iceberg's while the statement is being resolved, so by
//! the time that it can be checked, a refusal would leave the new columns behind. Delta waits until it runs.

use invaract_model::location::TableName;

use crate::lookups::Lookup;
use crate::statement::Statement;
use crate::wire::{Node, Result};

const ALLOWED_AS: &str = "MERGE_WITH_SCHEMA_EVOLUTION";

pub(super) fn merge<'a>(statement: &mut Statement<'a>, command: Node<'a>) -> Result<()> {
    let mut target = command.get("targetTable").node()?;
    while target.spark_name() == "SubqueryAlias" {
        target = target.get("child").node()?;
    }
    if !target.spark_name().contains("Unresolved") {
        let reason = "this table's connector has not turned it into a plan that shows its effect";
        statement.refuse("MERGE", reason, Vec::new());
    } else if command.get("withSchemaEvolution").flag()? && !waits_until_it_runs(statement, target)?
    {
        statement.refuse(
            "MERGE WITH SCHEMA EVOLUTION",
            "Spark would alter the table before the check, so add the columns with ALTER TABLE instead",
            vec![ALLOWED_AS.to_owned()],
        );
    }
    Ok(())
}

/// Holds for Spark's own catalogs, and for a Delta table in any, if the statement names it.
fn waits_until_it_runs(statement: &Statement<'_>, target: Node<'_>) -> Result<bool> {
    if target.spark_name() != "UnresolvedRelation" {
        return Ok(false);
    }
    let parts = target.get("multipartIdentifier").texts()?;
    let Some((name, above)) = parts.split_last() else { return Ok(false) };
    let (lookups, session) = (statement.catalogs.lookups, statement.datasets.session);
    // A view outranks a table of its name, and can stand for one in any catalog.
    if lookups.is_true(Lookup::TemporaryView { parts: parts.clone() })? {
        return Ok(false);
    }
    let (catalog, namespace) = match above.split_first() {
        None => (&session.catalog, session.namespace.as_slice()),
        Some((first, rest)) if lookups.catalog(first).is_some() => (first, rest),
        Some(_) => (&session.catalog, above),
    };
    if lookups.is_waiting() || lookups.catalog(catalog).is_none_or(|it| !it.spark_name().is_empty())
    {
        return Ok(true);
    }
    let table =
        TableName { catalog: catalog.clone(), namespace: namespace.to_vec(), name: name.clone() };
    Ok(lookups.catalog_table(&table)?.is_some_and(|it| it.spark_name() == "DeltaTableV2"))
}
