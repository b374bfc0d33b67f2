//! Shows a sandbox what the gate's contracts declare.

use invaract_gate::Gate;
use invaract_sandbox::{Answer, Declaration, PREFLIGHT_VARIABLE, Sandbox, Want};

use crate::Host;

pub fn stand_in(gate: &Gate, want: &Want, host: &Host<'_>) -> Answer {
    let declared = gate.declarations().into_iter().map(|(contract, is_own, it)| Declaration {
        contract: &contract.id,
        is_own,
        side: it.side,
        dataset: &it.dataset,
        pattern: &it.pattern,
    });
    let options = (host.env)(PREFLIGHT_VARIABLE).and_then(|it| serde_json::from_str(&it).ok());
    let (scratch, base, now_ms) = (gate.scratch(), gate.base(), host.now_ms);
    Sandbox {
        declared: declared.collect(),
        scratch,
        base,
        options: options.unwrap_or_default(),
        now_ms,
    }
    .answer(want)
}
