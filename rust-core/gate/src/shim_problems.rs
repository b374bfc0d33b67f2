//! The refusal for problems that only a shim can see, such as a sink's class that is missing.

use invaract_model::text::{counted, join};
use invaract_model::violation::{Findings, Refusal, VerificationResult, Violation};
use invaract_model::violation_type::ViolationType;
use serde::Deserialize;

use crate::render;
use crate::settings::invalid;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Problem {
    /// A mistake in a setting, or in a file that one names.
    Invalid { problem: String, fix: String },
    /// Something that keeps the core from checking the job.
    Unverifiable { problem: String, fix: String },
    /// A fault in a shim.
    Fault(String),
    /// The core's answer `error`.
    CoreFailed(String),
}

impl Problem {
    pub fn refusal(problems: Vec<Self>) -> Refusal {
        let violations: Vec<Violation> = problems.into_iter().map(Self::violation).collect();
        if violations.iter().all(|it| it.kind == ViolationType::InvalidContract) {
            return render::startup_refusal(None, None, violations, "");
        }
        let count = counted(violations.len(), "violation");
        let mut lines =
            vec![format!("Contract violation: Invaract cannot verify this job's writes ({count})")];
        lines.extend(violations.iter().flat_map(|it| render::describe(it, None)));
        let findings = Findings { violations, ..Findings::default() };
        Refusal { message: join(&lines), result: VerificationResult { contract: None, findings } }
    }

    fn violation(self) -> Violation {
        const REPORT_IT: &str =
            "This is a fault in Invaract. Report it, with the engine's version and the statement.";
        let unverifiable =
            |problem, fix: &str| Violation::new(ViolationType::UnverifiableWrite, problem, fix);
        match self {
            Self::Invalid { problem, fix } => invalid(problem, fix),
            Self::Unverifiable { problem, fix } => unverifiable(problem, &fix),
            Self::Fault(problem) => unverifiable(problem, REPORT_IT),
            Self::CoreFailed(cause) => {
                unverifiable(format!("Invaract's core failed: {cause}"), REPORT_IT)
            }
        }
    }
}
