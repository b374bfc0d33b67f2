//! Validates the YAML tree of a policy file.

use std::collections::{BTreeSet, HashMap};

use regex_lite::Regex;

use super::{Keys, Reader};
use crate::diagnostic::{Code, Problem};
use crate::expression::views;
use crate::policy::{Demand, Exemption, Extension, Inject, Layer, Policy, SWITCHES};
use crate::wording::{did_you_mean, near_miss, quoted};
use crate::yaml::{Node, Value};
use crate::{DatasetKind, Side};

/// Each is checked against each contract of a folder.
const MAX_POLICIES: usize = 1_000;

pub(super) const KEYS: &[&str] = &["version", "policies", "inject", "exemptions"];
pub(super) const COMMON_KEYS: &[&str] = &["id", "type", "description", "scope", "when", "mode"];
pub(super) const INJECT_KEYS: &[&str] = &["rules", "minVerificationOptions", "engines"];
pub(super) const EXEMPTION_KEYS: &[&str] = &["contractId", "policyIds", "reason", "reviewBy"];
pub(super) const SCOPES: [(&str, Option<Side>); 3] =
    [("inputs", Some(Side::Input)), ("outputs", Some(Side::Output)), ("all", None)];
pub(super) const ENGINES: [(&str, bool); 2] = [("spark", false), ("beam", true)];

pub(super) struct PolicyType {
    pub keyword: &'static str,
    pub required: &'static [&'static str],
    pub optional: &'static [&'static str],
    read: fn(&mut Reader<'_>, &Keys<'_>) -> Option<Demand>,
}

pub(super) const TYPES: &[PolicyType] = &[
    PolicyType {
        keyword: "require_catalog",
        required: &[],
        optional: &["technology"],
        read: |it, keys| {
            Some(Demand::Catalog {
                technology: it.stated_name(keys, "technology").map(|it| it.to_lowercase()),
            })
        },
    },
    PolicyType {
        keyword: "require_field",
        required: &["name"],
        optional: &["fieldType"],
        read: |it, keys| {
            let field_type = keys.get("fieldType").and_then(|node| it.type_spec(node));
            Some(Demand::Field { path: it.required_name(keys, "name")?, field_type })
        },
    },
    PolicyType {
        keyword: "field_naming_convention",
        required: &["pattern"],
        optional: &[],
        read: |it, keys| it.field_names(keys),
    },
    PolicyType {
        keyword: "require_format",
        required: &["formats"],
        optional: &[],
        read: |it, keys| {
            Some(Demand::Format(it.items(keys, "formats", |it, node| it.format(node))?))
        },
    },
    PolicyType {
        keyword: "require_dataset_description",
        required: &[],
        optional: &[],
        read: |_, _| Some(Demand::Description),
    },
    PolicyType {
        keyword: "require_absolute_location",
        required: &[],
        optional: &[],
        read: |_, _| Some(Demand::AbsoluteLocation),
    },
    PolicyType {
        keyword: "require_dataset_type",
        required: &[],
        optional: &["types"],
        read: |it, keys| {
            let choices = DatasetKind::ALL.map(|kind| (kind.keyword(), kind));
            Some(Demand::DatasetType(match keys.get("types") {
                Some(_) => {
                    it.items(keys, "types", |it, node| it.keyword(node, "dataset type", &choices))?
                }
                None => Vec::new(),
            }))
        },
    },
    PolicyType {
        keyword: "require_extension",
        required: &["key"],
        optional: &["value"],
        read: |it, keys| {
            Some(Demand::Extension { only_if: None, wanted: it.extension(keys, "key", "value")? })
        },
    },
    PolicyType {
        keyword: "require_extension_if",
        required: &["ifKey", "thenKey"],
        optional: &["ifValue", "thenValue"],
        read: |it, keys| {
            let only_if = it.extension(keys, "ifKey", "ifValue");
            Some(Demand::Extension {
                wanted: it.extension(keys, "thenKey", "thenValue")?,
                only_if: Some(only_if?),
            })
        },
    },
    PolicyType {
        keyword: "forbid_control_sensitivity_tags",
        required: &["tags"],
        optional: &[],
        read: |it, keys| {
            Some(Demand::NoTagsOnControl(it.items(keys, "tags", |it, node| it.name(node))?))
        },
    },
    PolicyType {
        keyword: "expression",
        required: &["expression", "message"],
        optional: &["view"],
        read: |it, keys| it.expression(keys, views::OF_POLICY).map(Demand::Expression),
    },
];

