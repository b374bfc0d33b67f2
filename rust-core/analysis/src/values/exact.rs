//! Decimal numbers of any size, for the steps between two types that are not of any size.

use num_bigint::{BigInt, Sign};
use num_integer::Integer;

use super::spans::LIMIT;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Floor,
    Ceiling,
    TowardsZero,
    /// A half goes away from zero.
    Nearest,
}

/// `units × 10^-scale`.
#[derive(Debug, Clone)]
pub struct Exact {
    units: BigInt,
    scale: i32,
}

impl Exact {
    pub fn new(units: i128, scale: i32) -> Self {
        Self { units: units.into(), scale }
    }

    /// Reads such as `-1.50` and `1E+3`.
    pub fn parse(text: &str) -> Option<Self> {
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let unsigned = whole.strip_prefix(['+', '-']).unwrap_or(whole);
        unsigned.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()).then_some(())?;
        let places = i32::from(i16::try_from(fraction.len()).ok()?);
        let scale = places - i32::from(exponent.parse::<i16>().ok()?);
        Some(Self { units: [whole, fraction].concat().parse().ok()?, scale })
    }

    /// The shortest decimal that reads back as `real`, if that is finite.
    pub fn of_real(real: f64) -> Option<Self> {
        Self::parse(&format!("{real:e}"))
    }

    pub fn plus(&self, other: &Self) -> Self {
        let scale = self.scale.max(other.scale);
        let at_scale = |it: &Self| &it.units * power(scale - it.scale);
        Self { units: at_scale(self) + at_scale(other), scale }
    }

    pub fn times(&self, other: &Self) -> Self {
        Self { units: &self.units * &other.units, scale: self.scale + other.scale }
    }

    /// The count of units of `10^-scale`, held within [`LIMIT`].
    pub fn units(&self, scale: i32, rounding: Rounding) -> i128 {
        self.over(&Self::new(1, 0), scale, rounding)
    }

    /// The same for this number divided by another. Nothing is a quotient of zero, so any answer does.
    pub fn over(&self, divisor: &Self, scale: i32, rounding: Rounding) -> i128 {
        if divisor.units.sign() == Sign::NoSign {
            return 0;
        }
        let shift = scale + divisor.scale - self.scale;
        let (top, bottom) = (&self.units * power(shift), &divisor.units * power(-shift));
        let (top, bottom) =
            if bottom.sign() == Sign::Minus { (-top, -bottom) } else { (top, bottom) };
        let quotient = match rounding {
            Rounding::Floor => top.div_floor(&bottom),
            Rounding::Ceiling => Integer::div_ceil(&top, &bottom),
            Rounding::TowardsZero => top / bottom,
            Rounding::Nearest if top.sign() == Sign::Minus => (top * 2 - &bottom) / (bottom * 2),
            Rounding::Nearest => (top * 2 + &bottom) / (bottom * 2),
        };
        let beyond = if quotient.sign() == Sign::Minus { -LIMIT } else { LIMIT };
        i128::try_from(&quotient).unwrap_or(beyond).clamp(-LIMIT, LIMIT)
    }
}

/// One, for an exponent below zero.
fn power(exponent: i32) -> BigInt {
    BigInt::from(10).pow(exponent.max(0).unsigned_abs())
}
