//! Which declared datasets a job's place is, and whether they exist when the job starts.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use invaract_contract::{Side, literal, scalar, waiver};
use invaract_model::location::{
    self, Containment, JdbcTable, Location, Pattern, TableDefaults, TableName,
};
use invaract_model::options::SaveMode;

use crate::columns::{Column, identifier};
use crate::folders::{self, Folder};
use crate::note::{Kind, Note};
use crate::stand_in::Recipe;
use crate::{Answer, Declaration, InCatalog, Need, Place, Sandbox, Want};

pub const SESSION_CATALOG: &str = "spark_catalog";

impl<'a> Sandbox<'a> {
    pub fn answer(&self, want: &Want) -> Answer {
        let mut answer = Answer::default();
        match &want.place {
            Place::Path(path) => self.files(want, path, &mut answer),
            Place::Table(place) => self.tables(want, place, &mut answer),
            Place::Jdbc { url, table } => {
                let place = Location::Jdbc(JdbcTable::new(url, table));
                let found = self
                    .declared
                    .iter()
                    .filter(|it| is_at(it.pattern, &place, &TableDefaults::default()));
                if let Some(recipe) = self.recipe(want, &place, found.collect(), &mut answer) {
                    recipe.rows(&mut answer);
                }
            }
        }
        answer
    }

    fn files(&self, want: &Want, path: &str, answer: &mut Answer) {
        let wanted = self.base.resolve(path);
        let folder_of = |declared: &Declaration<'_>| {
            let fill = |key: Option<&str>| {
                let columns = declared.dataset.fields.iter().map(Column::of);
                let own = columns.into_iter().find(|it| key.is_some_and(|key| it.is_named(key)));
                own.and_then(|it| Recipe::generator(self.day()).first_of(&it))
                    .unwrap_or(self.day().to_string())
            };
            let of_table =
                declared.dataset.catalog.as_ref().and_then(|it| it.value.location.as_ref());
            let of_table = of_table
                .filter(|_| declared.pattern.is_table())
                .map(|it| Pattern::new(it, self.base));
            [declared.pattern]
                .into_iter()
                .chain(&of_table)
                .find_map(|it| folders::shared(&wanted, it, &fill))
        };
        let mut found =
            Vec::from_iter(self.declared.iter().filter_map(|it| Some((it, folder_of(it)?))));
        let closest = found.iter().map(|it| &it.1).min_by_key(|it| it.depth).cloned();
        let folder = closest.unwrap_or(Folder { path: wanted.clone(), depth: 0 });
        found.retain(|it| it.1.depth == folder.depth);
        let found = found.into_iter().map(|it| it.0).collect();
        if let Some(recipe) = self.recipe(want, &Location::Path(wanted), found, answer) {
            recipe.files(&folder, want, answer);
        }
    }

    fn tables(&self, want: &Want, place: &InCatalog, answer: &mut Answer) {
        let home = |catalog: &str| (catalog.to_owned(), vec!["default".to_owned()]);
        let defaults =
            TableDefaults { search_path: vec![home(SESSION_CATALOG), home(&place.catalog)] };
        let table = |name: &str| TableName {
            catalog: place.catalog.clone(),
            namespace: place.namespace.clone(),
            name: name.to_owned(),
        };
        let mut names =
            BTreeMap::from_iter(place.name.iter().map(|it| (it.to_lowercase(), it.clone())));
        if place.name.is_none() && want.need == Need::Look {
            let all = self
                .declared
                .iter()
                .filter(|it| is_table(it))
                .flat_map(|it| it.pattern.tables(&defaults));
            names.extend(
                all.filter(|it| *it == table(&it.name)).map(|it| (it.name.clone(), it.name)),
            );
        }
        for table in names.values().map(|it| table(it)) {
            let location = Location::Table(table.clone());
            let is_it = |it: &&Declaration<'_>| {
                is_at(it.pattern, &location, &defaults) || is_registered_as(it, &table)
            };
            let found = self.declared.iter().filter(is_it).collect();
            if let Some(recipe) = self.recipe(want, &location, found, answer) {
                recipe.table(&table, place, self.base, answer);
            }
        }
        let is_needed = !answer.stand_ins.is_empty()
            || want.need == Need::Create
            || want.need == Need::Change
            || place.name.is_none();
        if is_needed && !place.namespace.is_empty() {
            let parts =
                [&place.catalog].into_iter().chain(&place.namespace).map(|it| identifier(it));
            answer.namespace =
                Some(format!("CREATE NAMESPACE IF NOT EXISTS {}", Vec::from_iter(parts).join(".")));
        }
    }

    /// `None` if nothing is to be there.
    fn recipe(
        &self,
        want: &Want,
        place: &Location,
        mut found: Vec<&Declaration<'a>>,
        answer: &mut Answer,
    ) -> Option<Recipe<'a>> {
        let is_scratch = self.scratch.iter().any(|it| {
            matches!(it.containment(place, &TableDefaults::default()), Some(Containment::Within(_)))
        });
        let is_absent = if found.is_empty() {
            is_scratch || want.need != Need::Read
        } else {
            !self.exists(&found, want.need)
        };
        if is_absent {
            return None;
        }
        // A producer knows all the columns, and each consumer only those that it uses.
        found.sort_by_key(|it| (it.side == Side::Input, !it.is_own));
        let recipe = Recipe::of(found.iter().map(|it| it.dataset).collect(), want, self.day());
        let has_columns = !recipe.columns.is_empty();
        let format =
            want.format.iter().map(|it| format!("    format: {}", scalar(&it.to_lowercase())));
        let schema = ["    schema:".to_owned(), "      fields:".to_owned()]
            .into_iter()
            .chain(fields_of(&recipe.columns));
        let (message, lines) = match found.first() {
            None => {
                let (name, shown) = (name_of(place), location::redact(&self.shortened(place)));
                let entry = [
                    "inputs:".to_owned(),
                    format!("  - name: {}", scalar(&name)),
                    format!("    location: {}", scalar(&shown)),
                ];
                (
                    format!("no contract declares {shown}, which the job reads"),
                    entry.into_iter().chain(format).chain(schema).collect(),
                )
            }
            Some(first) if !has_columns && matches!(want.need, Need::Read | Need::Look) => {
                let (contract, name) = (first.contract, &first.dataset.name);
                (
                    format!("{contract} gives no columns for `{name}`, so the sandbox lacks it"),
                    schema.collect(),
                )
            }
            Some(_) => return has_columns.then_some(recipe),
        };
        answer.notes.push(Note { lines, ..Note::new(Kind::Undeclared, message) });
        has_columns.then_some(recipe)
    }

    fn exists(&self, found: &[&Declaration<'_>], need: Need) -> bool {
        let own = Vec::from_iter(found.iter().filter(|it| it.is_own));
        let relevant = if own.is_empty() { found.iter().collect() } else { own };
        let mut outputs = relevant.iter().filter(|it| it.side == Side::Output);
        let is_supplied = |input: &&&Declaration<'_>| {
            input.side == Side::Input && !outputs.clone().any(|it| it.contract == input.contract)
        };
        match need {
            Need::Create => false,
            Need::Read | Need::Load | Need::Look if relevant.iter().any(is_supplied) => true,
            _ if outputs.clone().next().is_none() => true,
            _ if self.options.first_run => false,
            Need::Read | Need::Load => true,
            Need::Look | Need::Change => outputs.all(|it| {
                it.dataset.save_mode.as_ref().is_none_or(|it| it.value != SaveMode::Error)
            }),
        }
    }

    fn day(&self) -> NaiveDate {
        self.options
            .day
            .as_deref()
            .and_then(literal::date)
            .unwrap_or_else(|| waiver::day(self.now_ms))
    }

    /// As a contract would spell it.
    fn shortened(&self, place: &Location) -> String {
        let (text, home) = (place.to_string(), format!("{}/", self.base));
        let short = text
            .strip_prefix(&home)
            .or_else(|| text.strip_prefix(SESSION_CATALOG)?.strip_prefix('.'));
        short.unwrap_or(&text).to_owned()
    }
}

