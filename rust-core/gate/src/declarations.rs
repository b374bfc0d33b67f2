//! All that the contracts declare, for a sandbox to stand in for.

use invaract_checks::datasets::Declared;
use invaract_contract::Contract;
use invaract_model::location::Pattern;

use crate::Gate;
use crate::contract_set::ContractId;

impl Gate {
    /// Each dataset with its contract, and whether that is the only one or is named after the job.
    pub fn declarations(&self) -> Vec<(&Contract, bool, &Declared)> {
        let (identity, set) = (self.identity(), &self.contract_set);
        let ids =
            (0..set.folder.iter().flat_map(|it| it.labels()).count()).map(ContractId::InFolder);
        let all = ids.chain([ContractId::Fallback]).map(|id| set.compiled(id));
        let all = all.filter_map(|it| Some((it.governing.contract()?, &it.datasets.declared)));
        all.flat_map(|(contract, declared)| {
            let is_own = set.folder.is_none() || identity.is_named(&contract.id);
            declared.iter().map(move |it| (contract, is_own, it))
        })
        .collect()
    }

    pub fn scratch(&self) -> &[Pattern] {
        &self.contract_set.fallback.datasets.scratch
    }
}
