//! Rules of the type `expression`. [`invaract_contract::expression::views`] says what each name means.

use std::collections::{BTreeSet, HashMap};

use invaract_analysis::lineage::Flow;
use invaract_contract::expression::{Expression, Fact, Facts};
use invaract_contract::{Dataset, DatasetKind, Field, Rule, policy};
use invaract_model::ir::{self, OpKind, Source};
use invaract_model::location;
use invaract_model::report::Derivation;
use invaract_model::types::Column;
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

use crate::datasets::Declared;
use crate::facts::WriteFacts;
use crate::{Context, Identity, tags, title};

/// Whether `rule` can ask where the values of a column come from.
pub fn reads_lineage(rule: &Rule) -> bool {
    let asks = |it: &Expression| {
        it.mentions("columns")
            && ["tags", "sources", "derivation"].iter().any(|name| it.mentions(name))
    };
    rule.expression().is_some_and(asks)
}

pub(super) fn check(
    cx: &Context<'_>,
    facts: &WriteFacts<'_>,
    output: &Declared,
    findings: &mut Findings,
) {
    let rules =
        Vec::from_iter(cx.rules_of(&output.dataset).filter_map(|it| Some((it, it.expression()?))));
    let Some(contract) = cx.contract().filter(|_| !rules.is_empty()) else { return };
    let is_read = |name: &str| rules.iter().any(|(_, it)| it.mentions(name));
    let view = View { cx, facts, output: &output.dataset, is_read: &is_read };
    let of_contract =
        is_read("contract").then(|| ("contract", policy::view::of(contract, &|_, _| true)));
    let seen =
        Facts::of([("write", view.write()), ("job", job(&cx.job))].into_iter().chain(of_contract));
    for (rule, expression @ Expression { id, message, .. }) in rules.iter().copied() {
        let (message, fix) = match expression.holds(&seen) {
            Ok(true) => continue,
            Ok(false) => (
                format!(
                    "the write to {} breaks the rule `{id}`: {}",
                    title(output),
                    message.trim_end_matches('.')
                ),
                "Change the write so that it keeps the rule.",
            ),
            Err(cause) => (
                format!("the rule `{id}` cannot be evaluated for {}, as {cause}", title(output)),
                "Correct the expression. If it reads a fact that some writes lack, test for that with `has()`.",
            ),
        };
        let violation = Violation::new(ViolationType::ExpressionViolation, message, fix);
        findings.add(super::citing(rule, violation.location(&facts.write.target)));
    }
}

struct View<'v, 'r> {
    cx: &'v Context<'v>,
    facts: &'v WriteFacts<'v>,
    output: &'v Dataset,
    /// What no rule reads is not worked out.
    is_read: &'r dyn Fn(&str) -> bool,
}

