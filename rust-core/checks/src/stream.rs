//! Streams whose writes cannot be placed when they start, and checkpoints.

use invaract_analysis::non_null::Prover;
use invaract_contract::Side;
use invaract_model::ir::{Checkpoint, OpId, Write};
use invaract_model::violation::Findings;

use super::{
    CheckResult, Context, constraints, destination, forbid_cross_join, inputs, lineage,
    required_step, write,
};
use crate::UndeclaredOutputs;
use crate::datasets::Match;
use crate::history::{Contents, Effect, UpstreamOperators};

/// Checks the inputs, and remembers them for the writes that read the stream's batches.
pub fn check(
    cx: &Context<'_>,
    query: OpId,
    unresolved_write: Option<&Write>,
    out: &mut CheckResult,
) {
    let sources = sources_of(cx, query);
    if let Some(write) = unresolved_write {
        out.findings.merge(&nearest_fit(cx, write, &sources));
    }
    out.findings.merge(&sources.provenance.findings);
    out.effects.push(remembered(cx, query, sources));
}

/// The faults of its inputs count only once its rows reach an output.
pub fn note_checkpoint(cx: &Context<'_>, query: OpId, made: &Checkpoint, out: &mut CheckResult) {
    out.effects.push(remembered(cx, query, sources_of(cx, query)));
    if !made.released.is_empty() {
        out.effects.push(Effect::Released(made.released.iter().copied().collect()));
    }
}

fn sources_of(cx: &Context<'_>, query: OpId) -> inputs::Sources {
    let course = UpstreamOperators {
        products: forbid_cross_join::products(cx, query),
        passed: required_step::passed(cx, query, None),
    };
    inputs::Sources { traced: lineage::of_stream(cx, query), course, ..inputs::check(cx, query) }
}

fn remembered(cx: &Context<'_>, query: OpId, sources: inputs::Sources) -> Effect {
    let non_null = Prover::new(cx.plan, [query], &sources.promises, cx.case).output_of(query);
    let columns = cx.plan[query].output.iter().map(|attr| cx.plan[*attr].id).collect();
    Effect::StartedStream {
        columns,
        contents: Contents {
            provenance: sources.provenance,
            lineage: sources.traced,
            course: sources.course,
            non_null,
            values: constraints::prove_stream(cx, query),
        },
    }
}

/// A write that no output could take need not wait for its destination to be refused.
fn nearest_fit(cx: &Context<'_>, write: &Write, sources: &inputs::Sources) -> Findings {
    let datasets = cx.resolver.datasets;
    let to_topic = write.target.has_format("kafka");
    let may_be_free = datasets.scratch.iter().any(|scratch| !to_topic || scratch.is_topic());
    if may_be_free || cx.settings.undeclared_outputs != UndeclaredOutputs::Refuse {
        return Findings::default();
    }
    let proved = write::prove(cx, write, sources);
    let against = |declared| {
        let mut findings = Findings::default();
        write::against_output(
            cx,
            write,
            &Match { declared, below: Vec::new() },
            sources,
            &proved,
            &mut findings,
        );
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
