//! The shim gives each command an id, which is the same when it is checked and when it has run.

use super::wire::{Kind, Node};

/// The ids of a statement's commands.
#[derive(Debug, Default)]
pub struct CommandIds {
    /// One for each write. A stream's first batch has none.
    pub writes: Vec<Option<String>>,
    /// A running command, and one that it raises for the same target.
    pub nested: Vec<(String, String)>,
}

pub fn command_id_of(command: Node<'_>) -> Option<String> {
    let command_id = match command.kind() {
        Kind::Command => command.get("commandId"),
        _ => command.get_required_in(&["WriteToStream"], "commandId"),
    };
    command_id.as_text().map(str::to_owned)
}
