//! What a consumer asks of how an input is stored: its format, and its partition folders.

use super::{Link, Unmet};
use crate::Dataset;
use crate::wording::quoted;

/// Each can be said of a table that has another format as well.
const KINDS_OF_TABLE: [&str; 3] = ["table", "hive", "view"];

/// Whatever the files are, these read them.
const RAW_FORMATS: [&str; 2] = ["text", "binaryfile"];

impl Link<'_> {
    pub(super) fn of_storage(&self) -> Vec<Unmet> {
        self.other_format().into_iter().chain(self.other_csv()).chain(self.lacking_keys()).collect()
    }

    fn other_format(&self) -> Option<Unmet> {
        let (read, written) =
            (self.input.dataset.format.as_ref()?, self.output.dataset.format.as_ref()?);
        let is_loose = [read, written].iter().any(|it| KINDS_OF_TABLE.contains(&&*it.value));
        (read.value != written.value && !is_loose && !RAW_FORMATS.contains(&&*read.value)).then(
            || Unmet {
                column: String::new(),
                demand: format!("reads it as {}", read.value),
                promise: format!("writes it as {}", written.value),
                input_line: read.line,
                output_line: written.line,
            },
        )
    }

    fn other_csv(&self) -> impl Iterator<Item = Unmet> {
        self.input.dataset.csv.iter().filter_map(|(option, read)| {
            let written = self.output.dataset.csv.get(option)?;
            (option.canonical(&read.value) != option.canonical(&written.value)).then(|| Unmet {
                column: String::new(),
                demand: format!("reads it with the `{}` {}", option.keyword(), quoted(&read.value)),
                promise: format!("writes it with {}", quoted(&written.value)),
                input_line: read.line,
                output_line: written.line,
            })
        })
    }

    /// The folders that the consumer's location names, and that the producer need not make.
    fn lacking_keys(&self) -> impl Iterator<Item = Unmet> {
        let (input, output) = (self.input.dataset, self.output.dataset);
        let is_promised = |key: &&str| {
            let keys = output.fields.iter().filter(|it| it.partitioned == Some(true));
            keys.map(|it| it.name.as_str())
                .chain(folder_keys(output))
                .any(|it| it.eq_ignore_ascii_case(key))
        };
        // A wildcard in the producer's location may stand for such a folder.
        let is_known =
            !output.location.value.split('/').any(|it| it.contains('*') && !it.contains('='));
        folder_keys(input).filter(move |it| is_known && !is_promised(it)).map(|key| Unmet {
            column: key.to_owned(),
            demand: format!("needs a folder for each value of {}", quoted(key)),
            promise: "does not promise to partition by it".to_owned(),
            input_line: input.location.line,
            output_line: output.line,
        })
    }
}

/// The keys of the `key=value` folders in its location.
pub(super) fn folder_keys(dataset: &Dataset) -> impl Iterator<Item = &str> {
    let path = Some(&dataset.location.value).filter(|it| !it.starts_with("jdbc:"));
    path.into_iter().flat_map(|it| it.split('/')).filter_map(|it| Some(it.split_once('=')?.0))
}
