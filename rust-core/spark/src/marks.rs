//! The shim gives each command a mark, which is the same when it is checked and when it has run.

use super::wire::{Kind, Node};

/// The marks of a statement's commands.
#[derive(Debug, Default)]
pub struct Marks {
    /// One for each write. A stream's first batch has none.
    pub writes: Vec<Option<String>>,
    /// A running command, and one that it raises for the same target.
    pub raised: Vec<(String, String)>,
}

pub fn mark_of(command: Node<'_>) -> Option<String> {
    let mark = match command.kind() {
        Kind::Command => command.get("mark"),
        _ => command.get_required_in(&["WriteToStream"], "mark"),
    };
    mark.as_text().map(str::to_owned)
}