fn is_at(pattern: &Pattern, place: &Location, defaults: &TableDefaults) -> bool {
    pattern.containment(place, defaults) == Some(Containment::Within(0))
}

/// A name such as `orders.csv` could be a table too, but its format says that it is not.
fn is_table(declared: &Declaration<'_>) -> bool {
    let format = declared.dataset.format.as_ref().map(|it| format!(".{}", it.value));
    declared.pattern.is_table()
        && !format.is_some_and(|it| declared.pattern.to_string().ends_with(&it))
}

/// Whether a dataset that is declared by its path names this table under `catalog`.
fn is_registered_as(declared: &Declaration<'_>, table: &TableName) -> bool {
    let agrees = |stated: &Option<String>, own: &str| {
        stated.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(own))
    };
    declared.dataset.catalog.as_ref().map(|it| &it.value).is_some_and(|it| {
        it.table.is_some()
            && agrees(&it.table, &table.name)
            && agrees(&it.namespace, &table.namespace.join("."))
            && agrees(&it.catalog_name, &table.catalog)
    })
}

fn name_of(place: &Location) -> String {
    let text = place.to_string();
    let is_word = |it: &&str| it.starts_with(char::is_alphabetic) && !it.contains(['=', '*']);
    let last = text.rsplit('/').find(is_word).unwrap_or("input");
    let word =
        if place.as_path().is_some() { last.split('.').next() } else { last.rsplit('.').next() };
    word.unwrap_or(last).to_owned()
}

fn fields_of(columns: &[Column<'_>]) -> Vec<String> {
    let line = |it: &Column<'_>| {
        format!("        - {{name: {}, type: {}}}", scalar(&it.name), scalar(&it.shape.sql(false)))
    };
    match columns {
        [] => vec![
            "        - {name: id, type: long}  # One line for each column that the job uses."
                .to_owned(),
        ],
        all => all.iter().map(line).collect(),
    }
}
