//! The new name of a table that is renamed, where that is no output. A rename onto one is a write.

use invaract_model::ir::Dataset;

use super::{CheckResult, Context, destination, unverifiable};
use crate::datasets::TargetKind;

pub fn check(
    cx: &Context<'_>,
    [from, to]: [&Dataset; 2],
    placement: &TargetKind<'_>,
    out: &mut CheckResult,
) {
    // A job that swaps an output has no old table to put away in its first run, so no draft of that
    // run could name the place.
    let is_put_away = matches!(placement, TargetKind::Undeclared)
        && (cx.history.rebuilds.is_set_aside(from)
            || matches!(cx.resolver.target_kind(from), TargetKind::Output(_)));
    if !is_put_away {
        let operation = format!("RENAME gives {to} the rows of {from}");
        unverifiable::unless_free(cx, placement, to, ("RENAME", &operation), out);
    }
    destination::check_folder(cx, to, "RENAME on", &mut out.findings);
}
