//! Sets of whole numbers, held as ranges. A constant, a list of values and a range are all one of these.

use std::sync::Arc;

/// The least and the greatest member.
pub type Span = (i128, i128);

/// No point lies further from zero. It is beyond every type, and leaves room to add one.
pub const LIMIT: i128 = 15 * 10_i128.pow(37);

/// Sorted, with a gap between each and the next.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Spans(Arc<[Span]>);

impl FromIterator<Span> for Spans {
    fn from_iter<T: IntoIterator<Item = Span>>(spans: T) -> Self {
        let mut all: Vec<Span> = spans.into_iter().filter(|(low, high)| low <= high).collect();
        all.sort_unstable();
        all.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self(all.into())
    }
}

impl Spans {
    pub fn between(low: i128, high: i128) -> Self {
        [(low, high)].into_iter().collect()
    }

    pub fn only(point: i128) -> Self {
        Self::between(point, point)
    }

    pub fn at_least(low: i128) -> Self {
        Self::between(low, LIMIT)
    }

    pub fn at_most(high: i128) -> Self {
        Self::between(-LIMIT, high)
    }

    pub fn iter(&self) -> impl Iterator<Item = Span> + Clone {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn hull(&self) -> Option<Span> {
        Some((self.0.first()?.0, self.0.last()?.1))
    }

    pub fn single(&self) -> Option<i128> {
        self.hull().filter(|(low, high)| low == high).map(|(point, _)| point)
    }

    /// Every member, unless there are more than `most`.
    pub fn members(&self, most: usize) -> Option<Vec<i128>> {
        let all: Vec<i128> =
            self.iter().flat_map(|(low, high)| low..=high).take(most + 1).collect();
        (all.len() <= most).then_some(all)
    }

    pub fn contains(&self, point: i128) -> bool {
        let first = self.0.partition_point(|(_, high)| *high < point);
        self.0.get(first).is_some_and(|(low, _)| *low <= point)
    }

    pub fn union(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).collect()
    }

    pub fn intersection(&self, other: &Self) -> Self {
        if Arc::ptr_eq(&self.0, &other.0) {
            return self.clone();
        }
        let overlaps = |(low, high): Span| {
            let first = other.0.partition_point(|(_, end)| *end < low);
            let near = other.iter().skip(first).take_while(move |(start, _)| *start <= high);
            near.map(move |(start, end)| (start.max(low), end.min(high)))
        };
        self.iter().flat_map(overlaps).collect()
    }

    pub fn complement(&self) -> Self {
        let starts = [-LIMIT].into_iter().chain(self.iter().map(|(_, high)| high + 1));
        starts.zip(self.iter().map(|(low, _)| low - 1).chain([LIMIT])).collect()
    }

    pub fn without(&self, other: &Self) -> Self {
        self.intersection(&other.complement())
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.without(other).is_empty()
    }

    pub fn negated(&self) -> Self {
        self.iter().map(|(low, high)| (-high, -low)).collect()
    }

    /// These spans, or just their hull if there are more than `most`.
    pub fn at_most_spans(&self, most: usize) -> Self {
        if self.0.len() <= most { self.clone() } else { self.hull().into_iter().collect() }
    }

    /// Holds the image under a function that never decreases. A few members are mapped one by one.
    pub fn image(&self, function: impl Fn(i128) -> i128) -> Self {
        self.outward(&function, &function)
    }

    /// The same for a function that is only known to lie between these two.
    pub fn outward(&self, below: impl Fn(i128) -> i128, above: impl Fn(i128) -> i128) -> Self {
        match self.members(16) {
            Some(members) => members.into_iter().map(|it| (below(it), above(it))).collect(),
            None => self.iter().map(|(low, high)| (below(low), above(high))).collect(),
        }
    }

    /// The members that a function which never decreases takes into `wanted`.
    pub fn preimage(&self, wanted: &Self, function: impl Fn(i128) -> i128) -> Self {
        let Some((least, greatest)) = self.hull() else { return Self::default() };
        let first_reaching = |target: i128| {
            let (mut low, mut high) = (least, greatest + 1);
            while low < high {
                let middle = (low >> 1) + (high >> 1) + (low & high & 1);
                if function(middle) >= target { high = middle } else { low = middle + 1 }
            }
            low
        };
        let wanted = wanted.at_most_spans(32);
        let found =
            wanted.iter().map(|(low, high)| (first_reaching(low), first_reaching(high + 1) - 1));
        self.intersection(&found.collect())
    }
}
