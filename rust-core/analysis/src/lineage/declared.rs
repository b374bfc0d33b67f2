//! The tags that a contract gives to the fields of a dataset.

use std::sync::Arc;

use invaract_contract::{Dataset, Field};
use invaract_model::types::NameCase;

use super::{Flow, Value};

#[derive(Debug, Clone, Default)]
pub struct Tags {
    /// A struct with a field for each column.
    pub row: Value,
    /// The keys of the columns, in their order, less those that it declares to be partitions.
    pub(super) order: Arc<[String]>,
    /// The columns that it declares to be partitions.
    pub(super) partitions: Arc<[String]>,
    /// Those, or if there are none, the columns of which it does not deny it.
    pub(super) possible_partitions: Arc<[String]>,
}

impl Tags {
    /// `title` is how messages name `dataset`.
    pub fn of(dataset: &Dataset, title: &str, case: NameCase) -> Self {
        Self::on(declared(&dataset.fields, title, "", Flow::default(), case), dataset, case)
    }

    /// Marks every column of a `CONTROL` input, declared or not.
    pub fn of_control(dataset: &Dataset, title: &str, case: NameCase) -> Self {
        Self::on(Value::of_struct(Flow::of_control(&dataset.name, title), []), dataset, case)
    }

    fn on(row: Value, dataset: &Dataset, case: NameCase) -> Self {
        let keys = |keep: fn(Option<bool>) -> bool| -> Arc<[String]> {
            let kept = dataset.fields.iter().filter(|field| keep(field.partitioned));
            kept.map(|field| case.key(&field.name)).collect()
        };
        let partitions = keys(|it| it == Some(true));
        Self {
            row,
            order: keys(|it| it != Some(true)),
            possible_partitions: match partitions.is_empty() {
                true => keys(|it| it.is_none()),
                false => partitions.clone(),
            },
            partitions,
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.row.whole.is_marked()
    }

    /// Says in each trail whose tags they are.
    pub fn stated_in(self, contract: &str) -> Self {
        Self { row: self.row.via(|| format!("the tag of {contract}")), ..self }
    }
}

/// The tags of a struct with these fields. Those on the struct itself are on each of its fields.
fn declared(fields: &[Field], title: &str, prefix: &str, own: Flow, case: NameCase) -> Value {
    let field = |field: &Field| {
        let path = format!("{prefix}{}", field.name);
        let tagged = |tag: &String| Flow::tagged(tag, &format!("`{path}` of {title}"));
        let tags: Vec<Flow> = field.sensitivity_tags.iter().map(tagged).collect();
        let own = Flow::merge(tags.iter().chain([&own]));
        let value = match field.properties.as_slice() {
            [] => own.into(),
            nested => declared(nested, title, &format!("{path}."), own, case),
        };
        (case.key(&field.name), value)
    };
    Value::of_struct(own.clone(), fields.iter().map(field))
}
