//! A contract as an expression sees it. [`crate::expression::views`] says what each name means.

use invaract_model::location;

use crate::expression::Fact;
use crate::{Contract, Dataset, DatasetKind, Field, Rule, Side};

/// It has the datasets that `is_shown` takes.
pub fn of<'c>(contract: &'c Contract, is_shown: &dyn Fn(Side, &Dataset) -> bool) -> Fact<'c> {
    let side = |side: Side| {
        let all = side.pick(&contract.inputs, &contract.outputs).iter();
        Fact::list(all.filter(|it| is_shown(side, it)).map(dataset))
    };
    let extensions = contract.all_extensions().map(|(key, it)| (&**key, Some(it.into())));
    let own_rules = contract.rules.iter().filter(|it| it.policy_file.is_none());
    known([
        ("id", (&contract.id).into()),
        ("version", (&contract.version).into()),
        ("status", or_empty(contract.status.as_deref())),
        ("enforcement", contract.enforcement().into()),
        ("owner", or_empty(contract.owner())),
        ("extensions", Fact::record(extensions)),
        ("inputs", side(Side::Input)),
        ("outputs", side(Side::Output)),
        ("rules", Fact::list(own_rules.map(Rule::name))),
        ("scratch", Fact::list(contract.scratch.iter().map(|it| location::redact(&it.value)))),
    ])
}

fn dataset(dataset: &Dataset) -> Fact<'_> {
    known([
        ("name", (&dataset.name).into()),
        ("location", location::redact(&dataset.location.value).into()),
        ("description", or_empty(dataset.description.as_deref())),
        ("format", or_empty(dataset.format.as_ref().map(|it| &*it.value))),
        ("type", or_empty(dataset.kind.map(DatasetKind::keyword))),
        ("saveMode", or_empty(dataset.save_mode.as_ref().map(|it| it.value.keyword()))),
        ("catalogRequired", dataset.catalog.as_ref().is_some_and(|it| it.value.required).into()),
        ("fields", Fact::list(Field::with_paths(&dataset.fields).into_iter().map(field))),
    ])
}

fn field((path, field): (String, &Field)) -> Fact<'_> {
    known([
        ("name", (&field.name).into()),
        ("path", path.into()),
        ("type", field.type_spec.to_string().into()),
        ("description", or_empty(field.description.as_deref())),
        ("required", field.required.into()),
        ("nullable", field.nullable.into()),
        ("partitioned", (field.partitioned == Some(true)).into()),
        ("tags", Fact::list(field.sensitivity_tags.iter().map(|it| it.to_lowercase()))),
        ("constraints", Fact::list(field.constraints.iter().map(|it| it.value.keyword()))),
    ])
}

fn known<'c>(fields: impl IntoIterator<Item = (&'static str, Fact<'c>)>) -> Fact<'c> {
    Fact::record(fields.into_iter().map(|(name, fact)| -> (&'c str, _) { (name, Some(fact)) }))
}

fn or_empty(text: Option<&str>) -> Fact<'_> {
    text.unwrap_or_default().into()
}
