//! Streams whose writes cannot be placed when they start.

use invaract_contract::Side;
use invaract_model::violation::Findings;

use super::{CheckResult, Context, destination, write};
use crate::UndeclaredOutputs;
use crate::datasets::Match;
use crate::facts::{QueryFacts, WriteFacts};

pub fn check(cx: &Context<'_>, facts: &QueryFacts<'_>, out: &mut CheckResult) {
    if let Some(write) = &facts.unresolved_write {
        out.findings.merge(&nearest_fit(cx, write));
    }
    out.findings.merge(&facts.rows.provenance.findings);
}

/// A write that no output could take need not wait for its destination to be refused.
fn nearest_fit(cx: &Context<'_>, facts: &WriteFacts<'_>) -> Findings {
    let datasets = cx.resolver.datasets;
    let to_topic = facts.write.target.has_format("kafka");
    let may_be_free = datasets.scratch.iter().any(|scratch| !to_topic || scratch.is_topic());
    if may_be_free || cx.settings.undeclared_outputs != UndeclaredOutputs::Refuse {
        return Findings::default();
    }
    let against = |declared| {
        let mut findings = Findings::default();
        write::against_output(cx, facts, &Match { declared, below: Vec::new() }, &mut findings);
        findings
    };
    let candidates =
        datasets.side(Side::Output).filter(|output| !to_topic || output.pattern.is_topic());
    let nearest = candidates.map(against).min_by_key(|findings| findings.violations.len());
    nearest.unwrap_or_else(|| Findings {
        violations: vec![destination::no_such_output(cx, &"a Kafka topic")],
        ..Findings::default()
    })
}
