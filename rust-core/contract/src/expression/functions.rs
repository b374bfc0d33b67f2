//! The functions that an expression may call, and the limits on what it may cost.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use cel::common::types::{CelBool, CelString, DYN_TYPE, STRING_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError, RuntimeOptions};
use regex_lite::Regex;

use super::views::Shape;

/// How many items of lists one evaluation may go through.
pub const MAX_STEPS: u64 = 1_000_000;

/// How much one evaluation may build, in all.
pub const MAX_BYTES: usize = 64 << 20;

/// What a value counts for beside its text.
const BYTES_OF_A_VALUE: usize = 64;

/// Gives its argument back, and charges its size. No text can spell this name.
pub(super) const WEIGH: &str = "@weigh";

/// Each with its result. None makes a value that is much larger than its arguments.
pub const FUNCTIONS: &[(&str, Shape)] = &[
    ("size", Shape::Number),
    ("contains", Shape::Flag),
    ("startsWith", Shape::Flag),
    ("endsWith", Shape::Flag),
    ("matches", Shape::Flag),
    ("indexOf", Shape::Number),
    ("substring", Shape::Text),
    ("split", Shape::List(&Shape::Text)),
    ("lowerAscii", Shape::Text),
    ("upperAscii", Shape::Text),
    ("trim", Shape::Text),
    ("string", Shape::Text),
    ("int", Shape::Number),
    ("double", Shape::Number),
];

/// The regular expressions of one expression, by their texts.
pub(super) type Patterns = Arc<HashMap<String, Regex>>;

// The evaluator gives a function nothing but its arguments.
thread_local! {
    static BYTES_BUILT: Cell<usize> = const { Cell::new(0) };
    static PATTERNS: RefCell<Option<Patterns>> = const { RefCell::new(None) };
}

pub(super) fn environment() -> &'static Arc<Env> {
    static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
        let mut env = Env::stdlib();
        env.set_options(RuntimeOptions::default().with_max_iterations(MAX_STEPS));
        // A function that could not be declared makes each call of it an error, and so a refusal.
        let _ = [
            env.add_extension(cel::extensions::strings),
            env.add_overload(WEIGH, WEIGH, vec![DYN_TYPE], weigh),
            env.add_overload("matches", "matches", vec![STRING_TYPE, STRING_TYPE], matches),
            env.add_member_overload("matches", "own", STRING_TYPE, vec![STRING_TYPE], matches),
        ];
        env.into()
    });
    &ENVIRONMENT
}

/// Also says whether it has built too much, which `||` would otherwise hide.
pub(super) fn within_budget<T>(patterns: &Patterns, evaluate: impl FnOnce() -> T) -> (T, bool) {
    BYTES_BUILT.set(0);
    PATTERNS.set(Some(patterns.clone()));
    (evaluate(), BYTES_BUILT.get() > MAX_BYTES)
}

fn weigh<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let value = arguments.pop().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    if BYTES_BUILT.get() <= MAX_BYTES {
        BYTES_BUILT.set(BYTES_BUILT.get() + size_of(&*value));
    }
    (BYTES_BUILT.get() <= MAX_BYTES).then_some(value).ok_or(ExecutionError::Interrupted)
}

fn size_of(value: &dyn Val) -> usize {
    let mut size =
        BYTES_OF_A_VALUE + value.downcast_ref::<CelString>().map_or(0, |it| it.inner().len());
    let Some(mut items) = value.as_iterable().map(|it| it.iter()) else { return size };
    let map = value.as_indexer().filter(|_| value.get_type().name() == "map");
    while let Some(item) = items.next() {
        size += size_of(item) + map.and_then(|it| it.get(item).ok()).map_or(0, |it| size_of(&*it));
    }
    size
}

/// The library's own would compile the pattern at each call.
fn matches<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let text = |at: usize| arguments.get(at)?.downcast_ref::<CelString>().map(CelString::inner);
    let found = PATTERNS.with_borrow(|all| Some(all.as_ref()?.get(text(1)?)?.is_match(text(0)?)));
    found.map(|it| CowVal::owned(CelBool::from(it))).ok_or(ExecutionError::MissingArgumentOrTarget)
}
