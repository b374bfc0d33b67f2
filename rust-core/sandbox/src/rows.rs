//! Generates a few rows that keep their columns' constraints.
//!
//! A column with no constraint has the same values in every dataset, so that joins find rows.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use bigdecimal::{BigDecimal, RoundingMode};
use chrono::{NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use invaract_contract::{Bounds, Constraint, Scalar, literal};
use invaract_model::types::DataType;
use regex_lite::Regex;

use crate::columns::{Column, Shape, identifier};
use crate::texts::{self, LONGEST};

const ROWS: usize = 3;

#[derive(Debug, Clone, PartialEq, PartialOrd)]
enum Cell {
    Number(BigDecimal),
    Time(NaiveDateTime),
    Text(String),
}

pub struct Generator {
    pub day: NaiveDate,
    /// Spark infers the types from the values, as it does in CSV.
    pub is_inferred: bool,
    /// The columns for which no value was found.
    pub unkept: BTreeSet<String>,
}

impl Generator {
    pub fn query(&mut self, columns: &[Column<'_>]) -> String {
        let rows = Vec::from_iter(
            (0..ROWS).map(|row| format!("({})", self.values(columns, row).join(", "))),
        );
        let names = Vec::from_iter(columns.iter().map(|it| identifier(&it.name)));
        format!("SELECT * FROM VALUES {} AS generated({})", rows.join(", "), names.join(", "))
    }

    /// The first value of a column, as a folder's name has it.
    pub fn first_of(&self, column: &Column<'_>) -> Option<String> {
        let Shape::Flat(data_type) = &column.shape else { return None };
        Some(self.fitting(column, data_type, 0, &[]).first()?.spelt(data_type))
    }

    fn values(&mut self, columns: &[Column<'_>], row: usize) -> Vec<String> {
        let mut cells: Vec<(&str, Cell)> = Vec::new();
        // A column can be bounded by one that comes after it, so they settle over a few rounds.
        let has_bounds = |it: &&Column<'_>| {
            it.constraints.iter().any(|it| matches!(it, Constraint::FieldRange(_)))
        };
        let bounded = Vec::from_iter(columns.iter().filter(has_bounds));
        for column in columns.iter().chain(bounded.repeat(bounded.len().min(8))) {
            let Shape::Flat(data_type) = &column.shape else { continue };
            let cell = self.cell(column, data_type, row, &cells);
            cells.retain(|it| it.0 != column.name);
            cells.push((&column.name, cell));
        }
        let value = |column: &Column<'_>| {
            let own = cells.iter().find(|it| it.0 == column.name).map(|it| &it.1);
            let text = match (&column.shape, own) {
                (Shape::Flat(data_type), Some(cell)) => {
                    if !column.constraints.iter().all(|it| keeps(cell, it, data_type, &cells)) {
                        self.unkept.insert(column.name.clone());
                    }
                    string(&cell.spelt(data_type))
                }
                (shape, _) => self.nested(shape, row, length_of(column)),
            };
            format!("CAST({text} AS {})", column.shape.sql(false))
        };
        columns.iter().map(value).collect()
    }

    fn nested(&mut self, shape: &Shape<'_>, row: usize, length: usize) -> String {
        let mut item = |shape: &Shape<'_>, at: usize| {
            format!("CAST({} AS {})", self.nested(shape, row + at, 1), shape.sql(false))
        };
        match shape {
            Shape::Flat(data_type) => {
                string(&self.usual(&Column::text(""), data_type, row).spelt(data_type))
            }
            Shape::Array(element) => format!(
                "array({})",
                Vec::from_iter((0..length).map(|at| item(element, at))).join(", ")
            ),
            Shape::Map(key, value) => {
                let entries =
                    (0..length).map(|at| format!("{}, {}", item(key, at), item(value, at)));
                format!("map({})", Vec::from_iter(entries).join(", "))
            }
            Shape::Struct(fields) => format!("struct({})", self.values(fields, row).join(", ")),
        }
    }

    fn cell(
        &self,
        column: &Column<'_>,
        data_type: &DataType,
        row: usize,
        others: &[(&str, Cell)],
    ) -> Cell {
        let (usual, fitting) =
            (self.usual(column, data_type, row), self.fitting(column, data_type, row, others));
        match fitting.iter().cycle().nth(row) {
            Some(other) if !fitting.contains(&usual) => other.clone(),
            _ => usual,
        }
    }

    fn usual(&self, column: &Column<'_>, data_type: &DataType, row: usize) -> Cell {
        let (number, name) = (row as u64 + 1, column.name.to_lowercase());
        let is_inferred = self.is_inferred || column.partition.is_some();
        // The last row is of the day before, for a job that compares two days.
        let day = self.day.pred_opt().filter(|_| row % ROWS == ROWS - 1).unwrap_or(self.day);
        let last_word = name.rsplit('_').next().unwrap_or_default();
        match data_type {
            DataType::Long if self.is_inferred && row == ROWS - 1 => {
                Cell::Number((number + u64::from(u32::MAX)).into())
            }
            DataType::Float | DataType::Double => {
                Cell::Number(BigDecimal::new((number * 10 + 5).into(), 1))
            }
            _ if data_type.scale().is_some() => Cell::Number(number.into()),
            DataType::Date => Cell::Time(day.into()),
            DataType::Timestamp | DataType::TimestampNtz => {
                Cell::Time(day.and_time(NaiveTime::MIN) + TimeDelta::hours(12))
            }
            DataType::Boolean => Cell::Text(row.is_multiple_of(2).to_string()),
            DataType::Time { .. } => Cell::Text("12:00:00".to_owned()),
            DataType::Interval(units) => Cell::Text(interval(units)),
            _ if ["date", "day", "dt", "ds"].contains(&last_word) && !self.is_inferred => {
                Cell::Text(day.to_string())
            }
            _ if ["ts", "time", "timestamp", "datetime", "at"].contains(&last_word)
                && !is_inferred =>
            {
                Cell::Text(format!("{day} 12:00:00"))
            }
            _ if is_inferred => Cell::Text(char::from(b'a' + (row % 26) as u8).into()),
            // A job can cast digits to most types.
            _ => Cell::Text(number.to_string()),
        }
    }

    /// The values that keep all of the column's constraints, of those that are worth a try.
    fn fitting(
        &self,
        column: &Column<'_>,
        data_type: &DataType,
        row: usize,
        others: &[(&str, Cell)],
    ) -> Vec<Cell> {
        let usual = self.usual(column, data_type, row);
        let mut tries = vec![usual.clone(), self.usual(column, data_type, 0)];
        let (mut ends, mut lengths) = (Vec::new(), vec![1]);
        for constraint in &column.constraints {
            let cell = |it| Cell::of(it, data_type);
            match constraint {
                Constraint::Equals(only) => tries.extend(cell(only)),
                Constraint::OneOf(all) => tries.extend(all.iter().filter_map(cell)),
                Constraint::Range(range) => ends.extend(each(range).filter_map(|it| cell(it.0))),
                Constraint::FieldRange(range) => {
                    ends.extend(each(range).filter_map(|it| sibling(others, it.0).cloned()))
                }
                Constraint::Length { min, max } => lengths.extend(min.iter().chain(max)),
                Constraint::Pattern(regex) => {
                    let stretches =
                        (1..=64).chain([0]).filter_map(|extra| texts::matching(regex, row, extra));
                    let all = stretches.filter_map(|it| Cell::parse(&it, data_type));
                    tries.extend(all.filter(|it| keeps_all(it, column, data_type, others)).take(1));
                }
            }
        }
        tries.extend(ends.iter().flat_map(|it| it.neighbours(data_type)));
        if let Cell::Text(text) = &usual {
            let of_length =
                |it| text.chars().cycle().take(usize::try_from(it).unwrap_or(LONGEST).min(LONGEST));
            tries.extend(lengths.into_iter().map(|it| Cell::Text(of_length(it).collect())));
        }
        // Zero fits any decimal.
        tries.extend(Cell::parse("0", data_type).filter(|it| matches!(it, Cell::Number(_))));
        let mut fitting: Vec<Cell> = Vec::new();
        for cell in tries {
            if fitting.len() < ROWS
                && !fitting.contains(&cell)
                && keeps_all(&cell, column, data_type, others)
            {
                fitting.push(cell);
            }
        }
        fitting
    }
}

