//! Inserts with schema evolution, from Spark 4.2.
//!
//! Spark alters the table while it analyses such an insert, so the shim previews it first. The
//! preview is checked like any other write.

use invaract_model::ir::Write;

use crate::statement::Statement;
use crate::wire::{Node, Result};

const ALLOWED_AS: &str = "INSERT_WITH_SCHEMA_EVOLUTION";

/// Takes a root that the shim shows before analysis, which it does with only three kinds of statement.
pub fn is_evolving_insert(root: Node<'_>) -> bool {
    !super::EARLY_ROOTS.contains(&root.spark_name())
}

pub fn refuse_without_preview(statement: &mut Statement<'_>) {
    statement.refuse(
        "INSERT WITH SCHEMA EVOLUTION",
        "Spark may alter the table before the check, and the new columns cannot be told beforehand: \
         the statement has several inserts, or a query that is wrong or does not stand alone",
        vec![ALLOWED_AS.to_owned()],
    );
}

/// In a preview the table itself is as it was, and only its relation has the new columns.
pub(super) fn fit_into_previewed<'a>(
    statement: &mut Statement<'a>,
    write: &mut Write,
    relation: Node<'a>,
) -> Result<()> {
    let attributes = relation.get("output").nodes()?.into_iter();
    let columns =
        attributes.map(|it| statement.translator.types.column(it)).collect::<Result<_>>()?;
    statement.fit_into(write, columns);
    Ok(())
}
