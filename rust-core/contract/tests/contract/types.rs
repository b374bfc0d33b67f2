//! Declared types: how they are spelt, and what satisfies them.

use std::sync::Arc;

use invaract_contract::TypeSpec;
use invaract_model::types::DataType::{self, *};
use invaract_model::types::{Column, MAX_TYPE_DEPTH, NameCase};

fn spec(text: &str) -> TypeSpec {
    text.parse().unwrap()
}

fn decimal(precision: u32, scale: i32) -> DataType {
    Decimal { precision, scale }
}

fn record(fields: &[(&str, DataType)]) -> DataType {
    let column = |(name, data_type): &(&str, DataType)| Column {
        name: (*name).into(),
        data_type: data_type.clone(),
        nullable: true,
    };
    Struct(fields.iter().map(column).collect())
}

#[test]
fn spellings_of_one_type_display_alike() {
    for (written, shown) in [
        ("INT", "integer"),
        ("BigInt", "long"),
        ("smallint", "short"),
        ("tinyint", "byte"),
        ("real", "float"),
        ("timestamp_ltz", "timestamp"),
        ("numeric", "decimal"),
        (" DEC ( 12 ) ", "decimal(12,0)"),
        ("character(3)", "char(3)"),
        ("INTERVAL DAY TO SECOND", "interval day to second"),
        ("map<interval year, array<time(3)>>", "map<interval year,array<time(3)>>"),
        (
            "STRUCT<Größe INT, `a``b c`: array, `d`:struct<>>",
            "struct<Größe:integer,`a``b c`:array,d:struct<>>",
        ),
    ] {
        assert_eq!(spec(written).to_string(), shown);
        assert_eq!(spec(written), spec(shown));
    }
}

#[test]
fn a_malformed_type_points_at_its_fault() {
    let too_deep = "array<".repeat(MAX_TYPE_DEPTH + 1) + "int";
    for (written, at_fault) in [
        ("", ""),
        ("array<int", "array<int"),
        ("int(11)", "(11)"),
        ("map<int>", ">"),
        ("decimal(39,0)", "39"),
        ("varchar(max)", "max"),
        ("interval month to day", "day"),
        ("struct<a:int,a:long>", "a"),
        ("struct<a:int,>", ">"),
        ("struct<`a:int>", "`a:int>"),
        ("struct<a:int not null>", "not null>"),
        (&too_deep, "int"),
    ] {
        assert_eq!(&written[written.parse::<TypeSpec>().unwrap_err().span], at_fault, "{written}");
    }
}

#[test]
fn what_is_written_must_match_and_the_rest_is_free() {
    let list = |element| Array(Arc::new(element));
    let map = |key, value| Map(Arc::new(key), Arc::new(value));
    for (declared, actual, accepted) in [
        ("long", Long, true),
        ("long", Integer, false),
        ("timestamp", TimestampNtz, false),
        ("string", Varchar(5), true),
        ("string", Char(5), true),
        ("string", Unknown("string".into()), false),
        ("varchar(5)", String, false),
        ("varchar(5)", Varchar(4), false),
        ("varchar", Varchar(4), true),
        ("decimal", decimal(38, 18), true),
        ("decimal(12)", decimal(12, 0), true),
        ("decimal(12)", decimal(12, 2), false),
        ("time", Time { precision: 3 }, true),
        ("interval", Interval("day".into()), true),
        ("interval day", Interval("day to second".into()), false),
        ("array", list(Long), true),
        ("array<decimal>", list(decimal(5, 1)), true),
        ("array<int>", list(Long), false),
        ("map<string,array>", map(Varchar(1), list(Long)), true),
        ("map<string,int>", map(Integer, Integer), false),
        ("struct", record(&[("a", Long)]), true),
        ("struct<a:int,b:string>", record(&[("B", String), ("a", Integer)]), true),
        ("struct<a:int,b:string>", record(&[("a", Integer)]), false),
        ("struct<a:int>", record(&[("a", Integer), ("b", String)]), false),
        ("struct<a:int,A:int>", record(&[("a", Integer), ("b", Integer)]), false),
    ] {
        let found = spec(declared).accepts(&actual, NameCase::Insensitive);
        assert_eq!(found, accepted, "{declared} for {actual}");
    }
    assert!(!spec("struct<a:int>").accepts(&record(&[("A", Integer)]), NameCase::Sensitive));
}

#[test]
fn a_folder_value_has_the_declared_type_if_it_parses() {
    const NULL: &str = "__HIVE_DEFAULT_PARTITION__";
    for (declared, value, found) in [
        ("string", "007", Some(String)),
        ("varchar(2)", "äö", Some(Varchar(2))),
        ("char(2)", "abc", None),
        ("char(2)", NULL, Some(Char(2))),
        ("byte", "128", None),
        ("int", "007", Some(Integer)),
        ("int", "1.0", None),
        ("long", "-3000000000", Some(Long)),
        ("double", "1.0E-5", Some(Double)),
        ("double", "infinite", None),
        ("decimal", "-012.50", Some(decimal(4, 2))),
        ("decimal", "0.05", Some(decimal(2, 2))),
        ("decimal", "0", Some(decimal(1, 0))),
        ("decimal", "1E+40", None),
        ("decimal", NULL, Some(decimal(10, 0))),
        ("decimal(4,2)", "12.500", Some(decimal(4, 2))),
        ("decimal(4,2)", "123", None),
        ("decimal(4,2)", "1.234", None),
        ("boolean", "TRUE", Some(Boolean)),
        ("date", "2024-02-29", Some(Date)),
        ("date", "2023-02-29", None),
        ("date", "20240229", None),
        ("date", NULL, Some(Date)),
        ("timestamp", "2024-01-31 23%3A59%3A00", Some(Timestamp)),
        ("timestamp_ntz", "2024-01-31T23:59:00.5", Some(TimestampNtz)),
        ("timestamp", "2024-01-31 25:00:00", None),
        ("time", "23:59:00", Some(Time { precision: 6 })),
        ("interval", "INTERVAL %271%27 DAY", Some(Interval("day".into()))),
        ("array", NULL, None),
    ] {
        assert_eq!(spec(declared).type_of_folder_value(value), found, "{value} as {declared}");
    }
}
