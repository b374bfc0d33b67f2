//! Reads a type string in Spark's DDL syntax.

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};
use std::str::FromStr;

use invaract_model::types::{DataType, MAX_TYPE_DEPTH};

use super::{Shape, TypeClass, TypeSpec};
use crate::wording::{did_you_mean, near_miss, quoted};

pub(super) const MAX_DECIMAL_PRECISION: u32 = 38;

pub(super) const NAMES: &str = "string integer long short byte double float decimal boolean date timestamp \
    timestamp_ntz time binary json geography interval variant struct array map varchar char";

pub(super) const ALIASES: &[(&str, &str)] = &[
    ("int", "integer"),
    ("bigint", "long"),
    ("smallint", "short"),
    ("tinyint", "byte"),
    ("real", "float"),
    ("numeric", "decimal"),
    ("dec", "decimal"),
    ("character", "char"),
    ("timestamp_ltz", "timestamp"),
];

/// What other systems call a type. These are only suggested, as their meanings differ in detail.
const FOREIGN: &[(&str, &str)] = &[
    ("bool", "boolean"),
    ("text", "string"),
    ("str", "string"),
    ("uuid", "string"),
    ("datetime", "timestamp"),
    ("timestamptz", "timestamp"),
    ("number", "decimal"),
    ("int32", "integer"),
    ("int64", "long"),
    ("float32", "float"),
    ("float64", "double"),
    ("bytes", "binary"),
    ("list", "array"),
    ("object", "struct"),
    ("record", "struct"),
];

/// An interval runs from one unit of a row to a later one of the same row.
const INTERVAL_UNITS: [&[&str]; 2] = [&["year", "month"], &["day", "hour", "minute", "second"]];

/// Why a string is not a type.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct TypeError {
    pub message: String,
    pub help: Option<String>,
    /// The bytes of the string that are at fault.
    pub span: Range<usize>,
}

impl FromStr for TypeSpec {
    type Err = TypeError;

    fn from_str(text: &str) -> Result<Self, TypeError> {
        let mut parser = Parser { text, rest: text.trim_start(), last: 0..0 };
        let spec = parser.spec(0)?;
        if parser.rest.is_empty() { Ok(spec) } else { Err(parser.expected("the end of the type")) }
    }
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

struct Parser<'a> {
    text: &'a str,
    /// What is still to read, with no space in front.
    rest: &'a str,
    /// The token that was read last.
    last: Range<usize>,
}

impl<'a> Parser<'a> {
    fn spec(&mut self, depth: usize) -> Result<TypeSpec, TypeError> {
        let word = self.word().ok_or_else(|| self.expected("a type"))?;
        if depth > MAX_TYPE_DEPTH {
            return Err(self.reject(format!("the type nests more than {MAX_TYPE_DEPTH} deep")));
        }
        let lower = word.to_lowercase();
        Ok(TypeSpec(match look_up(ALIASES, &lower).unwrap_or(&lower) {
            "array" if self.eat('<') => {
                let element = self.spec(depth + 1)?;
                self.need('>')?;
                Shape::Array(Some(Box::new(element)))
            }
            "map" if self.eat('<') => {
                let key = self.spec(depth + 1)?;
                self.need(',')?;
                let value = self.spec(depth + 1)?;
                self.need('>')?;
                Shape::Map(Some(Box::new((key, value))))
            }
            "struct" if self.eat('<') => Shape::Struct(Some(self.fields(depth + 1)?)),
            name => self.flat(name)?.ok_or_else(|| self.unknown(word))?,
        }))
    }

    fn flat(&mut self, name: &str) -> Result<Option<Shape>, TypeError> {
        let length = 0..=i32::MAX.unsigned_abs();
        Ok(Some(Shape::Exact(match name {
            "string" => DataType::String,
            "integer" => DataType::Integer,
            "long" => DataType::Long,
            "short" => DataType::Short,
            "byte" => DataType::Byte,
            "double" => DataType::Double,
            "float" => DataType::Float,
            "boolean" => DataType::Boolean,
            "date" => DataType::Date,
            "timestamp" => DataType::Timestamp,
            "timestamp_ntz" => DataType::TimestampNtz,
            "binary" => DataType::Binary,
            "json" => DataType::Json,
            "geography" => DataType::Geography,
            "variant" => DataType::Variant,
            "decimal" if self.eat('(') => self.decimal()?,
            "varchar" if self.eat('(') => DataType::Varchar(self.argument("length", length)?),
            "char" if self.eat('(') => DataType::Char(self.argument("length", length)?),
            "time" if self.eat('(') => {
                DataType::Time { precision: self.argument("precision", 0..=9)? }
            }
            "interval" if self.rest.starts_with(is_word_char) => self.interval()?,
            _ => return Ok(bare(name)),
        })))
    }

    fn decimal(&mut self) -> Result<DataType, TypeError> {
        let precision = self.number("precision", 1..=MAX_DECIMAL_PRECISION)?;
        let scale = if self.eat(',') { self.number("scale", 0..=precision)? } else { 0 };
        self.need(')')?;
        Ok(DataType::Decimal { precision, scale: scale.cast_signed() })
    }

