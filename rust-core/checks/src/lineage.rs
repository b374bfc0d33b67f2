//! Traces the columns of a write, for the report and for `forbid_sensitive_flow`.

use invaract_analysis::lineage::{Origins, Stored, Traced, Tracer, Value};
use invaract_contract::Side;
use invaract_model::ir::{ColumnId, Dataset, OpId, Write};
use invaract_model::report::Lineage;
use invaract_model::types::Column;

use super::{Context, inputs};
use crate::datasets::Declared;
use crate::rules::forbid_sensitive_flow;

pub fn of_write(cx: &Context<'_>, write: &Write) -> Traced {
    trace(cx, |tracer| tracer.rows(&write.rows))
}

pub fn of_stream(cx: &Context<'_>, query: OpId) -> Traced {
    trace(cx, |tracer| tracer.output_of(query))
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

/// Costs nothing unless the report or a rule has a use for it.
fn trace(cx: &Context<'_>, run: impl FnOnce(Tracer<'_>) -> Traced) -> Traced {
    let for_report = cx.settings.records_lineage.then(Vec::new);
    let Some(allowances) = forbid_sensitive_flow::allowances(cx).or(for_report) else {
        return Traced::default();
    };
    run(Tracer::new(cx.plan, &Known(cx), &allowances, cx.case))
}

struct Known<'a>(&'a Context<'a>);

impl Origins for Known<'_> {
    fn stored<'d>(&'d self, dataset: &'d Dataset) -> Stored<'d> {
        let Context { resolver, history, case, .. } = self.0;
        let mut stored =
            Stored { dataset, inputs: Vec::new(), is_declared: true, written: Traced::default() };
        let mut origins: Vec<&Declared> = Vec::new();
        for names in dataset.things() {
            let found = resolver.origins(&names);
            stored.is_declared &= !found.is_empty();
            origins.extend(found.iter().map(|origin| origin.declared));
            if let Some(contents) = history.contents(&names) {
                stored.written.add(&contents.lineage);
            }
        }
        // A second table over an input's files, or a read of a folder above them, has its values too.
        if resolver.datasets.has_tags && !stored.is_declared {
            let by_place = dataset.table.iter().flat_map(|_| resolver.origins(&dataset.locations));
            origins.extend(
                by_place.map(|origin| origin.declared).chain(resolver.datasets_under(dataset)),
            );
        }
        // They lie in one vector, so this is the contract's order.
        origins.sort_unstable_by_key(|it| std::ptr::from_ref(*it));
        origins.dedup_by_key(|it| std::ptr::from_ref(*it));
        let inputs = origins.into_iter().filter(|it| it.side == Side::Input);
        stored.inputs = inputs.map(|input| input.tags(*case).clone()).collect();
        stored
    }

    fn view(&self, view: &Dataset) -> Vec<Value> {
        inputs::inputs_at(self.0, view).map(|it| it.declared.tags(self.0.case).clone()).collect()
    }

    fn stream(&self, columns: &[ColumnId]) -> Option<&Traced> {
        self.0.history.stream(columns).map(|contents| &contents.lineage)
    }
}
