//! Tells whether a contract has been edited since a run, as a draft's version seldom does.

use invaract_contract::{Contract, Field};

/// Promoting a contract, or describing it, leaves this as it is.
pub fn of(contract: &Contract) -> String {
    let own_rules = contract.rules.iter().filter(|it| it.policy_file.is_none());
    let mut demands = Contract {
        inputs: contract.inputs.clone(),
        outputs: contract.outputs.clone(),
        rules: own_rules.cloned().collect(),
        scratch: contract.scratch.clone(),
        trusted_steps: contract.trusted_steps.clone(),
        ..Contract::default()
    };
    for dataset in demands.inputs.iter_mut().chain(&mut demands.outputs) {
        dataset.description = None;
        drop_descriptions(&mut dataset.fields);
        // Each server of such a file reads it in its own way.
        if contract.servers.len() > 1 {
            dataset.fields.iter_mut().for_each(|it| it.type_spec = it.type_spec.with_plain_text());
            dataset.location.value.clear();
            (dataset.format, dataset.csv) = Default::default();
        }
    }
    let text = serde_json::to_vec(&demands).unwrap_or_default();
    format!("sha256:{}", crate::remote::sha256(&text))
}

fn drop_descriptions(fields: &mut [Field]) {
    for field in fields {
        field.description = None;
        drop_descriptions(&mut field.properties);
    }
}