impl Cell {
    fn of(scalar: &Scalar, data_type: &DataType) -> Option<Self> {
        match scalar {
            Scalar::Number(text) | Scalar::Text(text) => Self::parse(text, data_type),
            Scalar::Bool(truth) => Some(Self::Text(truth.to_string())),
        }
    }

    fn parse(text: &str, data_type: &DataType) -> Option<Self> {
        match data_type {
            DataType::Date | DataType::Timestamp => literal::timestamp(text).map(Self::Time),
            DataType::TimestampNtz => literal::local_timestamp(text).map(Self::Time),
            DataType::Float | DataType::Double => literal::number(text).map(Self::Number),
            _ if data_type.scale().is_some() => literal::number(text).map(Self::Number),
            _ => Some(Self::Text(text.to_owned())),
        }
    }

    /// Itself, and the values of the type that are a large and a small step from it.
    fn neighbours(&self, data_type: &DataType) -> Vec<Self> {
        match self {
            Self::Number(number) => {
                let scale = data_type.scale().map_or(6, i64::from);
                let own = number.with_scale_round(scale, RoundingMode::HalfUp);
                let steps =
                    [BigDecimal::from(0), BigDecimal::from(1), BigDecimal::new(1.into(), scale)];
                steps.iter().flat_map(|it| [&own + it, &own - it]).map(Self::Number).collect()
            }
            Self::Time(time) => {
                let steps = [TimeDelta::zero(), TimeDelta::days(1), TimeDelta::seconds(1)];
                let all = steps
                    .into_iter()
                    .flat_map(|it| [time.checked_add_signed(it), time.checked_sub_signed(it)]);
                all.flatten().map(Self::Time).collect()
            }
            Self::Text(text) => {
                [text.clone(), format!("{text}1"), "0".to_owned()].map(Self::Text).into()
            }
        }
    }

