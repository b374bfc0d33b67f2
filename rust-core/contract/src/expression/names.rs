//! Checks the names in an expression against its view, and the kinds of value that it compares.

use std::collections::{BTreeSet, HashMap};

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, SourceInfo, operators};
use regex_lite::Regex;

use super::functions::{FUNCTIONS, Patterns};
use super::spellings::Part;
use super::views::{Field, Shape, View};
use super::{MAX_DEPTH, Mistake};
use crate::wording::{quoted, suggestion};

const MACROS: [&str; 6] = ["has", "all", "exists", "exists_one", "map", "filter"];

#[derive(Debug)]
pub(super) struct Used {
    /// `None` if it takes a record as a whole, and so can read any.
    fields: Option<BTreeSet<String>>,
    pub patterns: Patterns,
}

impl Used {
    pub fn mentions(&self, field: &str) -> bool {
        self.fields.as_ref().is_none_or(|all| all.contains(field))
    }
}

/// A shape inside this many lists. A [`Shape`] can hold only those that are constants.
#[derive(Clone, Copy)]
struct Kind(Shape, usize);

const ANY: Kind = Kind(Shape::Any, 0);

impl Kind {
    fn of(shape: Shape) -> Self {
        match shape {
            Shape::List(item) => Self::of(*item).listed(),
            shape => Self(shape, 0),
        }
    }

    fn listed(self) -> Self {
        Self(self.0, self.1 + 1)
    }

    fn item(self) -> Self {
        self.1.checked_sub(1).map_or(ANY, |lists| Self(self.0, lists))
    }

    /// `None` if it can be of any kind.
    fn noun(self) -> Option<&'static str> {
        match self {
            Self(Shape::Any, 0) => None,
            Self(Shape::Text | Shape::Word(_) | Shape::Spelt(_), 0) => Some("text"),
            Self(Shape::Flag, 0) => Some("true or false"),
            Self(Shape::Number, 0) => Some("a number"),
            Self(Shape::Record(_) | Shape::Map, 0) => Some("a map"),
            _ => Some("a list"),
        }
    }
}

struct Checker<'a> {
    source: &'a SourceInfo,
    /// The names of the view, and then the variables of the macros round the place.
    scope: Vec<(&'a str, Kind)>,
    fields: BTreeSet<String>,
    takes_whole: bool,
    patterns: HashMap<String, Regex>,
    depth: usize,
    mistakes: Vec<Mistake>,
}

pub(super) fn check(
    tree: &IdedExpr,
    source: &SourceInfo,
    view: &View,
) -> Result<Used, Vec<Mistake>> {
    let mut checker = Checker {
        source,
        scope: view.iter().map(|it| (it.name, Kind::of(it.shape))).collect(),
        fields: BTreeSet::new(),
        takes_whole: false,
        patterns: HashMap::new(),
        depth: 0,
        mistakes: Vec::new(),
    };
    let kind = checker.kind(tree);
    if let Some(noun) = kind.noun().filter(|_| !matches!(kind, Kind(Shape::Flag, 0))) {
        let message = format!("this gives {noun}, and has to give true or false");
        let at = 0..source.source.len();
        checker.mistakes.push(Mistake { at, is_syntax: false, message, help: None });
    }
    let Checker { fields, takes_whole, patterns, mistakes, .. } = checker;
    let used = Used { fields: (!takes_whole).then_some(fields), patterns: patterns.into() };
    if mistakes.is_empty() { Ok(used) } else { Err(mistakes) }
}

impl<'a> Checker<'a> {
    fn kind(&mut self, node: &'a IdedExpr) -> Kind {
        if self.depth == MAX_DEPTH {
            let message = format!("this expression nests more than {MAX_DEPTH} deep");
            if self.mistakes.iter().all(|it| it.message != message) {
                self.fail(node, "", message, None);
            }
            return ANY;
        }
        self.depth += 1;
        let kind = self.kind_within_limit(node);
        self.depth -= 1;
        kind
    }

