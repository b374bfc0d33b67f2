use std::collections::BTreeMap;
use std::sync::Arc;

use invaract_checks::rules;
use invaract_gate::{Config, File, Gate, LoadError, Response, Statement};
use invaract_model::catalogs::{CatalogAnswers, Catalogs};
use invaract_model::engine::Engine;
use invaract_model::ir::*;
use invaract_model::location::{Location, PathName};
use invaract_model::types::{Column, DataType, NameCase};

/// Noon on 2026-12-25.
pub const NOW: u64 = 1_798_200_000_000;

/// Serves the files as a shim does. A name with a slash makes its folders too, and `$NAME` is a variable.
pub fn open(settings: &[&str], texts: &[(&str, &str)]) -> Result<Gate, String> {
    open_by(&Gate::open, settings, texts)
}

pub fn open_by<T>(
    opener: &dyn Fn(&Config<'_>) -> Result<T, LoadError>,
    settings: &[&str],
    texts: &[(&str, &str)],
) -> Result<T, String> {
    let pair =
        |it: &&str| it.split_once('=').map(|(key, value)| (key.into(), value.into())).unwrap();
    let (settings, mut files) = (settings.iter().map(pair).collect(), BTreeMap::new());
    loop {
        let config = Config {
            engine: Engine::Spark,
            settings: &settings,
            files: &files,
            env: &|name| {
                texts.iter().find(|it| it.0.strip_prefix('$') == Some(name)).map(|it| it.1.into())
            },
            working_directory: "file:/",
            now_ms: NOW,
            is_checked: &|_| false,
        };
        match opener(&config) {
            Ok(gate) => return Ok(gate),
            Err(LoadError::Refused(refusal)) => return Err(refusal.message),
            Err(LoadError::NeedsFetches(fetches)) => files.extend(
                fetches.into_iter().map(|it| (it.location.clone(), fetched(&it.location, texts))),
            ),
            Err(LoadError::NeedsFiles(names)) => {
                files.extend(names.into_iter().map(|name| (name.clone(), file(&name, texts))))
            }
        }
    }
}

/// A text such as `HTTP 404` is that answer. With no text, the store is down.
fn fetched(name: &str, texts: &[(&str, &str)]) -> File {
    match texts.iter().find(|(own, _)| *own == name).map(|it| (it.1, it.1.strip_prefix("HTTP "))) {
        Some((_, Some(status))) => File::Status(status.parse().unwrap()),
        Some((text, None)) => File::Bytes(text.into()),
        None => File::Unreadable("no answer".into()),
    }
}

fn file(name: &str, texts: &[(&str, &str)]) -> File {
    if let Some((_, text)) = texts.iter().find(|(own, _)| *own == name) {
        return File::Bytes(text.as_bytes().to_vec());
    }
    let below = texts.iter().filter_map(|(own, _)| own.strip_prefix(&format!("{name}/")));
    let mut names: Vec<String> =
        below.map(|it| it.split_inclusive('/').next().unwrap().into()).collect();
    names.dedup();
    File::Folder(names)
}

/// A contract whose one output needs the column `id`.
pub fn contract(id: &str, inputs: &[&str], output: &str) -> String {
    let input = |(at, place)| format!("{{name: in{at}, location: '{place}'}}");
    let inputs: Vec<String> = inputs.iter().enumerate().map(input).collect();
    format!(
        "id: {id}\nversion: 1.0\ninputs: [{}]\noutputs:\n  - name: out\n    location: '{output}'\n    \
         schema: {{fields: [{{name: id, type: long, required: true, nullable: true}}]}}\n",
        inputs.join(", ")
    )
}

#[derive(Default)]
pub struct Sql {
    pub plan: Plan,
    actions: Vec<Action>,
}

/// Overwrites `to` with the column `id` of `from`.
pub fn copy(from: &str, to: &str) -> Sql {
    Sql::default().and(from, "id", to)
}

pub fn command(class: &str) -> Sql {
    let (subject, reason, names) = (class.into(), "it is unknown".into(), vec![class.into()]);
    Sql {
        actions: vec![Action::Unverifiable(Unverifiable {
            subject,
            reason,
            names,
            is_too_large: false,
            fix: None,
        })],
        ..Sql::default()
    }
}

impl Sql {
    pub fn of(action: Action) -> Self {
        Self { actions: vec![action], ..Self::default() }
    }

    pub fn into_action(mut self) -> Action {
        self.actions.remove(0)
    }

    pub fn with(mut self, action: Action) -> Self {
        self.actions.push(action);
        self
    }

    pub fn edited(mut self, edit: impl Fn(&mut Write)) -> Self {
        for action in &mut self.actions {
            if let Action::Write(write) = action {
                edit(write);
            }
        }
        self
    }

    /// Gives each write this many further columns.
    pub fn widened(mut self, count: usize) -> Self {
        let column = |at| Column {
            name: format!("c{at}").into(),
            data_type: DataType::Long,
            nullable: true,
        };
        for action in &mut self.actions {
            if let Action::Write(write) = action {
                write.columns.extend((0..count).map(column));
            }
        }
        self
    }

    pub fn with_unused_expressions(mut self, count: usize) -> Self {
        let first = self.plan.expressions().next().unwrap().clone();
        (0..count).for_each(|_| _ = self.plan.add_expr(first.clone()));
        self
    }

    pub fn and(mut self, from: &str, column: &str, to: &str) -> Self {
        let at = |path| Dataset::at(Location::Path(PathName::local_root().resolve(path)));
        let column = Column { name: column.into(), data_type: DataType::Long, nullable: true };
        let id = ColumnId(self.actions.len() as u64);
        let attribute =
            self.plan.add_attribute(Attribute { id, column: column.clone(), hidden: false });
        let query = self.plan.add_op(
            OpKind::Read(Source::Dataset(at(from).into())),
            Vec::new(),
            Arc::new([attribute]),
        );
        let value = self.plan.add_expr(Expr::new(ExprKind::Column(attribute), Vec::new()));
        let values = vec![(column.name.to_string(), value)];
        self.actions.push(Action::Write(Box::new(Write {
            target: at(to),
            operation: Operation::Overwrite(OverwriteScope::Everything),
            columns: vec![column],
            partitioning: Vec::new(),
            rows: vec![Rows { input: query, values }],
            query,
            overwrite_condition: None,
            renamed: Vec::new(),
            conversions: Default::default(),
            later_runs: Default::default(),
            row_checks: Default::default(),
            deletes_source: None,
            filled: Vec::new(),
            is_staging: false,
            overwrites_by: None,
            api: Api::Sql,
        })));
        self
    }

    pub fn run_at(&self, gate: &Gate, now_ms: u64) -> Response {
        self.run_on(gate, now_ms, &CatalogAnswers::default())
    }

    pub fn run_on(&self, gate: &Gate, now_ms: u64, catalogs: &dyn Catalogs) -> Response {
        let statement = Statement {
            plan: &self.plan,
            actions: &self.actions,
            case: NameCase::Insensitive,
            now_ms,
        };
        gate.conclude(gate.decide(statement, catalogs))
    }

    /// The types of the violations that stop it.
    pub fn run(&self, gate: &Gate) -> Vec<&'static str> {
        let refusal = self.run_at(gate, NOW).refusal;
        refusal
            .iter()
            .flat_map(|it| &it.result.findings.violations)
            .map(|it| rules::violations().find(|known| known.name == it.kind.name()).unwrap().name)
            .collect()
    }

    pub fn refusal(&self, gate: &Gate) -> String {
        self.run_at(gate, NOW).refusal.unwrap().message
    }
}

pub fn report_of(gate: &Gate) -> serde_json::Value {
    serde_json::from_str(&gate.report().unwrap()).unwrap()
}

/// Tells the gate of its application, as a shim does.
pub fn describe(gate: &Gate, facts: serde_json::Value) {
    gate.describe_job(serde_json::from_value(facts).unwrap());
}
