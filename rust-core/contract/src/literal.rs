//! Reads the numbers, dates and times that constraints and folder names hold.

use std::cmp::Ordering;
use std::fmt;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};

/// A decimal number, held as its digits so that none is lost.
#[derive(Debug, Clone, Copy)]
pub(super) struct Number<'a> {
    negative: bool,
    /// Without leading zeros.
    whole: &'a str,
    fraction: &'a str,
    exponent: i16,
}

impl<'a> Number<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (digits, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let mut all = whole.bytes().chain(fraction.bytes()).peekable();
        all.peek()?;
        all.all(|byte| byte.is_ascii_digit()).then_some(Self {
            negative: text.starts_with('-'),
            whole: whole.trim_start_matches('0'),
            fraction,
            exponent: exponent.parse().ok()?,
        })
    }

    /// How many digits stand before the point.
    pub fn whole_digits(&self) -> i64 {
        self.significand().map_or(0, |(magnitude, _)| magnitude.max(0))
    }

    /// How many digits stand after the point, trailing zeros included.
    pub fn written_scale(&self) -> i64 {
        (self.fraction.len() as i64 - i64::from(self.exponent)).max(0)
    }

    /// How many digits after the point are needed to hold the value.
    pub fn least_scale(&self) -> i64 {
        self.significand().map_or(0, |(magnitude, digits)| (digits.len() as i64 - magnitude).max(0))
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let (a, b) = (self.significand(), other.significand());
        match (self.negative && a.is_some(), other.negative && b.is_some()) {
            (false, false) => a.cmp(&b),
            (true, true) => b.cmp(&a),
            (true, false) => Ordering::Less,
            (false, true) => Ordering::Greater,
        }
    }

    /// The value as `0.digits × 10^magnitude`, which orders as a pair. Zero has none.
    fn significand(&self) -> Option<(i64, String)> {
        let all = [self.whole, self.fraction].concat();
        let digits = all.trim_start_matches('0');
        let magnitude = digits.len() as i64 - self.fraction.len() as i64 + i64::from(self.exponent);
        (!digits.is_empty()).then(|| (magnitude, digits.trim_end_matches('0').to_owned()))
    }
}

/// Writes the number as JSON allows it: `+.50` becomes `0.50`.
impl fmt::Display for Number<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.negative { "-" } else { "" })?;
        f.write_str(if self.whole.is_empty() { "0" } else { self.whole })?;
        if !self.fraction.is_empty() {
            write!(f, ".{}", self.fraction)?;
        }
        if self.exponent != 0 {
            write!(f, "e{}", self.exponent)?;
        }
        Ok(())
    }
}

pub fn date(text: &str) -> Option<NaiveDate> {
    // chrono would also take `24-01-31`, as a day in the first century.
    text.split_once('-').filter(|(year, _)| year.len() == 4)?;
    NaiveDate::parse_from_str(text, "%Y-%m-%d").ok()
}

pub(super) fn time(text: &str) -> Option<NaiveTime> {
    ["%H:%M:%S%.f", "%H:%M"].iter().find_map(|form| NaiveTime::parse_from_str(text, form).ok())
}

/// A date with an optional time. One with an offset is given in UTC.
pub fn timestamp(text: &str) -> Option<NaiveDateTime> {
    let (day, clock) = text.split_once([' ', 'T']).unwrap_or((text, "00:00"));
    let day = date(day)?;
    // `%#z` takes `Z`, `+10`, `+1000` and `+10:00`.
    let with_offset = || {
        let (text, forms) = (format!("{day} {clock}"), ["%F %T%.f%#z", "%F %R%#z"]);
        Some(forms.iter().find_map(|form| DateTime::parse_from_str(&text, form).ok())?.naive_utc())
    };
    time(clock).map(|clock| day.and_time(clock)).or_else(with_offset)
}
