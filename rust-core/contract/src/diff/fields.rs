//! Changes to fields, nested ones included.

use std::collections::{BTreeSet, HashSet};

use super::{Comparison, Effect, Place, listed, paired};
use crate::{Contract, Field, Rule, Side};

const PROMISE: &str = "the proof that an output is not null can rest on this declaration";

impl Comparison<'_> {
    /// `prefix` is the dotted path to this level of `dataset`. `closed` says whether the old and the
    /// new dataset forbid additional fields.
    pub(super) fn fields(
        &mut self,
        dataset: &Place,
        (prefix, closed): (&str, [bool; 2]),
        old: &[Field],
        new: &[Field],
    ) {
        // A level that lists no field takes any.
        let (was_closed, is_closed) = (closed[0] && !old.is_empty(), closed[1] && !new.is_empty());
        let pairs = paired(old, new, [|it| it.name.clone(), |it| it.name.to_lowercase()]);
        for (old, new) in pairs.iter().copied() {
            let path = format!("{prefix}{}", new.or(old).map_or("", |it| &it.name));
            let place = dataset.item("fields", &path).on(new.map(|it| it.line));
            if let (Some(old), Some(new)) = (old, new) {
                self.field(&place, old, new);
                let inside = dataset.clone().on(Some(new.line));
                self.fields(
                    &inside,
                    (&format!("{path}."), closed),
                    &old.properties,
                    &new.properties,
                );
            } else {
                let mut effect = self.presence(place.side, old, new);
                if is_closed && (new.is_none() || closed[0] && !was_closed) {
                    effect = Effect { is_stricter: true, ..effect }
                        .noting("`additionalFields: forbid` refuses a column that is not listed");
                }
                self.add(&place, old.map(summary), new.map(summary), effect);
            }
        }
        let now: Vec<&str> =
            pairs.iter().filter_map(|it| it.1.and(it.0)).map(|it| &*it.name).collect();
        let kept: HashSet<&str> = now.iter().copied().collect();
        let then = old.iter().map(|it| &*it.name).filter(|name| kept.contains(name));
        let level = prefix.strip_suffix('.').map(|parent| dataset.item("fields", parent));
        let place = level.unwrap_or_else(|| dataset.key("fields")).key("order");
        self.value(&place, listed(then), listed(now), Effect::DESCRIPTIVE);
    }

    fn presence(&self, side: Side, old: Option<&Field>, new: Option<&Field>) -> Effect {
        let rejected =
            Effect::HARMLESS.noting("`rejectUndeclaredFields` refuses a job that still has it");
        match (side, old, new) {
            (Side::Input, Some(old), _) => {
                self.loss_of_input_fields(std::slice::from_ref(old)).and(rejected)
            }
            (Side::Output, Some(_), _) => Effect { is_looser: true, ..rejected },
            (_, None, new) => {
                let is_guarded = |field: &Field| guards(self.new, &tags(field));
                let is_stricter = new.is_some_and(|it| {
                    it.required || side == Side::Input && is_anywhere(it, &is_guarded)
                });
                Effect { is_stricter, ..Effect::HARMLESS }
            }
        }
    }

    /// An input's fields also make promises, and carry the tags that rules look for.
    pub(super) fn loss_of_input_fields(&self, fields: &[Field]) -> Effect {
        let any = |test: &dyn Fn(&Field) -> bool| fields.iter().any(|it| is_anywhere(it, test));
        let is_stricter = any(&|field| !field.nullable) && self.has_non_null_output();
        let exposes = any(&|field| guards(self.old, &tags(field)));
        Effect { is_stricter, exposes, note: is_stricter.then_some(PROMISE), ..Effect::HARMLESS }
    }

    fn has_non_null_output(&self) -> bool {
        let mut fields = self.new.outputs.iter().flat_map(|output| &output.fields);
        fields.any(|field| is_anywhere(field, &|it| !it.nullable))
    }

    fn field(&mut self, place: &Place, old: &Field, new: &Field) {
        let Field {
            line: _,
            name,
            type_spec,
            description,
            required,
            nullable,
            sensitivity_tags,
            constraints: _,
            // `fields` goes on to these, and `partitions` compares the keys of a dataset together.
            properties: _,
            partitioned: _,
            partition_key_position: _,
        } = new;
        let recased =
            Effect::HARMLESS.noting("it is another column if `spark.sql.caseSensitive` is true");
        self.value(&place.key("name"), Some(&old.name), Some(name), recased);
        let effect = Effect::of(&old.type_spec, type_spec, |a, b| a.covers(b));
        self.value(&place.key("type"), Some(&old.type_spec), Some(type_spec), effect);
        let effect = Effect::of_demand(old.required, *required);
        self.value(&place.key("required"), Some(old.required), Some(*required), effect);
        let mut effect = Effect::of_demand(!old.nullable, !nullable);
        if place.side == Side::Input && effect.is_looser && self.has_non_null_output() {
            effect = Effect::BOTH.noting(PROMISE);
        }
        self.value(&place.key("nullable"), Some(old.nullable), Some(*nullable), effect);
        let (was, is) = (old.description.as_ref(), description.as_ref());
        self.value(&place.key("description"), was, is, Effect::DESCRIPTIVE);

        let (was, is, is_input) = (tags(old), tags(new), place.side == Side::Input);
        let effect = Effect {
            is_stricter: is_input && guards(self.new, &(&is - &was)),
            exposes: is_input && guards(self.old, &(&was - &is)),
            is_descriptive: was == is,
            ..Effect::HARMLESS
        };
        let (was, is) = (listed(&old.sensitivity_tags), listed(sensitivity_tags));
        self.value(&place.key("sensitivityTags"), was, is, effect);
        self.constraints(&place.key("constraints"), old, new);
    }
}

fn summary(field: &Field) -> String {
    let required = if field.required { ", required" } else { "" };
    let non_null = if field.nullable { "" } else { ", not null" };
    format!("{}{required}{non_null}", field.type_spec)
}

fn is_anywhere(field: &Field, test: &dyn Fn(&Field) -> bool) -> bool {
    test(field) || field.properties.iter().any(|it| is_anywhere(it, test))
}

fn tags(field: &Field) -> BTreeSet<String> {
    field.sensitivity_tags.iter().map(|tag| tag.to_lowercase()).collect()
}

/// Whether a rule keeps any of these tags from an output.
fn guards(contract: &Contract, wanted: &BTreeSet<String>) -> bool {
    let lists = contract.rules.iter().flat_map(Rule::lists).filter(|(key, _)| key.names_tags);
    lists.flat_map(|(_, tags)| tags).any(|tag| wanted.contains(&tag.to_lowercase()))
}
