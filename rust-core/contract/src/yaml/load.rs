//! Builds the tree from the parser's events, without recursion and within fixed limits.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle, StructureStyle, Tag};

use super::{Entry, Node, Value, syntax};
use crate::diagnostic::{Code, Problem, Problems};
use crate::source::{Source, Span};
use crate::wording::quoted;

// All three count what aliases expand to, so code that walks the tree may copy and recurse freely.
pub(super) const MAX_DEPTH: usize = 64;
const MAX_VALUES: usize = 2_000_000;
const MAX_TEXT_BYTES: usize = 64 << 20;

pub(crate) struct Document {
    /// `None` after a problem that stopped the reading.
    pub root: Option<Node>,
    /// Every scalar that was read, keys included, in the order of the file.
    pub scalars: Vec<Node>,
}

pub(crate) fn load(source: &Source, problems: &mut Problems) -> Document {
    let mut loader = Loader {
        source,
        problems,
        open: Vec::new(),
        anchors: HashMap::new(),
        total: Size::default(),
        root: None,
        scalars: Vec::new(),
    };
    let outcome = loader.run();
    let Loader { root, scalars, .. } = loader;
    let empty = Node { span: Span::default(), value: Value::Blank };
    let root =
        outcome.map_err(|problem| problems.add(problem)).ok().map(|()| root.unwrap_or(empty));
    Document { root, scalars }
}

#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    text_bytes: usize,
}

/// A finished value.
#[derive(Clone)]
struct Built {
    node: Node,
    size: Size,
    depth: usize,
}

/// A list or a mapping whose end is still to come. A mapping's keys and values alternate.
struct Open {
    start: usize,
    anchor: usize,
    is_flow: bool,
    children: Vec<Node>,
    total_before: Size,
    depth_below: usize,
}

struct Loader<'a> {
    source: &'a Source,
    problems: &'a mut Problems,
    open: Vec<Open>,
    anchors: HashMap<usize, Built>,
    total: Size,
    root: Option<Node>,
    scalars: Vec<Node>,
}

