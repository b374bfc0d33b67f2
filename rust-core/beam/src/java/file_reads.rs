//! Reads of files.

use invaract_model::types::Column;

use super::read_per_element;
use crate::facts::Facts;
use crate::io::{self, TEXT};
use crate::role::{Endpoint, Known, Role};
use crate::schemas;

const PATTERN: &str = "getFilepattern()";
const SCHEMA: &str = "getSchema().toString()";

pub const TRANSFORMS: &[Known] = &[
    known!("io.TextIO$Read", [PATTERN], |facts| read(facts, TEXT)),
    known!("io.TextIO$ReadFiles", Role::Decode(Endpoint::of_format(TEXT))),
    known!("io.TextIO$ReadAll", read_per_element("the files")),
    known!("io.TFRecordIO$Read", [PATTERN], |facts| read(facts, &["tfrecord"])),
    known!("io.TFRecordIO$ReadFiles", Role::Decode(Endpoint::of_format(&["tfrecord"]))),
    known!("io.FileIO$Match", [PATTERN], |facts| read(facts, &[])),
    known!("io.FileIO$MatchAll", read_per_element("the files")),
    known!("io.FileIO$ReadMatches", Role::Plumbing),
    known!("extensions.avro.io.AvroIO$Read", [PATTERN, SCHEMA], |facts| read(facts, &["avro"])),
    known!("extensions.avro.io.AvroIO$Parse", [PATTERN], |facts| read(facts, &["avro"])),
    known!("extensions.avro.io.AvroIO$ReadFiles", [SCHEMA], |facts| decode(facts, "avro")),
    known!("extensions.avro.io.AvroIO$ParseFiles", [], |facts| decode(facts, "avro")),
    known!("extensions.avro.io.AvroIO$ReadAll", read_per_element("the files")),
    known!("extensions.avro.io.AvroIO$ParseAll", read_per_element("the files")),
    known!("io.parquet.ParquetIO$Read", [PATTERN, SCHEMA], |facts| read(facts, &["parquet"])),
    known!("io.parquet.ParquetIO$Parse", [PATTERN], |facts| read(facts, &["parquet"])),
    known!("io.parquet.ParquetIO$ReadFiles", [SCHEMA], |facts| decode(facts, "parquet")),
    known!("io.parquet.ParquetIO$ParseFiles", [], |facts| decode(facts, "parquet")),
];

fn read(facts: &Facts<'_>, formats: &[&str]) -> Role {
    let pattern = facts.text(PATTERN, "its file pattern");
    Role::Read(
        pattern.map(|it| io::files_read(facts.base, &[it], formats).with_columns(columns(facts))),
    )
}

fn decode(facts: &Facts<'_>, format: &str) -> Role {
    Role::Decode(Endpoint::of_format(&[format]).with_columns(columns(facts)))
}

/// What a parsing function makes of a record says nothing of the file, so only a schema counts.
fn columns(facts: &Facts<'_>) -> Option<Vec<Column>> {
    schemas::avro(facts.text(SCHEMA, "its schema").ok()?)
}
