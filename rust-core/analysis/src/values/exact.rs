//! Exact decimal numbers, for the steps between two types that are not of any size.

use bigdecimal::num_bigint::{BigInt, Sign};
use bigdecimal::{BigDecimal, One, Zero};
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
pub fn decimal(units: i128, scale: i32) -> BigDecimal {
    BigDecimal::new(units.into(), scale.into())
}

/// Takes an exact number back to a count of units of `10^-scale`, held within [`LIMIT`].
pub trait Units {
    fn units(&self, scale: i32, rounding: Rounding) -> i128 {
        self.over(&BigDecimal::one(), scale, rounding)
    }

    /// For this number divided by another. Nothing is a quotient of zero, so any answer does.
    fn over(&self, divisor: &BigDecimal, scale: i32, rounding: Rounding) -> i128;
}

impl Units for BigDecimal {
    // The library's own division rounds to a number of digits first, which could move a bound.
    fn over(&self, divisor: &BigDecimal, scale: i32, rounding: Rounding) -> i128 {
        if divisor.is_zero() {
            return 0;
        }
        let (top, top_scale) = self.as_bigint_and_scale();
        let (bottom, bottom_scale) = divisor.as_bigint_and_scale();
        let shift = i64::from(scale) + bottom_scale - top_scale;
        let (top, bottom) = (&*top * power(shift), &*bottom * power(-shift));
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
fn power(exponent: i64) -> BigInt {
    BigInt::from(10).pow(u32::try_from(exponent).unwrap_or(0))
}
