//! Decides whether the value in a `key=value` folder name is of a declared type.

use bigdecimal::{BigDecimal, Zero};
use invaract_model::types::DataType;

use super::parse::MAX_DECIMAL_PRECISION;
use super::{Shape, TypeSpec};
use crate::literal;

pub(super) fn type_of_value(shape: &Shape, text: &str) -> Option<DataType> {
    if let Shape::Any(class) = shape {
        let mut members = class.usual_members().iter().cloned();
        return members.find_map(|member| type_of_value(&Shape::Exact(member), text));
    }
    let null = text == invaract_model::location::NULL_FOLDER;
    // Writers escape these characters in a folder name, and times and intervals hold them.
    let unescaped = [("%3A", ":"), ("%3a", ":"), ("%20", " "), ("%27", "'")]
        .iter()
        .fold(text.to_owned(), |text, (escape, plain)| text.replace(escape, plain));
    let text = unescaped.as_str();
    let length = u32::try_from(text.chars().count()).ok()?;
    let candidate = match shape {
        Shape::Exact(data_type) => data_type.clone(),
        Shape::AnyVarchar => DataType::Varchar(length),
        Shape::AnyChar => DataType::Char(length),
        Shape::AnyDecimal if null => DataType::Decimal { precision: 10, scale: 0 },
        Shape::AnyDecimal => narrowest_decimal(text)?,
        Shape::AnyTime => DataType::Time { precision: 6 },
        Shape::AnyInterval if null => DataType::Interval(String::new()),
        Shape::AnyInterval => interval(text)?,
        Shape::Any(_) | Shape::Array(_) | Shape::Map(_) | Shape::Struct(_) => return None,
    };
    let fits = match &candidate {
        DataType::Json | DataType::Geography | DataType::Variant => return None,
        DataType::Array(_) | DataType::Map(..) | DataType::Struct(_) | DataType::Unknown(_) => {
            return None;
        }
        DataType::String | DataType::Binary => true,
        DataType::Varchar(most) | DataType::Char(most) => length <= *most,
        DataType::Byte => text.parse::<i8>().is_ok(),
        DataType::Short => text.parse::<i16>().is_ok(),
        DataType::Integer => text.parse::<i32>().is_ok(),
        DataType::Long => text.parse::<i64>().is_ok(),
        DataType::Float | DataType::Double => {
            literal::number(text).is_some() || matches!(text, "NaN" | "Infinity" | "-Infinity")
        }
        DataType::Decimal { precision, scale } => literal::number(text).is_some_and(|number| {
            whole_digits(&number) <= i64::from(*precision) - i64::from(*scale)
                && number.normalized().fractional_digit_count().max(0) <= i64::from(*scale)
        }),
        DataType::Boolean => ["true", "false"].iter().any(|it| it.eq_ignore_ascii_case(text)),
        DataType::Date => literal::date(text).is_some(),
        DataType::Timestamp | DataType::TimestampNtz => literal::timestamp(text).is_some(),
        DataType::Time { .. } => literal::time(text).is_some(),
        DataType::Interval(_) => interval(text).as_ref() == Some(&candidate),
    };
    (null || fits).then_some(candidate)
}

fn narrowest_decimal(text: &str) -> Option<DataType> {
    let number = literal::number(text)?;
    let scale = number.fractional_digit_count().max(0);
    let precision = u32::try_from((whole_digits(&number) + scale).max(1)).ok()?;
    let scale = i32::try_from(scale).ok()?;
    (precision <= MAX_DECIMAL_PRECISION).then_some(DataType::Decimal { precision, scale })
}

/// How many digits stand before the point.
fn whole_digits(number: &BigDecimal) -> i64 {
    if number.is_zero() { 0 } else { (number.order_of_magnitude() + 1).max(0) }
}

/// Spark names such a folder by its literal, as in `INTERVAL '1-2' YEAR TO MONTH`.
fn interval(text: &str) -> Option<DataType> {
    let (keyword, rest) = text.split_once('\'')?;
    let (_, units) = rest.split_once('\'')?;
    match format!("{keyword} {units}").parse() {
        Ok(TypeSpec(Shape::Exact(found @ DataType::Interval(_)))) => Some(found),
        _ => None,
    }
}
