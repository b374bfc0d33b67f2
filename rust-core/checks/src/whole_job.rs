//! What can only be said once everything that a job does is known, as it is of a Beam pipeline.

use invaract_contract::Side;
use invaract_model::violation::Violation;
use invaract_model::violation_type::ViolationType;

use super::{CheckResult, Context, rules, title};
use crate::datasets::Declared;

pub fn check(cx: &Context<'_>, out: &mut CheckResult) {
    for rule in cx.rules().iter().filter(|rule| rules::is_unsupported(cx, rule)) {
        let (keyword, engine) = (rule.keyword(), cx.engine().name);
        let message = format!(
            "the rule `{keyword}` cannot be checked on {engine}, where a step's code is opaque"
        );
        let fix = match rule.policy_file {
            Some(_) => "Have the policy add the rule only on Spark, with `engines: [spark]` under `inject`.".to_owned(),
            None => format!("Remove the rule, or keep it as a note with the type `x-{keyword}`."),
        };
        out.findings.add(rules::citing(rule, unsupported(message, fix)));
    }
    let outputs = || cx.resolver.datasets.side(Side::Output);
    let is_written = |output: &&Declared| out.written.contains(&output.dataset.name);
    let begun: Vec<_> = outputs().filter(is_written).map(|it| &it.dataset.pipeline).collect();
    // A pipeline that writes none of them could be any of the job's pipelines.
    let is_due = |output: &&Declared| {
        let pipeline = &output.dataset.pipeline;
        pipeline.is_none() || begun.is_empty() || begun.contains(&pipeline)
    };
    let missing = outputs().filter(|it| is_due(it) && !is_written(it));
    out.findings.violations.extend(missing.map(missing_output).collect::<Vec<_>>());
}

pub fn check_unwritten(cx: &Context<'_>, names: &[String], out: &mut CheckResult) {
    let outputs = cx.resolver.datasets.side(Side::Output);
    let unwritten = outputs.filter(|output| names.contains(&output.dataset.name));
    out.findings.violations.extend(unwritten.map(missing_output));
}

fn missing_output(output: &Declared) -> Violation {
    let fix = format!("Write to {}, or remove the output from the contract.", output.pattern);
    let message = format!("nothing writes {}", title(output));
    let step = output.dataset.written_by.as_ref().map(|it| it.value.clone());
    Violation { step, ..Violation::new(ViolationType::MissingOutput, message, fix) }
        .location(&output.pattern)
        .line(output.dataset.line)
}

fn unsupported(message: String, fix: String) -> Violation {
    Violation::new(ViolationType::UnsupportedContractFeature, message, fix)
}
