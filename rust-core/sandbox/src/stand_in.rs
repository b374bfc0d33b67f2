//! Says how Spark is to make the files, the table or the rows of one dataset.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use invaract_contract::Dataset;
use invaract_model::location::{PathName, Pattern, TableName};

use crate::choice::SESSION_CATALOG;
use crate::columns::{Column, definitions, identifier};
use crate::folders::Folder;
use crate::note::{Kind, Note};
use crate::rows::Generator;
use crate::{Answer, InCatalog, StandIn, Want};

/// The formats that keep a log in the dataset's own folder.
const TABLE_FORMATS: [&str; 3] = ["delta", "iceberg", "hudi"];

/// The options of a reader that a writer has to share.
const LAYOUT_OPTIONS: [&str; 9] = [
    "header",
    "sep",
    "delimiter",
    "quote",
    "escape",
    "encoding",
    "dateformat",
    "timestampformat",
    "rowtag",
];

pub struct Recipe<'a> {
    /// The most telling comes first.
    datasets: Vec<&'a Dataset>,
    pub columns: Vec<Column<'a>>,
    format: Option<String>,
    day: NaiveDate,
}

impl<'a> Recipe<'a> {
    pub fn of(datasets: Vec<&'a Dataset>, want: &Want, day: NaiveDate) -> Self {
        let mut columns: Vec<Column<'a>> = Vec::new();
        let mut names = BTreeSet::new();
        let declared = datasets.iter().flat_map(|it| &it.fields).map(Column::of);
        columns.extend(declared.filter(|it| names.insert(it.name.to_lowercase())));
        // Files in the job's format let it go on, and the gate says if the contract has another.
        let stated = datasets.iter().filter_map(|it| it.format.as_ref()).map(|it| it.value.clone());
        let stated = stated.into_iter().find(|it| it != "table");
        let format = match (want.format.as_ref().map(|it| it.to_lowercase()), stated) {
            (Some(own), Some(stated))
                if own == "text" && ["csv", "json"].contains(&&*stated) && !columns.is_empty() =>
            {
                Some(stated)
            }
            (Some(own), _) if own == "binaryfile" => Some("text".to_owned()),
            (own, stated) => own.or(stated),
        };
        // A reader's own schema has the order of a CSV file's columns.
        let given = want.schema.as_deref().map(Column::all_in).unwrap_or_default();
        if format.as_deref() == Some("text") {
            let keys = columns.into_iter().filter(|it| it.partition.is_some());
            columns = [Column::text("value")].into_iter().chain(keys).collect();
        } else if columns.is_empty() {
            columns = given;
        } else if format.as_deref() == Some("csv") && !given.is_empty() {
            let own = |it: Column<'a>| {
                columns.iter().find(|own| own.is_named(&it.name)).cloned().unwrap_or(it)
            };
            columns = given.into_iter().map(own).collect();
        }
        Self { datasets, columns, format, day }
    }

    pub fn generator(day: NaiveDate) -> Generator {
        Generator { day, is_inferred: false, unkept: BTreeSet::new() }
    }

    pub fn files(mut self, Folder { path, depth }: &Folder, want: &Want, answer: &mut Answer) {
        let format = self.format.clone().unwrap_or("parquet".to_owned());
        let has_log = TABLE_FORMATS.contains(&&*format);
        let path = if has_log { path.cut_to(path.segments().len() - depth) } else { path.clone() };
        let keys =
            Vec::from_iter(path.segments().iter().filter_map(|it| Some(it.split_once('=')?.0)));
        let is_in_files = |it: &Column<'_>| has_log || !keys.iter().any(|key| it.is_named(key));
        if self.columns.iter().any(is_in_files) {
            self.columns.retain(is_in_files);
        }
        let given = want.options.iter().map(|(key, it)| (key.to_lowercase(), it.clone()));
        let mut options = self.csv_options();
        options.extend(given.filter(|it| LAYOUT_OPTIONS.contains(&&*it.0)));
        if options.contains_key("sep") {
            options.remove("delimiter");
        }
        if want.options.get("inferschema").is_some_and(|it| it.eq_ignore_ascii_case("true")) {
            let message = format!(
                "the types that Spark infers from the real values in {path} are left to the real run"
            );
            answer.notes.push(Note::new(Kind::Rows, message));
        }
        if format == "hudi" {
            options.insert("hoodie.table.name".to_owned(), "generated".to_owned());
        }
        let (partition_by, query) = (self.keys(), self.query(answer));
        answer.stand_ins.push(StandIn::Files {
            path: path.to_string(),
            format,
            options,
            partition_by,
            query,
        });
    }

    pub fn table(self, table: &TableName, place: &InCatalog, base: &PathName, answer: &mut Answer) {
        let parts = [&table.catalog].into_iter().chain(&table.namespace).chain([&table.name]);
        let name = Vec::from_iter(parts.map(|it| identifier(it))).join(".");
        let query = self.query(answer);
        let of_catalog =
            ["delta", "iceberg"].into_iter().find(|it| place.catalog_class.contains(it));
        let usual = of_catalog.or((table.catalog == SESSION_CATALOG).then_some("parquet"));
        let statements = match self.format.as_deref().or(usual) {
            Some("view") => vec![format!("CREATE VIEW {name} AS {query}")],
            format => {
                let clause = |word: &str, items: Vec<String>| {
                    (!items.is_empty()).then(|| format!(" {word} ({})", items.join(", ")))
                };
                let options = self
                    .csv_options()
                    .into_iter()
                    .map(|(key, it)| format!("{key} {}", literal(&it)));
                let clauses = [
                    format.map(|it| format!(" USING {}", identifier(it))),
                    clause("OPTIONS", options.collect()),
                    clause("PARTITIONED BY", self.keys().iter().map(|it| identifier(it)).collect()),
                    self.folder(base).map(|it| format!(" LOCATION {}", literal(&it.to_string()))),
                ];
                let names =
                    Vec::from_iter(self.columns.iter().map(|it| identifier(&it.name))).join(", ");
                vec![
                    format!(
                        "CREATE TABLE {name} ({}){}",
                        definitions(&self.columns, true),
                        String::from_iter(clauses.into_iter().flatten())
                    ),
                    format!("INSERT INTO {name} ({names}) {query}"),
                ]
            }
        };
        answer.stand_ins.push(StandIn::Table { name, statements });
    }

    pub fn rows(self, answer: &mut Answer) {
        let query = self.query(answer);
        answer.stand_ins.push(StandIn::Rows { columns: definitions(&self.columns, false), query });
    }

    fn query(&self, answer: &mut Answer) -> String {
        let is_inferred = matches!(self.format.as_deref(), Some("csv" | "xml"));
        let mut generator = Generator { is_inferred, ..Self::generator(self.day) };
        let query = generator.query(&self.columns);
        let name = self.datasets.first().map_or("", |it| &it.name);
        let note = |column| {
            Note::new(
                Kind::Rows,
                format!(
                    "the generated values of `{column}` in `{name}` may not keep its constraints"
                ),
            )
        };
        answer.notes.extend(generator.unkept.iter().map(note));
        query
    }

    /// Spark wants a column that is not among them.
    fn keys(&self) -> Vec<String> {
        let mut keys = Vec::from_iter(self.columns.iter().filter(|it| it.partition.is_some()));
        keys.sort_by_key(|it| it.partition);
        keys.truncate(self.columns.len().saturating_sub(1));
        keys.into_iter().map(|it| it.name.clone()).collect()
    }

    fn csv_options(&self) -> BTreeMap<String, String> {
        let all = self.datasets.iter().rev().flat_map(|it| &it.csv);
        all.map(|(option, it)| (option.keyword().to_lowercase(), it.value.clone())).collect()
    }

    /// The table's folder, if a contract names it.
    fn folder(&self, base: &PathName) -> Option<PathName> {
        let of_dataset =
            |dataset: &&Dataset| match Pattern::new(&dataset.location.value, base).is_table() {
                true => dataset.catalog.as_ref()?.value.location.clone(),
                false => Some(dataset.location.value.clone()),
            };
        let text = self
            .datasets
            .iter()
            .filter_map(of_dataset)
            .find(|it| !it.contains('*') && !it.starts_with("thrift:"))?;
        Some(base.resolve(&text))
    }
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}
