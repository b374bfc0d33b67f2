//! The text of a draft.

use std::collections::{BTreeMap, BTreeSet};

use invaract_checks::rules;
use invaract_contract::{self as contract, printable, quoted, scalar};
use invaract_model::location::PathName;
use invaract_model::options::{CLUSTERED_FIELDS, CsvOption};

use super::fields::Field;
use super::layout::{Declared, Layout};
use super::{Extras, Need, REDACTED, fold, only};

const TITLE: &str = "# Drafted by Invaract from what the job did. Read it before you enforce it.";

const NO_OUTPUTS: &str = "\
outputs:
  # The job wrote nothing that a contract can describe. A contract needs an output, so this names no place.
  - {name: nothing, location: \"none://nothing\"}";

const TRUSTED_STEPS: &str = "\
# The rows of these steps reach no known write. Check that each only logs, counts or routes them.
# If one is a sink, take it out, and declare an output that names it under `writtenBy`.
trustedSteps:";

pub fn write(layout: &Layout, extras: &Extras<'_>) -> String {
    let mut lines = vec![TITLE.to_owned()];
    lines.extend(extras.basis.iter().map(|it| format!("# {it}")));
    let location = |text: &str| portable(text, extras.variables).unwrap_or_else(|| location(text));
    header(layout, &mut lines);
    lines.push(format!("id: {}", scalar(&layout.id)));
    lines.extend(["version: \"0.1.0\"", "status: draft"].map(str::to_owned));
    lines.extend(extras.only_warns.then(|| "enforcement: warn".to_owned()));
    if !layout.inputs.is_empty() {
        lines.extend([String::new(), "inputs:".to_owned()]);
        layout.inputs.iter().for_each(|input| dataset(input, None, &location, &mut lines));
    }
    lines.push(String::new());
    lines.push(if layout.outputs.is_empty() { NO_OUTPUTS } else { "outputs:" }.to_owned());
    for output in &layout.outputs {
        let sources = Some(&*output.derived_from).filter(|_| !layout.inputs.is_empty());
        dataset(output, sources, &location, &mut lines);
    }
    if !layout.scratch.is_empty() {
        lines.extend([String::new(), "scratch:".to_owned()]);
        lines.extend(layout.scratch.iter().map(|place| format!("  - {}", location(place))));
    }
    if !layout.trusted_steps.is_empty() {
        lines.extend(["", TRUSTED_STEPS].map(str::to_owned));
        lines.extend(layout.trusted_steps.iter().map(|step| format!("  - {}", quoted(step))));
    }
    lines.join("\n") + "\n"
}

fn header(layout: &Layout, lines: &mut Vec<String>) {
    let mut settings: BTreeMap<&str, (BTreeSet<&str>, BTreeSet<&str>)> = BTreeMap::new();
    for Need { setting, item, reason } in &layout.needs {
        let (items, reasons) = settings.entry(setting).or_default();
        items.insert(item);
        reasons.extend(Some(reason.as_str()).filter(|it| !it.is_empty()));
    }
    let mut comments = Vec::new();
    if !settings.is_empty() {
        comments.extend([String::new(), " The job also needs these settings:".to_owned()]);
    }
    for (setting, (items, reasons)) in settings {
        comments.push(format!("   {setting}={}", Vec::from_iter(items).join(",")));
        comments.extend(reasons.iter().map(|reason| format!("     as {reason}")));
    }
    comments.extend(layout.remarks.first().map(|_| String::new()));
    comments.extend(layout.remarks.iter().map(|remark| format!(" - {remark}")));
    lines.extend(comments.iter().map(|comment| format!("#{}", printable(comment))));
}

fn dataset(
    declared: &Declared,
    derived_from: Option<&[String]>,
    location: &dyn Fn(&str) -> String,
    lines: &mut Vec<String>,
) {
    let (entry, fields) = (&declared.entry, declared.fields());
    let keys = partition_keys(declared, &fields);
    let format = entry.format().filter(|format| is_format(format));
    let options = entry.csv.iter().flatten().filter(|_| format == Some("csv"));
    let options: Vec<String> =
        options.filter_map(|(key, value)| csv_option(*key, value, entry.is_of_step)).collect();
    let list = |names: &[String]| names.iter().map(|it| scalar(it)).collect::<Vec<_>>().join(", ");

    lines.push(format!("  - name: {}", scalar(&declared.name)));
    let mut add = |key: &str, value: Option<String>| {
        let shown = value.filter(|value| !value.contains(REDACTED));
        lines.extend(shown.map(|value| format!("    {key}: {value}")));
    };
    add("location", Some(location(&declared.location.text)));
    add("writtenBy", declared.location.step.as_deref().map(quoted));
    add("pipeline", declared.pipeline.as_deref().map(scalar));
    add("format", format.map(scalar));
    add("csv", options.first().map(|_| format!("{{{}}}", options.join(", "))));
    let layout = entry.bigquery.iter().flatten().map(|(key, value)| match key.as_str() {
        CLUSTERED_FIELDS => {
            format!("{key}: [{}]", Vec::from_iter(value.split(',').map(scalar)).join(", "))
        }
        _ if value.parse::<i64>().is_ok() => format!("{key}: {value}"),
        _ => format!("{key}: {}", scalar(value)),
    });
    let layout = Some(Vec::from_iter(layout).join(", ")).filter(|it| !it.is_empty());
    add("bigquery", layout.map(|it| format!("{{{it}}}")));
    add("saveMode", entry.habits.save_mode().map(scalar));
    add("partitionOverwriteMode", entry.habits.overwrite_mode(!keys.is_empty()).map(scalar));
    add("derivedFrom", derived_from.map(|names| format!("[{}]", list(names))));
    for (key, columns) in entry.allowances.keys(fields.iter().map(|it| it.name.as_str())) {
        add(
            key,
            Some(format!("[{}]  # The job does this. Check that it is meant.", list(&columns))),
        );
    }
    let schema = field_lines(&fields, keys, "        ");
    if !schema.is_empty() {
        lines.extend(["    schema:", "      fields:"].map(str::to_owned));
        lines.extend(schema);
    }
}

/// A contract names all the keys or none.
fn partition_keys<'a>(declared: &'a Declared, fields: &[&Field]) -> &'a [String] {
    let is_field = |key: &String| {
        fields.iter().any(|field| field.has_key(key) && field.declared_type().is_some())
    };
    let are_fields = |keys: &&Vec<String>| {
        keys.iter().all(is_field) && BTreeSet::from_iter(keys.iter()).len() == keys.len()
    };
    only(&declared.entry.partitionings).filter(are_fields).map_or(&[], Vec::as_slice)
}