    fn kind_within_limit(&mut self, node: &'a IdedExpr) -> Kind {
        match &node.expr {
            Expr::Literal(LiteralValue::String(_)) => Kind(Shape::Text, 0),
            Expr::Literal(LiteralValue::Boolean(_)) => Kind(Shape::Flag, 0),
            Expr::Literal(LiteralValue::Null) => ANY,
            Expr::Literal(LiteralValue::Bytes(_)) | Expr::Struct(_) | Expr::Unspecified => {
                self.fail(node, "", "no view has bytes or messages".to_owned(), None)
            }
            Expr::Literal(_) => Kind(Shape::Number, 0),
            Expr::Ident(name) => self.variable(node, name),
            Expr::Select(select) => {
                let owner = self.kind(&select.operand);
                let kind = self.field(node, owner, &select.field);
                if select.test { Kind(Shape::Flag, 0) } else { kind }
            }
            Expr::Call(call) => self.call(node, call),
            Expr::List(list) => {
                let kinds = Vec::from_iter(list.elements.iter().map(|it| self.kind(it)));
                let is_alike = |first: &&Kind| kinds.iter().all(|it| it.noun() == first.noun());
                kinds.first().filter(is_alike).copied().unwrap_or(ANY).listed()
            }
            Expr::Map(map) => {
                for entry in &map.entries {
                    if let EntryExpr::MapEntry(entry) = &entry.expr {
                        self.kind(&entry.key);
                        self.takes_whole |= matches!(self.kind(&entry.value).0, Shape::Record(_));
                    }
                }
                Kind(Shape::Map, 0)
            }
            Expr::Comprehension(it) => {
                let range = self.kind(&it.iter_range);
                if let Some(noun) = range.noun().filter(|it| !["a list", "a map"].contains(it)) {
                    self.fail(&it.iter_range, "", format!("this is {noun}, and not a list"), None);
                }
                self.takes_whole |= matches!(range, Kind(Shape::Record(_), 0));
                self.scope.extend([(&*it.iter_var, range.item()), (&*it.accu_var, ANY)]);
                let step = self.kind(&it.loop_step);
                self.scope.truncate(self.scope.len() - 2);
                if matches!(it.accu_init.expr, Expr::List(_)) { step } else { Kind(Shape::Flag, 0) }
            }
        }
    }

    fn variable(&mut self, node: &IdedExpr, name: &str) -> Kind {
        self.fields.insert(name.to_owned());
        if let Some((_, kind)) = self.scope.iter().rfind(|it| it.0 == name) {
            return *kind;
        }
        let known =
            Vec::from_iter(self.scope.iter().map(|it| it.0).filter(|it| !it.starts_with('@')));
        let has_it = |(_, kind): &&(&str, Kind)| matches!(kind, Kind(Shape::Record(fields), 0) if fields.iter().any(|it| it.name == name));
        let help = match self.scope.iter().find(has_it) {
            Some((owner, _)) => Some(format!("did you mean `{owner}.{name}`?")),
            None => suggestion(name, known),
        };
        self.fail(node, name, format!("unknown name {}", quoted(name)), help)
    }

    fn field(&mut self, node: &IdedExpr, owner: Kind, name: &str) -> Kind {
        self.fields.insert(name.to_owned());
        match owner {
            Kind(Shape::Any | Shape::Map, 0) => ANY,
            Kind(Shape::Record(fields), 0) => match fields.iter().find(|it| it.name == name) {
                Some(Field { shape, .. }) => Kind::of(*shape),
                None => {
                    let help = suggestion(name, fields.iter().map(|it| it.name));
                    self.fail(node, name, format!("unknown field {}", quoted(name)), help)
                }
            },
            _ => {
                let message =
                    format!("{} has no field {}", owner.noun().unwrap_or_default(), quoted(name));
                let help = (owner.1 > 0)
                    .then(|| "go through its items with `all`, `exists` or `map`".to_owned());
                self.fail(node, name, message, help)
            }
        }
    }

