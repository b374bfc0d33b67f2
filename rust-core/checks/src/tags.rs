//! Which declared tags a read has, from the contract that checks it and from the others of a folder.

use std::borrow::Cow;

use invaract_analysis::lineage::Tags;
use invaract_contract::Side;
use invaract_model::catalogs::Catalogs;
use invaract_model::ir::Dataset;
use invaract_model::location::{Location, Pattern};
use invaract_model::violation::Violation;

use crate::datasets::{DatasetIndex, DatasetResolver, Declared};
use crate::{Context, Governing, outlying, roles};

/// The contracts of a folder. A tag says what the data is, whichever of them states it.
pub trait SharedTags {
    /// Whether any of them has a tag.
    fn has_tags(&self) -> bool;
    /// Enough of them to state every tag that any gives to `dataset`, or to something in it.
    fn tagging(&self, dataset: &Dataset) -> Vec<(&Governing, &DatasetIndex)>;
    /// Whether the thing with these names is, or lies in, a dataset of any of them.
    fn has_dataset_at(&self, names: &[Location], catalogs: &dyn Catalogs) -> bool;
    /// One of their datasets for each location that `test` takes.
    fn datasets_at(&self, test: &dyn Fn(&Pattern) -> bool) -> Vec<&Declared>;
    /// The functions that each of their `forbid_sensitive_flow` rules allows, each list once.
    fn allowances(&self) -> &[Vec<String>];
    /// The mistake of a file that is broken, and may give `tag` to some field.
    fn broken_file_with(&self, tag: &str) -> Option<&Violation>;
}

pub fn are_declared(cx: &Context<'_>) -> bool {
    cx.resolver.datasets.has_tags || cx.folder.is_some_and(SharedTags::has_tags)
}

/// The tags of each declared dataset whose rows `read` gives. Those of an output do not bind the
/// `target` that is being written, which has such values already.
pub fn of(cx: &Context<'_>, read: &Dataset, target: Option<&Dataset>) -> Vec<Tags> {
    let mut all = Vec::new();
    if roles::are_checked(cx) {
        let (own, _) = reached(cx, &cx.resolver, read);
        let controls = own.into_iter().filter(|it| roles::is_control(it.side, &it.dataset));
        all.extend(controls.map(|it| Tags::of_control(&it.dataset, &crate::title(it), cx.case)));
    }
    if !are_declared(cx) {
        return all;
    }
    let is_target = target.is_some_and(|target| target.is_same_as(read));
    let mut may_stray = !is_target;
    if cx.resolver.datasets.has_tags {
        let (own, is_declared) = reached(cx, &cx.resolver, read);
        may_stray &= !is_declared;
        let own = own.into_iter().filter(|it| it.side == Side::Input || !is_target);
        all.extend(own.map(|it| it.tags(cx.case).clone()));
    }
    let others = cx.folder.filter(|_| !is_target).map(|it| it.tagging(&above_globs(read)));
    for (governing, datasets) in others.into_iter().flatten() {
        if !std::ptr::eq(datasets, cx.resolver.datasets) {
            let (theirs, _) =
                reached(cx, &DatasetResolver::new(datasets, cx.resolver.catalogs), read);
            let label = governing.label();
            all.extend(theirs.into_iter().map(|it| it.tags(cx.case).clone().stated_in(&label)));
        }
    }
    if may_stray {
        for tags in outlying::of_stray_files(cx, read) {
            outlying::add_new(&mut all, tags);
        }
    }
    all
}

/// `read`, with each glob cut to the folder that holds all its matches. A stream's are not expanded.
pub fn above_globs(read: &Dataset) -> Cow<'_, Dataset> {
    let above = |place: &Location| place.as_path()?.above_glob().map(Location::Path);
    if read.table.is_some() || !read.locations.iter().any(|place| above(place).is_some()) {
        return Cow::Borrowed(read);
    }
    let locations = read.locations.iter().map(|place| above(place).unwrap_or(place.clone()));
    Cow::Owned(Dataset { locations: locations.collect(), ..read.clone() })
}

/// Also says whether all of `read` lies in declared datasets.
fn reached<'a>(
    cx: &Context<'_>,
    resolver: &DatasetResolver<'a>,
    read: &Dataset,
) -> (Vec<&'a Declared>, bool) {
    let (mut found, mut is_declared) = (Vec::new(), true);
    for names in read.things() {
        let origins = resolver.origins(&names);
        is_declared &= !origins.is_empty();
        found.extend(origins.iter().map(|origin| origin.declared));
    }
    // A second table over a dataset's files, or a read of a folder above them, has its values too.
    if !is_declared && read.table.is_some() {
        found.extend(resolver.origins(&read.locations).iter().map(|origin| origin.declared));
    }
    if !is_declared {
        found.extend(outlying::owners(cx, resolver, read));
    }
    let descends = read.unknown.partitioning || !read.partitioned_by.is_empty();
    if !is_declared || descends && read.table.is_none() {
        let globs = || read.locations.iter().filter_map(Location::as_path);
        match above_globs(read) {
            Cow::Borrowed(_) => found.extend(resolver.datasets_under(read)),
            Cow::Owned(above) => {
                let holders = resolver.origins(&above.locations).into_iter().map(|it| it.declared);
                let near = resolver.datasets_under(&above).into_iter().chain(holders);
                found.extend(near.filter(|it| globs().any(|glob| it.pattern.may_meet(glob))));
            }
        }
    }
    found.extend(resolver.look_alikes(&read.locations));
    // They lie in one vector, so this is the contract's order.
    found.sort_unstable_by_key(|it| std::ptr::from_ref(*it));
    found.dedup_by_key(|it| std::ptr::from_ref(*it));
    (found, is_declared)
}
