//! Contracts that breach a policy, and exemptions that lift nothing.

use invaract_model::location::glob_match;
use invaract_model::text::one_line;

use super::{Content, Linted, NOWHERE, Remark};
use crate::Contract;
use crate::diagnostic::{Code, Problem};
use crate::policy::{Breach, Exemption, Layer, Standing};
use crate::wording::{did_you_mean, near_miss, quoted};

/// Checks each contract of `files` against the policy files at the positions `applied`. If `is_complete`,
/// `files` has every contract that they are for.
pub fn review_policies(files: &mut [Linted], applied: &[usize], is_complete: bool, now_ms: u64) {
    let layers = Vec::from_iter(applied.iter().filter_map(|at| files.get(*at)?.layer()));
    let contracts = Vec::from_iter(files.iter().filter_map(|it| it.reading.contract.as_ref()));
    let is_complete = is_complete && super::are_all_understood(files) && !contracts.is_empty();
    let of_file = |file: &Linted| -> Vec<Remark> {
        let Some(contract) = &file.reading.contract else {
            let exemptions = file.layer().into_iter().flat_map(|it| &it.exemptions);
            return exemptions
                .filter_map(|it| idle(it, is_complete.then_some(&*contracts), now_ms))
                .collect();
        };
        let breaches = layers.iter().flat_map(|layer| layer.breaches(contract));
        breaches.filter_map(|it| remark(&it, contract, now_ms)).collect()
    };
    let remarks = Vec::from_iter(files.iter().map(of_file));
    files.iter_mut().zip(remarks).for_each(|(file, remarks)| file.remark(remarks));
}

impl Linted {
    fn layer(&self) -> Option<&Layer> {
        if let Content::Policy(layer) = &self.content { layer.as_ref() } else { None }
    }
}

fn remark(breach: &Breach, contract: &Contract, now_ms: u64) -> Option<Remark> {
    let message = one_line(&format!("ORG_POLICY_VIOLATION: {}", breach.message_at(now_ms)));
    let problem = match breach.standing(now_ms) {
        Standing::Refused => Problem::error(Code::Policy, NOWHERE, message),
        Standing::Warned => Problem::warning(Code::Policy, NOWHERE, message),
        Standing::Exempt(_) => return None,
    };
    Some(Remark {
        line: breach.line.unwrap_or(contract.line),
        problem: problem.help(one_line(&breach.fix)),
    })
}

fn idle(exemption: &Exemption, contracts: Option<&[&Contract]>, now_ms: u64) -> Option<Remark> {
    let Exemption { line, contract_id, review_by, .. } = exemption;
    let problem = if let Some(last) = review_by.filter(|_| exemption.has_lapsed(now_ms)) {
        let message = format!("this exemption lapsed after {last}, and lifts nothing");
        Problem::warning(Code::NoEffect, NOWHERE, message).help("remove it, or renew it")
    } else {
        let ids = contracts?.iter().map(|it| it.id.as_str());
        if ids.clone().any(|id| glob_match(contract_id, id)) {
            return None;
        }
        let message = format!("no contract here is {}", quoted(contract_id));
        Problem::warning(Code::UnknownName, NOWHERE, message)
            .maybe_help(near_miss(contract_id, ids).map(did_you_mean))
    };
    Some(Remark { line: *line, problem })
}
