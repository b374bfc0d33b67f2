//! Translates what the Spark shim describes into the IR.

#![forbid(unsafe_code)]

mod catalogs;
mod checkpoints;
pub mod commands;
mod computation;
mod copies;
pub mod counts;
mod datasets;
mod expressions;
mod formats;
mod guide;
mod holding;
mod job;
pub mod limits;
mod marks;
mod operators;
mod questions;
mod row_checks;
mod scope;
mod session;
mod statement;
mod totality;
mod translator;
mod types;
mod wire;

use invaract_model::catalogs::Catalogs;
use invaract_model::ir::{Action, Plan, Unverifiable};
use invaract_model::types::NameCase;
use serde::Deserialize;

use self::catalogs::SparkCatalogs;
use self::datasets::Datasets;
pub use self::guide::Guide;
pub use self::holding::Holding;
pub use self::job::{Job, JobSettings};
pub use self::marks::Marks;
pub use self::questions::Question;
use self::questions::{Fact, Oracle};
use self::row_checks::Means;
pub use self::row_checks::{ClauseRows, Clauses};
pub use self::scope::Scope;
use self::scope::Token;
use self::session::Session;
pub use self::statement::Undo;
use self::statement::{Stage, Statement};
use self::wire::{Table, Unreadable};

#[derive(Debug, Deserialize)]
pub struct Check {
    pub gate: u64,
    /// The row of the plan in its table.
    root: usize,
    /// The tokens of the scopes that the plan was raised in.
    scopes: Vec<String>,
    #[serde(default)]
    stage: Stage,
    /// The run of the stream in whose batch the plan was raised, if the job is observed.
    pub stream: Option<String>,
    /// The plan is over a limit in the guide, so there is no table.
    #[serde(default)]
    oversized: bool,
    session: Session,
    #[serde(default)]
    rows: Means,
    facts: Vec<Fact>,
}

/// What one statement does.
pub struct Translation {
    pub plan: Plan,
    pub actions: Vec<Action>,
    pub case: NameCase,
    pub scope: Option<Scope>,
    pub undo: Vec<Undo>,
    pub holding: Holding,
    pub marks: Marks,
    pub clauses: Clauses,
    /// Spark will show this plan again before it runs, so a pass is not yet on record.
    pub provisional: bool,
    /// Spark has already deleted what it replaces, so a refusal would only lose more.
    pub is_too_late: bool,
    /// It is the query of a checkpoint that the job has just made.
    pub is_checkpoint: bool,
}

/// Spark's catalogs as far as the shim has described them. They note what else they are asked.
pub struct Lookups<'a> {
    catalogs: SparkCatalogs<'a>,
    table: &'a Table<'a>,
}

impl Lookups<'_> {
    pub fn catalogs(&self) -> &dyn Catalogs {
        &self.catalogs
    }

    /// What the shim has to answer before anything that was concluded so far counts.
    pub fn unanswered(&self) -> Option<Vec<Question>> {
        let oracle = self.catalogs.oracle;
        oracle.is_waiting().then(|| oracle.take_unanswered())
    }

    /// What the statement amounts to if a lookup has failed, or a field could not be read.
    pub fn failure(&self) -> Option<Vec<Action>> {
        let failed_lookup = self.catalogs.oracle.failure().map(unverifiable);
        failed_lookup.or_else(|| self.table.unreadable_field().map(unreadable))
    }
}

/// Hands the statement to `then`, unless Spark only explains it and so never runs it.
pub fn translate<T>(
    request: &Check,
    packed: &[u8],
    job: &dyn Job,
    then: impl FnOnce(Translation, &Lookups<'_>) -> T,
) -> Option<T> {
    let tokens: Vec<Token> =
        request.scopes.iter().filter_map(|token| serde_json::from_str(token).ok()).collect();
    // EXPLAIN analyses its statement too, with all that analysis does.
    if tokens.contains(&Token::Explaining) && request.stage == Stage::Analysed {
        return None;
    }
    let table = match request.oversized {
        true => Err(limits::oversized()),
        false => Table::read(packed),
    };
    let (table, fault) = match table {
        Ok(table) => (table, None),
        Err(fault) => (Table::default(), Some(fault)),
    };
    let oracle = Oracle::new(&table, &request.facts);
    let catalogs = SparkCatalogs {
        oracle: &oracle,
        datasets: Datasets { base: job.base(), session: &request.session },
    };
    let mut statement = Statement::new(job, &table, catalogs, tokens, request.stage, &request.rows);
    let root = fault.map_or_else(|| table.node(request.root), Err);
    let read = root.and_then(|root| statement.read(root));
    let lookups = Lookups { catalogs, table: &table };
    let (plan, actions) = match lookups.failure().or(read.err().map(unreadable)) {
        // What was read of it bears on nothing, and would go into the report however large it is.
        Some(instead) => (Plan::default(), instead),
        None => (statement.translator.plan, statement.actions),
    };
    let translation = Translation {
        plan,
        actions,
        case: statement.case,
        scope: statement.scope,
        undo: statement.undo,
        holding: statement.holding,
        marks: statement.marks,
        clauses: statement.clauses,
        provisional: statement.provisional,
        is_too_late: statement.is_too_late,
        is_checkpoint: request.stage == Stage::Checkpointed,
    };
    Some(then(translation, &lookups))
}

/// A statement that cannot be verified, for this reason.
pub fn unverifiable(reason: String) -> Vec<Action> {
    refused(reason, false)
}

fn unreadable(cause: Unreadable) -> Vec<Action> {
    match limits::is_exceeded(&cause) {
        true => refused(cause.0, true),
        false => unverifiable(format!("its plan cannot be read, as {cause}")),
    }
}

fn refused(reason: String, is_too_large: bool) -> Vec<Action> {
    let subject = "this statement".to_owned();
    vec![Action::Unverifiable(Unverifiable { subject, reason, names: Vec::new(), is_too_large })]
}
