//! Reads the top-level `scratch`.
//!
//! Nothing in it is an error. Other tools may own a key of this name, and a location that is left
//! out only makes the gate refuse more.

use super::Reader;
use crate::diagnostic::{Code, Problem};
use crate::model::Spanned;
use crate::wording::{did_you_mean, near_miss, quoted};
use crate::yaml::{Entry, Value};

pub(super) const KEY: &str = "scratch";

impl Reader<'_> {
    /// Takes its entry out of `others`, the top-level keys that would otherwise be extensions.
    pub(super) fn scratch(&mut self, others: &mut Vec<&Entry>) -> Vec<Spanned<String>> {
        let mut items = Vec::new();
        others.retain(|entry| {
            let is_key = entry.key.eq_ignore_ascii_case(KEY);
            let help = match &entry.value.value {
                Value::List(all) if is_key && all.iter().all(|it| it.text().is_some()) => {
                    items.extend(all.iter());
                    return false;
                }
                _ if is_key && entry.value.is_null() => return false,
                _ if is_key => {
                    "write a list of locations, such as `[/tmp/stage]`, or move it under `extensions`"
                        .to_owned()
                }
                Value::List(_) if near_miss(&entry.key, [KEY]).is_some() => did_you_mean(KEY),
                _ => return true,
            };
            let message = format!("this {} is an extension, and makes no location scratch", quoted(&entry.key));
            self.report(Problem::warning(Code::NoEffect, entry.key_span, message).help(help));
            true
        });
        let before = std::mem::take(self.problems);
        let places = items.into_iter().filter_map(|item| {
            let place = self.location(item)?;
            Some(self.stated(item, place))
        });
        let places = places.collect();
        let found = std::mem::replace(self.problems, before);
        self.problems.add_as_warnings(found, "so this is left out of `scratch`");
        places
    }
}
