//! `csv`: the options in force, compared by what they mean.

use invaract_contract::Field;
use invaract_model::ir::{Api, Dataset, Write};
use invaract_model::options::CsvOption;
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

use super::{Context, list, title, wording};
use crate::datasets::Declared;

pub fn check(
    cx: &Context<'_>,
    declared: &Declared,
    actual: &Dataset,
    api: Api,
    findings: &mut Findings,
) {
    let kind = declared
        .side
        .pick(ViolationType::InputCsvOptionsMismatch, ViolationType::OutputCsvOptionsMismatch);
    // The format's own violation says it better.
    if actual.csv.is_empty()
        && declared.dataset.format.as_ref().is_some_and(|format| format.value == "csv")
        && !actual.has_format("csv")
    {
        return;
    }
    for (option, stated) in &declared.dataset.csv {
        let found = actual.csv.get(option);
        if found.is_some_and(|found| option.canonical(found) == option.canonical(&stated.value)) {
            continue;
        }
        let (name, wanted) = (option.keyword(), format!("{:?}", stated.value));
        if found.is_none() && !cx.engine().states_formats {
            findings.unchecked.push(format!(
                "{} does not state the CSV `{name}` of {}",
                cx.engine().name,
                title(declared)
            ));
            continue;
        }
        // Spark takes both names and lets `sep` win, and pandas takes only `sep` for a write.
        let key = if *option == CsvOption::Delimiter { "sep" } else { name };
        let fix = (wording::of(api).set_csv_option)(name, key, &wanted, declared.side);
        let message = format!(
            "{} is {} with another CSV `{name}`",
            title(declared),
            declared.side.pick("read", "written")
        );
        let found = found.map_or("no CSV options".to_owned(), |found| format!("{found:?}"));
        findings.add(
            Violation::new(kind.clone(), message, fix)
                .location(actual)
                .compare(wanted, found)
                .line(stated.line),
        );
    }
}

/// Names match in any order, but the reader of a file with no header has only the positions.
pub fn note_order(cx: &Context<'_>, declared: &Declared, write: &Write, findings: &mut Findings) {
    let header = write.target.csv.get(&CsvOption::Header);
    if header.is_none_or(|header| CsvOption::Header.canonical(header) != "false") {
        return;
    }
    let position = |field: &Field| {
        let key = cx.case.key(&field.name);
        write.columns.iter().position(|column| cx.case.key(&column.name) == key)
    };
    let stored = declared.dataset.fields.iter().filter(|field| {
        !write.partitioning.iter().any(|it| cx.case.key(&it.column) == cx.case.key(&field.name))
    });
    if !stored.filter_map(position).is_sorted() {
        findings.unchecked.push(format!(
            "the order of columns is not checked: {} is CSV with no header, and is written in another order than it is declared ({})",
            title(declared),
            list(write.columns.iter().map(|column| &column.name))
        ));
    }
}
