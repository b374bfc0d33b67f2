//! What a statement tells of holds beyond its IR.

use invaract_model::hold::Method;
use invaract_model::location::{PathName, TableName};

/// What reading a statement has found that bears on holds, and that the IR does not have.
#[derive(Debug, Default)]
pub struct Holding {
    /// By the position of each removal that can be undone.
    pub methods: Vec<(usize, Method)>,
    /// It is a DELETE whose predicate reads only partition columns.
    pub deletes_partitions: bool,
    /// The table whose drop the shim has kept `saveAsTable` from doing.
    pub drops_first: Option<TableName>,
    /// The folder that a write makes, which would stop the corrected job if a bad row left it there.
    pub new_folder: Option<String>,
    /// The catalog and the levels of a namespace that is dropped, and its folder if that is known.
    pub namespace: Option<(String, Vec<String>, Option<PathName>)>,
}
