//! Traces the columns of a write, for the report and for `forbid_sensitive_flow`.

use invaract_analysis::lineage::{Origins, Pivoted, Stored, Traced, Tracer, Value};
use invaract_model::files::FileQuery;
use invaract_model::ir::{Alteration, ColumnId, Dataset, OpId, OpKind, Source, Write};
use invaract_model::location::{Location, PathName};
use invaract_model::options::CsvOption;
use invaract_model::report::Lineage;
use invaract_model::types::Column;

use super::{Context, look_alikes, roles, tags};
use crate::datasets::TargetKind;
use crate::inputs::Sources;
use crate::rules::{expression, forbid_sensitive_flow};

/// How many paths of one read are looked into for their partitions.
const MAX_LISTED: usize = 16;

pub fn of_write(cx: &Context<'_>, write: &Write, sources: &Sources) -> Traced {
    trace(cx, Some(&write.target), |tracer| tracer.trusting(&sources.promises).write(write))
}

pub fn of_stream(cx: &Context<'_>, query: OpId, sources: &Sources) -> Traced {
    trace(cx, None, |tracer| tracer.trusting(&sources.promises).output_of(query))
}

/// The marks of a table's columns after a change to them.
pub fn of_alteration(cx: &Context<'_>, alteration: &Alteration) -> Traced {
    let rows = || Known { cx, target: None }.stored(&alteration.target).into_traced();
    trace(cx, None, |_| rows().moved_by(alteration, cx.case))
}

/// The columns that a pivot in one of `queries` names after tagged values.
pub fn tagged_pivots(cx: &Context<'_>, queries: &[OpId]) -> Vec<Pivoted> {
    Tracer::new(cx.plan, &Known { cx, target: None }, &[], cx.case).tagged_pivots(queries)
}

/// The marks of all columns of the dataset that `read` is a read of.
pub fn of_import(cx: &Context<'_>, read: OpId) -> Traced {
    match &cx.plan[read].kind {
        OpKind::Read(Source::Dataset(it)) => {
            trace(cx, None, |_| Known { cx, target: None }.stored(it).into_traced())
        }
        _ => Traced::disturbed(),
    }
}

/// One entry for each column that the write gives a value.
pub fn entries(cx: &Context<'_>, write: &Write, traced: &Traced) -> Vec<Lineage> {
    let entry = |column: &Column| {
        let flow = traced.column(&cx.case.key(&column.name))?.whole;
        Some(Lineage {
            output: column.name.to_string(),
            derivation: flow.derivation(),
            sources: flow.sources(),
            sensitivity_tags: flow.tags(),
        })
    };
    write.columns.iter().filter(|_| cx.settings.records_lineage).filter_map(entry).collect()
}

/// Costs nothing unless the report or a rule has a use for it, or the rows are staged. A later pivot on
/// those has to know their tags, in order to keep its values out of messages.
fn trace(
    cx: &Context<'_>,
    target: Option<&Dataset>,
    run: impl FnOnce(Tracer<'_>) -> Traced,
) -> Traced {
    let is_staged = |it: &Dataset| !matches!(cx.resolver.target_kind(it), TargetKind::Output(_));
    let has_other_use = || {
        cx.settings.records_lineage
            || tags::are_declared(cx) && target.is_none_or(is_staged)
            || roles::are_checked(cx)
            || cx.rules().iter().any(expression::reads_lineage)
    };
    let allowances = forbid_sensitive_flow::allowances(cx);
    let Some(allowances) = allowances.or_else(|| has_other_use().then(Vec::new)) else {
        return Traced::default();
    };
    run(Tracer::new(cx.plan, &Known { cx, target }, &allowances, cx.case))
}

struct Known<'a> {
    cx: &'a Context<'a>,
    target: Option<&'a Dataset>,
}

impl Origins for Known<'_> {
    fn stored<'d>(&'d self, dataset: &'d Dataset) -> Stored<'d> {
        let resolver = &self.cx.resolver;
        let inputs = tags::of(self.cx, dataset, self.target);
        let mut stored = Stored { dataset, inputs, is_declared: true, written: Traced::default() };
        for names in tags::above_globs(dataset).things() {
            stored.is_declared &= !resolver.origins(&names).is_empty();
            if let Some(contents) = self.cx.written(dataset, &names) {
                stored.written.add(&contents.lineage);
            }
        }
        let paths = dataset.locations.iter().filter_map(Location::as_path);
        for linked in paths.flat_map(PathName::leading_inside) {
            if let Some(contents) = self.cx.written(dataset, &[Location::Path(linked.clone())]) {
                stored.written.add(&contents.lineage);
            }
        }
        crate::outlying::add_to(self.cx, &mut stored, self.target);
        look_alikes::add_marks(self.cx, &mut stored);
        stored
    }

    fn has_tags(&self) -> bool {
        tags::are_declared(self.cx) || roles::are_checked(self.cx)
    }

    fn has_lost_tags(&self, dataset: &Dataset) -> bool {
        tags::above_globs(dataset).names().any(|name| self.cx.history.cleared.meets(&name))
    }

    fn folder_keys(&self, dataset: &Dataset) -> Option<Vec<String>> {
        if dataset.has_format("iceberg") || !(1..=MAX_LISTED).contains(&dataset.locations.len()) {
            return None;
        }
        let keys = |place: &Location| self.cx.resolver.catalogs.folder_keys(place.as_path()?);
        // Each is asked for in the first round, although none has its answer then.
        let each: Vec<_> = dataset.locations.iter().map(keys).collect();
        Some(each.into_iter().collect::<Option<Vec<_>>>()?.concat())
    }

    fn header(&self, dataset: &Dataset, names: &[String]) -> Option<Vec<Option<usize>>> {
        let (target, csv) = (dataset.locations.first()?.as_path()?, &dataset.csv);
        csv.get(&CsvOption::Header).filter(|it| CsvOption::Header.canonical(it) == "true")?;
        let query = FileQuery {
            target,
            depth: 0,
            replaces_target: false,
            replaced_partition: Vec::new(),
            csv,
            names: names.to_vec(),
        };
        Some(self.cx.resolver.catalogs.existing_file(&query)?.first_line)
    }

    fn view(&self, view: &Dataset) -> Vec<Value> {
        tags::of(self.cx, view, self.target).into_iter().map(|it| it.row).collect()
    }

    fn stream(&self, columns: &[ColumnId]) -> Option<&Traced> {
        let rows = self.cx.history.stream(columns)?;
        (!rows.provenance.precedes(self.cx.edition.tags_since)).then_some(&rows.lineage)
    }
}