impl Loader<'_> {
    fn run(&mut self) -> Result<(), Problem> {
        for next in Parser::new_from_str(self.source.text()) {
            let (event, span) = next.map_err(|error| syntax::explain(&error, self.source))?;
            let range = span.byte_range().unwrap_or_default();
            let span = Span { start: range.start, end: range.end };
            if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
                let message = format!("the YAML tag {} is not read", quoted(&tag.original()));
                let problem = Problem::error(Code::Syntax, span, message);
                self.problems.add(problem.help("put text that starts with `!` in quotes"));
            }
            match event {
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    let node = Node { span, value: scalar(&value, style, tag.as_deref()) };
                    let size = Size { values: 1, text_bytes: value.len() };
                    self.count(size, 0, span)?;
                    if !node.is_blank() {
                        self.scalars.push(node.clone());
                    }
                    self.place(Built { node, size, depth: 0 }, anchor_id)?;
                }
                Event::Alias { anchor_id, .. } => {
                    let built = self.anchors.get(&anchor_id).cloned().ok_or_else(|| {
                        Problem::error(Code::Syntax, span, "this alias is inside its own anchor")
                    })?;
                    self.count(built.size, built.depth, span)?;
                    self.place(Built { node: Node { span, ..built.node }, ..built }, 0)?;
                }
                Event::SequenceStart { style, anchor_id, .. }
                | Event::MappingStart { style, anchor_id, .. } => {
                    let total_before = self.total;
                    self.count(Size { values: 1, text_bytes: 0 }, 1, span)?;
                    self.open.push(Open {
                        start: span.start,
                        anchor: anchor_id,
                        is_flow: matches!(style, StructureStyle::Flow),
                        children: Vec::new(),
                        total_before,
                        depth_below: 0,
                    });
                }
                Event::SequenceEnd { .. } => self.close(span, false)?,
                Event::MappingEnd { .. } => self.close(span, true)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn count(&mut self, size: Size, depth: usize, span: Span) -> Result<(), Problem> {
        self.total.values += size.values;
        self.total.text_bytes += size.text_bytes;
        let excess = if self.open.len() + depth > MAX_DEPTH {
            return Err(syntax::too_deep(span));
        } else if self.total.values > MAX_VALUES {
            format!("{MAX_VALUES} keys and values")
        } else if self.total.text_bytes > MAX_TEXT_BYTES {
            format!("{} MiB of text", MAX_TEXT_BYTES >> 20)
        } else {
            return Ok(());
        };
        let message = format!("with its aliases expanded, the contract has more than {excess}");
        Err(Problem::error(Code::Limit, span, message))
    }

    fn close(&mut self, end: Span, is_map: bool) -> Result<(), Problem> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        let last_child = open.children.last().filter(|_| !open.is_flow);
        let span = Span { start: open.start, end: last_child.map_or(end.end, |it| it.span.end) };
        let value = if is_map {
            Value::Map(self.entries(&open.children, open.is_flow).into())
        } else {
            Value::List(open.children.into())
        };
        let size = Size {
            values: self.total.values - open.total_before.values,
            text_bytes: self.total.text_bytes - open.total_before.text_bytes,
        };
        let built = Built { node: Node { span, value }, size, depth: open.depth_below + 1 };
        self.place(built, open.anchor)
    }

    fn place(&mut self, built: Built, anchor: usize) -> Result<(), Problem> {
        if anchor != 0 {
            self.anchors.insert(anchor, built.clone());
        }
        if let Some(parent) = self.open.last_mut() {
            parent.depth_below = parent.depth_below.max(built.depth);
            parent.children.push(built.node);
        } else if built.node.is_blank() {
            // A `---` with nothing after it starts an empty document.
        } else if self.root.is_some() {
            let message = "a second YAML document starts here";
            let problem = Problem::error(Code::Syntax, built.node.span, message);
            return Err(problem.help("give each contract its own file; a folder can hold several"));
        } else {
            self.root = Some(built.node);
        }
        Ok(())
    }

    fn entries(&mut self, children: &[Node], is_flow: bool) -> Vec<Entry> {
        let mut entries = Vec::new();
        let mut merged = Vec::new();
        let mut first_uses = HashMap::new();
        let mut pairs = children.as_chunks().0;
        while let Some(([key, value], rest)) = pairs.split_first() {
            pairs = rest;
            let (Value::Plain(name) | Value::Quoted(name)) = &key.value else {
                let problem = Problem::error(Code::Syntax, key.span, "a key must be text");
                self.problems.add(problem.help("put text that starts with `{` or `[` in quotes"));
                continue;
            };
            // The parser places an empty value at whatever follows it, which may be lines away.
            let is_empty = value.is_blank() || value.span.start == value.span.end;
            let span = if is_empty { key.span } else { value.span };
            let mut value = Node { span, ..value.clone() };
            if is_flow && name.eq_ignore_ascii_case("type") {
                pairs = self.rejoin_type(&mut value, pairs);
            }
            if key.plain() == Some("<<") {
                self.merge(&value, &mut merged);
            } else if let Some(first) = first_uses.get(name) {
                let line = self.source.line(*first);
                let message = format!("the key {} is already set on line {line}", quoted(name));
                self.problems.add(Problem::error(Code::Duplicate, key.span, message));
            } else {
                first_uses.insert(Rc::clone(name), key.span.start);
                entries.push(Entry { key: Rc::clone(name), key_span: key.span, value });
            }
        }
        if !merged.is_empty() {
            let mut taken: HashSet<_> = entries.iter().map(|it| it.key.to_lowercase()).collect();
            entries.extend(merged.into_iter().filter(|it| taken.insert(it.key.to_lowercase())));
        }
        entries
    }

    fn merge(&mut self, value: &Node, merged: &mut Vec<Entry>) {
        let sources = match &value.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(value),
        };
        for source in sources {
            match source.entries() {
                Some(entries) => merged.extend_from_slice(entries),
                None => {
                    let message = "`<<` takes a mapping or a list of mappings";
                    self.problems.add(Problem::error(Code::Syntax, source.span, message));
                }
            }
        }
    }

    /// YAML reads `{type: decimal(12,2)}` as `decimal(12` and a key `2)` with no value. This takes
    /// such keys back into the type until its brackets close, and gives the pairs that are left.
    fn rejoin_type<'p>(&self, value: &mut Node, pairs: &'p [[Node; 2]]) -> &'p [[Node; 2]] {
        let unclosed = |text: &str| {
            text.matches(['(', '<']).count() as i64 - text.matches([')', '>']).count() as i64
        };
        let mut open = value.plain().map_or(0, unclosed);
        let mut span = value.span;
        let mut rest = pairs;
        while open > 0 {
            let Some(([piece, after], later)) = rest.split_first() else { return pairs };
            let Some(text) = piece.plain().filter(|_| after.is_blank()) else { return pairs };
            open += unclosed(text);
            span.end = piece.span.end;
            rest = later;
        }
        if span != value.span {
            *value = Node { span, value: Value::Plain(self.source.slice(span).into()) };
        }
        rest
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Value {
    match style {
        _ if tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str")) => {
            Value::Quoted(text.into())
        }
        ScalarStyle::Plain { implicit: true, .. } => Value::Blank,
        ScalarStyle::Plain { .. } => Value::Plain(text.into()),
        _ => Value::Quoted(text.into()),
    }
}