impl Reader<'_> {
    pub(crate) fn policy_file(mut self, file: &str, root: &Node) -> Option<Layer> {
        // A file that was cut short in a copy must not lift every policy.
        if root.is_blank() {
            let problem = Problem::error(Code::InvalidValue, root.span, "the file is empty");
            return self.fail(problem.help("for a file that asks nothing, write `policies: []`"));
        }
        let keys = self.keys(root, "a policy file", "", KEYS)?;
        self.optional(&keys, "version", Self::name);
        let ids = self.policy_ids(keys.get("policies"))?;
        let policies = self.optional(&keys, "policies", |it, node| {
            it.each(node, "a list of policies", "/policies", Self::policy)
        });
        let inject = self.optional(&keys, "inject", |it, node| it.inject(node, file));
        let exemptions = self.optional(&keys, "exemptions", |it, node| {
            it.each(node, "a list of exemptions", "/exemptions", |it, node, at| {
                it.exemption(node, at, &ids)
            })
        });
        Some(Layer {
            file: file.to_owned(),
            policies: policies.unwrap_or_default(),
            inject: inject.unwrap_or_default(),
            exemptions: exemptions.unwrap_or_default(),
        })
    }

    /// Also those of policies that have mistakes, so that an exemption from one is no further mistake.
    fn policy_ids<'n>(&mut self, list: Option<&'n Node>) -> Option<HashMap<&'n str, u32>> {
        let mut lines = HashMap::new();
        let Some(Node { value: Value::List(all), .. }) = list else { return Some(lines) };
        if let Some(extra) = all.get(MAX_POLICIES) {
            let message = format!("a file can have at most {MAX_POLICIES} policies");
            return self.fail(Problem::error(Code::Limit, extra.span, message));
        }
        for (node, id) in
            all.iter().filter_map(|it| it.get("id").and_then(|id| Some((id, id.text()?))))
        {
            if let Some(first) = lines.insert(id.trim(), self.line(node.span)) {
                let message = format!("the policy on line {first} has the id {} too", quoted(id));
                self.report(Problem::error(Code::Duplicate, node.span, message));
            }
        }
        Some(lines)
    }

    fn policy(&mut self, node: &Node, at: &str) -> Option<Policy> {
        const OWNER: &str = "this policy";

        let type_node = self.type_key(node, OWNER)?;
        let choices = Vec::from_iter(TYPES.iter().map(|it| (it.keyword, it)));
        let PolicyType { required, optional, read, .. } =
            self.keyword(type_node, "policy", &choices)?;
        let keys = self.keys(node, OWNER, at, &[COMMON_KEYS, required, optional].concat())?;
        let id = self.required_name(&keys, "id");
        let description = self.optional(&keys, "description", Self::text);
        let scope = self.optional(&keys, "scope", |it, node| it.keyword(node, "scope", &SCOPES));
        let tag = keys.get("when").and_then(|node| {
            let keys = self.keys(node, "`when`", at, &["sensitivityTag"])?;
            self.required_name(&keys, "sensitivityTag")
        });
        let only_warns =
            self.optional(&keys, "mode", |it, node| it.keyword(node, "mode", &super::ENFORCEMENT));
        let demand = read(self, &keys)?;
        Some(Policy {
            line: self.line(node.span),
            id: id?,
            description: description.filter(|it| !it.trim().is_empty()),
            scope: scope.flatten(),
            tag,
            only_warns: only_warns.unwrap_or_default(),
            demand,
        })
    }

    fn field_names(&mut self, keys: &Keys<'_>) -> Option<Demand> {
        let node = self.required(keys, "pattern")?;
        let pattern = self.name(node)?;
        // By itself first, as `a)(b` is sound only between the brackets.
        match Regex::new(&pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$"))) {
            Ok(regex) => Some(Demand::FieldNames { pattern, regex }),
            Err(cause) => {
                let message = format!("this is not a regular expression: {cause}");
                self.fail(Problem::error(Code::InvalidValue, node.span, message))
            }
        }
    }

    fn extension(&mut self, keys: &Keys<'_>, key: &str, value: &str) -> Option<Extension> {
        let value = self.stated_name(keys, value);
        Some(Extension { key: self.required_name(keys, key)?, value })
    }

    fn inject(&mut self, node: &Node, file: &str) -> Option<Inject> {
        let keys = self.keys(node, "`inject`", "/inject", INJECT_KEYS)?;
        self.policy_file = Some(file.into());
        let rules = self.optional(&keys, "rules", Self::rules);
        let switches = self.optional(&keys, "minVerificationOptions", |it, node| {
            let keys = it.keys(node, "`minVerificationOptions`", "", &SWITCHES)?;
            let is_on = |name: &&str| keys.get(name).and_then(|node| it.flag(node)) == Some(true);
            Some(BTreeSet::from_iter(SWITCHES.into_iter().filter(is_on)))
        });
        let engines = keys.get("engines").and_then(|_| {
            self.items(&keys, "engines", |it, node| it.keyword(node, "engine", &ENGINES))
        });
        let engines = BTreeSet::from_iter(engines.unwrap_or_default());
        Some(Inject {
            rules: rules.unwrap_or_default(),
            switches: switches.unwrap_or_default(),
            is_for_beam: engines.first().copied().filter(|_| engines.len() == 1),
        })
    }

    fn exemption(&mut self, node: &Node, at: &str, ids: &HashMap<&str, u32>) -> Option<Exemption> {
        let keys = self.keys(node, "this exemption", at, EXEMPTION_KEYS)?;
        let [contract_id, reason] =
            ["contractId", "reason"].map(|key| self.required_name(&keys, key));
        // A date that is left blank by mistake must not make it last for ever.
        let review_by = keys.get("reviewBy").and_then(|node| self.date(node));
        let policy_ids = self.items(&keys, "policyIds", |it, node| {
            let id = it.name(node)?;
            if ids.contains_key(&*id) {
                return Some(id);
            }
            let may_search = it
                .suggestion_budget
                .checked_sub(ids.len())
                .inspect(|left| it.suggestion_budget = *left);
            let meant =
                may_search.and_then(|_| near_miss(&id, BTreeSet::from_iter(ids.keys().copied())));
            let help = meant
                .map_or("a file can exempt only from its own policies".to_owned(), did_you_mean);
            let message = format!("this file has no policy {}", quoted(&id));
            it.fail(Problem::error(Code::UnknownName, node.span, message).help(help))
        });
        let line = self.line(node.span);
        Some(Exemption {
            line,
            contract_id: contract_id?,
            policy_ids: policy_ids?,
            reason: reason?,
            review_by,
        })
    }

    fn required_name(&mut self, keys: &Keys<'_>, key: &str) -> Option<String> {
        self.required(keys, key).and_then(|node| self.name(node))
    }

    /// Of a key that may be left out, but not left blank.
    fn stated_name(&mut self, keys: &Keys<'_>, key: &str) -> Option<String> {
        keys.get(key).and_then(|node| self.name(node))
    }

    /// A required list that is not empty, or one item by itself.
    fn items<T>(
        &mut self,
        keys: &Keys<'_>,
        key: &str,
        mut read: impl FnMut(&mut Self, &Node) -> Option<T>,
    ) -> Option<Vec<T>> {
        let list = self.required(keys, key)?;
        let nodes = self.name_nodes(list)?;
        if nodes.is_empty() {
            return self.fail(Problem::error(
                Code::InvalidValue,
                list.span,
                format!("`{key}` cannot be empty"),
            ));
        }
        Vec::from_iter(nodes.into_iter().map(|(_, node)| read(self, node))).into_iter().collect()
    }
}
