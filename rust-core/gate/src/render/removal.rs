//! What a statement takes away, for a check that has no write to show.

use invaract_model::ir::{Action, Removal, RemovalKind};

pub fn removal(action: &Action) -> Option<String> {
    match action {
        Action::Remove(Removal { target, kind, .. }) => {
            let what = match kind {
                RemovalKind::Rename => return None,
                _ if target.is_view() => return Some(format!("It removes the view {target}.")),
                RemovalKind::DropTable { keeps_files: true } => {
                    format!("the table {target} from its catalog, and leaves its files")
                }
                RemovalKind::DropTable { keeps_files: false } => {
                    format!("the table {target}, with all its rows")
                }
                RemovalKind::Folder => format!("the folder {target}, with all that is in it"),
                RemovalKind::Partitions | RemovalKind::PartitionDelete => {
                    format!("whole partitions of {target}")
                }
                RemovalKind::BroadDelete => format!("all or nearly all the rows of {target}"),
                RemovalKind::Truncate | RemovalKind::Replace | RemovalKind::Delete => {
                    format!("all the rows of {target}")
                }
            };
            Some(format!("{} removes {what}.", kind.statement()))
        }
        Action::Alter(change) if change.drops_columns() => {
            let gone = change
                .before
                .iter()
                .filter(|old| change.after.iter().all(|it| it.name != old.name));
            let names = Vec::from_iter(gone.map(|it| format!("`{}`", it.name))).join(", ");
            let what = if names.is_empty() { "nested fields" } else { &names };
            Some(format!("ALTER TABLE removes {what} from {}.", change.target))
        }
        _ => None,
    }
}