impl<'v> View<'v, '_> {
    fn write(&self) -> Fact<'v> {
        let write = self.facts.write;
        let (target, is_hidden) =
            (&write.target, self.facts.rows.provenance.partly_hidden || write.api == ir::Api::Rdd);
        let keys = || Fact::list(write.partitioning.iter().map(|it| &it.column));
        let has_columns = !target.unknown.columns && write.api != ir::Api::Rdd;
        Fact::record([
            ("output", Some((&self.output.name).into())),
            ("location", Some(target.to_string().into())),
            ("format", Some(format_of(target))),
            ("mode", Some(write.operation.save_mode().map_or("", |it| it.keyword()).into())),
            ("operation", Some(write.operation.keyword().into())),
            ("partitionColumns", (!target.unknown.partitioning).then(keys)),
            ("columns", (has_columns && (self.is_read)("columns")).then(|| self.columns())),
            ("inputs", (!is_hidden && (self.is_read)("inputs")).then(|| self.inputs())),
            ("reads", (!is_hidden && (self.is_read)("reads")).then(|| self.reads())),
        ])
    }

    fn columns(&self) -> Fact<'v> {
        let (cx, traced) = (self.cx, &self.facts.rows.lineage);
        let [has_type, has_declared_tags, has_tags, has_sources, has_derivation] =
            ["type", "declaredTags", "tags", "sources", "derivation"].map(self.is_read);
        let declared: HashMap<_, &Field> =
            self.output.fields.iter().map(|it| (cx.case.borrowed_key(&it.name), it)).collect();
        let column = |column: &'v Column| {
            let key = cx.case.borrowed_key(&column.name);
            let field = declared.get(&key).copied();
            // A column that a row change leaves alone gets no value.
            let flow = cx
                .engine()
                .shows_values
                .then(|| traced.column(&key).map(|it| it.whole).unwrap_or_default());
            let known = flow.as_ref().filter(|it| !it.has_unknown_origin());
            let tags = || match known {
                Some(flow) => Some(lower_case(flow.tags().iter())),
                None => (!tags::are_declared(cx)).then(|| lower_case([].iter())),
            };
            let declared_tags = || {
                let all = Field::with_paths(field.map_or(&[], std::slice::from_ref));
                lower_case(all.iter().flat_map(|(_, it)| &it.sensitivity_tags))
            };
            Fact::record([
                ("name", Some(column.name.as_str().into())),
                ("type", has_type.then(|| column.data_type.to_string().into())),
                ("nullable", Some(column.nullable.into())),
                ("declared", Some(field.is_some().into())),
                ("declaredTags", has_declared_tags.then(declared_tags)),
                ("tags", has_tags.then(tags).flatten()),
                ("sources", known.filter(|_| has_sources).map(sources)),
                ("derivation", has_derivation.then(|| derivation(flow.as_ref()).into())),
            ])
        };
        Fact::list(self.facts.write.columns.iter().map(column))
    }

    fn inputs(&self) -> Fact<'v> {
        let all = self.cx.contract().into_iter().flat_map(|it| &it.inputs);
        Fact::list(all.filter(|it| self.facts.rows.provenance.inputs.contains(&it.name)).map(
            |it| {
                Fact::record([
                    ("name", Some((&it.name).into())),
                    ("location", Some(location::redact(&it.location.value).into())),
                    ("type", Some(it.kind.map_or("", DatasetKind::keyword).into())),
                ])
            },
        ))
    }

    fn reads(&self) -> Fact<'v> {
        let (plan, mut seen, mut all) = (self.cx.plan, BTreeSet::new(), Vec::new());
        for op in plan.operators_in([self.facts.write.query]) {
            let OpKind::Read(Source::Dataset(read)) = &plan[op].kind else { continue };
            let names = match (&read.table, read.locations.as_slice()) {
                (None, paths @ [_, _, ..]) => paths.iter().map(ToString::to_string).collect(),
                _ => vec![read.to_string()],
            };
            let new = names.into_iter().filter(|it| seen.insert(it.clone()));
            all.extend(new.map(|it| {
                Fact::record([("location", Some(it.into())), ("format", Some(format_of(read)))])
            }));
        }
        Fact::list(all)
    }
}

fn format_of(dataset: &ir::Dataset) -> Fact<'_> {
    dataset.formats.first().map_or("", String::as_str).into()
}

fn lower_case<'t, 'v>(tags: impl Iterator<Item = &'t String>) -> Fact<'v> {
    Fact::list(BTreeSet::from_iter(tags.map(|it| it.to_lowercase())))
}

fn sources<'v>(flow: &Flow) -> Fact<'v> {
    let all = flow.sources().into_iter();
    Fact::list(all.map(|it| {
        Fact::record([("dataset", Some(it.dataset.into())), ("column", Some(it.column.into()))])
    }))
}

fn derivation(flow: Option<&Flow>) -> &'static str {
    match flow.map(Flow::derivation) {
        Some(Derivation::Direct) => "direct",
        Some(Derivation::Computed) => "computed",
        Some(Derivation::Constant) => "constant",
        Some(Derivation::Opaque) | None => "opaque",
    }
}

fn job(Identity { job, app }: &Identity) -> Fact<'_> {
    let [name, id, user] = [&job.name, &job.job_id, &job.user]
        .map(|it| Some(it.as_deref().unwrap_or_default().into()));
    let attributes = job.attributes.iter().map(|(key, value)| (key.as_str(), Some(value.into())));
    Fact::record([
        ("engine", Some((&job.engine).into())),
        ("name", name),
        ("app", Some(app.into())),
        ("id", id),
        ("user", user),
        ("attributes", Some(Fact::record(attributes))),
    ])
}