    fn call(&mut self, node: &'a IdedExpr, call: &'a CallExpr) -> Kind {
        let operands = Vec::from_iter(call.target.as_deref().into_iter().chain(&call.args));
        let kinds = Vec::from_iter(operands.iter().map(|it| self.kind(it)));
        let name = call.func_name.as_str();
        let flag = Kind(Shape::Flag, 0);
        let passes_on = [operators::INDEX, operators::ADD, operators::CONDITIONAL].contains(&name);
        let counts_items = name == "size" && kinds.iter().all(|it| it.1 > 0);
        self.takes_whole |=
            !passes_on && !counts_items && kinds.iter().any(|it| matches!(it.0, Shape::Record(_)));
        match (name, operands.as_slice(), kinds.as_slice()) {
            (operators::EQUALS | operators::NOT_EQUALS, [left, right], [a, b]) => {
                self.compare(node, [(left, *a), (right, *b)]);
                flag
            }
            (operators::IN, [item, all], [a, b]) => {
                match &all.expr {
                    Expr::List(list) => list
                        .elements
                        .iter()
                        .for_each(|it| self.compare(node, [(item, *a), (it, b.item())])),
                    _ if b.noun() == Some("text") => {
                        let help = "to look for a part of a text, call `contains`".to_owned();
                        self.fail(node, "", "`in` takes a list or a map".to_owned(), Some(help));
                    }
                    _ => self.compare(node, [(item, *a), (all, b.item())]),
                }
                flag
            }
            (operators::INDEX, [_, key], [owner, _]) => match (text_of(key), owner) {
                (Some(name), _) => self.field(key, *owner, name),
                (None, _) => {
                    self.takes_whole |= matches!(owner, Kind(Shape::Record(_), 0));
                    owner.item()
                }
            },
            (operators::ADD, _, [a, b]) | (operators::CONDITIONAL, _, [_, a, b]) => {
                match [*a, *b].into_iter().find(|it| !matches!(it.0, Shape::Any)).unwrap_or(*b) {
                    Kind(Shape::Word(_) | Shape::Spelt(_), lists) => Kind(Shape::Text, lists),
                    kind if kind.1 == 0
                        && name == operators::CONDITIONAL
                        && a.noun() != b.noun() =>
                    {
                        ANY
                    }
                    kind => kind,
                }
            }
            (
                operators::NEGATE
                | operators::SUBSTRACT
                | operators::MULTIPLY
                | operators::DIVIDE
                | operators::MODULO,
                ..,
            ) => Kind(Shape::Number, 0),
            (operators::LOGICAL_AND | operators::LOGICAL_OR | operators::LOGICAL_NOT, ..) => {
                for (operand, kind) in operands.iter().zip(&kinds) {
                    if let Some(noun) = kind.noun().filter(|it| Some(*it) != flag.noun()) {
                        self.fail(
                            operand,
                            "",
                            format!("this is {noun}, and not true or false"),
                            None,
                        );
                    }
                }
                flag
            }
            (
                operators::LESS
                | operators::LESS_EQUALS
                | operators::GREATER
                | operators::GREATER_EQUALS,
                ..,
            ) => flag,
            ("matches", [_, pattern], _) => {
                self.pattern(pattern);
                flag
            }
            ("contains", _, [owner, _]) if owner.1 > 0 => {
                let help = "write `item in list`".to_owned();
                self.fail(
                    node,
                    name,
                    "`contains` takes a text, and this is a list".to_owned(),
                    Some(help),
                )
            }
            ("startsWith" | "endsWith" | "contains", [_, text], [owner, _]) => {
                self.spelling(
                    *owner,
                    text,
                    if name == "startsWith" { Part::Start } else { Part::Any },
                );
                flag
            }
            _ => match FUNCTIONS.iter().find(|it| it.0 == name) {
                Some((_, result)) => Kind::of(*result),
                None if MACROS.contains(&name) => {
                    let help = "write it as in `write.columns.all(c, c.nullable)`".to_owned();
                    self.fail(node, name, format!("`{name}` has other arguments"), Some(help))
                }
                None => {
                    let help = suggestion(name, FUNCTIONS.iter().map(|it| it.0).chain(MACROS));
                    self.fail(node, name, format!("unknown function {}", quoted(name)), help)
                }
            },
        }
    }

    /// CEL calls values of two kinds unequal, so a rule with such a slip would never refuse.
    fn compare(&mut self, node: &IdedExpr, [left, right]: [(&IdedExpr, Kind); 2]) {
        if let Some((a, b)) = left.1.noun().zip(right.1.noun()).filter(|(a, b)| a != b) {
            self.fail(node, "", format!("this compares {a} with {b}, which are never equal"), None);
        }
        for ((_, kind), (other, _)) in [(left, right), (right, left)] {
            self.spelling(kind, other, Part::Whole);
            if let (Kind(Shape::Word(words), 0), Some(text)) = (kind, text_of(other))
                && !words.contains(&text)
            {
                let help = suggestion(text, words.iter().copied().filter(|it| !it.is_empty()));
                self.fail(other, text, format!("this is never {}", quoted(text)), help);
            }
        }
    }

    fn spelling(&mut self, fact: Kind, literal: &IdedExpr, part: Part) {
        if let (Kind(Shape::Spelt(spelling), 0), Some(text)) = (fact, text_of(literal))
            && let Some(help) = spelling.correction(text, part)
        {
            self.fail(literal, text, format!("this is never spelt {}", quoted(text)), Some(help));
        }
    }

    fn pattern(&mut self, node: &IdedExpr) {
        match text_of(node).map(|text| (text, Regex::new(text))) {
            Some((text, Ok(regex))) => _ = self.patterns.insert(text.to_owned(), regex),
            Some((_, Err(cause))) => {
                self.fail(node, "", format!("this is not a regular expression: {cause}"), None);
            }
            None => _ = self.fail(node, "", "`matches` takes a pattern in quotes".to_owned(), None),
        }
    }

    /// Points at `word` where it stands nearest to `node`, which may be only a dot or a bracket.
    fn fail(&mut self, node: &IdedExpr, word: &str, message: String, help: Option<String>) -> Kind {
        let text = &self.source.source;
        let own =
            self.source.offset_for(node.id).map(|(first, last)| first as usize..last as usize + 1);
        let own = own.filter(|it| text.get(it.clone()).is_some()).unwrap_or(0..text.len());
        let uses = text
            .match_indices(word)
            .filter(|_| !word.is_empty())
            .map(|(at, _)| at..at + word.len());
        let nearest =
            uses.min_by_key(|it| it.start.abs_diff(own.start).min(it.end.abs_diff(own.start)));
        self.mistakes.push(Mistake { at: nearest.unwrap_or(own), is_syntax: false, message, help });
        ANY
    }
}

fn text_of(node: &IdedExpr) -> Option<&str> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}
