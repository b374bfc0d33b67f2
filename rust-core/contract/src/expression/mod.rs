//! Conditions in CEL, the Common Expression Language, for custom rules and policies.
//!
//! An expression is checked against the names of its view when it is read, so that a slip of the hand is a
//! mistake in the file, and not a rule that never refuses.

mod facts;
mod functions;
mod names;
mod spellings;
pub mod views;

use std::sync::Arc;

use cel::common::ast::{CallExpr, EntryExpr, Expr, operators};
use cel::{ExecutionError, IdedExpr};

pub use self::facts::{Fact, Facts};
pub use self::functions::{FUNCTIONS, MAX_BYTES, MAX_STEPS};
use self::views::View;

pub const MAX_CHARACTERS: usize = 4_096;

/// Of operators, calls and brackets. The evaluator recurses on it.
pub const MAX_DEPTH: usize = 32;

/// The parser recurses on the length of a chain of operators, before any limit applies.
const PARSER_STACK_BYTES: usize = 256 << 20;

/// A rule or a policy of the type `expression`.
#[derive(Debug, Clone)]
pub struct Expression {
    pub id: String,
    pub text: String,
    /// What to say when it is false.
    pub message: String,
    program: Arc<Program>,
}

#[derive(Debug)]
pub(crate) struct Program {
    tree: IdedExpr,
    names: names::Used,
}

/// What is wrong with an expression's text.
#[derive(Debug)]
pub(crate) struct Mistake {
    /// In bytes from the start of the text.
    pub at: std::ops::Range<usize>,
    pub is_syntax: bool,
    pub message: String,
    pub help: Option<String>,
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        (&self.id, &self.text, &self.message) == (&other.id, &other.text, &other.message)
    }
}

impl Expression {
    /// Its `type` in a file.
    pub const KEYWORD: &str = "expression";

    pub(crate) fn new(id: String, text: String, message: String, program: Program) -> Self {
        Self { id, text, message, program: program.into() }
    }

    /// Whether it can read a field of this name, at any level of its view.
    pub fn mentions(&self, field: &str) -> bool {
        self.program.names.mentions(field)
    }

    /// An error says why it is neither true nor false.
    pub fn holds(&self, facts: &Facts<'_>) -> Result<bool, String> {
        let Program { tree, names } = &*self.program;
        let (outcome, is_spent) =
            functions::within_budget(&names.patterns, || facts.context().resolve(tree));
        match outcome {
            _ if is_spent => Err(format!("it builds more than {} MiB of values", MAX_BYTES >> 20)),
            Ok(cel::Value::Bool(truth)) => Ok(truth),
            Ok(_) => Err("its value is neither true nor false".to_owned()),
            Err(ExecutionError::IterationBudgetExceeded { limit }) => {
                Err(format!("it goes through more than {limit} items of lists"))
            }
            Err(ExecutionError::NoSuchKey(key)) => Err(format!("`{key}` is not known here")),
            Err(error) => Err(error.to_string()),
        }
    }
}

pub(crate) fn compile(text: &str, view: &'static View) -> Result<Program, Vec<Mistake>> {
    let whole =
        |message: String| vec![Mistake { at: 0..text.len(), is_syntax: true, message, help: None }];
    if text.chars().count() > MAX_CHARACTERS {
        return Err(whole(format!("this expression has more than {MAX_CHARACTERS} characters")));
    }
    let parsed = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(PARSER_STACK_BYTES);
        thread.spawn_scoped(scope, || parse(text, view)).ok()?.join().ok()
    });
    parsed.unwrap_or_else(|| Err(whole("this expression cannot be parsed".to_owned())))
}

fn parse(text: &str, view: &'static View) -> Result<Program, Vec<Mistake>> {
    let parser = functions::environment().parser();
    let (mut tree, source) = parser.parse_with_source_info(text).map_err(|all| {
        // Whatever follows the first comes of the parser's guess at what was meant.
        Vec::from_iter(all.errors.first().map(|it| syntax_error(text, it)))
    })?;
    let names = names::check(&tree, &source, view)?;
    weigh_values(&mut tree);
    Ok(Program { tree, names })
}

fn syntax_error(text: &str, error: &cel::ParseError) -> Mistake {
    let [line, column] =
        [error.pos.0, error.pos.1].map(|it| usize::try_from(it - 1).unwrap_or_default());
    let line_start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let rest = text.get(line_start..).unwrap_or_default().char_indices();
    let found = rest.map(|(at, c)| (line_start + at, c)).nth(column);
    let at = found.map_or(0..text.len(), |(at, c)| at..at + c.len_utf8());
    let cause = error.msg.trim_start_matches("Syntax error: ");
    let cause = match cause.split(" expecting ").next().unwrap_or_default() {
        cause if cause.contains("Recursion limit") => "it nests too deep",
        cause if cause.contains("<EOF>") => "it ends too soon",
        cause => cause,
    };
    let word: String =
        text.get(at.start..).unwrap_or_default().chars().take_while(|c| *c != ' ').collect();
    let help = match word.to_lowercase().as_str() {
        "=" => Some("write `==` to compare"),
        "and" | "or" | "not" => Some("write `&&`, `||` and `!`"),
        _ if cause.contains('\\') => Some("write a pattern as `r'…'`, or double each backslash"),
        _ => None,
    };
    let message = format!("this is not CEL: {}", invaract_model::text::one_line(cause));
    Mistake { at, is_syntax: true, message, help: help.map(str::to_owned) }
}

/// Charges each value that is put into a list or a map, and each sum. Those are the only ways to make
/// a value that is larger than the last, and a few nested steps could otherwise fill the memory.
fn weigh_values(node: &mut IdedExpr) {
    let weigh = |node: &mut IdedExpr| {
        let (func_name, args) = (functions::WEIGH.to_owned(), vec![std::mem::take(node)]);
        node.expr = Expr::Call(CallExpr { func_name, target: None, args });
    };
    let weigh_all = |node: &mut IdedExpr| {
        weigh_values(node);
        weigh(node);
    };
    match &mut node.expr {
        Expr::Call(call) => {
            call.target.iter_mut().for_each(|it| weigh_values(it));
            call.args.iter_mut().for_each(weigh_values);
            let is_macros =
                |it: &IdedExpr| matches!(&it.expr, Expr::Ident(name) if name.starts_with('@'));
            if call.func_name == operators::ADD && !call.args.iter().any(is_macros) {
                weigh(node);
            }
        }
        Expr::Comprehension(it) => {
            weigh_values(&mut it.iter_range);
            weigh_values(&mut it.loop_step);
        }
        Expr::List(list) => list.elements.iter_mut().for_each(weigh_all),
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    [&mut entry.key, &mut entry.value].into_iter().for_each(weigh_all);
                }
            }
        }
        Expr::Select(select) => weigh_values(&mut select.operand),
        Expr::Unspecified | Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) => {}
    }
}