fn field_lines(fields: &[&Field], keys: &[String], indent: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for field in fields {
        let Some(declared_type) = field.declared_type() else { continue };
        let mut pairs = vec![
            format!("name: {}", scalar(&field.name)),
            format!("type: {}", scalar(declared_type)),
            format!("required: {}", field.is_required),
            format!("nullable: {}", field.is_nullable()),
        ];
        if let Some(position) = keys.iter().position(|key| field.has_key(key)) {
            pairs.push("partitioned: true".to_owned());
            pairs.extend(keys.get(1).map(|_| format!("partitionKeyPosition: {}", position + 1)));
        }
        let nested = field_lines(&field.nested(), &[], &format!("{indent}    "));
        if nested.is_empty() {
            let seen = field.seen_type().filter(|_| !field.is_used());
            let note = seen.map(|it| format!("  # unused {}", printable(it))).unwrap_or_default();
            lines.push(format!("{indent}- {{{}}}{note}", pairs.join(", ")));
        } else {
            pairs.push("properties:".to_owned());
            lines.push(format!("{indent}- {}", pairs.join(&format!("\n{indent}  "))));
            lines.extend(nested);
        }
    }
    lines
}

/// `None` for a default, and for a value that a contract cannot state. The IOs of a pipeline have
/// defaults of their own, so for a step's the delimiter and the header are always said.
fn csv_option(option: CsvOption, value: &str, is_of_step: bool) -> Option<String> {
    let default =
        if is_of_step && option == CsvOption::Delimiter { "" } else { option.default_value() };
    let is_trimmed = !value.is_empty() && value.trim() == value;
    let tells = match option {
        CsvOption::Header | CsvOption::MultiLine => {
            let is_on = value.eq_ignore_ascii_case("true");
            let tells = is_on || is_of_step && option == CsvOption::Header;
            return tells.then(|| format!("{}: {is_on}", option.keyword()));
        }
        CsvOption::Delimiter => !value.is_empty(),
        CsvOption::Quote | CsvOption::Escape => value.chars().count() <= 1,
        CsvOption::NullValue => true,
        CsvOption::Encoding => is_trimmed && !value.eq_ignore_ascii_case(default),
        CsvOption::DateFormat | CsvOption::TimestampFormat => is_trimmed,
    };
    (tells && value != default && !value.contains(REDACTED))
        .then(|| format!("{}: {}", option.keyword(), quoted(value)))
}

/// A contract takes a connector's name for a typo if it is close to that of a well-known format.
fn is_format(format: &str) -> bool {
    let output = format!("{{name: a, location: /a, format: {}}}", quoted(format));
    let text = format!("id: a\nversion: 1.0\noutputs: [{output}]");
    contract::read(&rules::types(), "", text.as_bytes(), &|_| None).contract.is_some()
}

/// `text` with a variable for its start, if one stands for whole segments of it. The longest wins.
fn portable(text: &str, variables: &[(String, String)]) -> Option<String> {
    let rest_after = |value: &str| {
        let value = value.trim_end_matches('/');
        let full = PathName::local_root().resolve(value).to_string();
        let starts = |it: &str| covered_by(text, it).map(|length| text.get(length..));
        let rest = starts(value).or_else(|| starts(&full))??;
        let is_table = !text.contains('/') && rest.starts_with('.');
        (rest.is_empty() || rest.starts_with('/') || is_table).then_some(rest)
    };
    let all = variables.iter().filter_map(|(name, value)| Some((name, rest_after(value)?)));
    let (name, rest) = all.min_by_key(|(_, rest)| rest.len())?;
    Some(quoted(&format!("${{{name}}}{}", rest.replace("${", "$${"))))
}

/// How much of `text` is `start`. A draft has `*` for the dates and numbers in a folder's name.
fn covered_by(text: &str, start: &str) -> Option<usize> {
    if text.starts_with(start) {
        return Some(start.len());
    }
    let mut segments = text.split('/');
    let mut length = |own: &str| {
        let found = segments.next().filter(|it| *it == own || *it == fold::segment(own))?;
        Some(found.len() + 1)
    };
    start.split('/').map(&mut length).sum::<Option<usize>>().map(|it| it - 1)
}

fn location(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.contains('/')
        && !text.ends_with(':')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:*=".contains(c));
    if is_plain { text.to_owned() } else { scalar(&text.replace("${", "$${")) }
}