    fn is_of(&self, data_type: &DataType) -> bool {
        match (self, data_type) {
            (Self::Number(number), _) => {
                let limit = match data_type.whole_bits() {
                    Some(bits) => Some(BigDecimal::from(1_u64 << (bits - 1))),
                    None => {
                        data_type.whole_digits().map(|digits| BigDecimal::new(1.into(), -digits))
                    }
                };
                limit.is_none_or(|it| number.abs() < it)
                    && data_type.scale().is_none_or(|it| number.with_scale(it.into()) == *number)
            }
            (Self::Time(time), DataType::Date) => time.time() == NaiveTime::MIN,
            (Self::Text(text), DataType::Varchar(most) | DataType::Char(most)) => {
                text.chars().count() as u64 <= u64::from(*most)
            }
            _ => true,
        }
    }

    fn spelt(&self, data_type: &DataType) -> String {
        match (self, data_type) {
            (Self::Number(number), _) => number.normalized().to_plain_string(),
            (Self::Time(time), DataType::Date) => time.date().to_string(),
            (Self::Time(time), DataType::Timestamp) => format!("{time}Z"),
            (Self::Time(time), _) => time.to_string(),
            (Self::Text(text), _) => text.clone(),
        }
    }
}

fn keeps_all(
    cell: &Cell,
    column: &Column<'_>,
    data_type: &DataType,
    others: &[(&str, Cell)],
) -> bool {
    cell.is_of(data_type) && column.constraints.iter().all(|it| keeps(cell, it, data_type, others))
}

fn keeps(
    cell: &Cell,
    constraint: &Constraint,
    data_type: &DataType,
    others: &[(&str, Cell)],
) -> bool {
    let is = |scalar| Cell::of(scalar, data_type).as_ref() == Some(cell);
    let is_within = |end: Option<&Cell>, allows: Test| {
        end.is_none_or(|it| cell.partial_cmp(it).is_some_and(allows))
    };
    match constraint {
        Constraint::Equals(only) => is(only),
        Constraint::OneOf(all) => all.iter().any(is),
        Constraint::Range(range) => {
            each(range).all(|(end, allows)| is_within(Cell::of(end, data_type).as_ref(), allows))
        }
        Constraint::FieldRange(range) => {
            each(range).all(|(name, allows)| is_within(sibling(others, name), allows))
        }
        Constraint::Length { min, max } => (min.unwrap_or(0)..=max.unwrap_or(u64::MAX))
            .contains(&(cell.spelt(data_type).chars().count() as u64)),
        Constraint::Pattern(regex) => Regex::new(&format!("^(?:{regex})$"))
            .is_ok_and(|it| it.is_match(&cell.spelt(data_type))),
    }
}

type Test = fn(Ordering) -> bool;

fn each<T>(Bounds { gte, gt, lte, lt }: &Bounds<T>) -> impl Iterator<Item = (&T, Test)> {
    let all: [(_, Test); 4] = [
        (gte, Ordering::is_ge),
        (gt, Ordering::is_gt),
        (lte, Ordering::is_le),
        (lt, Ordering::is_lt),
    ];
    all.into_iter().filter_map(|(end, allows)| Some((end.as_ref()?, allows)))
}

fn sibling<'c>(others: &'c [(&str, Cell)], name: &str) -> Option<&'c Cell> {
    others.iter().find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| &it.1)
}

/// How many items its array or its map gets.
fn length_of(column: &Column<'_>) -> usize {
    let within = |length: u64, constraint: &&Constraint| match constraint {
        Constraint::Length { min, max } => {
            length.max(min.unwrap_or(0)).min(max.unwrap_or(u64::MAX))
        }
        _ => length,
    };
    usize::try_from(column.constraints.iter().fold(1, within)).unwrap_or(LONGEST).min(LONGEST)
}

/// One of the first unit, in the form that Spark casts to an interval of these units.
fn interval(units: &str) -> String {
    let units = units.to_lowercase();
    let parts = [
        ("year", ""),
        ("month", "-0"),
        ("day", ""),
        ("hour", " 00"),
        ("minute", ":00"),
        ("second", ":00"),
    ];
    let (first, last) = units.split_once(" to ").unwrap_or((&units, &units));
    let position = |unit| parts.iter().position(|it| it.0 == unit).unwrap_or_default();
    let rest = parts.iter().take(position(last) + 1).skip(position(first) + 1);
    rest.fold("1".to_owned(), |text, it| text + it.1)
}

/// A session's settings decide what a quote, a backslash and `${` mean in a literal, so they go as bytes.
fn string(text: &str) -> String {
    match text.contains(['\'', '\\', '$']) {
        true => format!(
            "CAST(X'{}' AS STRING)",
            String::from_iter(text.bytes().map(|it| format!("{it:02x}")))
        ),
        false => format!("'{text}'"),
    }
}
