//! Tells whether statements such as `x < y`, `y <= 1` and `1 < x` can all hold.

use std::cmp::Ordering;

use crate::constant::Constant;
use crate::term::TermId;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Point<'a> {
    Term(TermId),
    Bound(&'a Constant),
}

/// Takes there to be a value between any two, so it can find possible what whole numbers rule out.
pub(super) fn is_possible(claims: &[(Point<'_>, Ordering, Point<'_>)]) -> bool {
    let mut points: Vec<Point<'_>> = Vec::new();
    let mut index = |point| {
        points.iter().position(|known| *known == point).unwrap_or_else(|| {
            points.push(point);
            points.len() - 1
        })
    };
    let mut links: Vec<_> =
        claims.iter().map(|(a, order, b)| (index(*a), *order, index(*b))).collect();
    for (i, a) in points.iter().enumerate() {
        for (j, b) in points.iter().enumerate().take(i) {
            if let (Point::Bound(a), Point::Bound(b)) = (a, b) {
                links.extend(a.compare(b).map(|order| (i, order, j)));
            }
        }
    }
    // Each point is raised above those that it must exceed. Only a cycle keeps that going.
    let mut ranks = vec![0_usize; points.len()];
    let mut raise = |low: usize, high: usize, step: usize| {
        let least = ranks.get(low).map_or(0, |rank| rank + step);
        ranks.get_mut(high).filter(|rank| **rank < least).map(|rank| *rank = least).is_some()
    };
    (0..=points.len()).any(|_| {
        let raised = links.iter().filter(|&&(a, order, b)| match order {
            Ordering::Less => raise(a, b, 1),
            Ordering::Equal => raise(a, b, 0) | raise(b, a, 0),
            Ordering::Greater => raise(b, a, 1),
        });
        raised.count() == 0
    })
}
