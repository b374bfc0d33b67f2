//! A sink that deletes files by a pattern before it writes its own, and so can take a neighbour's.

use invaract_contract::Side;
use invaract_model::ir::{Action, Dataset, FileNames, sweeps};
use invaract_model::location::{Containment, Location, Pattern, glob_match};
use invaract_model::violation::Violation;
use invaract_model::violation_type::ViolationType;

use crate::datasets::{Declared, TargetKind};
use crate::{Context, title};

/// The target of `action`, if its sink sweeps.
pub fn sweeper(action: &Action) -> Option<&Dataset> {
    let target = &action.as_write()?.target;
    files(target)?.sweep.is_some().then_some(target)
}

/// `actions` are those of the pipeline, and only the datasets on `sides` count.
pub fn check(
    cx: &Context<'_>,
    target: &Dataset,
    actions: &[Action],
    sides: &[Side],
) -> Vec<Violation> {
    let (Some(step), Some(own)) = (&target.step, files(target)) else { return Vec::new() };
    let Some(sweep) = &own.sweep else { return Vec::new() };
    let own_names = target.file_names();
    let is_swept = |other: &&Declared| {
        let Some(name) = name_beside(cx, other, target) else { return false };
        sides.contains(&other.side)
            && !own_names.iter().any(|it| is_at(cx, other, it))
            && file_names(cx, (other, name), own, actions).iter().any(|it| sweeps(sweep, it))
    };
    let violation = |other: &Declared| {
        let message = format!(
            "the sink first deletes each file in {target} that is named like `{}`, and that can take those of {}",
            own.whole(),
            title(other)
        );
        Violation { step: Some(step.name.clone()), ..refusal(message, other) }.location(target)
    };
    cx.resolver.datasets.declared.iter().filter(is_swept).map(violation).collect()
}

/// For a sink whose prefix is chosen as the job runs: each name of its first file that would have it
/// sweep another dataset than `output`.
pub(super) fn harmful_names(
    cx: &Context<'_>,
    target: &Dataset,
    output: &Declared,
) -> Vec<(Pattern, Violation)> {
    let Some(own @ FileNames { sweep: Some(sweep), .. }) = files(target) else { return Vec::new() };
    // A watcher is shown a name in which each number is zero.
    let first_file = format!("{}{}", own.shard.replace('*', "0*"), own.suffix);
    let mut found = Vec::new();
    for other in super::destination::neighbours(cx, output) {
        let samples = other.pattern.samples(cx.resolver.defaults());
        let Some(path) = samples.iter().find_map(Location::as_path) else { continue };
        let Some((name, folder)) = path.segments().split_last() else { continue };
        let is_swept = |rest: &str| {
            let names = file_names(cx, (other, rest.to_owned()), own, &[]);
            !glob_match(rest, &own.whole()) && names.iter().any(|it| sweeps(sweep, it))
        };
        let splits = name.char_indices().map(|(at, _)| name.split_at(at));
        for (prefix, _) in splits.filter(|(_, rest)| is_swept(rest)) {
            let file = path.cut_to(folder.len()).child(&format!("{prefix}{first_file}"));
            let message = format!(
                "the sink is given a prefix by which it can delete the files of {}",
                title(other)
            );
            found.push((Pattern::folder(file), refusal(message, other).location(&output.pattern)));
        }
    }
    found
}

fn refusal(message: String, swept: &Declared) -> Violation {
    let fix =
        "Give the sink a folder of its own, or a prefix with which no other file's name starts.";
    Violation::new(ViolationType::OutputLocationMismatch, message, fix)
        .line(swept.dataset.location.line)
}

fn files(dataset: &Dataset) -> Option<&FileNames> {
    dataset.step.as_ref()?.files.as_ref()
}

fn is_at(cx: &Context<'_>, declared: &Declared, place: &Location) -> bool {
    cx.resolver.containment(declared, place, false) == Some(Containment::Within(0))
}

/// The last part of the location of `declared`, if the rest is the folder of `target`.
fn name_beside(cx: &Context<'_>, declared: &Declared, target: &Dataset) -> Option<String> {
    let folder = target.locations.first()?.as_path()?;
    let samples = declared.pattern.samples(cx.resolver.defaults());
    let name = samples.iter().find_map(Location::as_path)?.segments().last()?;
    is_at(cx, declared, &Location::Path(folder.child(name))).then(|| name.to_string())
}

/// The names that the files of a dataset can have. An output's location may leave their shard out, and
/// their suffix. Unless the pipeline shows those, they are taken to be like the sweeper's `own`.
fn file_names(
    cx: &Context<'_>,
    (declared, name): (&Declared, String),
    own: &FileNames,
    actions: &[Action],
) -> Vec<String> {
    if declared.side == Side::Input || name.contains('*') {
        return vec![name];
    }
    let is_to_it = |target: &&Dataset| matches!(cx.resolver.target_kind(target), TargetKind::Output(it) if std::ptr::eq(it.declared, declared));
    let is_beside =
        |target: &&Dataset| target.file_names().iter().any(|it| is_at(cx, declared, it));
    let writes = Vec::from_iter(actions.iter().filter_map(Action::target).filter(is_to_it));
    if !writes.is_empty() {
        let beside = writes.into_iter().filter(is_beside).filter_map(files);
        return beside.map(FileNames::whole).collect();
    }
    let prefix = match name.strip_suffix(&own.suffix) {
        Some(prefix) if !own.suffix.is_empty() => prefix,
        _ if name.contains('.') => return vec![name],
        _ => &name,
    };
    vec![FileNames { prefix: prefix.to_owned(), ..own.clone() }.whole(), name]
}