    fn interval(&mut self) -> Result<DataType, TypeError> {
        let from = self.word().unwrap_or_default().to_lowercase();
        let later = INTERVAL_UNITS
            .iter()
            .find_map(|row| row.get(row.iter().position(|unit| *unit == from)? + 1..))
            .ok_or_else(|| {
                self.reject("an interval's unit is year, month, day, hour, minute or second".into())
            })?;
        if !self.next_word().eq_ignore_ascii_case("to") {
            return Ok(DataType::Interval(from));
        }
        self.word();
        let to = self.word().ok_or_else(|| self.expected("a unit"))?.to_lowercase();
        if later.contains(&to.as_str()) {
            Ok(DataType::Interval(format!("{from} to {to}")))
        } else {
            Err(self.reject(format!("an interval cannot run from {from} to {}", quoted(&to))))
        }
    }

    fn fields(&mut self, depth: usize) -> Result<Vec<(String, TypeSpec)>, TypeError> {
        let mut fields = Vec::new();
        let mut names = HashSet::new();
        while !self.eat('>') {
            if !fields.is_empty() && !self.eat(',') {
                return Err(self.expected("`,` or `>`"));
            }
            let name = self.field_name()?;
            if !names.insert(name.clone()) {
                return Err(
                    self.reject(format!("the struct has the field {} twice", quoted(&name)))
                );
            }
            // Spark makes the colon optional.
            self.eat(':');
            fields.push((name, self.spec(depth)?));
        }
        Ok(fields)
    }

    fn field_name(&mut self) -> Result<String, TypeError> {
        let Some(mut inner) = self.rest.strip_prefix('`') else {
            return self.word().map(str::to_owned).ok_or_else(|| self.expected("a field name"));
        };
        let mut name = String::new();
        while let Some((part, after)) = inner.split_once('`') {
            name.push_str(part);
            let Some(after_doubled) = after.strip_prefix('`') else {
                self.take(self.rest.len() - after.len());
                return Ok(name);
            };
            name.push('`');
            inner = after_doubled;
        }
        self.take(self.rest.len());
        Err(self.reject("the backquote of this field name is never closed".into()))
    }

    fn argument(&mut self, what: &str, allowed: RangeInclusive<u32>) -> Result<u32, TypeError> {
        let number = self.number(what, allowed)?;
        self.need(')')?;
        Ok(number)
    }

    fn number(&mut self, what: &str, allowed: RangeInclusive<u32>) -> Result<u32, TypeError> {
        let word = self.word().ok_or_else(|| self.expected(&format!("the {what}")))?;
        word.parse().ok().filter(|number| allowed.contains(number)).ok_or_else(|| {
            self.reject(format!("the {what} must be from {} to {}", allowed.start(), allowed.end()))
        })
    }

    fn next_word(&self) -> &'a str {
        self.rest.split(|c| !is_word_char(c)).next().unwrap_or_default()
    }

    fn word(&mut self) -> Option<&'a str> {
        let word = Some(self.next_word()).filter(|word| !word.is_empty())?;
        self.take(word.len());
        Some(word)
    }

    fn eat(&mut self, mark: char) -> bool {
        let found = self.rest.starts_with(mark);
        if found {
            self.take(mark.len_utf8());
        }
        found
    }

    fn need(&mut self, mark: char) -> Result<(), TypeError> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn take(&mut self, bytes: usize) {
        let start = self.text.len() - self.rest.len();
        self.last = start..start + bytes;
        self.rest = self.rest.get(bytes..).unwrap_or_default().trim_start();
    }

    fn reject(&self, message: String) -> TypeError {
        TypeError { message, help: None, span: self.last.clone() }
    }

    fn expected(&self, what: &str) -> TypeError {
        let end = self.text.len();
        if self.rest.is_empty() {
            let message = format!("the type stops where {what} should follow");
            let help = "inside `{…}`, put a type that holds a comma or a colon in quotes";
            return TypeError { message, help: Some(help.into()), span: 0..end };
        }
        let help = self.next_word().eq_ignore_ascii_case("not").then(|| {
            "a type says nothing of nulls: give the field `nullable: false` instead".to_owned()
        });
        let message = format!("expected {what}, found {}", quoted(self.rest));
        TypeError { message, help, span: end - self.rest.len()..end }
    }

    fn unknown(&self, word: &str) -> TypeError {
        let known = NAMES.split(' ').chain(ALIASES.iter().map(|(alias, _)| *alias));
        let known = known.chain(TypeClass::ALL.map(TypeClass::keyword));
        let help = match look_up(FOREIGN, &word.to_lowercase()).or_else(|| near_miss(word, known)) {
            Some(meant) => did_you_mean(meant),
            None => format!("the types are {}", NAMES.replace(' ', ", ")),
        };
        TypeError { help: Some(help), ..self.reject(format!("unknown type {}", quoted(word))) }
    }
}

/// A type whose parameters are left out.
fn bare(name: &str) -> Option<Shape> {
    Some(match name {
        "decimal" => Shape::AnyDecimal,
        "varchar" => Shape::AnyVarchar,
        "char" => Shape::AnyChar,
        "time" => Shape::AnyTime,
        "interval" => Shape::AnyInterval,
        "array" => Shape::Array(None),
        "map" => Shape::Map(None),
        "struct" => Shape::Struct(None),
        _ => Shape::Any(TypeClass::ALL.into_iter().find(|class| class.keyword() == name)?),
    })
}

fn look_up(table: &[(&str, &'static str)], word: &str) -> Option<&'static str> {
    table.iter().find(|(from, _)| *from == word).map(|(_, to)| *to)
}
