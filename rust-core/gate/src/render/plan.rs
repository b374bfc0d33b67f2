//! A plan as an indented outline, cut short if it is long.

use std::borrow::Cow;

use invaract_model::ir::{ExprId, NameKind, OpId, OpKind, Plan, Source};
use invaract_model::report::PlanNode;

use super::expr;

const MAX_LINES: usize = 30;
const MAX_CHARACTERS: usize = 160;
const MAX_ITEMS: usize = 40;

pub fn outline(nodes: &[PlanNode], root: Option<usize>) -> Vec<String> {
    let mut lines = Vec::new();
    let mut pending = Vec::from_iter(root.map(|root| (root, 1)));
    while let Some((position, depth)) = pending.pop() {
        let Some(node) = nodes.get(position) else { continue };
        if lines.len() == MAX_LINES {
            lines.push("  ...".to_owned());
            break;
        }
        lines.push("  ".repeat(depth) + &shortened(node.text.clone(), MAX_CHARACTERS));
        pending.extend(node.inputs.iter().rev().map(|input| (*input, depth + 1)));
    }
    lines
}

/// Cuts between words and outside quotes, as a redaction regex would miss what is left of a secret.
pub fn shortened(text: String, most_characters: usize) -> String {
    if text.chars().nth(most_characters).is_none() {
        return text;
    }
    let (mut end, mut is_quoted) = (0, false);
    for (at, character) in text.char_indices().take(most_characters) {
        is_quoted ^= character == '\'';
        if !is_quoted && matches!(character, ' ' | '(') {
            end = at + 1;
        }
    }
    format!("{}...", text.get(..end).unwrap_or_default())
}

/// The name of the operator's kind, such as `Filter`.
pub fn kind_name(kind: &OpKind) -> &'static str {
    match kind {
        OpKind::Read(_) => "Read",
        OpKind::Project(_) => "Project",
        OpKind::Filter(_) => "Filter",
        OpKind::Join { .. } => "Join",
        OpKind::Aggregate { .. } => "Aggregate",
        OpKind::Window(_) => "Window",
        OpKind::Set(_) => "Set",
        OpKind::Generate(_) => "Generate",
        OpKind::Expand(_) => "Expand",
        OpKind::Named { .. } => "Named",
        OpKind::Rearrange { .. } => "Rearrange",
        OpKind::Unknown { .. } => "Unknown",
    }
}

/// Its lists end once they are longer than `most_characters`.
pub fn describe(plan: &Plan, id: OpId, most_characters: usize) -> String {
    let op = &plan[id];
    let joined = |items: &mut dyn Iterator<Item = Cow<'_, str>>| {
        let (mut text, mut characters) = (String::new(), 0);
        for item in items.take(MAX_ITEMS) {
            text.extend([if text.is_empty() { "" } else { ", " }, &item]);
            characters += item.chars().count() + 2;
            if characters > most_characters {
                break;
            }
        }
        text
    };
    let list = |items: &[ExprId]| joined(&mut items.iter().map(|item| expr::text(plan, *item)));
    let named = |values: &[ExprId]| {
        let names = op.made_by(values).iter().map(|attr| plan[*attr].column.name.as_str());
        let item = |(value, name): (&ExprId, _)| match expr::text(plan, *value) {
            Cow::Borrowed(column) if column == name => Cow::Borrowed(name),
            text => Cow::Owned([&text, " AS ", name].concat()),
        };
        joined(&mut values.iter().zip(names).map(item))
    };
    let text = match &op.kind {
        // A key can be built anywhere in the plan, from any literal, and a column can be named after one.
        kind if plan.has_secrets && !kind.expressions().is_empty() => kind_name(kind).to_owned(),
        OpKind::Read(Source::Dataset(dataset)) => format!(
            "Read {dataset}{}",
            dataset.formats.first().map_or(String::new(), |it| format!(" ({it})"))
        ),
        OpKind::Read(Source::Local) => "Local values".to_owned(),
        OpKind::Read(Source::Batch(_)) => {
            "Read a checkpoint, a batch of a stream, or an RDD".to_owned()
        }
        OpKind::Read(Source::Unknown(what)) => format!("Read {what}"),
        OpKind::Project(values) => format!("Project {}", named(values)),
        OpKind::Filter(condition) => format!("Filter {}", list(&[*condition])),
        OpKind::Join { kind, condition: Some(condition) } => {
            format!("{kind:?} join on {}", list(&[*condition]))
        }
        OpKind::Join { kind, condition: None } => format!("{kind:?} join"),
        OpKind::Aggregate { keys, values } if keys.is_empty() => {
            format!("Aggregate {}", named(values))
        }
        OpKind::Aggregate { keys, values } => {
            format!("Aggregate by {}: {}", list(keys), named(values))
        }
        OpKind::Window(values) => format!("Window {}", named(values)),
        OpKind::Set(kind) => format!("{kind:?}"),
        OpKind::Generate(generator) => format!("Generate {}", list(&[*generator])),
        OpKind::Expand(rows) => format!("Expand to {} rows", rows.len()),
        OpKind::Named { kind: NameKind::Cte, name } => format!("CTE {name}"),
        OpKind::Named { name, .. } => format!("View {name}"),
        OpKind::Rearrange { name, keys } => format!("{name} {}", list(keys)),
        OpKind::Unknown { name, .. } => format!("{name} (not analysed)"),
    };
    text.trim_end().to_owned()
}
