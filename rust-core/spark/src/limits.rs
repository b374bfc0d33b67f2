//! How large a plan may be. Each limit is far above real use, and bounds the memory of one check.

use super::wire::Unreadable;

/// The shim stops describing a plan at either of these.
pub(crate) const MAX_OBJECTS: usize = 2_000_000;
pub const MAX_BYTES: usize = 256 << 20;

/// The columns of all operators together. A join has those of both sides, which the shim need not list.
pub const MAX_COLUMNS: usize = 50_000_000;

/// The types within one type, where one that is used twice counts twice.
pub(crate) const MAX_TYPE_PARTS: usize = 1_000_000;

pub(super) fn oversized() -> Unreadable {
    beyond(&format!("{MAX_OBJECTS} objects or {} MiB of description", MAX_BYTES >> 20))
}

pub(super) fn too_many_columns() -> Unreadable {
    beyond(&format!("{MAX_COLUMNS} columns in all of its operators"))
}

pub(super) fn type_too_large() -> Unreadable {
    beyond(&format!("{MAX_TYPE_PARTS} fields in one type"))
}

const OVER: &str = "it is over the limit of";

fn beyond(limit: &str) -> Unreadable {
    Unreadable(format!("{OVER} {limit}"))
}

pub(super) fn is_exceeded(Unreadable(reason): &Unreadable) -> bool {
    reason.starts_with(OVER)
}
