//! The format of a policy file as a JSON Schema, for editors. Its keys and keywords come from the reader's tables.

use serde_json::{Value, json};

use super::json_schema::{
    Key, by_type, expression_key, flag, keyword, list, name, names, object, rule, text,
};
use super::policy::{
    COMMON_KEYS, ENGINES, EXEMPTION_KEYS, INJECT_KEYS, KEYS, PolicyType, SCOPES, TYPES,
};
use crate::policy::SWITCHES;
use crate::{DatasetKind, RuleTypes};

pub fn policy_schema(rule_types: RuleTypes<'_>) -> Value {
    let case = |PolicyType { keyword, required, optional, .. }: &PolicyType| {
        let keys = [COMMON_KEYS, required, optional].concat();
        (*keyword, object(&keys, &[&["id"][..], required].concat(), key))
    };
    let mut schema = object(KEYS, &[], key);
    schema.insert("$schema".into(), "http://json-schema.org/draft-07/schema#".into());
    schema.insert("title".into(), "Invaract policy".into());
    let definitions = json!({
        "policy": by_type(TYPES.iter().map(case).collect(), false),
        "exemption": object(EXEMPTION_KEYS, &["contractId", "policyIds", "reason"], key),
        "rule": rule(rule_types),
    });
    schema.insert("definitions".into(), definitions);
    schema.into()
}

fn key(word: &str) -> Key {
    let keywords =
        |one: Value| json!({"anyOf": [one, {"type": "array", "items": one, "minItems": 1}]});
    match word {
        "version" => ("Of this file, for its readers.", name()),
        "policies" => ("What every contract has to say.", list("policy", 0)),
        "inject" => {
            ("What is added to every contract and job.", object(INJECT_KEYS, &[], key).into())
        }
        "exemptions" => {
            ("The contracts that some of this file's policies do not bind.", list("exemption", 0))
        }
        "rules" => ("Added to the rules of every contract.", list("rule", 0)),
        "minVerificationOptions" => {
            let switches =
                object(&SWITCHES, &[], |_| ("With true, no job can turn it off.", flag()));
            ("The settings that are forced on.", switches.into())
        }
        "engines" => {
            ("Where `inject` applies. Default: both.", keywords(keyword(ENGINES.map(|it| it.0))))
        }
        "id" => ("Names the policy in violations and exemptions.", name()),
        "type" => ("The kind of policy.", name()),
        "description" => ("Why it is there. A violation shows it.", text()),
        "scope" => ("The datasets that it binds. Default: all.", keyword(SCOPES.map(|it| it.0))),
        "when" => {
            ("Narrows the scope.", object(&["sensitivityTag"], &["sensitivityTag"], key).into())
        }
        "sensitivityTag" => ("It binds only datasets that have a field with this tag.", name()),
        "mode" => (
            "With warn, a breach stops nothing. Default: enforce.",
            keyword(super::ENFORCEMENT.map(|it| it.0)),
        ),
        "technology" => ("The catalog's technology.", name()),
        "name" => ("The field's name. A nested one is address.city.", name()),
        "fieldType" => ("The type that the field has to have.", name()),
        "pattern" => ("A regular expression that each name has to match in full.", name()),
        "formats" => ("The formats that are allowed.", names(1)),
        "types" => (
            "Those that are allowed. Default: any.",
            keywords(keyword(DatasetKind::ALL.map(DatasetKind::keyword))),
        ),
        "key" | "thenKey" => ("The extension that has to be there.", name()),
        "value" | "thenValue" => ("The value that it has to have. Default: any.", name()),
        "ifKey" => ("The policy binds contracts that have this extension.", name()),
        "ifValue" => ("The policy binds only those in which it has this value.", name()),
        "tags" => ("The sensitivity tags that no CONTROL dataset may have.", names(1)),
        "contractId" => ("The contract's id. Takes *.", name()),
        "policyIds" => ("The ids of policies in this file.", names(1)),
        "reason" => ("Why the contract is exempt. Reports show it.", name()),
        "reviewBy" => (
            "The last day on which it holds, in UTC, as YYYY-MM-DD.",
            json!({"type": "string", "format": "date"}),
        ),
        _ => expression_key(word),
    }
}
